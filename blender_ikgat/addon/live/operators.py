"""Start, stop, record and calibrate."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ...core.errors import IKGATError, SourceError
from ...core.steps import finish
from .. import baking
from ..modal import refuse
from ..operators.base import OnArmature, character
from . import calibration, running
from .feeds import OscFeed, SceneFeed


class IKGAT_OT_start_live(OnArmature, bpy.types.Operator):
    """Pose the character from its source as that moves, with no keys"""

    bl_idname = "ikgat.start_live"
    bl_label = "Start"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            running.start(character(context), context.scene)
        except IKGATError as error:
            return refuse(self, error)
        return {"FINISHED"}


class IKGAT_OT_stop_live(bpy.types.Operator):
    """Leave live mode. A recording becomes a take"""

    bl_idname = "ikgat.stop_live"
    bl_label = "Stop"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return running.session is not None

    def execute(self, context: bpy.types.Context) -> set[Any]:
        return _ended(self, running.stop)


class IKGAT_OT_record(OnArmature, bpy.types.Operator):
    """Keep every frame from now on, as a take that starts at the playhead. Press again to end it"""

    bl_idname = "ikgat.record"
    bl_label = "Record"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        try:
            session = running.of(armature) or running.start(armature, context.scene)
        except IKGATError as error:
            return refuse(self, error)
        if session.recording is not None:
            return _ended(
                self,
                running.stop if isinstance(session.feed, SceneFeed) else partial(session.end_recording, context.scene),
            )
        session.record(context.scene)
        return {"FINISHED"}


def _ended(operator: Any, end: Callable[[], Any]) -> set[Any]:
    recording = running.session is not None and running.session.recording is not None
    try:
        if take := end():
            operator.report({"INFO"}, f"Recorded the take '{take.name}'")
        elif recording:
            operator.report({"WARNING"}, "Nothing was recorded: no frame arrived")
    except IKGATError as error:
        operator.report({"WARNING"}, f"The recording was kept as a take, but not baked. {error}")
    return {"FINISHED"}


class IKGAT_OT_calibrate(OnArmature, bpy.types.Operator):
    """Measure the user and their trackers in a T pose: standing straight, arms out level, palms down"""

    bl_idname = "ikgat.calibrate"
    bl_label = "Calibrate"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        session, countdown = running.of(armature), armature.ikgat_live.countdown
        try:
            if session and session.recording is not None:
                raise SourceError("Stop recording first.")
            if not (session and isinstance(session.feed, OscFeed)):
                news = _from_scene(armature, context.scene)
            elif countdown:
                session.calibrate_at, news = time.perf_counter() + countdown, "Take the T pose"
            else:
                news = session.calibrate(armature)
            if session:
                session.review(armature, context.scene, now=True)
        except IKGATError as error:
            return refuse(self, error)
        self.report({"INFO"}, news)
        return {"FINISHED"}


def _from_scene(armature: Any, scene: Any) -> str:
    """From the frame that is showing or, if that is no T pose, from the best one in the range."""
    if armature.ikgat_live.input == "osc":
        raise SourceError("Start live mode first, so that the trackers arrive.")
    job = baking.Job.of(armature, scene)
    try:
        return calibration.make(armature, job.source.now(scene), job.settings.reading)
    except SourceError:
        points = finish(job.source.read(job.frames, scene))
        return calibration.make(armature, points, job.settings.reading)


CLASSES = (IKGAT_OT_start_live, IKGAT_OT_stop_live, IKGAT_OT_record, IKGAT_OT_calibrate)
