"""Which of a source's axes is nearest to up. Tracks are at an adult's size."""

from __future__ import annotations

import numpy as np

from ..core.rotation import Array, inverse, reject, rotate, unit
from ..core.tracks import Tracks, either, mean, pinned_axes, quantile
from .settings import AXES

DIRECTIONS = np.repeat(np.eye(3), 2, 0) * np.tile([1, -1], 3)[:, None]
"""Of `AXES`."""
CUSTOM = np.array([-0.5, -1.0, 1.0, 0.3, 1.0, -0.7])
"""Log prior of each of `AXES` being up."""
WEIGHTS = np.array([1.1, 2.7, 0.6, 2.0, 2.6, -2.4, -1.8, -1.8, 2.7])
"""Weight of each of `signs`, as `python -m models.training.up_axis` fits them."""
DEVICE_WEIGHTS = np.array([14, 5, 4, 3, -5, 20])
"""Weight of each cue in `device_axes`."""
ROAMING = 0.4
"""Spread of the feet, in metres, at which the ground that they cover has half the weight in the vertical."""
NEAREST_CAMERA = 0.8
"""Least distance of a performer from a camera, in metres."""
NO_CAMERA = 2.0
"""Log odds against a camera's -y being up, unless the body is before the origin, held at it, or on a floor there."""
_AT_ZERO = 3


def up_axes(tracks: Tracks, filmed: bool = False) -> list[tuple[str, float]]:
    """Each axis with the probability that it points up, the likeliest first. A `filmed` layout is a camera's."""
    found, nearest = signs(tracks)
    *scores, tilted = WEIGHTS @ found
    scores[nearest] = np.logaddexp(scores[nearest], tilted)
    down, in_front = AXES.index("-y"), quantile(tracks.hips()[:, 2]) > NEAREST_CAMERA
    if not (filmed or in_front or found[_AT_ZERO, down] or pinned_axes(tracks, 1.0).any()):
        scores[down] -= NO_CAMERA
    return ranked(CUSTOM + scores)


def device_axes(tracks: Tracks, turns: Array, metres: float) -> list[tuple[str, float]]:
    """The same for VR: a headset is above the hands and the floor, keeps its height, and turns about the vertical.

    Its own up also points away from the hips, which holds for one who lies. `metres` is the source's unit.
    """
    head = tracks["head"] * metres @ DIRECTIONS.T
    above = mean(head - either(tracks.middle("wrist"), tracks["pelvis"]) * metres @ DIRECTIONS.T)
    every = np.stack(list(tracks.values())) * metres @ DIRECTIONS.T
    lowest = np.fmin.reduce(every.reshape(-1, len(DIRECTIONS)))
    kept = mean(turns.diagonal(axis1=1, axis2=2)).repeat(2)
    standing, on_the_floor = np.abs(quantile(head, 0.9) - 1.3) < 0.7, np.abs(lowest - 0.05) < 0.12
    line = unit(tracks["head"] - either(tracks["pelvis"], tracks.among("ankle")))
    crowned = mean(rotate(inverse(turns), line)) @ DIRECTIONS.T
    cues = np.nan_to_num([above, kept, standing, on_the_floor, lowest < -0.25, crowned])
    return ranked(2 * CUSTOM + DEVICE_WEIGHTS @ cues)


def ranked(scores: Array) -> list[tuple[str, float]]:
    """Each of `AXES` with its probability, from log odds."""
    odds = np.exp(scores - scores.max())
    return sorted(zip(AXES, odds / odds.sum(), strict=True), key=lambda entry: -entry[1])


def signs(tracks: Tracks) -> tuple[Array, int]:
    """(S, 7) what speaks for each axis, and for the body's own line under a tilted sensor; and that line's axis.

    Trunk and legs rise along it, and there is a steady floor, at zero, that much rests on. The floor's signs hold for
    lying bodies too, so one discounts a flat trunk, which one who stands has as well. With no legs, only the
    trunk tells.
    """
    hips, feet = tracks.hips(), either(tracks.among("ankle"), tracks.among("heel", "toe", "knee"))
    points = np.stack([track for role, track in tracks.items() if not role[-1].isdigit()], 1)
    line = _line(either(feet, hips), either(tracks.shoulders(), hips))
    ups = np.column_stack([DIRECTIONS.T, line])
    heights, trunk = points @ ups, np.stack([hips, tracks.shoulders()], 1) @ ups
    lowest = np.fmin.reduce(heights, 1)
    support = np.nan_to_num(np.exp((lowest[:, None] - heights) / 0.06))
    pinned, legs = pinned_axes(tracks, 1.0).all(), np.isfinite(feet).any()
    rising = mean(unit(tracks.shoulders() - hips)) @ ups
    at_zero = np.abs(quantile(trunk[:, 0]) - 0.9) < 0.25 if pinned else np.abs(quantile(lowest, 0.3) - 0.02) < 0.1
    flat = np.exp(-(((np.fmax.reduce(quantile(trunk)) - quantile(lowest)) / 0.12) ** 2))
    found = [
        rising,
        mean(unit(hips - feet)) @ ups,
        -np.log(quantile(lowest, 0.6) - quantile(lowest, 0.1) + 0.03),
        at_zero,
        np.log(quantile(support.sum(1)) + 1e-9),
        flat,
        np.minimum(quantile(lowest, 0.9) - quantile(lowest, 0.1), 1),
        np.arange(7) == 6,
    ]
    return np.nan_to_num([*np.multiply(found, legs), rising * (not legs)]), int((DIRECTIONS @ line).argmax())


def _line(low: Array, high: Array) -> Array:
    """From `low` to `high` on average, set square to the ground that `low` covers."""
    line, spots = np.nan_to_num(unit(mean(high - low))), np.nan_to_num(low - mean(low))
    along = reject(spots, line)
    slope = np.linalg.solve(
        along.T @ along / len(along) + ROAMING**2 * np.eye(3), along.T @ (spots @ line) / len(along)
    )
    return unit(line - slope)
