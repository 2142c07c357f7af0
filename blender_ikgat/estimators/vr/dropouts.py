"""Trackers that come and go: the pose blends away from each, and back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.motion import Pose
from ...core.rotation import Array
from ...core.skeleton import Body
from .tracking import ESSENTIAL, TRACKERS, Tracking, standing

BLEND_SECONDS = 0.5
"""Length of the blend after a tracker is lost or found."""
_HEAD, _PELVIS = TRACKERS.index("head"), TRACKERS.index("pelvis")


class Watch:
    """Cuts a stream into stretches in which the same trackers are there."""

    def __init__(self, body: Body) -> None:
        self._head = standing(body)[body.index("head")], np.eye(3)
        self._waist: tuple[Array, Array] | None = None

    def stretches(self, tracking: Tracking) -> Iterator[tuple[Tracking, Array]]:
        """Each stretch with its trackers' state (K,): 0 if lost, 1 with a position, 2 with an orientation too.

        The head is filled in even where it is lost.
        """
        states = tracking.seen.astype(int) + tracking.turned
        states[:, : len(ESSENTIAL)] = 2 * tracking.turned[:, : len(ESSENTIAL)]
        changes = np.flatnonzero((states[1:] != states[:-1]).any(-1)) + 1
        for first, end in pairwise([0, *changes, len(tracking)]):
            stretch, state = tracking[np.arange(first, end)], states[first]
            stretch.positions[:, state == 0] = np.nan
            self._fill_head(stretch, state)
            self._head = stretch.positions[-1, _HEAD], stretch.turns[-1, _HEAD]
            yield stretch, state

    def _fill_head(self, stretch: Tracking, state: Array) -> None:
        """A lost head stays where it was, unless the waist's tracker can carry it."""
        if not state[_HEAD]:
            stretch.positions[:, _HEAD], stretch.turns[:, _HEAD] = self._head
        if state[_HEAD] or state[_PELVIS] < 2:
            self._waist = None
            return
        position, turn = stretch.positions[:, _PELVIS], stretch.turns[:, _PELVIS]
        if self._waist is None:
            self._waist = (self._head[0] - position[0]) @ turn[0], turn[0].T @ self._head[1]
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
        return 1 - ease((times - self.start) / BLEND_SECONDS)

    def added(self, pose: Pose, times: Array) -> Pose:
        left, body = self.left(times)[:, None], pose.body
        local = rotation.from_vector(left[..., None] * self.turns) @ body.to_local(pose.turns)
        return Pose(body, body.to_world(local), pose.hips + left * self.hips)
