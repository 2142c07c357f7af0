"""The tool's place in the toolbar, and its settings."""

from __future__ import annotations

from typing import Any

import bpy

from ..panels.base import Section, paragraph
from .gizmos import IKGAT_GGT_handles


def _settings(layout: Any, armature: Any) -> None:
    posing = armature.ikgat_posing
    layout.prop(posing, "solver")
    if posing.solver == "jacobian":
        layout.prop(armature.ikgat.solving, "inverse")
    if posing.solver == "optimise":
        layout.prop(posing, "natural")
    if posing.solver != "optimise" or not posing.natural:
        layout.prop(posing, "natural_twist")
    layout.prop(posing, "keep_placed")
    layout.prop(posing, "correct")
    if posing.correct:
        for name in ("before", "after", "fade", "stay"):
            layout.prop(posing, name)
    layout.operator("ikgat.pin", text="Unpin All", icon="UNPINNED").pinned = False


class PoseTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "POSE"
    bl_idname = "ikgat.posing"
    bl_label = "IK-GAT Pose"
    bl_description = "Drag a handle and the whole body follows.\nShift-drag rotates it, and Ctrl-click pins it"
    bl_icon = "ops.pose.relax"
    bl_widget = IKGAT_GGT_handles.__name__
    bl_keymap = (
        ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK"}, {"properties": [("deselect_all", True)]}),
        ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK", "shift": True}, {"properties": [("toggle", True)]}),
        ("ikgat.key_pose", {"type": "I", "value": "PRESS"}, None),
    )

    @staticmethod
    def draw_settings(context: Any, layout: Any, tool: Any) -> None:
        _settings(layout, context.object)


class IKGAT_PT_posing(Section, bpy.types.Panel):
    bl_label = "Posing"
    bl_order = 20

    def fill(self, layout: Any, armature: Any) -> None:
        if bpy.context.mode == "POSE":
            layout.operator("wm.tool_set_by_id", text="Show Handles", icon="POSE_HLT").name = PoseTool.bl_idname
            paragraph(
                layout, "Drag a handle to move it, Shift-drag to rotate it, Ctrl-click to pin it. I keys the pose."
            )
        else:
            paragraph(layout, f"In Pose mode, take the {PoseTool.bl_label} tool from the toolbar.", "INFO")
        _settings(layout.column(), armature)
