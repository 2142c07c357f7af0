"""The Live and VR Trackers sections of the sidebar."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import Any

import bpy

from ..panels.base import Section, paragraph
from . import running
from .feeds import OscFeed
from .session import Session

SILENCE_SECONDS = 1.0
"""Time without a frame after which the panel says that nothing arrives."""


class IKGAT_PT_live(Section, bpy.types.Panel):
    bl_label = "Live"
    bl_order = 21

    def fill(self, layout: Any, armature: Any) -> None:
        choices, session = armature.ikgat_live, running.of(armature)
        column = layout.column()
        column.enabled = session is None
        column.row().prop(choices, "input", expand=True)
        if choices.input == "osc":
            column.prop(choices, "port")
            column.prop(choices, "host")
        row = layout.row(align=True)
        row.scale_y = 1.4
        if session:
            row.operator("ikgat.stop_live", icon="SNAP_FACE")
        else:
            row.operator("ikgat.start_live", icon="PLAY")
        recording = session is not None and session.recording is not None
        row.operator("ikgat.record", icon="RECORD_ON" if recording else "RECORD_OFF", depress=recording)
        for text, icon in status(session) if session else ():
            paragraph(layout, text, icon)


def status(session: Session) -> Iterator[tuple[str, str]]:
    """Each paragraph under the buttons, with its icon."""
    silent = time.perf_counter() - session.heard > SILENCE_SECONDS
    if isinstance(session.feed, OscFeed):
        stream, port = session.feed.listener.stream, session.feed.listener.port
        if silent and stream.foreign is None and not stream.hidden:
            text = f"No points yet. In your tracking program, send VMC or OSC to this computer, port {port}."
            yield f"{text} With no tracker, choose Points and play a take.", "TIME"
        if not silent or stream.ignored or stream.bones or stream.foreign is not None:
            yield str(stream), "INFO"
    elif session.points is not None and not session.fault:
        yield f"Following {len(session.points.names)} points", "CHECKMARK"
    if session.fault and not (silent and isinstance(session.feed, OscFeed)):
        yield session.fault, "ERROR"
    if session.recording is not None:
        yield f"Recording: {time.perf_counter() - session.recording:.0f} s", "REC"
    for note in session.notes:
        yield note.text, "ERROR" if note.kind == "warning" else "INFO"


def in_header(header: Any, context: bpy.types.Context) -> None:
    """Live mode shows in the viewport's header, and can be stopped there, whatever is selected."""
    if session := running.session:
        row = header.layout.row()
        row.alert = session.recording is not None
        row.operator("ikgat.stop_live", text="Stop Recording" if row.alert else "Stop Live", icon="REC")


class IKGAT_PT_vr(Section, bpy.types.Panel):
    bl_label = "VR Trackers"
    bl_order = 22

    def fill(self, layout: Any, armature: Any) -> None:
        choices, solving, session = armature.ikgat_live, armature.ikgat.solving, running.of(armature)
        column = layout.column()
        column.prop(solving, "legs")
        column.prop(solving, "calibration")
        row = column.row()
        row.active = not solving.calibration
        row.prop(solving, "estimate_size")
        column = layout.column()
        column.prop(choices, "fit")
        if choices.input == "osc":
            column.prop(choices, "countdown")
        if session and session.calibrate_at is not None:
            layout.label(text=f"T pose in {math.ceil(session.calibrate_at - time.perf_counter())}", icon="TIME")
            return
        layout.operator("ikgat.calibrate", icon="ARMATURE_DATA")
        if session and session.news:
            paragraph(layout, session.news, "INFO")


CLASSES = (IKGAT_PT_live, IKGAT_PT_vr)
