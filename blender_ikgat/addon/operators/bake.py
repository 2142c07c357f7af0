"""The Bake button."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...core.errors import IKGATError
from ...core.steps import Steps, between
from .. import baking, fields, lists, modal, viewing
from ..actions import report, take_list
from ..scene import sources
from .base import OnArmature, character


class IKGAT_OT_bake(modal.Stepped, OnArmature, bpy.types.Operator):
    """Make the armature perform the take, as keys in a new action"""

    bl_idname = "ikgat.bake"
    bl_label = "Bake"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        return self.start(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        yield from baking.bake(character(context), context.scene)
        announce(self, character(context))


class IKGAT_OT_bake_all(modal.Stepped, OnArmature, bpy.types.Operator):
    """Bake every take of the character, each with its own settings"""

    bl_idname = "ikgat.bake_all"
    bl_label = "Bake All"

    only_new: BoolProperty(name="Only New", description="Pass over the takes that have a bake", options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        return self.start(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        armature, scene, results = character(context), context.scene, {}
        if not (settings := armature.ikgat).takes or take_list.current(settings):
            take_list.remember(armature, scene)
        current, numbers = settings.current, [n for n, entry in enumerate(settings.takes) if self._wants(entry)]
        with ExitStack() as undo:
            for done, number in enumerate(numbers):
                steps = baking.prepare(armature, scene, baking.Job.of(armature, scene, take_list.at(settings, number)))
                try:
                    results[number] = yield from between(done / len(numbers), (done + 1) / len(numbers), steps)
                except IKGATError as error:
                    raise IKGATError(f"{take_list.title(settings.takes[number])}: {error}") from error
                undo.callback(bpy.data.actions.remove, results[number].action)
            undo.pop_all()
        for number, result in sorted(results.items(), key=lambda each: each[0] == current):
            take_list.choose(armature, number)
            baking.apply(armature, scene, result)
        take_list.choose(armature, current)
        viewing.frame(armature)
        if len(results) == 1:
            announce(self, armature)
        else:
            self.report({"INFO"}, f"Baked {len(results)} takes onto '{armature.name}'")

    def _wants(self, entry: Any) -> bool:
        """A baked take whose points have been deleted stays as it is."""
        return not (entry.action and (self.only_new or not sources.of(entry.id_data, entry).names))


def announce(operator: Any, armature: bpy.types.Object) -> None:
    """Report the armature's last bake, after its warnings."""
    for note in lists.used(armature.ikgat.report.notes):
        if note.kind == "warning":
            operator.report({"WARNING"}, fields.with_remedy(note))
    operator.report({"INFO"}, report.summary(armature.ikgat.report))


CLASSES = (IKGAT_OT_bake, IKGAT_OT_bake_all)
