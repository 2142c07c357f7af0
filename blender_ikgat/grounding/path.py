"""Least-squares fit of a path to cues on where it is and on how it moves. The fit knows no cue by name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters
from ..core.rotation import Array

HORIZONTAL, VERTICAL = np.array([[1.0, 1, 0], [0, 0, 1]])
LEAST_WEIGHT: Final = 1e-6
"""Along an axis that no cue constrains, this holds the path at zero."""


@dataclass(frozen=True)
class Place:
    """A cue on where the path is. Its arrays broadcast to (T, 3), and weights are inverse variances."""

    values: Array | float
    weights: Array | float


@dataclass(frozen=True)
class Pace:
    """A cue on the path's step from each frame to the next, (T - 1, 3). It is weighted as a velocity."""

    steps: Array | float
    weights: Array | float


Cue = Place | Pace


def fit(cues: Iterable[Cue], frames: int, fps: float) -> Array:
    """(T, 3)"""
    weights, pull = np.full((frames, 3), LEAST_WEIGHT), np.zeros((frames, 3))
    stiffness, push = np.full((frames - 1, 3), LEAST_WEIGHT), np.zeros((frames - 1, 3))
    for cue in cues:
        if isinstance(cue, Place):
            weights += cue.weights
            pull += np.multiply(cue.weights, cue.values)
        else:
            stiffness += cue.weights
            push += np.multiply(cue.weights, cue.steps)
    return filters.fit_curve(pull / weights, weights, stiffness * fps**2, push / stiffness)
