"""The main panel, which always shows the next step: a take, a character, Bake, and then how it went."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.errors import IKGATError
from .. import fields, lists, modal
from ..actions import report as reports
from ..actions import take_list, takes
from ..operators.base import character
from ..scene import maps, people, sources
from ..video import operators as video
from .base import InTab, paragraph

NOTE_ICONS = {"warning": "ERROR", "repaired": "MODIFIER", "assumed": "INFO"}
LARGE = 1.7
"""The height of the one button that is the next step."""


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
        if source.stored and len(people.among(source.stored)) > 1:
            layout.prop(armature.ikgat.reading, "subject", text="", icon="USER", placeholder="The main person")
        reason, baked = maps.obstacle(armature, source), bool(take_list.action_of(armature.ikgat))
        if not source.names and not baked:
            _drop_hint(layout)
            return
        _import_buttons(layout)
        stale = baked and not reason and is_stale(armature)
        _bake_button(layout, reason, several=len(armature.ikgat.takes) > 1, next_step=stale or not baked)
        if armature.ikgat.report.frames and not reason:
            _report(layout.box(), armature.ikgat.report, stale)
        elif source.take is not None and source.take.notes:
            _notes(layout.box(), source.take.notes)
        if baked:
            row = layout.row()
            row.scale_y = 1 if stale else LARGE
            row.operator("ikgat.export", icon="EXPORT")
            video.draw(layout, context, armature)


class IKGAT_MT_take(bpy.types.Menu):
    bl_label = "Take"

    def draw(self, context: bpy.types.Context) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for name, icon in (
            ("cut_clip", "MOD_LENGTH"),
            ("duplicate_take", "DUPLICATE"),
            ("join_takes", "LINKED"),
            ("clear_hand_keys", "KEY_DEHLT"),
        ):
            layout.operator(f"ikgat.{name}", icon=icon)


class IKGAT_UL_takes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        own = data if item == take_list.current(data) else item
        warned = any(note.kind == "warning" for note in lists.used(own.report.notes))
        state = "DOT" if not item.action else "ERROR" if warned else "CHECKMARK"
        layout.prop(item, "title", text="", icon=state, emboss=False)
        for shown, symbol in ((own.retargeting.loop, "FILE_REFRESH"), (lists.used(own.corrections), "MODIFIER")):
            if shown:
                layout.label(icon=symbol)


def _first_steps(layout: Any, take: Any) -> None:
    if take is None or modal.progress:
        _drop_hint(layout)
        return
    layout.label(text=take.name, icon="CHECKMARK")
    if take.ikgat.notes:
        _notes(layout.box(), take.ikgat.notes)
    _import_buttons(layout)
    layout.label(text="Select your character, or", icon="FORWARD")
    row = layout.row()
    row.scale_y = LARGE
    row.operator("ikgat.add_mannequin", icon="OUTLINER_OB_ARMATURE")


def _drop_hint(layout: Any) -> None:
    paragraph(layout, "Drop a video or a file of tracked points on the view, or", "FORWARD")
    row = layout.row()
    row.scale_y = LARGE
    if not _progress(row):
        row.operator("ikgat.import_points", text="Import & Bake", icon="IMPORT").bake = True


def _progress(layout: Any) -> bool:
    """Show how far the running operator is, if there is one."""
    if (share := next(iter(modal.progress.values()), None)) is not None:
        layout.progress(factor=share[0], text=f"{share[1]}  Esc cancels")
    return share is not None


def _import_buttons(layout: Any) -> None:
    row = layout.row(align=True)
    row.operator("ikgat.import_points", text="Import", icon="IMPORT")
    row.operator("ikgat.import_points", text="Import & Bake").bake = True


def _choose_source(layout: Any, settings: Any, suggestion: Any) -> None:
    if len(settings.takes) > 1:
        row = layout.row()
        rows = min(max(len(settings.takes), 3), 6)
        row.template_list("IKGAT_UL_takes", "", settings, "takes", settings, "active_take", rows=rows)
        _take_buttons(row.column(align=True))
    if not settings.source_armature:
        row = layout.row(align=True)
        row.prop(settings, "source", text="", icon="OUTLINER_COLLECTION", placeholder="Take, or collection of empties")
    if not settings.source:
        row = layout.row(align=True)
        row.prop(settings, "source_armature", text="", icon="ARMATURE_DATA", placeholder="Or another armature")
    if len(settings.takes) == 1:
        _take_buttons(row)
    if suggestion and suggestion != settings.source:
        layout.operator("ikgat.use_take", text=f"Use '{suggestion.name}'", icon="FORWARD")


def _take_buttons(layout: Any) -> None:
    layout.operator("ikgat.delete_take", text="", icon="TRASH")
    layout.menu("IKGAT_MT_take", text="", icon="DOWNARROW_HLT")


def _bake_button(layout: Any, reason: str, several: bool, next_step: bool) -> None:
    row = layout.row(align=True)
    row.scale_y = LARGE if next_step else 1
    if _progress(row):
        return
    row.enabled = not reason
    row.operator("ikgat.bake", icon="PLAY")
    if several:
        row.operator("ikgat.bake_all")
    if reason:
        paragraph(layout, reason, "INFO")


def _report(layout: Any, report: Any, stale: bool) -> None:
    if stale:
        paragraph(layout, "Out of date: the source or a setting has changed. Bake again.", "TIME")
        layout = layout.column()
        layout.active = False
    paragraph(layout, f"{report.frames} frames in {report.seconds:.2f} s", "DOT" if stale else "CHECKMARK")
    if report.quality:
        paragraph(layout, report.quality[0].upper() + report.quality[1:], "DRIVER_ROTATIONAL_DIFFERENCE")
    _notes(layout, report.notes)


def is_stale(armature: Any) -> bool:
    try:
        return armature.ikgat.report.signature not in ("", reports.signature(armature, recent=True))
    except IKGATError:
        return True


def _notes(layout: Any, notes: Any) -> None:
    """Warnings in full view, and the rest folded away."""
    for kind, icon in NOTE_ICONS.items():
        texts, body = [fields.with_remedy(note) for note in lists.used(notes) if note.kind == kind], layout
        if texts and kind != "warning":
            header, body = layout.panel(f"ikgat_{kind}", default_closed=True)
            header.label(text=f"{kind.title()} ({len(texts)})")
        for text in texts if body else ():
            paragraph(body, text, icon)


CLASSES = (IKGAT_MT_take, IKGAT_UL_takes, IKGAT_PT_main)
