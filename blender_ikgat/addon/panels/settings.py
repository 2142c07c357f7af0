"""The settings of a bake, in the order in which they act."""

from __future__ import annotations

from typing import Any

import bpy

from ...edits.settings import Retargeting
from ...estimators.points.cleanup.settings import Cleaning
from ...estimators.settings import Solving
from .base import Advanced, Section, UsedItems, options, paragraph
from .editing import TAKE_OPTIONS

VR_OPTIONS = ("legs", "calibration", "estimate_size")
"""The VR panel has these."""
ONLY_FOR = {"model": "ikgat", "inverse": "jacobian"}
"""The options that one solver alone takes."""


class IKGAT_PT_advanced(Section, bpy.types.Panel):
    bl_label = "Advanced"
    bl_order = 30

    def fill(self, layout: Any, armature: Any) -> None:
        """It only holds other panels."""


class IKGAT_PT_solve(Advanced, bpy.types.Panel):
    bl_label = "Clean-up and Solver"
    bl_order = 3

    def fill(self, layout: Any, armature: Any) -> None:
        solving = armature.ikgat.solving
        unused = [name for name, solver in ONLY_FOR.items() if solver != solving.solver]
        options(layout, armature.ikgat.cleaning, Cleaning)
        options(layout, solving, Solving, but=(*VR_OPTIONS, *unused))


class IKGAT_PT_character(Section, bpy.types.Panel):
    bl_label = "Character"
    bl_order = 4

    def fill(self, layout: Any, armature: Any) -> None:
        options(layout, armature.ikgat.retargeting, Retargeting, but=TAKE_OPTIONS)
        for index, offset in ((n, each) for n, each in enumerate(armature.ikgat.offsets) if not each.spare):
            column = layout.column(align=True)
            column.use_property_split = False
            row = column.row(align=True)
            row.prop(offset, "role", text="")
            row.operator("ikgat.remove_offset", text="", icon="X").index = index
            column.row(align=True).prop(offset, "turn", text="")
        layout.operator("ikgat.add_offset", icon="ADD")


class IKGAT_UL_contacts(UsedItems, bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        row = layout.row(align=True)
        row.label(text="", icon="DOT")  # Somewhere to click that selects the row and edits nothing.
        split = row.split(factor=0.42, align=True)
        for name in ("foot", "start", "end"):
            split.prop(item, name, text="")


class IKGAT_PT_contacts(Advanced, bpy.types.Panel):
    bl_label = "Foot Contacts"
    bl_order = 5

    def fill(self, layout: Any, armature: Any) -> None:
        settings, layout.use_property_split = armature.ikgat, False
        if not settings.edit_contacts:
            paragraph(layout, "Each bake lists the contacts that it finds. Edit them, and bake again.")
        row = layout.row()
        row.template_list("IKGAT_UL_contacts", "", settings, "contacts", settings, "active_contact", rows=4)
        buttons = row.column(align=True)
        buttons.operator("ikgat.add_contact", text="", icon="ADD")
        buttons.operator("ikgat.remove_contact", text="", icon="REMOVE")
        layout.prop(settings, "edit_contacts")


class IKGAT_PT_output(Advanced, bpy.types.Panel):
    bl_label = "Output"
    bl_order = 6

    def fill(self, layout: Any, armature: Any) -> None:
        output, column = armature.ikgat.output, layout.column()
        column.prop(output, "destination")
        column.prop(output, "bones")
        for switch, *details in (
            ("use_start", "start"),
            ("reduce", "angle", "distance"),
            ("markers",),
        ):
            column.prop(output, switch)
            group = column.column(align=True)
            for name in details if getattr(output, switch) else ():
                group.prop(output, name)
        layout.operator("ikgat.export_smpl", icon="EXPORT")


CLASSES = (IKGAT_PT_advanced, IKGAT_PT_solve, IKGAT_PT_character, IKGAT_UL_contacts, IKGAT_PT_contacts, IKGAT_PT_output)
