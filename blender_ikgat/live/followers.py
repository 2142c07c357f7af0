"""A frame-by-frame solver for each kind of source."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.errors import SourceError
from ..core.motion import Landmarks, Pose
from ..core.roles import both
from ..core.skeleton import Body
from ..core.steps import finish
from ..estimators import points, skeleton, vr
from ..estimators.camera.live import FrameSolver as CameraSolver
from ..estimators.settings import Solving
from ..pipeline import Settings
from .smoothing import Filter


class Follower(ABC):
    has_legs = True
    places_ends = False
    """Whether it puts the character's head, hands and feet just where they belong."""

    @abstractmethod
    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None: ...

    def suits(self, landmarks: Landmarks) -> bool:
        """Whether it can go on with these."""
        return True

    @abstractmethod
    def step(self, landmarks: Landmarks, elapsed: float) -> Pose: ...


def choose(landmarks: Landmarks, solving: Solving) -> type[Follower]:
    """The estimator for a source. Nothing else in live mode reads its kind."""
    if landmarks.kind == "camera" and solving.solver == "ikgat":
        return Camera
    return Trackers if landmarks.kind == "trackers" else Skeleton if landmarks.turns else Positions


class Skeleton(Follower):
    """Follows another skeleton's rotations."""

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        self._body, self._solving = body, settings.solving

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        if any(np.isnan(frame).any() for frame in landmarks.turns.values()):
            raise SourceError("Some of the skeleton's bones are not arriving.")
        return finish(skeleton.solve(landmarks, self._body, self._solving))


class Camera(Skeleton):
    """Follows one camera's estimate."""

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        super().__init__(body, first, settings)
        self._solver, self._roles = CameraSolver(settings.solving, settings.cleaning.smoothing), first.roles

    def suits(self, landmarks: Landmarks) -> bool:
        return landmarks.roles == self._roles

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        if np.isnan([landmarks[role] for role in both("shoulder", "hip")]).any():
            raise SourceError("The body's points are not seen.")
        found = self._solver.step(landmarks, elapsed)
        self.has_legs = "left_leg" in found.observed
        return replace(super().step(found, elapsed), notes=found.notes)


class Positions(Follower):
    """Follows points with IK-GAT."""

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        self._solver = points.FrameSolver(body, first.roles, settings.solving)
        self._filter, self.has_legs = (
            Filter(settings.cleaning.smoothing),
            not {*first.roles}.isdisjoint(both("knee", "ankle")),
        )

    def suits(self, landmarks: Landmarks) -> bool:
        return landmarks.roles == self._solver.roles

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        positions = self._filter(landmarks.start, landmarks.positions[0])
        if np.isfinite(positions[:, 0]).sum() < 3:
            raise SourceError("The body's points are not seen.")
        return self._solver.step(positions, elapsed)


class Trackers(Follower):
    """Follows VR trackers, any of which may come and go."""

    places_ends = True

    def __init__(self, body: Body, first: Landmarks, settings: Settings) -> None:
        self._body, self._solver = body, vr.FrameSolver(body, settings.solving)
        self._filters = Filter(settings.cleaning.smoothing), Filter(settings.cleaning.smoothing)
        self._estimating = not settings.solving.calibration
        self._scale_of = vr.estimated_scale if settings.solving.estimate_size else vr.needed_scale
        self._notes = tuple(vr.missing_notes(vr.Tracking.of(first)))
        self._heights: deque[float] = deque(maxlen=600)
        self._measured = -np.inf
        self._scale = 1.0

    def step(self, landmarks: Landmarks, elapsed: float) -> Pose:
        raw, time = vr.Tracking.of(landmarks), landmarks.start
        positions = self._filters[0](time, raw.positions[0])
        axes = self._filters[1](time, rotation.to_6d(raw.turns[0]).reshape(-1, 3))
        if self._estimating:
            self._estimate(time, float(positions[0, 2]), elapsed)
        pose = self._solver.advance(vr.Tracking(raw.times, positions[None], rotation.from_6d(axes.reshape(1, -1, 6))))
        return pose if raw.turned[0, :3].all() else pose.noted(*self._notes)

    def _estimate(self, time: float, height: float, elapsed: float) -> None:
        """The user's size from the head's height over the last minute, eased so that the avatar does not jump."""
        if time - self._measured > 0.1 and np.isfinite(height):
            self._heights.append(height)
            self._measured, self._scale = time, self._scale_of(self._body, np.array(self._heights))
        share = 1.0 if len(self._heights) == 1 else min(elapsed / 0.5, 1)
        self._solver.scale += share * (self._scale - self._solver.scale)
