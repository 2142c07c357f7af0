"""One character that is live."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import live
from ...core.errors import IKGATError, RigError, SourceError
from ...core.motion import Note, Points
from ...core.steps import finish
from ...landmarks import points_of
from .. import baking
from ..actions import recordings
from ..scene import armature as armatures
from ..scene import sources
from . import calibration
from .feeds import OscFeed, SceneFeed
from .preview import Preview

REVIEW_SECONDS = 0.5
"""Interval at which the settings are checked for changes."""


class Session:
    """If it cannot start, it raises and has changed nothing."""

    def __init__(self, armature: Any, scene: Any) -> None:
        if reason := baking.hindrance(armature):
            raise RigError(reason)
        self.uid, self.fault = armature.session_uid, ""
        self._name = armature.name
        self.points: Points | None = None
        """The newest frame, and when it came."""
        self.heard = -np.inf
        self.recording: float | None = None
        """When Record was pressed, if it is on."""
        self.calibrate_at: float | None = None
        self.news = ""
        """How the last calibration went."""
        self._first_key, self._refusal = 1, ""
        self.notes: tuple[Note, ...] = ()
        """Notes on the pose that is showing."""
        choices = armature.ikgat_live
        self.feed = OscFeed(choices.port, choices.host) if choices.input == "osc" else SceneFeed()
        try:
            self._build(armature, scene)
        except BaseException:
            self.feed.close()
            raise
        self.preview: Preview | None = Preview(armature)

    @property
    def armature(self) -> Any:
        """None once it has been deleted."""
        return next((each for each in bpy.data.objects if each.session_uid == self.uid and each.users_scene), None)

    def _signature(self, armature: Any) -> tuple[Any, ...]:
        """Whatever the solver was built from."""
        settings, changed = armature.ikgat.settings(), 0
        with suppress(OSError):
            changed = Path(settings.solving.calibration).stat().st_mtime_ns if settings.solving.calibration else 0
        source = sources.of(armature)
        bones = [(bone.name, bone.head_local[:], bone.tail_local[:]) for bone in armature.data.bones]
        return settings, changed, source.name, source.kind, armature.matrix_world.copy(), bones

    def _build(self, armature: Any, scene: Any) -> None:
        signature = self._signature(armature)
        self.settings = self.feed.adopt(signature[0])
        rig = armatures.for_baking(armature, self.settings.retargeting.bone_map)
        self._solver = live.Solver(rig, self.settings, self.feed.sample(armature, scene))
        self._built, self._reviewed = signature, time.perf_counter()

    def review(self, armature: Any, scene: Any, now: bool = False) -> None:
        """Take up changed settings, and a calibration whose countdown has run out. A recording keeps its settings."""
        if self.calibrate_at is not None and time.perf_counter() >= self.calibrate_at:
            self.calibrate_at, now = None, True
            try:
                self.news = self.calibrate(armature)
            except IKGATError as error:
                self.news = str(error)
        if self.recording is None and (now or time.perf_counter() - self._reviewed > REVIEW_SECONDS):
            self._reviewed = time.perf_counter()
            self._refusal = ""
            try:
                if self._signature(armature) != self._built:
                    self._build(armature, scene)
                    if self.preview:
                        self.preview.rebind()
            except IKGATError as error:
                self._refusal = str(error)

    def calibrate(self, armature: Any) -> str:
        assert isinstance(self.feed, OscFeed)
        if self.points is None or time.perf_counter() - self.heard > 1:
            raise SourceError("No trackers are arriving. Start the sender, and calibrate again.")
        if (devices := self.feed.listener.stream.points(float(self.points.times[-1]))) is None:
            raise SourceError("The sender gives bones and no trackers. Bones need no calibration.")
        return calibration.make(armature, devices, self.settings.reading)

    def step(self, armature: Any, scene: Any) -> None:
        """Pose the armature from the newest frame, if there is one."""
        if (points := self.feed.poll(armature, scene)) is not None:
            self.points, self.heard = points, time.perf_counter()
        if self._refusal:
            raise IKGATError(self._refusal)
        if points is None:
            return
        if self.feed.cut:
            self._solver.restart()
        motion = self._solver.step(points)
        if self.preview is None:
            self.preview = Preview(armature)
        self.preview.show(armature, self._solver.rig, motion, self.settings.retargeting)
        self.fault, self.notes = "", (*self.preview.notes, *(self._solver.pose.notes if self._solver.pose else ()))

    def record(self, scene: Any) -> None:
        """From the playhead on."""
        self.recording, self._first_key = time.perf_counter(), scene.frame_current
        self.feed.record()

    def end_recording(self, scene: Any) -> Any:
        """Keep what was recorded as a take, and bake it. Returns the take, or None if no frame came."""
        points, self.recording = self.feed.recorded() if self.recording else None, None
        if points is None:
            return None
        self.let_go()
        try:
            kept, understood = points_of(self._solver.take(points)), True
        except IKGATError:  # They are kept all the same, for the user to assign.
            kept, understood = points, False
        armature = self.armature  # If it has been deleted or undone, the recording is still a take.
        take = recordings.add(armature.name if armature else self._name, kept, self._first_key, scene, understood)
        if armature:
            finish(baking.bake(armature, scene))
        return take

    def let_go(self) -> None:
        """Give the armature its own pose and animation back, until the next step."""
        if self.preview and (armature := self.armature):
            self.preview.release(armature)
        self.preview = None

    def close(self) -> Any:
        """Stop. Returns the take that a recording has become, or None."""
        try:
            return self.end_recording(bpy.context.scene)
        finally:
            self.feed.close()
            self.let_go()
