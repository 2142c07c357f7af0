"""What an estimator hands to grounding: a performer's landmarks, and how far their place can be trusted."""

from __future__ import annotations

from dataclasses import dataclass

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

    up: Array
    """(3,) the vertical, in the camera's axes."""
    place: Array
    """(T, 3) the middle of the hips from the camera, in its axes. NaN with no picture."""
    velocity: Array
    """(T, 3) of the hips, in level axes."""
    height: Array
    """(T,) of the hips above the floor, going by the pose alone."""
    contacts: Array
    """(T, 2) the probability that each foot is planted."""
    legs: Array
    """(T,) whether the legs are in view."""
    focal: float
    """The focal length that `place` assumes, over the picture's long side."""


@dataclass(frozen=True)
class Estimate:
    landmarks: Landmarks
    """With a sighting, they are level already and centred on the hips."""
    trust: Trust = Trust()
    sighting: Sighting | None = None
