"""Trackers that come and go: a blink is bridged, and anything longer is blended away and back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ... import rotation
from ...motion import Pose
from ...rotation import Array
from ...skeleton import Body
from .tracking import ESSENTIAL, TRACKERS, Tracking, smoothstep, standing

BLINK_SECONDS, BLEND_SECONDS = 0.1, 0.5
_HEAD, _PELVIS = TRACKERS.index("head"), TRACKERS.index("pelvis")


class Watch:
    """Cuts a stream into stretches in which the same trackers are there."""

    def __init__(self, body: Body) -> None:
        count = len(TRACKERS)
        self._last = Tracking(np.zeros(1), np.full((1, count, 3), np.nan), np.full((1, count, 3, 3), np.nan))
        self._last.positions[0, _HEAD], self._last.turns[0, _HEAD] = standing(body)[body.index("head")], np.eye(3)
        self._last_times = np.full(count, -np.inf)
        self._waist: tuple[Array, Array] | None = None

    def stretches(self, tracking: Tracking) -> Iterator[tuple[Tracking, Array]]:
        """Each stretch with its trackers' state (K,): 0 if lost, 1 with a position, 2 with an orientation too.

        The head is filled in even where it is lost.
        """
        seen = tracking.seen
        seen[:, : len(ESSENTIAL)] = tracking.turned[:, : len(ESSENTIAL)]
        latest = np.maximum.accumulate(seen * np.arange(1, len(tracking) + 1)[:, None]), np.arange(len(TRACKERS))
        known = self._last.then(tracking)
        filled = Tracking(tracking.times, known.positions[latest], known.turns[latest])
        when = np.where(latest[0] > 0, known.times[latest[0]], self._last_times)
        self._last, self._last_times = filled[np.array([-1])], when[-1]

        lost = tracking.times[:, None] - when > BLINK_SECONDS
        states = (1 + filled.turned) * ~lost
        lost[:, _HEAD] = False
        filled.positions[lost], filled.turns[lost] = np.nan, np.nan
        changes = np.flatnonzero((states[1:] != states[:-1]).any(-1)) + 1
        for first, end in pairwise([0, *changes, len(tracking)]):
            self._carry_head(filled[first:end], states[first])
            yield filled[first:end], states[first]

    def _carry_head(self, stretch: Tracking, state: Array) -> None:
        """A lost head stays where it was, unless the waist's tracker can carry it."""
        if state[_HEAD] or state[_PELVIS] < 2:
            self._waist = None
            return
        position, turn = stretch.positions[:, _PELVIS], stretch.turns[:, _PELVIS]
        if self._waist is None:
            self._waist = (stretch.positions[0, _HEAD] - position[0]) @ turn[0], turn[0].T @ stretch.turns[0, _HEAD]
        stretch.positions[:, _HEAD], stretch.turns[:, _HEAD] = position + turn @ self._waist[0], turn @ self._waist[1]


@dataclass(frozen=True)
class Blend:
    """The jump in the pose as trackers came or went, which is added back and dies away."""

    start: float
    bones: frozenset[str]
    """Those whose trackers came or went."""
    turns: Array
    """(J, 3) rotation vectors, each in its bone's parent."""
    hips: Array

    @classmethod
    def across(cls, before: Pose, after: Pose, time: float, bones: frozenset[str]) -> Blend:
        """From the last frame of `before`, which was at `time`, to the first of `after`."""
        old, new = before.body.to_local(before.turns[-1]), after.body.to_local(after.turns[0])
        return cls(time, bones, rotation.to_vector(old @ rotation.inverse(new)), before.hips[-1] - after.hips[0])

    def left(self, times: Array) -> Array:
        return 1 - smoothstep((times - self.start) / BLEND_SECONDS)

    def added(self, pose: Pose, times: Array) -> Pose:
        left, body = self.left(times)[:, None], pose.body
        local = rotation.from_vector(left[..., None] * self.turns) @ body.to_local(pose.turns)
        return Pose(body, body.to_world(local), pose.hips + left * self.hips)
