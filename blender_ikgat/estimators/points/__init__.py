"""The `ikgat` solver: the geometric solve, corrected by the graph-attention network."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ... import network
from ...core import filters, rotation
from ...core.motion import Landmarks, Pose
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.steps import Steps
from ...network import features
from ...network.features import Estimate
from ...network.graph import HIPS, PARENTS
from ..settings import Solving
from . import performer, take
from .assembly import Assembler
from .estimate import Estimator

RATE, NOISY_RATE, LIVE_RATE = 15, 30, 7.5
"""The frames a second on which the network is run: for exact points, for noisy ones, and in live mode."""
BATCH = 32
"""Frames in one run of the network, so that its layers stay in the processor's cache."""
_STEADY = np.radians(8)
"""A bone that the points fix no better than this is steadied by its neighbours in time."""


def open_model(path: str) -> network.Model:
    """The user's model, unless it is one for cameras, and else the shipped one."""
    own = path and not network.kind_of(path).startswith("camera")
    return network.load(path if own else "", "ikgat", features.VERSION)


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    model = open_model(settings.model)
    reach = max(round(features.CONTEXT_SECONDS * landmarks.fps), 1)

    def refine(estimate: Estimate) -> Array:
        # Corrections change slowly, unless points come and go or are noisy.
        rate = landmarks.fps if len(estimate.information) > 1 else NOISY_RATE if landmarks.noise else RATE
        count, stride = len(estimate.frames), max(round(landmarks.fps / rate), 1)
        rows = np.minimum(np.arange(0, count + stride - 1, stride), count - 1)
        now, before, after = (estimate[(rows + step).clip(0, count - 1)] for step in (0, -reach, reach))
        shown = features.describe(now, before, after)
        output = np.concatenate([model.run(shown[start : start + BATCH]) for start in range(0, len(rows), BATCH)])
        turns = filters.sampled(
            features.corrections(now, output), np.interp(np.arange(count), rows, np.arange(len(rows)))
        )
        frames = estimate.frames @ rotation.from_vector(turns)
        return _steadied(frames, estimate.information, reach) if landmarks.noise else frames

    pose = yield from take.solve(landmarks, body, refine)
    return replace(pose, notes=model.new_notes())


def _steadied(frames: Array, information: Array, radius: int) -> Array:
    """Each bone averaged over time on its parent, about the axes that noisy points leave in doubt."""
    local = rotation.inverse(frames[:, PARENTS]) @ frames
    local[:, HIPS] = frames[:, HIPS]
    calm = rotation.inverse(local) @ rotation.from_6d(filters.blur(rotation.to_6d(local), radius))
    return frames @ rotation.from_vector(features.allowed(calm, information * _STEADY**2))


class FrameSolver:
    """IK-GAT for live use: one frame at a time, from that frame and earlier ones alone."""

    def __init__(self, body: Body, roles: Sequence[str], settings: Solving | None = None) -> None:
        self.body, self.roles = body, tuple(roles)
        self._model = open_model(settings.model if settings else "")
        self._seen: list[Array] = []
        self._tracked = np.zeros(len(self.roles), bool)
        self._recent: deque[tuple[float, Estimate]] = deque()
        self._time = 0.0
        self._last: Pose | None = None
        self._asked: tuple[float, Array | None] = (0.0, None)
        self._wanted = self._turns = np.zeros(3)

    def step(self, positions: Array, seconds: float = 1 / 30) -> Pose:
        """A pose of one frame from `positions` (L, 3), NaN where unseen, taken `seconds` after the last."""
        seen = np.isfinite(positions[:, 0])
        self._learn(positions, seen)
        self._time += seconds
        if self._last is not None and not seen.all() and not self._estimator.performer.holds(seen):
            return replace(self._last, notes=())
        now = self._estimator(positions[None])
        self._recent.append((self._time, now))
        while len(self._recent) > 1 and self._recent[1][0] <= self._time - features.CONTEXT_SECONDS + 1e-6:
            self._recent.popleft()
        frames = now.frames @ self._correction(now, seconds)
        turns, hips = self._assembler(frames, positions[None], now.centre)
        self._last = Pose(self.body, turns, hips, self._assembler.scale, self._model.new_notes())
        return self._last

    def _correction(self, now: Estimate, seconds: float) -> Array:
        """(1, N, 3, 3) The network runs at `LIVE_RATE`, or at once if points come or go, and its word is eased in."""
        asked, information = self._asked
        if (changed := information is not now.information) or self._time - asked > 1 / LIVE_RATE - 1e-6:
            output = self._model.run(features.describe(now, self._recent[0][1], None))
            self._asked, self._wanted = (self._time, now.information), features.corrections(now, output)
        self._turns = self._turns + (self._wanted - self._turns) * (1 if changed else min(2 * LIVE_RATE * seconds, 1))
        return rotation.from_vector(self._turns)

    def _learn(self, positions: Array, seen: Array) -> None:
        """Measure the performer again each time the frames seen have doubled, or a new point turns up."""
        tracked = self._tracked | seen
        grown, count = (tracked != self._tracked).any(), len(self._seen)
        if count < performer.SAMPLE or grown:
            frames = [*self._seen[1 - performer.SAMPLE :], positions.copy()]
            if grown or count & (count + 1) == 0:
                who = performer.measure(self.roles, np.array(frames), self.body, 0.0)
                self._estimator, self._assembler = Estimator(who), Assembler(who, self.body)
            self._seen, self._tracked = frames, tracked
