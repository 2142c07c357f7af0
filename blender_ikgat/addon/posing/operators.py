"""Dragging, turning and pinning a handle."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, StringProperty
from bpy_extras import view3d_utils
from mathutils import Euler, Quaternion, Vector

from ... import rigs
from ...core.errors import IKGATError
from ..modal import refuse
from ..operators.base import OnArmature, character
from ..scene import armature as reading
from . import channels, handles, in_betweens, keying
from .drag import Drag

RADIANS_PER_PIXEL = 0.01
AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}
HINTS = "R: move or rotate    X, Y, Z: one axis    Esc: cancel"


class IKGAT_OT_pose(OnArmature, bpy.types.Operator):
    """Drag to move this joint, and the body follows.
    Shift-drag to rotate it. Ctrl-click to pin it or let it go"""

    bl_idname = "ikgat.pose"
    bl_label = "Drag Handle"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}

    bone: StringProperty(name="Bone", description="The handle's bone, or its role, such as left_hand")
    offset: FloatVectorProperty(name="Move", subtype="TRANSLATION", options={"SKIP_SAVE"})
    turn: FloatVectorProperty(
        name="Rotate", description="About the world's axes", subtype="EULER", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: Any) -> str:
        title = handles.Handles(character(context)).title(properties.bone) if character(context) else "Handle"
        return f"{title}: drag to move it, Shift-drag to rotate it, Ctrl-click to pin it or let it go"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            self._drag = Drag(character(context), self.bone)
        except IKGATError as error:
            return refuse(self, error)
        return self._finish(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if context.region_data is None:
            return self.execute(context)
        if event.ctrl:
            bpy.ops.ikgat.pin(bone=self.bone, toggle=True)
            bpy.ops.ed.undo_push(message=IKGAT_OT_pin.bl_label)
            return {"CANCELLED"}
        try:
            self._drag = Drag(character(context), self.bone)
        except IKGATError as error:
            return refuse(self, error)
        self.offset = self.turn = (0, 0, 0)
        self._rotating, self._axis = event.shift, ""
        self._grab(event)
        context.workspace.status_text_set(HINTS)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) in (("LEFTMOUSE", "RELEASE"), ("RET", "PRESS")):
            if not any((*self.offset, *self.turn)):
                self.cancel(context)
                return {"CANCELLED"}
            self._tidy(context)
            return self._finish(context)
        if event.type == "R" and event.value == "PRESS":
            self._rotating, self._axis = not self._rotating, ""
            self._grab(event)
        elif event.type in AXES and event.value == "PRESS":
            self._axis = "" if self._axis == event.type else event.type
            self._follow(context, event)
        elif event.type == "MOUSEMOVE":
            self._follow(context, event)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._drag.cancel()
        self._tidy(context)

    def _grab(self, event: bpy.types.Event) -> None:
        self._mouse = Vector((event.mouse_region_x, event.mouse_region_y))
        self._offset, self._turn = self.offset.copy(), self.turn.to_quaternion()

    def _follow(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        """Move in the plane of the view, or roll like a trackball."""
        region, view, axis = context.region, context.region_data, AXES.get(self._axis)
        mouse, at = Vector((event.mouse_region_x, event.mouse_region_y)), self._drag.origin + self._offset
        if self._rotating:
            by = (mouse - self._mouse) * RADIANS_PER_PIXEL
            roll = axis * by.x if axis else view.view_rotation @ Vector((-by.y, by.x, 0))
            self.turn = (Quaternion(roll) @ self._turn).to_euler("XYZ", Euler(self.turn))
        else:
            here, there = (
                view3d_utils.region_2d_to_location_3d(region, view, each, at) for each in (self._mouse, mouse)
            )
            shift = there - here
            if axis:  # As far along the axis as keeps the handle under the mouse, unless it points at the eye.
                depth = axis.dot(view.view_rotation @ AXES["Z"])
                shift = axis * shift.dot(axis) / max(1 - depth**2, 0.05)
            self.offset = self._offset + shift
        self._drag.move(self.offset, self.turn, quick=True)
        handles.turning = self._drag.name if self._rotating else ""
        context.area.header_text_set(self._out_of_reach() or self._drag.title)
        context.area.tag_redraw()

    def _finish(self, context: bpy.types.Context) -> set[Any]:
        try:
            self._drag.move(self.offset, self.turn)
            self._drag.finish(context)
        except IKGATError as error:
            self._drag.cancel()
            return refuse(self, error)
        if self._drag.obstacle:
            self.report({"WARNING"}, f"The pose is overridden by {self._drag.obstacle}. Mute it to see the pose.")
        elif self._drag.unreached:
            self.report({"WARNING"}, self._out_of_reach())
        elif self._drag.fleeting:
            self.report({"INFO"}, "Press I to key this pose, or it is lost on the next frame")
        return {"FINISHED"}

    def _out_of_reach(self) -> str:
        return f"Out of reach: {', '.join(self._drag.unreached)}" if self._drag.unreached else ""

    def _tidy(self, context: bpy.types.Context) -> None:
        handles.turning = ""
        context.workspace.status_text_set(None)
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()


class IKGAT_OT_pin(OnArmature, bpy.types.Operator):
    """Keep a joint where it is while others are dragged, or let it go"""

    bl_idname = "ikgat.pin"
    bl_label = "Pin Handle"

    bone: StringProperty(
        name="Bone", description="The handle's bone, or its role. All pins if empty", options={"SKIP_SAVE"}
    )
    pinned: BoolProperty(name="Pinned", default=True, options={"SKIP_SAVE"})
    toggle: BoolProperty(name="Toggle", options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        found, bones = handles.Handles(armature), armature.pose.bones
        names = [self.bone if self.bone in bones else found.roles.get(self.bone, "")] if self.bone else found.shown()
        if "" in names:
            return refuse(self, f"'{armature.name}' has no bone or role called '{self.bone}'.")
        for name in names:
            bones[name].ikgat_pinned = not found.pinned(name) if self.toggle else self.pinned
        if context.area:
            context.area.tag_redraw()
        return {"FINISHED"}


class IKGAT_OT_key_pose(OnArmature, bpy.types.Operator):
    """Key every bone that the handles move, on the current frame"""

    bl_idname = "ikgat.key_pose"
    bl_label = "Key Pose"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        found = handles.Handles(armature)
        names = {*found.body, *(bone for tip in found.shown() for bone in found.chain(tip))}
        rig = channels.scaled(armature, reading.read(armature))
        if found.body:
            rig = rigs.recognise(rig, armature.ikgat.bone_map())
            names |= {*rigs.Binding(rig).names}
        keying.key_pose(armature, sorted(names))
        if found.body:
            in_betweens.refresh(armature, rig, found.pinned_roles(), context.scene.frame_current)
        self.report({"INFO"}, f"Keyed {len(names)} bones")
        return {"FINISHED"}
