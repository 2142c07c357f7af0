"""Which way is up: the nearest axis, and then the camera's tilt away from it. Tracks are at an adult's size."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..roles import SIDES, both
from ..rotation import Array, dot, unit
from ..skeleton import UP
from .settings import AXES
from .tracks import Tracks, either, mean, quantile, seen

DIRECTIONS = np.repeat(np.eye(3), 2, 0) * np.tile([1, -1], 3)[:, None]
"""Of `AXES`."""
CUSTOM = np.array([-0.5, -1.0, 1.0, 0.3, 1.0, -0.7])
"""How usual it is for each of `AXES` to be up, as a log of odds."""
WEIGHTS = np.array([1.4, 3.2, 1.3, 2.5, 2.1])
"""Of the signs in `_signs`: a multinomial logistic fit to motion capture that was turned, tilted and shifted."""

MASSES = {"hip": 0.16, "shoulder": 0.17, "knee": 0.08, "ankle": 0.04, "elbow": 0.03, "wrist": 0.02}
LEAST_TILT, MOST_TILT = np.radians(7), np.radians(38)
STRAIGHT = np.radians(25)
NEAR_FLOOR = 0.15


def up_axes(tracks: Tracks) -> list[tuple[str, float]]:
    """Each axis with the probability that it points up, the likeliest first."""
    return _ranked(CUSTOM + WEIGHTS @ _signs(tracks))


def device_axes(tracks: Tracks, turns: Array, unit: float) -> list[tuple[str, float]]:
    """The same for VR: a headset is above the hands and the floor, keeps its height, and turns about the vertical."""
    head = tracks["head"] * unit @ DIRECTIONS.T
    above = mean(head - tracks.middle("wrist") * unit @ DIRECTIONS.T)
    kept = mean(turns.diagonal(axis1=1, axis2=2)).repeat(2)
    return _ranked(2 * CUSTOM + np.nan_to_num(10 * above + 3 * kept + 4 * (np.abs(quantile(head) - 1.3) < 0.7)))


def _ranked(scores: Array) -> list[tuple[str, float]]:
    odds = np.exp(scores - scores.max())
    return sorted(zip(AXES, odds / odds.sum(), strict=True), key=lambda entry: -entry[1])


def _signs(tracks: Tracks) -> Array:
    """(5, 6) for each axis: trunk and legs rise along it, and there is a steady floor, at zero, that much rests on.

    The last three hold for lying and upside-down bodies too.
    """
    hips = tracks.hips()
    points = np.stack([track for role, track in tracks.items() if not role[-1].isdigit()], 1)
    heights = points @ DIRECTIONS.T
    lowest = np.fmin.reduce(heights, 1)
    support = np.nan_to_num(np.exp((lowest[:, None] - heights) / 0.06))
    signs = [
        mean(unit(tracks.shoulders() - hips)) @ DIRECTIONS.T,
        mean(unit(hips - either(tracks.among("ankle"), tracks.among("heel", "toe", "knee")))) @ DIRECTIONS.T,
        -np.log(quantile(lowest, 0.6) - quantile(lowest, 0.1) + 0.03),
        (np.abs(quantile(lowest, 0.3) - 0.02) < 0.1) * (not _centred(hips)),
        np.log(quantile(support.sum(1)) + 1e-9),
    ]
    return np.nan_to_num(np.array(signs))


def _centred(hips: Array) -> bool:
    return bool(quantile(rotation.length(hips), 0.9) < 0.15)


def _centre_of_mass(tracks: Tracks) -> Array:
    hips = tracks.hips()
    return sum((mass * either(tracks[role], hips) for part, mass in MASSES.items() for role in both(part)), 0 * hips)


def vertical(tracks: Tracks, insist: bool) -> Array | None:
    """The true up in a take whose Z is nearly so, or None if it is level as it is. `insist` skips that test.

    Over time, a standing body's weight is above its feet. Where the feet cover some ground, that corrects it.
    """
    hips, feet = tracks.hips(), tracks.middle("ankle")
    stance = _centre_of_mass(tracks) - feet
    standing = (rotation.length(hips - feet) > 0.72) & (stance[:, 2] > 0.55)
    standing &= rotation.angle_between(tracks.shoulders() - hips, hips - feet) < STRAIGHT
    if standing.mean() < (0.01 if insist else 0.2):
        return None
    forward = np.nan_to_num(unit(rotation.cross(tracks.across("hip"), stance)))
    stance = unit(stance - 0.03 * forward)[standing]  # The weight is a little ahead of the ankles.
    up = unit(quantile(stance))
    ankles = np.stack([tracks[f"{side}_ankle"] for side in SIDES], 1)[standing]
    up = _onto_floor(up, ankles)
    if insist:
        return up
    lowest = np.fmin.reduce(np.stack([track[:, 2] for track in tracks.values()]))
    calibrated = abs(quantile(lowest, 0.2)) < NEAR_FLOOR or _flat(ankles, up)
    leans = quantile(rotation.angle_between(stance, UP), 0.1) > LEAST_TILT
    return up if leans and LEAST_TILT < rotation.angle_between(up, UP) < MOST_TILT and not calibrated else None


def _lower(ankles: Array, up: Array) -> Array:
    """(T, 3) the lower of two ankles (T, 2, 3)."""
    return ankles[np.arange(len(ankles)), (ankles @ up).argmin(1)]


def _onto_floor(up: Array, ankles: Array) -> Array:
    """`up`, turned square to the ground that the feet cover, unless that is far from it, as stairs are."""
    floor = _lower(ankles, up)
    floor = floor - floor.mean(0)
    flat = rotation.reject(floor, up)
    slope = np.linalg.solve(flat.T @ flat / len(flat) + 0.15**2 * np.eye(3), flat.T @ (floor @ up) / len(flat))
    return unit(up - slope) if rotation.length(slope) < np.radians(12) else up


def _flat(ankles: Array, up: Array) -> bool:
    """Whether the feet keep to one height better as they are than with `up` taken for the vertical."""
    ankles = ankles[seen(ankles).all(1)]
    spreads = [np.std(dot(_lower(ankles, axis), axis)) for axis in (UP, up)]
    return bool(spreads[0] + 0.01 < 0.7 * spreads[1])
