"""Cues to the paths of everyone whom one camera sees. The weights are inverse variances, found on validation takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Landmarks
from ..core.roles import both
from ..core.rotation import Array
from ..core.skeleton import UP
from . import floor
from .estimate import Sighting
from .path import VERTICAL, Cue, Pace, Place

VELOCITY: Final = 1.0
"""Weight of the network's velocity."""
FOOTHOLD: Final = np.array([10.0, 10.0, 1.0])
"""Weight of a planted foot's staying where it is."""
PICTURE: Final = np.array([20.0, 1.5, 30.0])
"""Weight of the place in the picture, which shows sideways and upwards well, and distance badly."""
WAIST_UP: Final = np.array([20.0, 0.1, 30.0])
"""The same with no legs in view, where a lean looks like a change of distance."""
HEIGHT: Final = 10.0
"""Weight of the network's height."""
FLOOR: Final = 100.0
"""Weight of the foot-on-floor term."""
FLOOR_SLOPE: Final = 0.042
"""The spread of places, in metres, at which the floor's slope in the picture is half believed."""


def vertical(sightings: Sequence[Sighting]) -> Array:
    """(3,) in the camera's axes."""
    return rotation.unit(np.sum([each.up for each in sightings], 0))


def cues(landmarks: Landmarks, sighting: Sighting, up: Array) -> Iterator[Cue]:
    load, fps = sighting.contacts**2, landmarks.fps
    yield Pace((sighting.velocity[1:] + sighting.velocity[:-1]) / (2 * fps), VELOCITY)
    heights = floor.soles(landmarks, 1.0)
    soles = np.stack([heights[:, floor.foot_points(landmarks, side)].min(1) for side in ("left", "right")], 1)
    for ankle, own in zip(both("ankle"), load.T, strict=True):
        yield Pace(-np.diff(landmarks[ankle], axis=0), np.outer(own[1:] * own[:-1], FOOTHOLD))
    trust = HEIGHT + FLOOR * load.sum(1)
    height = (HEIGHT * sighting.height - FLOOR * (load * soles).sum(1)) / trust
    yield Place(height[:, None], np.outer(trust, VERTICAL))
    if np.isfinite(sighting.place).all():
        place = sighting.place @ rotation.between(up, UP).T
        seen = np.column_stack([place[:, :2], _above_floor(place, height, trust)])
        yield Place(seen, np.where(sighting.legs[:, None], PICTURE, WAIST_UP))


def _above_floor(place: Array, height: Array, trust: Array) -> Array:
    """The hips' height by the picture, over the one plane that best agrees with `height`."""
    along = np.column_stack([np.ones(len(place)), place[:, :2] - place[:, :2].mean(0)])
    weighted = along.T * trust / trust.sum()
    plane = np.linalg.solve(weighted @ along + np.diag([0, 1, 1]) * FLOOR_SLOPE**2, weighted @ (place[:, 2] - height))
    return place[:, 2] - along @ plane
