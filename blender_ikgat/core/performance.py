"""A take as the performer did it: level, on its floor, and on no character yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final

import numpy as np

from . import rotation
from .motion import Landmarks, Pose
from .roles import PARTS, both
from .rotation import Array

LIMB_NAMES: Final = (*both("arm"), *both("leg"))


@dataclass(frozen=True)
class Viewpoint:
    """Where the camera was that filmed a take."""

    matrices: Array
    """(T, 4, 4) as a Blender camera's world matrix: it looks along its -Z, with its Y up."""
    focal: float
    """The focal length, over the picture's long side."""


@dataclass(frozen=True)
class Performance:
    """What the estimators and grounding make of a source. Every edit and every character starts from it.

    It is cached and shared between bakes, so its arrays are never changed in place.
    """

    pose: Pose
    """On the performer's own body, or on the character's if the estimator was told that skeleton."""
    landmarks: Landmarks
    """The points that it rests on, repaired and grounded, on the same clock."""
    doubt: Mapping[str, Array] = field(default_factory=dict)
    """(T,) for each of `LIMB_NAMES`: the expected error of its bones' rotations, twist included, in radians."""
    seen: Mapping[str, Array] = field(default_factory=dict)
    """(T,) for those of `roles.PARTS` that the source shows at some time: the frames in which it does."""
    measured: bool = True
    """Whether the joints were measured, as by markers, and not estimated from a picture."""
    authored: bool = False
    """Whether the rotations are the source's own, to be kept as they are."""
    placed: bool = False
    """Whether the estimator has put the character's head, hands and feet just where they belong, as VR does."""
    viewpoint: Viewpoint | None = None
    tilt: float = 0.0
    """The degrees of the sensor's tilt that were taken out."""
    exact: bool = False
    """Whether the source is a laboratory's measurement, which no default may change."""

    @classmethod
    def of(cls, pose: Pose, landmarks: Landmarks) -> Performance:
        """With no doubt, and each part of the body seen wherever one of its points is."""
        there = dict(zip(landmarks.roles, landmarks.confidence.T > 0, strict=True))
        seen = {part: np.any([there[r] for r in PARTS[part] if r in there], 0) for part in sorted(landmarks.observed)}
        doubt = dict.fromkeys(LIMB_NAMES, np.zeros(len(pose), np.float32))
        return cls(replace(pose, contacts=pose.contacts or landmarks.contacts), landmarks, doubt, seen)

    def __len__(self) -> int:
        return len(self.pose)

    @property
    def hands_alone(self) -> bool:
        return not self.placed and "trunk" not in self.seen

    def retimed(
        self, blend: Callable[[Array], Array], pick: Callable[[Array], Array], fps: float, start: float
    ) -> Performance:
        """On another clock: `blend` takes positions and rotations there, and `pick` the tracks that cannot be mixed."""

        def turned(turns: Array) -> Array:
            return rotation.from_6d(blend(rotation.to_6d(turns)))

        pose, viewpoint = self.pose, self.viewpoint
        contacts, doubt, seen = (
            {name: pick(track) for name, track in each.items()} for each in (pose.contacts, self.doubt, self.seen)
        )
        fingers = {role: turned(frames) for role, frames in pose.fingers.items()}
        turns, hips = turned(pose.turns), blend(pose.hips)
        return replace(
            self,
            pose=replace(pose, turns=turns, hips=hips, fps=fps, start=start, contacts=contacts, fingers=fingers),
            landmarks=replace(self.landmarks.retimed(blend, pick), fps=fps, start=start),
            doubt=doubt,
            seen=seen,
            viewpoint=viewpoint and replace(viewpoint, matrices=pick(viewpoint.matrices)),
        )
