"""The current take's corrections, and what makes a clip of it."""

from __future__ import annotations

from typing import Any

import bpy

from .. import fields
from ..operators.base import character
from ..operators.correcting import DETAILS
from .base import Section, paragraph

CLIP_OPTIONS = ("loop", "straighten", "root_motion", "hand_pose")


class IKGAT_UL_corrections(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        what = "" if item.kind == "reject" else f" {fields.label(item.role)}"
        layout.label(text=f"{item.kind.title()}{what}, {item.first} to {item.last}")
        layout.prop(item, "mute", text="", icon="HIDE_ON" if item.mute else "HIDE_OFF", emboss=False)


class IKGAT_PT_corrections(Section, bpy.types.Panel):
    bl_label = "Fix and Loop"
    bl_order = 0

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        if count := len(character(context).ikgat.corrections):
            self.layout.active = False
            self.layout.label(text=f"{count} fix{'es' * (count != 1)}  ")

    def fill(self, layout: Any, armature: Any) -> None:
        settings, column = armature.ikgat, layout.column()
        for name in CLIP_OPTIONS:
            column.prop(settings.retargeting, name)
        row = layout.row()
        row.template_list("IKGAT_UL_corrections", "", settings, "corrections", settings, "active_correction", rows=2)
        buttons = row.column(align=True)
        buttons.operator("ikgat.add_correction", text="", icon="ADD")
        buttons.operator("ikgat.remove_correction", text="", icon="REMOVE")
        if not 0 <= settings.active_correction < len(settings.corrections):
            paragraph(layout, "Add a fix here, or drag a joint with the IK-GAT Pose tool. Every bake keeps it.")
            return
        correction, column = settings.corrections[settings.active_correction], layout.column()
        for name in ("first", "last", *DETAILS[correction.kind], *["weight"] * (correction.kind != "reject")):
            column.prop(correction, name)


CLASSES = (IKGAT_UL_corrections, IKGAT_PT_corrections)
