"""The floor: how high it is, and whether it drifts."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import proportions
from ..core.motion import Landmarks
from ..core.roles import both
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import Tracks, either, held, quantile, sample

FOOT: Final = {"ankle": 0.08, "heel": 0.02, "toe": 0.02, "big_toe": 0.02, "small_toe": 0.02}
"""How high each point of an adult's foot is when it stands flat, in metres."""
FLESH: Final = 0.05
"""The same for any other point."""
STANDING_HIPS: Final = 0.985 * proportions.ADULT_LEG + FOOT["ankle"]
"""The same for the hip joints."""
ON_ZERO: Final = (-0.02, 0.12)
"""The heights between which the lowest point of an adult lies on a floor at zero, be it a toe or an ankle."""


def foot_points(landmarks: Landmarks, side: str) -> list[int]:
    return [landmarks.roles.index(role) for part in FOOT if (role := f"{side}_{part}") in landmarks]


def soles(landmarks: Landmarks, size: float, frames: Array | slice = slice(None)) -> Array:
    """(T, L) how high the floor would be if each point rested on it."""
    clearance = np.array([FOOT.get(role.partition("_")[2], FLESH) for role in landmarks.roles], np.float32)
    return landmarks.positions[frames, :, 2] - size * clearance


def support(landmarks: Landmarks, size: float, frames: Array | slice = slice(None)) -> Array:
    """(T,) the height of what the body rests on. Legs that are never seen are taken to stand."""
    lowest = np.fmin.reduce(soles(landmarks, size, frames), 1)
    if landmarks.observed.isdisjoint(both("leg")):
        tracks = Tracks.of(landmarks.roles, landmarks.positions[frames])
        hips = either(tracks.hips(), tracks.shoulders() - proportions.ADULT_TRUNK * size * UP)
        lowest = np.full(len(lowest), quantile(hips[:, 2], 0.9) - STANDING_HIPS * size)
    return np.nan_to_num(held(lowest[:, None]))[:, 0]


def height(landmarks: Landmarks, size: float) -> float:
    """The lowest level on which the performer stays for a while."""
    return float(quantile(support(landmarks, size, sample(len(landmarks))), 0.1))


def off_zero(landmarks: Landmarks, size: float) -> Array:
    """In a sample of frames, how far the lowest point is above or below where it would be on a floor at z = 0."""
    lowest = np.fmin.reduce(landmarks.positions[sample(len(landmarks)), :, 2], 1)
    return lowest - lowest.clip(*np.multiply(ON_ZERO, size))


def is_at_zero(landmarks: Landmarks, size: float) -> bool:
    """Whether the performer touches z = 0, if only for a moment, and never sinks far below it."""
    return bool(abs(quantile(off_zero(landmarks, size), 0.05)) < FLESH * size)
