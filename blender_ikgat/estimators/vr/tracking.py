"""What VR trackers report, and the stance against which they are measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core import rotation
from ...core.motion import Landmarks, Points, Pose
from ...core.roles import JOINT_OF, both
from ...core.rotation import Array
from ...core.skeleton import LEFT, UP, Body

TRACKERS = ("head", *both("wrist"), "pelvis", *both("ankle"), "chest", *both("elbow"), *both("knee"), *both("shoulder"))
"""The landmarks that can carry a tracker. The first three are the headset and the controllers."""
ESSENTIAL = TRACKERS[:3]
BONE_OF = {joint: bone for bone, joint in JOINT_OF.items() if joint in TRACKERS}


@dataclass(frozen=True)
class Target:
    """Where a tracked bone has to be."""

    position: Array
    """(T, 3)"""
    turn: Array | None
    """(T, 3, 3), unless it is free."""


@dataclass(frozen=True)
class Tracking:
    """Frames of every one of `TRACKERS`, NaN where it is absent or lost."""

    times: Array
    """(T,) seconds, rising."""
    positions: Array
    """(T, K, 3)"""
    turns: Array
    """(T, K, 3, 3), NaN too for a point with no orientation."""

    @classmethod
    def of(cls, landmarks: Landmarks) -> Tracking:
        frames = len(landmarks)
        positions, turns = np.full((frames, len(TRACKERS), 3), np.nan), np.full((frames, len(TRACKERS), 3, 3), np.nan)
        for index, role in enumerate(TRACKERS):
            if role in landmarks:
                positions[:, index] = landmarks[role]
                turns[:, index] = landmarks.turns.get(role, np.nan)
        return cls(landmarks.start + np.arange(frames) / landmarks.fps, positions, turns)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | Array) -> Tracking:
        return Tracking(self.times[frames], self.positions[frames], self.turns[frames])

    def then(self, later: Tracking) -> Tracking:
        pairs = (self.times, later.times), (self.positions, later.positions), (self.turns, later.turns)
        return Tracking(*map(np.concatenate, pairs))

    def targets(self) -> dict[str, Target]:
        """By bone, for the trackers that the first frame has."""
        first = self[:1]
        return {
            BONE_OF[role]: Target(self.positions[:, index], self.turns[:, index] if turned else None)
            for index, (role, seen, turned) in enumerate(zip(TRACKERS, first.seen[0], first.turned[0], strict=True))
            if seen
        }

    @property
    def seen(self) -> Array:
        """(T, K) whether each has a position."""
        return np.isfinite(self.positions.sum(-1))

    @property
    def turned(self) -> Array:
        """(T, K) whether each has an orientation as well."""
        return self.seen & np.isfinite(self.turns.sum((-1, -2)))


@lru_cache(maxsize=8)
def t_pose(body: Body) -> Pose:
    """One frame of `body` standing on straight legs with its arms out, however it rests."""
    turns = np.tile(np.eye(3), (len(body.roles), 1, 1))
    for (upper, lower, end), along in zip(body.limbs, (LEFT, -LEFT, -UP, -UP), strict=True):
        turns[upper] = rotation.between(body.offsets[lower], along)
        turns[lower] = turns[upper] @ body.frames[upper] @ body.frames[lower].T
        if body.roles[end].endswith("hand"):
            turns[end] = turns[lower]
    feet = body.limbs[2:, 2]
    rise = (body.rest - body.positions(turns, body.rest[0]))[feet, 2].mean()
    return Pose(body, turns[None], body.rest[:1] + rise * UP)


@lru_cache(maxsize=8)
def standing(body: Body) -> Array:
    """(J, 3) the joints of `t_pose`."""
    return t_pose(body).positions()[0]


def head_height(body: Body) -> float:
    """The size by which bodies and users are compared: from the floor to the base of the skull."""
    return float(standing(body)[body.index("head"), 2])


class Slew:
    """Keeps unit vectors from turning faster than `rate` radians a second. Slower ones pass unchanged."""

    def __init__(self, rate: float) -> None:
        self._rate, self._time = rate, -np.inf
        self._last: Array | float = 0.0

    def __call__(self, times: Array, vectors: Array) -> Array:
        """For the next frames: `times` (T,) and `vectors` (T, N, 3)."""
        vectors = vectors.copy()
        for vector, time in zip(vectors, times.tolist(), strict=True):
            change, most = vector - self._last, self._rate * (time - self._time)
            if (sizes := rotation.length(change)).max() > most:
                vector[:] = rotation.unit(self._last + change * (most / np.maximum(sizes, most))[:, None])
            self._last, self._time = vector.copy(), time
        return vectors


def worn_by(pose: Pose, roles: Sequence[str] = ESSENTIAL, fps: float = 30.0) -> Points:
    """What exact trackers on these joints of `pose` would report: a VR take with a known answer."""
    bones = [pose.body.index(BONE_OF[role]) for role in roles]
    turns = {role: pose.turns[:, bone].astype(float) for role, bone in zip(roles, bones, strict=True)}
    return Points(tuple(roles), pose.positions()[:, bones], np.arange(len(pose)) / fps, turns=turns, unit=1.0, up="+z")
