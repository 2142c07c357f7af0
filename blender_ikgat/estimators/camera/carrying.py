"""Whether the camera stays in one place, so that a place in its picture is a place on the floor."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Camera, Landmarks
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import UP
from .terrain import STANDING

FOLLOWED: Final = 0.35
"""A performer who crosses the picture at less than this share of the pace of their steps is being followed."""
LEAST_WALK: Final = 0.25
"""The integral of their squared pace, in square metres a second, that it takes to tell."""
SHAKING: Final = 0.18
"""Lower quartile of planted feet's speed in the picture, in leg lengths a second, above which the camera moves."""
SHAKE_SECONDS: Final = 10.0
"""How much of a take that is measured on."""


def standing_still(body: Landmarks, place: Array, legs: Array, camera: Camera | None, fps: float) -> Array:
    """(T,) from 0 where the camera is carried along, or the floor is a treadmill's, to 1 where it stands."""
    still = np.ones(len(body)) if camera is None or camera.travels is None else 1 - camera.travels
    ankles = np.stack([body[role] for role in both("ankle")], 1)
    standing = legs & (ankles[..., 2].min(1) < -STANDING)
    across = rotation.unit(rotation.cross(place, UP))
    lower = ankles[1:, :, 2].argmin(1)
    stepped = -rotation.dot(np.diff(ankles, axis=0)[np.arange(len(lower)), lower], across[1:])
    crossed = rotation.dot(np.diff(place, axis=0), across[1:])
    stepped, crossed = (filters.blur(steps * standing[1:], round(fps)) * fps for steps in (stepped, crossed))
    walk, along, crossing = stepped @ stepped / fps, stepped @ crossed / fps, crossed @ crossed / fps
    # One who swings or rolls crosses the picture, though not as their feet say.
    return still * (walk < LEAST_WALK or along > FOLLOWED * walk or crossing > walk)


def shake(contacts: Array, speeds: Array) -> float:
    """From `contacts` (T, 2) that the pose alone shows, and the feet's `speeds` in the picture."""
    planted = speeds[(contacts > 0.7) & np.isfinite(speeds)]
    return float(np.quantile(planted, 0.25)) if len(planted) > len(contacts) / 4 else 0.0
