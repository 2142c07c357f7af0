"""Joining two of a character's takes into a third, which has a stored source of its own."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ... import joining
from ...core.errors import IKGATError
from ...core.steps import Steps, between, finish
from ...rigs.tree import Tree
from .. import baking, modal, viewing
from ..actions import hand_keys, take_list, takes, timeline
from ..scene import armature as armatures
from ..scene import placement
from .bake import announce
from .base import OnArmature, character

_titles: list[tuple[str, str, str]] = []
"""Blender does not keep the strings of an enum's items."""


def _take_items(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    entries = armature.ikgat.takes if context and (armature := character(context)) else ()
    _titles[:] = [(str(number), take_list.title(entry), "") for number, entry in enumerate(entries)]
    return _titles


def _by_title(number: str, label: str) -> Any:
    """The dialog's view of the operator's property `number`."""
    return EnumProperty(
        name=label,
        items=_take_items,
        get=lambda self: self.get(number, 0),
        set=lambda self, value: self.__setitem__(number, value),
        options={"SKIP_SAVE"},
    )


class IKGAT_OT_join_takes(modal.Stepped, OnArmature, bpy.types.Operator):
    """Make a new take in which one take carries on from where and how another ends"""

    bl_idname = "ikgat.join_takes"
    bl_label = "Join Takes"

    first: IntProperty(description="The number of the take that plays first, from 0", options={"SKIP_SAVE"})
    second: IntProperty(description="The number of the take that carries on", default=1, options={"SKIP_SAVE"})
    first_title: _by_title("first", "First")
    second_title: _by_title("second", "Then")

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The character needs a take")
        return super().poll(context) and bool(character(context).ikgat.takes)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        settings = character(context).ikgat
        if not self.properties.is_property_set("first"):
            self.first = max(min(settings.current, len(settings.takes) - 2), 0)
        if not self.properties.is_property_set("second"):
            self.second = min(self.first + 1, len(settings.takes) - 1)
        return context.window_manager.invoke_props_dialog(self, confirm_text="Join")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "first_title")
        self.layout.prop(self, "second_title")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        return self.start(context) if self.options.is_invoke else super().execute(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        armature, scene, numbers = character(context), context.scene, (self.first, self.second)
        settings, parts = armature.ikgat, []
        if not all(0 <= number < len(settings.takes) for number in numbers):
            raise IKGATError(f"'{armature.name}' has {len(settings.takes)} takes. Choose two of them to join.")
        for number in numbers:
            job = baking.Job.of(armature, scene, take_list.at(settings, number))
            parts.append(((yield from between(0, 0, job.read(scene))), job.settings))
        home = placement.first_home(take_list.at(settings, self.first), scene)
        points = yield from between(
            0, 0.7, joining.source(parts, armatures.for_baking(armature, settings.bone_map(), home))
        )
        name = take_list.free_title(settings, " + ".join(take_list.title(settings.takes[n]) for n in numbers))
        frames = takes.frames_of(points, scene, keep_time=False)
        frames += 1 - frames[0]
        with ExitStack() as undo:
            collection: Any = takes.add(name, points, frames[0], scene, understood=True)
            collection.ikgat.joined = True
            undo.callback(takes.remove, collection)
            entry = take_list.add(armature, collection, scene)
            undo.callback(settings.takes.remove, len(settings.takes) - 1)
            entry.scene_range, entry.reading.mirror, entry.reading.positions_only = (
                timeline.extent(*frames[[0, -1]]),
                False,
                False,
            )
            entry.point_kind = "auto"
            result = yield from between(0.7, 1, baking.prepare(armature, scene, baking.Job.of(armature, scene, entry)))
            undo.pop_all()
        take_list.choose(armature, len(settings.takes) - 1)
        baking.apply(armature, scene, result)
        self._inherit(armature, scene, result)
        viewing.frame(armature)
        announce(self, armature)

    def _inherit(self, armature: Any, scene: Any, result: baking.Result) -> None:
        """Give the joined take the keys that were set by hand in its parts."""
        rig, settings = result.bake.rig, armature.ikgat
        tree, hips = Tree(rig.parents, rig.heads), rig.index(rig.roles["hips"])
        limbs = set(rig.names).difference(rig.names[bone] for bone in tree.lineage(hips))
        for at_end, part in enumerate((settings.takes[self.first], settings.takes[self.second])):
            if part.action and not hand_keys.inherit(result.action, part.action, armature, bool(at_end), limbs):
                text = (
                    f"Of your keys in '{take_list.title(part)}', only those that turn its trunk and limbs were joined."
                )
                self.report({"WARNING"}, text)
        if result.action.get(hand_keys.SET_ASIDE):
            finish(baking.bake(armature, scene, "replace"))


CLASSES = (IKGAT_OT_join_takes,)
