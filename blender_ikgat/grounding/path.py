"""The path of a performer's hips before one fixed camera, as one fit to all that speaks of it.

Lengths are in leg lengths, with gravity along -Z and the camera looking along +Y. The weights are inverse variances,
found on validation takes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters
from ..core.rotation import Array

PACE: Final = np.array([1.0, 1.0, 1.0])
"""The weight of the network's velocity, along each axis, for a second of the take."""
FOOTHOLD: Final = np.array([10.0, 10.0, 1.0])
"""That of a planted foot's staying where it is."""
PICTURE: Final = np.array([20.0, 1.5, 30.0])
"""That of the place in the picture. It shows sideways and upwards well, and distance badly."""
WAIST_UP: Final = np.array([20.0, 0.1, 30.0])
"""The same with no legs in view, where a lean looks like a change of distance."""
HEIGHT: Final = 10.0
"""That of the network's heights."""
FLOOR: Final = 100.0
"""That of a planted foot's being on the floor."""
FLOOR_SLOPE: Final = 0.05
"""The spread of places at which the floor's slope in the picture is half believed."""
HOME: Final = 1e-4
"""With no picture, this holds the path to the origin."""


@dataclass(frozen=True)
class Cues:
    fps: float
    velocity: Array
    """(T, 3) of the hips, a second."""
    heights: Array
    """(T, 3) of the hips and of each ankle, above the floor."""
    place: Array
    """(T, 3) the hips from the camera. NaN with no picture."""
    contacts: Array
    """(T, 2) the probability that each foot is planted."""
    ankles: Array
    """(T, 2, 3) from the hips."""
    soles: Array
    """(T, 2) how far the lowest point of each foot is above the hips."""
    legs: bool
    """Whether they are in view."""


def fit(cues: Cues) -> Array:
    """(T, 3) over a floor at zero, and on average over the origin."""
    load = cues.contacts**2
    holding = (load[1:] * load[:-1])[..., None] * FOOTHOLD
    stiffness = PACE + holding.sum(1)
    steps = PACE * (cues.velocity[1:] + cues.velocity[:-1]) / (2 * cues.fps)
    steps = (steps - (holding * np.diff(cues.ankles, axis=0)).sum(1)) / stiffness

    said = (cues.heights[:, 0] + (cues.heights[:, 1:] - cues.ankles[..., 2]).mean(1)) / 2
    trust = HEIGHT + FLOOR * load.sum(1)
    height = (HEIGHT * said - FLOOR * (load * cues.soles).sum(1)) / trust
    values, weights = np.outer(height, (0, 0, 1)), np.outer(trust, (0, 0, 1)) + HOME
    if np.isfinite(cues.place).all():
        seen = np.column_stack([cues.place[:, :2], _above_floor(cues.place, height, trust)])
        picture = PICTURE if cues.legs else WAIST_UP
        values, weights = (weights * values + picture * seen) / (weights + picture), weights + picture
    path = filters.fit_curve(values, weights, stiffness * cues.fps**2, steps)
    return path - path.mean(0) * (1, 1, 0)


def _above_floor(place: Array, height: Array, trust: Array) -> Array:
    """The hips' height by the picture, over the one plane that best agrees with `height`."""
    along = np.column_stack([np.ones(len(place)), place[:, :2] - place[:, :2].mean(0)])
    weighted = along.T * trust / trust.sum()
    plane = np.linalg.solve(weighted @ along + np.diag([0, 1, 1]) * FLOOR_SLOPE**2, weighted @ (place[:, 2] - height))
    return place[:, 2] - along @ plane
