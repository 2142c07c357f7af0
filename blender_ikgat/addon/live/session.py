"""One character that is live."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import live
from ...errors import IKGATError, RigError, SourceError
from ...motion import Motion, Points
from ...steps import finish
from .. import baking
from ..actions import keys, output, rest
from ..scene import armature as armatures
from ..scene import sources
from . import calibration
from .feeds import OscFeed, SceneFeed
from .preview import Puppet

REVIEW_SECONDS = 0.5
"""How often the settings are looked at for changes."""


class Session:
    """If it cannot start, it raises and has changed nothing."""

    def __init__(self, armature: Any, scene: Any) -> None:
        if reason := baking.hindrance(armature):
            raise RigError(reason)
        self.uid, self.fault = armature.session_uid, ""
        self.points: Points | None = None
        """The newest frame, and when it came."""
        self.heard = -np.inf
        self.recording: live.Recording | None = None
        self.calibrate_at: float | None = None
        self.news = ""
        """How the last calibration went."""
        self._first_key, self._refusal = 1, ""
        self._shown: Motion | None = None
        choices = armature.ikgat_live
        self.feed = OscFeed(choices.port, choices.host) if choices.input == "osc" else SceneFeed()
        try:
            self._build(armature, scene)
        except BaseException:
            self.feed.close()
            raise
        self.puppet: Puppet | None = Puppet(armature)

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
        self.settings = replace(signature[0], reading=self.feed.reading(signature[0].reading))
        self._solver = live.Solver(armatures.read(armature), self.settings, self.feed.sample(armature, scene))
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
                    if self.puppet:
                        self.puppet.rebind()
            except IKGATError as error:
                self._refusal = str(error)

    def calibrate(self, armature: Any) -> str:
        if self.points is None or time.perf_counter() - self.heard > 1:
            raise SourceError("No trackers are arriving. Start the sender, and calibrate again.")
        return calibration.make(armature, self.points, self.settings.reading)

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
        if self.puppet is None:
            self.puppet = Puppet(armature)
        self.puppet.show(armature, self._solver.rig, motion, self.settings.retargeting)
        self.fault, self._shown = "", motion
        if self.recording is not None:
            self.recording.add(motion)

    def record(self, scene: Any) -> None:
        """From the playhead on. The scene's own points start with the frame that is showing."""
        self.recording, self._first_key = live.Recording(keys.rate(scene)), scene.frame_current
        if isinstance(self.feed, SceneFeed) and self._shown is not None and not self.fault:
            self.recording.add(self._shown)

    def let_go(self) -> None:
        """Give the armature its own pose and animation back, until the next step."""
        if self.puppet and (armature := self.armature):
            self.puppet.release(armature)
        self.puppet = None

    def close(self) -> Any:
        """Stop. Returns the action that a recording has become, which is now the active one, or None."""
        self.feed.close()
        self.let_go()
        if not self.recording or (armature := self.armature) is None:
            return None
        rig = self._solver.rig
        motion = armatures.finish(armature, rig, self.recording.motion(), self.settings.retargeting)
        channels = list(keys.channels(armature, motion, self._first_key + np.arange(len(motion))))
        channels += keys.held(armatures.constants(armature, rig, motion), self._first_key)
        action = finish(keys.new_action(f"{armature.name} Live", armature, channels))
        rest.reset(armature, rest.carriers(rig, motion))
        output.activate(armature, action)
        return action
