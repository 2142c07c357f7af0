"""What an estimator hands to grounding: a performer's landmarks, and how far their place can be trusted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.motion import Landmarks
from ..core.rotation import Array


@dataclass(frozen=True)
class Trust:
    """By default a source may be tilted, its floor may be anywhere, and its height may drift."""

    level: bool = False
    """Z is the vertical, as in a calibrated laboratory."""
    floor: bool = False
    """The floor is at zero, as a VR system has it."""
    height: bool = False
    """Its height does not drift, so a slope is a real one."""
    path: bool = True
    """Its path over the floor does not drift."""
    keyed: bool = False
    """It is an animation: most likely level, and on the spot only by intent."""
    depth: bool = True
    """Its points are as good in depth as across, which one camera's are not."""


@dataclass(frozen=True)
class Sighting:
    """What one camera shows of a performer's path. Lengths are in metres, for a performer of an adult's size."""

    level: Array
    """(T, 3, 3) from the source's axes to level ones. It is the same throughout a shot."""
    turns: Array
    """(T, 3, 3) from the camera's axes to the source's."""
    place: Array
    """(T, 3) the middle of the hips from the camera, in the source's axes."""
    seen: Array
    """(T,) whether the performer is in the picture."""
    still: Array
    """(T,) from 0 where the camera travels to 1 where it stays in one place."""
    velocity: Array
    """(T, 3) of the hips, in level axes."""
    height: Array
    """(T,) of the hips above the ground, going by the pose alone."""
    ground: Array
    """(T,) the height of that ground, where it is a box or a stair."""
    contacts: Array
    """(T, 2) the probability that each foot is planted."""
    legs: Array
    """(T,) whether the legs are in view."""
    entries: Array
    """(T,) the frames in which the performer appears: the first of a shot, and the first after an absence."""
    focal: float = 0.0
    """The focal length that `place` assumes, over the picture's long side. 0 with no picture."""
    focal_known: bool = False
    cuts: tuple[int, ...] = ()
    """The first frame of each shot but the first."""

    def __getitem__(self, frames: slice) -> Sighting:
        tracks: dict[str, Any] = {
            name: each[frames] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        return replace(self, **tracks)


@dataclass(frozen=True)
class Estimate:
    landmarks: Landmarks
    """With a sighting, they are level already and centred on the hips."""
    trust: Trust = Trust()
    sighting: Sighting | None = None
