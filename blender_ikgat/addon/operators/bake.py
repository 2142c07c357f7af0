"""The Bake button."""

from __future__ import annotations

from typing import Any

import bpy

from ...steps import Steps
from .. import baking, modal
from ..actions import report
from .base import OnArmature, character


class IKGAT_OT_bake(modal.Stepped, OnArmature, bpy.types.Operator):
    """Make the armature perform the take, as keys in a new action"""

    bl_idname = "ikgat.bake"
    bl_label = "Bake"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        return self.start(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        armature, scene = character(context), context.scene
        result = yield from baking.prepare(armature, scene, baking.Job.of(armature, scene))
        baking.apply(armature, scene, result)
        announce(self, armature)


def announce(operator: Any, armature: bpy.types.Object) -> None:
    """Report the armature's last bake, after its warnings."""
    for note in armature.ikgat.report.notes:
        if note.kind == "warning":
            operator.report({"WARNING"}, note.text)
    operator.report({"INFO"}, report.summary(armature.ikgat.report))


CLASSES = (IKGAT_OT_bake,)
