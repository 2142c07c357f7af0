"""Adding and removing corrections. Each bakes the take again, in place of its last bake."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty
from mathutils import Euler, Matrix

from ...core.corrections import KINDS
from ...core.errors import IKGATError
from ...core.steps import finish
from .. import baking, fields, lists, modal
from ..actions import take_list, timeline
from ..properties.edits import BODY_BONES
from ..scene import placement
from .base import OnArmature, character


class IKGAT_OT_add_correction(OnArmature, bpy.types.Operator):
    """Fix the take around a frame. Every later bake keeps the fix"""

    bl_idname = "ikgat.add_correction"
    bl_label = "Add Correction"
    bl_options = {"REGISTER", "UNDO"}

    kind: EnumProperty(name="Kind", description="What it does", items=fields.items(KINDS), default="move")
    role: EnumProperty(
        name="Bone", description="The joint, or a bone of the limb", items=BODY_BONES, default="right_hand"
    )
    frame: IntProperty(name="Frame", description="Its middle. The current frame if not given", options={"SKIP_SAVE"})
    hold: IntProperty(name="Hold", description="Frames on either side that get all of it", default=3, min=0)
    fade: IntProperty(name="Fade", description="Frames beyond those over which it fades", default=10, min=0)
    offset: FloatVectorProperty(
        name="Move", description="Along the world's axes", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )
    turn: FloatVectorProperty(
        name="Rotate", description="About the world's axes", subtype="EULER", options={"SKIP_SAVE"}
    )
    stay: BoolProperty(name="Stay Put", description="The joint holds still where it was put", options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self.frame = context.scene.frame_current
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("kind", "frame", "hold", *DETAILS[self.kind]):
            self.layout.prop(self, name)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        frame = self.frame if self.properties.is_property_set("frame") else context.scene.frame_current
        details = {name: getattr(self, name) for name in ("kind", "role", "fade", "offset", "turn", "stay")}
        try:
            add(character(context), context.scene, frame, self.hold, self.hold, **details)
        except IKGATError as error:
            return modal.refuse(self, error)
        return {"FINISHED"}


class IKGAT_OT_remove_correction(OnArmature, bpy.types.Operator):
    """Delete the selected correction, and bake without it"""

    bl_idname = "ikgat.remove_correction"
    bl_label = "Delete Correction"

    index: IntProperty(description="Which one; the selected one if -1", default=-1, options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        settings = armature.ikgat
        index = settings.active_correction if self.index < 0 else self.index
        if not 0 <= index < len(settings.corrections):
            return modal.refuse(self, "Select a correction in the list first.")
        muted, settings.corrections[index].mute = settings.corrections[index].mute, True
        try:
            result = finish(baking.prepare(armature, context.scene, baking.Job.of(armature, context.scene)))
        except IKGATError as error:
            settings.corrections[index].mute = muted
            return modal.refuse(self, error)
        lists.remove(settings.corrections, index)
        settings.active_correction = max(index - 1, 0)
        baking.apply(armature, context.scene, result, "replace")
        return {"FINISHED"}


DETAILS = {
    "move": ("role", "fade", "offset", "turn", "stay"),
    "interpolate": ("role",),
    "smooth": ("role", "fade"),
    "reject": (),
}
"""What each kind has besides its frames."""


def add(armature: Any, scene: Any, frame: int, before: int, after: int, **details: Any) -> None:
    """Store a correction about a frame of the timeline and along the world's axes, and bake, or else do neither."""
    settings = armature.ikgat
    shown = timeline.shown(armature, take_list.action_of(settings), scene, frame)
    details |= {"time": shown.seconds(frame), "fade_time": details.pop("fade") / abs(shown.rate)}
    details["start_time"], details["end_time"] = sorted(map(shown.seconds, (frame - before, frame + after)))
    to_take = np.linalg.inv(placement.to_world(settings, scene)[:3, :3])
    if not np.allclose(to_take, np.eye(3), atol=1e-5):
        turn = to_take @ np.array(Euler(details["turn"]).to_matrix()) @ np.linalg.inv(to_take)
        details["offset"] = (to_take @ details["offset"][:]).tolist()
        details["turn"] = Matrix(turn.tolist()).to_euler() if any(details["turn"]) else (0, 0, 0)
    correction = settings.corrections.add()
    for name, value in details.items():
        setattr(correction, name, value)
    try:
        finish(baking.bake(armature, scene, "replace"))
    except IKGATError:
        settings.corrections.remove(len(settings.corrections) - 1)
        raise
    settings.active_correction = len(settings.corrections) - 1
    scene.frame_set(scene.frame_current)


CLASSES = (IKGAT_OT_add_correction, IKGAT_OT_remove_correction)
