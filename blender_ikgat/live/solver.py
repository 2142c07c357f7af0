"""From points to a rig's channels, one frame at a time, for positions and for VR trackers alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import rigs
from ..core import rotation
from ..core.motion import Landmarks, Motion, Points, Pose
from ..core.skeleton import Rig
from ..estimators import fingers, vr
from ..landmarks import to_landmarks
from ..pipeline import Settings
from . import followers
from .numbered import Wearer
from .placing import Placer
from .source import Source, joined

LONGEST_GAP_SECONDS = 1.0
"""A longer gap between frames, or a step back in time, restarts the solver."""
LEARNING_FRAMES = 45
"""Frames after which a source of positions that came with no sample is interpreted again."""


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

    Unit, axes, tilt and floor are worked out from `sample`, a few frames of the source, if there is one. Without it,
    the axes are taken to be right-handed unless `settings` say otherwise, and the first moments are the sample.
    """

    def __init__(self, rig: Rig, settings: Settings | None = None, sample: Points | None = None) -> None:
        self._settings = settings or Settings()
        self.rig = rigs.recognise(rig, self._settings.retargeting.bone_map)
        self.pose: Pose | None = None
        """The last frame, on the plain body within the rig."""
        self.reading = self._settings.reading
        """With all that has been settled."""
        self.source: Source | None = None
        self._placer = Placer(self.rig, self._settings.retargeting)
        self._follower: followers.Follower | None = None
        self._first: list[Points] | None = [] if sample is None else None
        self._time = -np.inf
        self._wearer: Wearer | None = None
        if sample is not None:
            self._interpret(sample)
        if self.reading.handedness == "auto":
            self.reading = replace(self.reading, handedness="right")

    def step(self, points: Points) -> Motion:
        """One frame of keys for the last frame of `points`. Raises `SourceError` while they make no body."""
        points = self._named(points[-1:] if len(points.times) > 1 else points)
        source = self._source_of(points)
        landmarks, time = source.landmarks(points), float(points.times[-1])
        elapsed, self._time = time - self._time, time
        wanted = followers.choose(landmarks, self._settings.solving)
        unbroken = 0 < elapsed < LONGEST_GAP_SECONDS and isinstance(self._follower, wanted)
        if self._follower is None or not unbroken or not self._follower.suits(landmarks):
            self._follower, elapsed = wanted(self._placer.body, landmarks, self._settings), 1 / 30
            self._placer.restart()
        pose = self._follower.step(landmarks if wanted is followers.Camera else source.ground.place(landmarks), elapsed)
        self.pose = replace(pose, fps=1 / elapsed, start=time, fingers=fingers.solve(landmarks))
        return self._placer(self.pose, self._follower.has_legs, self._follower.places_ends)

    def take(self, points: Points) -> Landmarks:
        """Many frames of the source, read as each of them would be, to be kept and baked."""
        points = self._named(points)
        present = {role: name for role, name in self.reading.point_map.items() if not name or name in points.names}
        return to_landmarks(
            points, vr.assigned(replace(self.reading, point_map=present), self._settings.solving, points.names)
        )

    def _named(self, points: Points) -> Points:
        if self._settings.solving.calibration or self.reading.point_map:
            return points
        if self._wearer is None or self._wearer.names != {*points.names}:
            self._wearer = Wearer(points[:1])
        return self._wearer.named(points)

    def restart(self) -> None:
        """Forget the frames so far, as after a cut."""
        self._follower = None

    def _source_of(self, points: Points) -> Source:
        if self.source is None or not self.source.knows(points):
            self._interpret(points)
        elif self._first is not None and not points.turns:
            self._first.append(points)
            if len(self._first) == LEARNING_FRAMES:
                sample, self._first = joined(self._first), None
                self._interpret(sample)
        assert self.source
        return self.source

    def _interpret(self, sample: Points) -> None:
        self.source = Source(sample, vr.assigned(self.reading, self._settings.solving, sample.names))
        if len(sample.times) > 1:
            self.reading = replace(
                self.reading, up=self.source.taken.space.up, handedness=self.source.taken.space.handedness
            )
