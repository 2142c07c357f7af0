"""From points to a rig's channels, one frame at a time, for positions and for VR trackers alike."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import rigs, rotation
from ..errors import SourceError
from ..landmarks import interpret, to_landmarks
from ..landmarks.settings import Reading
from ..motion import Landmarks, Motion, Points, Pose
from ..pipeline import Settings
from ..rotation import Array
from ..skeleton import Body, Rig
from ..solvers import ikgat, vr
from .placing import Placer
from .smoothing import Filter

LONGEST_GAP_SECONDS = 1.0
"""After a longer one, or a step back in time, the frames that came before are forgotten."""
CENTRED = 0.05
"""Hips within so many metres of the origin belong to a source with no travel, which is stood on its lowest point."""
SOLE = 0.04


def frame(time: float, positions: Mapping[str, ArrayLike], turns: Mapping[str, ArrayLike] | None = None) -> Points:
    """One frame of points in metres with Z up. A turn is a (3, 3) matrix, or a quaternion with w first."""
    given = {name: np.asarray(turn, float) for name, turn in (turns or {}).items()}
    matrices = {name: rotation.from_quaternion(turn) if turn.shape == (4,) else turn for name, turn in given.items()}
    return Points(
        tuple(positions),
        np.array([list(positions.values())], float).reshape(1, -1, 3),
        np.array([time], float),
        turns={name: matrix[None] for name, matrix in matrices.items()},
        unit=1.0,
        up="+z",
    )


class Solver:
    """Poses `rig` from each frame as it comes, by that frame and earlier ones alone.

    Unit, axes and floor are worked out from `sample`, a few frames of the source, if there is one. Without it,
    the axes are taken to be right-handed and level unless `settings` say otherwise.
    """

    def __init__(self, rig: Rig, settings: Settings | None = None, sample: Points | None = None) -> None:
        self._settings = settings or Settings()
        self.rig = rigs.recognise(rig, self._settings.retargeting.bone_map)
        self.pose: Pose | None = None
        """The last frame, on the plain body within the rig."""
        self._placer = Placer(self.rig, self._settings.retargeting)
        self._reading = self._settings.reading
        self._source: _Source | None = None
        self._follower: _Trackers | _Positions | None = None
        self._time = -np.inf
        if sample is not None:
            self._source = self._interpreted(sample)
            space = self._source.taken.space
            self._reading = replace(self._reading, up=space.up, handedness=space.handedness)
        if self._reading.handedness == "auto":
            self._reading = replace(self._reading, handedness="right")

    def step(self, points: Points) -> Motion:
        """One frame of keys for the last frame of `points`. Raises `SourceError` while they make no body."""
        if self._source is None or not self._source.knows(points):
            self._source = self._interpreted(points)
        landmarks, time = self._source.landmarks(points), float(points.times[-1])
        elapsed, self._time = time - self._time, time
        if self._follower is None or not 0 < elapsed < LONGEST_GAP_SECONDS or not self._follower.suits(landmarks):
            kind = _Trackers if landmarks.turns else _Positions
            self._follower, elapsed = kind(self._placer.body, landmarks, self._settings), 1 / 30
        self.pose = self._follower.step(landmarks, elapsed)
        return self._placer(self.pose, time, elapsed)

    def restart(self) -> None:
        """Forget the frames so far, as after a cut."""
        self._follower = None

    def _interpreted(self, points: Points) -> _Source:
        reading = vr.assigned(self._reading, self._settings.solving, points.names)
        return _Source(points, reading, self._source.floor if self._source else None)


class _Source:
    """What a set of points was taken to be."""

    def __init__(self, sample: Points, reading: Reading, floor: float | None) -> None:
        present = {role: name for role, name in reading.point_map.items() if not name or name in sample.names}
        single = len(sample.times) == 1
        self._reading = replace(reading, point_map=present, level="off" if single else reading.level)
        self._names, self._turned = sample.names, frozenset(sample.turns)
        self.taken = replace(interpret(sample, self._reading), even=True)
        landmarks = to_landmarks(sample, self._reading, self.taken)
        self._roles = landmarks.roles
        self.floor = _floor(landmarks, single) if floor is None else floor

    def knows(self, points: Points) -> bool:
        return points.turns.keys() <= self._turned and (
            points.names == self._names or {*points.names} <= {*self._names}
        )

    def landmarks(self, points: Points) -> Landmarks:
        """The last frame, always with the same roles."""
        positions = _arranged(points.positions[-1], points.names, self._names)
        turns = {name: points.turns.get(name, np.full((1, 3, 3), np.nan))[-1:] for name in self._turned}
        last = Points(self._names, positions[None], points.times[-1:], turns=turns)
        found = to_landmarks(last, self._reading, self.taken)
        positions, floor = _arranged(found.positions[0], found.roles, self._roles), self.floor
        if "left_hip" in found and "right_hip" in found:
            hips = (found["left_hip"][0] + found["right_hip"][0]) / 2
            floor = np.nanmin(positions[:, 2]) - SOLE if rotation.length(hips) < CENTRED else floor
        return replace(found, roles=self._roles, positions=positions[None] - (0, 0, floor))


def _arranged(positions: Array, names: tuple[str, ...], wanted: tuple[str, ...]) -> Array:
    if names == wanted:
        return positions
    known = dict(zip(names, positions, strict=True))
    return np.array([known.get(name, np.full(3, np.nan)) for name in wanted])


def _floor(landmarks: Landmarks, single: bool) -> float:
    """Zero, unless the feet show that it is not. One frame cannot tell a higher floor from a jump."""
    lowest = np.fmin.reduce(landmarks.positions[..., 2], 1)
    if landmarks.turns or np.isnan(lowest).all():
        return 0.0
    level = float(np.nanpercentile(lowest, 10))
    return level - SOLE if level < -0.1 or level > (0.6 if single else 0.15) else 0.0


class _Positions:
    """Follows points with IK-GAT."""

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        self._solver = ikgat.FrameSolver(body, first.roles, settings.solving)
        self._filter = Filter(settings.cleaning.smoothing)

    def suits(self, landmarks: Landmarks) -> bool:
        return not landmarks.turns and landmarks.roles == self._solver.roles

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        positions = self._filter(landmarks.start, landmarks.positions[0])
        if np.isfinite(positions[:, 0]).sum() < 3:
            raise SourceError("The body's points are not seen.")
        return self._solver.step(positions, elapsed)


class _Trackers:
    """Follows VR trackers, any of which may come and go."""

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        self._body, self._solver = body, vr.FrameSolver(body, settings.solving)
        self._filters = Filter(settings.cleaning.smoothing), Filter(settings.cleaning.smoothing)
        self._estimating = settings.solving.estimate_size and not settings.solving.calibration
        self._heights: deque[float] = deque(maxlen=600)
        self._measured = -np.inf
        self._scale = 1.0

    def suits(self, landmarks: Landmarks) -> bool:
        return bool(landmarks.turns)

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        raw, time = vr.Tracking.of(landmarks), landmarks.start
        positions = self._filters[0](time, raw.positions[0])
        axes = self._filters[1](time, rotation.to_6d(raw.turns[0]).reshape(-1, 3))
        if self._estimating:
            self._estimate(time, float(positions[0, 2]), elapsed)
        return self._solver.advance(vr.Tracking(raw.times, positions[None], rotation.from_6d(axes.reshape(1, -1, 6))))

    def _estimate(self, time: float, height: float, elapsed: float) -> None:
        """The user's size from the head's height over the last minute, eased so that the avatar does not jump."""
        if time - self._measured > 0.1:
            self._heights.append(height)
            self._measured, self._scale = time, vr.estimated_scale(self._body, np.array(self._heights))
        share = 1.0 if len(self._heights) == 1 else min(elapsed / 0.5, 1)
        self._solver.scale += share * (self._scale - self._solver.scale)
