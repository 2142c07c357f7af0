"""What makes a clip of the current take, and its corrections."""

from __future__ import annotations

from typing import Any

import bpy

from .. import fields, lists
from ..operators.base import character
from ..operators.correcting import DETAILS
from .base import Section, UsedItems, paragraph

OFTEN = ("loop", "speed", "root_motion")
FOLDED = {
    "Path": ("from_character", "straighten", "travel_scale", "lock_feet"),
    "Hands": ("fingers", "hand_pose", "left_grip", "right_grip"),
}
TAKE_OPTIONS = (*OFTEN, *(name for names in FOLDED.values() for name in names))
"""The settings of `Retargeting` that each take has for itself."""


class IKGAT_UL_corrections(UsedItems, bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        what = "" if item.kind == "reject" else f" {fields.label(item.role)}"
        layout.label(text=f"{item.kind.title()}{what}, {item.first} to {item.last}")
        layout.prop(item, "mute", text="", icon="HIDE_ON" if item.mute else "HIDE_OFF", emboss=False)


class IKGAT_PT_editing(Section, bpy.types.Panel):
    bl_label = "Edit Take"
    bl_order = 0

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        if count := len(lists.used(character(context).ikgat.corrections)):
            self.layout.active = False
            self.layout.label(text=f"{count} fix{'es' * (count != 1)}  ")

    def fill(self, layout: Any, armature: Any) -> None:
        settings, row = armature.ikgat, layout.row(align=True)
        row.operator("ikgat.cut_clip", text="Cut Clip", icon="MOD_LENGTH")
        row.operator("ikgat.join_takes", text="Join", icon="LINKED")
        column = layout.column()
        column.prop(settings.output, "use_range")
        ends = column.column(align=True)
        for name in ("frame_start", "frame_end") if settings.output.use_range else ():
            ends.prop(settings.output, name)
        for name in OFTEN:
            column.prop(settings.retargeting, name)
        for title, names in FOLDED.items():
            header, body = layout.panel(f"ikgat_{title}", default_closed=True)
            header.label(text=title)
            for name in names if body else ():
                body.prop(settings.retargeting, name)
        header, body = layout.panel(
            f"ikgat_corrections_{bool(settings.corrections)}", default_closed=not settings.corrections
        )
        header.label(text="Corrections")
        if body:
            self._corrections(body, settings)

    def _corrections(self, layout: Any, settings: Any) -> None:
        row = layout.row()
        row.template_list("IKGAT_UL_corrections", "", settings, "corrections", settings, "active_correction", rows=2)
        buttons = row.column(align=True)
        buttons.operator("ikgat.add_correction", text="", icon="ADD")
        buttons.operator("ikgat.remove_correction", text="", icon="REMOVE")
        if not 0 <= settings.active_correction < len(settings.corrections):
            paragraph(
                layout,
                "Add one here, or drag a joint with the IK-GAT Pose tool. Every bake keeps it.",
            )
            return
        correction, column = settings.corrections[settings.active_correction], layout.column()
        for name in ("first", "last", *DETAILS[correction.kind], *["weight"] * (correction.kind != "reject")):
            column.prop(correction, name)


CLASSES = (IKGAT_UL_corrections, IKGAT_PT_editing)
