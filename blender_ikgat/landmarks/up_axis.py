"""Which of a source's axes is nearest to up. Tracks are at an adult's size."""

from __future__ import annotations

import numpy as np

from ..rotation import Array, unit
from ..tracks import Tracks, either, mean, pinned_axes, quantile
from .settings import AXES

DIRECTIONS = np.repeat(np.eye(3), 2, 0) * np.tile([1, -1], 3)[:, None]
"""Of `AXES`."""
CUSTOM = np.array([-0.5, -1.0, 1.0, 0.3, 1.0, -0.7])
"""How usual it is for each of `AXES` to be up, as a log of odds."""
WEIGHTS = np.array([0.9, 2.5, 1.1, 2.5, 1.9, -2.1])
"""Of the signs in `signs`, as `python -m models.training.up_axis` fits them."""


def up_axes(tracks: Tracks) -> list[tuple[str, float]]:
    """Each axis with the probability that it points up, the likeliest first."""
    return _ranked(CUSTOM + WEIGHTS @ signs(tracks))


def device_axes(tracks: Tracks, turns: Array, unit: float) -> list[tuple[str, float]]:
    """The same for VR: a headset is above the hands and the floor, keeps its height, and turns about the vertical."""
    head = tracks["head"] * unit @ DIRECTIONS.T
    above = np.nan_to_num(mean(head - either(tracks.middle("wrist"), tracks["pelvis"]) * unit @ DIRECTIONS.T))
    every = np.stack(list(tracks.values())) * unit @ DIRECTIONS.T
    sunk = np.fmin.reduce(every.reshape(-1, len(DIRECTIONS))) < -0.25
    kept = mean(turns.diagonal(axis1=1, axis2=2)).repeat(2)
    standing = np.abs(quantile(head, 0.9) - 1.3) < 0.7
    return _ranked(2 * CUSTOM + np.nan_to_num(10 * above + 3 * kept + 4 * standing - 5 * sunk))


def _ranked(scores: Array) -> list[tuple[str, float]]:
    odds = np.exp(scores - scores.max())
    return sorted(zip(AXES, odds / odds.sum(), strict=True), key=lambda entry: -entry[1])


def signs(tracks: Tracks) -> Array:
    """(6, 6) for each axis: trunk and legs rise along it, there is a steady floor, at zero, that much rests on.

    Those of the floor hold for lying bodies too. The last discounts a flat trunk, which one who stands has as well.
    """
    hips = tracks.hips()
    points = np.stack([track for role, track in tracks.items() if not role[-1].isdigit()], 1)
    heights = points @ DIRECTIONS.T
    lowest = np.fmin.reduce(heights, 1)
    support = np.nan_to_num(np.exp((lowest[:, None] - heights) / 0.06))
    trunk = np.stack([hips, tracks.shoulders()], 1) @ DIRECTIONS.T
    line = np.nan_to_num(unit(mean(tracks.shoulders() - tracks.middle("ankle"))))
    at_zero = np.abs(quantile(lowest, 0.3) - 0.02) < 0.1
    at_zero[(DIRECTIONS @ line).argmax()] |= (
        abs(quantile(np.fmin.reduce(points @ line, 1), 0.3) - 0.02) < 0.1
    )  # Tilted.
    found = [
        mean(unit(tracks.shoulders() - hips)) @ DIRECTIONS.T,
        mean(unit(hips - either(tracks.among("ankle"), tracks.among("heel", "toe", "knee")))) @ DIRECTIONS.T,
        -np.log(quantile(lowest, 0.6) - quantile(lowest, 0.1) + 0.03),
        np.abs(quantile(trunk[:, 0]) - 0.9) < 0.25 if pinned_axes(tracks, 1.0).all() else at_zero,
        np.log(quantile(support.sum(1)) + 1e-9),
        np.exp(-(((np.fmax.reduce(quantile(trunk)) - quantile(lowest)) / 0.12) ** 2)),
    ]
    return np.nan_to_num(np.array(found))
