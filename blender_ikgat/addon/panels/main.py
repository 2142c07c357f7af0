"""The main panel, which always shows the next step: a take, a character, Bake, and then how it went."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.errors import IKGATError
from .. import fields, modal
from ..actions import report as reports
from ..actions import take_list, takes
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
        _choose_source(layout.column(), armature.ikgat, None if source.names else take)
        reason = maps.obstacle(armature, source)
        _bake_button(layout, reason, several=len(armature.ikgat.takes) > 1)
        if armature.ikgat.report.frames and not reason:
            _report(layout.box(), armature)
            layout.operator("ikgat.export", icon="EXPORT")
        elif source.take is not None and source.take.notes:
            _notes(layout.box(), source.take.notes)


class IKGAT_UL_takes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        own = data if item == take_list.current(data) else item
        warned = any(note.kind == "warning" for note in own.report.notes)
        layout.label(text=take_list.title(item), icon="DOT" if not item.action else "ERROR" if warned else "CHECKMARK")
        for shown, symbol in ((own.retargeting.loop, "FILE_REFRESH"), (own.corrections, "MODIFIER")):
            if shown:
                layout.label(icon=symbol)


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
    if len(settings.takes) > 1:
        layout.template_list("IKGAT_UL_takes", "", settings, "takes", settings, "active_take", rows=3)
    if not settings.source_armature:
        row = layout.row(align=True)
        row.prop(settings, "source", text="", icon="OUTLINER_COLLECTION", placeholder="Take, or collection of empties")
        if settings.source:
            row.operator("ikgat.delete_take", text="", icon="TRASH")
    if not settings.source:
        layout.prop(settings, "source_armature", text="", icon="ARMATURE_DATA", placeholder="Or another armature")
    if suggestion and suggestion != settings.source:
        layout.operator("ikgat.use_take", text=f"Use '{suggestion.name}'", icon="FORWARD")
    _import_buttons(layout)


def _bake_button(layout: Any, reason: str, several: bool = False) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.7
    if (share := next(iter(modal.progress.values()), None)) is not None:
        row.progress(factor=share, text=f"{share:.0%}  Esc cancels")
        return
    row.enabled = not reason
    row.operator("ikgat.bake", icon="PLAY")
    if several:
        row.operator("ikgat.bake_all")
    if reason:
        paragraph(layout, reason, "INFO")


def _report(layout: Any, armature: Any) -> None:
    report = armature.ikgat.report
    if is_stale(armature):
        paragraph(layout, "Out of date: the source or a setting has changed. Bake again.", "TIME")
        layout = layout.column()
        layout.active = False
    paragraph(layout, f"{report.frames} frames in {report.seconds:.2f} s", "DOT" if is_stale(armature) else "CHECKMARK")
    if report.quality:
        paragraph(layout, report.quality[0].upper() + report.quality[1:], "DRIVER_ROTATIONAL_DIFFERENCE")
    _notes(layout, report.notes)


def is_stale(armature: Any) -> bool:
    try:
        return armature.ikgat.report.signature not in ("", reports.signature(armature))
    except IKGATError:
        return True


def _notes(layout: Any, notes: Any) -> None:
    """Warnings in full view, and the rest folded away."""
    for kind, icon in NOTE_ICONS.items():
        texts, body = [fields.with_remedy(note) for note in notes if note.kind == kind], layout
        if texts and kind != "warning":
            header, body = layout.panel(f"ikgat_{kind}", default_closed=True)
            header.label(text=f"{kind.title()} ({len(texts)})")
        for text in texts if body else ():
            paragraph(body, text, icon)


CLASSES = (IKGAT_UL_takes, IKGAT_PT_main)
