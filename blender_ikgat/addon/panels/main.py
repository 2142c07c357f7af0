"""The main panel, which always shows the next step: a take, a character, Bake, and then how it went."""

from __future__ import annotations

from typing import Any

import bpy

from .. import modal
from ..actions import takes
from ..operators.bake import IKGAT_OT_bake
from ..operators.base import character
from ..scene import maps, sources
from .base import InTab, paragraph

NOTE_ICONS = {"warning": "ERROR", "repaired": "MODIFIER", "assumed": "INFO"}


class IKGAT_PT_main(InTab, bpy.types.Panel):
    bl_label = "IK-GAT"

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature, take = self.layout, character(context), takes.latest(context)
        if armature is None:
            _first_steps(layout, take)
            return
        source = sources.of(armature)
        layout.label(text=armature.name, icon="OUTLINER_OB_ARMATURE")
        _choose_source(layout.column(), armature.ikgat, None if source.targets else take)
        reason = maps.obstacle(armature, source)
        _bake_button(layout, reason)
        if armature.ikgat.report.frames and not reason:
            _report(layout.box(), armature.ikgat.report)
        elif source.take is not None and source.take.notes:
            _notes(layout.box(), source.take.notes)


def _first_steps(layout: Any, take: Any) -> None:
    column = layout.column()
    column.label(
        text=f"1. Take: {take.name}" if take else "1. Bring in a take", icon="CHECKMARK" if take else "FORWARD"
    )
    _import_buttons(column)
    if take and take.ikgat.notes:
        _notes(layout.box(), take.ikgat.notes)
    column = layout.column()
    column.label(text="2. Select your character, or", icon="FORWARD" if take else "DOT")
    column.operator("ikgat.add_mannequin", icon="OUTLINER_OB_ARMATURE")
    _bake_button(layout, "Select the character's armature.")


def _import_buttons(layout: Any) -> None:
    row = layout.row(align=True)
    row.operator("ikgat.import_points", text="Import", icon="IMPORT")
    row.operator("ikgat.import_points", text="Import & Bake").bake = True


def _choose_source(layout: Any, settings: Any, suggestion: Any) -> None:
    if not settings.source_armature:
        layout.prop(settings, "source", text="", icon="OUTLINER_COLLECTION", placeholder="Collection of empties")
    if not settings.source:
        layout.prop(settings, "source_armature", text="", icon="ARMATURE_DATA", placeholder="Or another armature")
    if suggestion and suggestion != settings.source:
        layout.operator("ikgat.use_take", text=f"Use '{suggestion.name}'", icon="FORWARD")
    _import_buttons(layout)


def _bake_button(layout: Any, reason: str) -> None:
    row = layout.row()
    row.scale_y = 1.7
    if (share := modal.progress.get(IKGAT_OT_bake.bl_label)) is not None:
        row.progress(factor=share, text=f"{share:.0%}  Esc cancels")
        return
    row.enabled = not reason
    row.operator("ikgat.bake", icon="PLAY")
    if reason:
        paragraph(layout, reason, "INFO")


def _report(layout: Any, report: Any) -> None:
    paragraph(layout, f"{report.frames} frames in {report.seconds:.2f} s", "CHECKMARK")
    if report.misfit >= 0:
        paragraph(layout, f"Limbs follow within {report.misfit:.1f}°", "DRIVER_ROTATIONAL_DIFFERENCE")
    _notes(layout, report.notes)


def _notes(layout: Any, notes: Any) -> None:
    """Warnings in full view, and the rest folded away."""
    for kind, icon in NOTE_ICONS.items():
        texts, body = [note.text for note in notes if note.kind == kind], layout
        if texts and kind != "warning":
            header, body = layout.panel(f"ikgat_{kind}", default_closed=True)
            header.label(text=f"{kind.title()} ({len(texts)})")
        for text in texts if body else ():
            paragraph(body, text, icon)


CLASSES = (IKGAT_PT_main,)
