"""When each foot is planted."""

from __future__ import annotations

import numpy as np

from ..core import filters, rotation, tracks
from ..core.motion import Landmarks
from ..core.roles import SIDES
from ..core.rotation import Array
from . import floor

STILL = 0.2
"""An adult's planted foot has a point that moves by less than this, in metres a second."""
FASTEST_STILL = 0.6
"""Noise raises that limit no further than this, which is below the pace of any treadmill."""
REACH_SECONDS = 0.05
SHORTEST_SECONDS = 0.08
PLANTED, SURELY_PLANTED = 0.55, 0.8
"""Hysteresis: a contact lasts while its probability is over the first, and must at some time pass the second."""
BEARING = 0.05
"""A foot bears weight if it is within this many metres of the body's lowest point."""


def find(landmarks: Landmarks, size: float) -> dict[str, Array]:
    """(T,) for "left_foot" and "right_foot": whether it stands still on something.

    No floor is assumed, so stairs and boxes count. A still foot is planted if at some time it is the body's lowest
    part, which a foot that is held in the air never is.
    """
    heights = floor.soles(landmarks, size)
    lowest = np.fmin.reduce(heights, 1)
    found = {}
    for side in SIDES:
        points = floor.foot_points(landmarks, side)
        planted = np.zeros(len(landmarks), bool)
        if points:
            bearing = np.fmin.reduce(heights[:, points], 1) - lowest < BEARING * size + 2 * landmarks.noise
            starts, ends = filters.runs(still(landmarks, side, size))
            long = ends - starts >= min(SHORTEST_SECONDS * landmarks.fps, len(landmarks))
            planted = _reaching(filters.covered(starts[long], ends[long], len(landmarks)), bearing)
        found[f"{side}_foot"] = planted
    return found


def likely(odds: Array, fps: float) -> dict[str, Array]:
    """The same from the probability (T, 2) that each foot is planted. One that lifts or lands for a moment has not."""
    found = {}
    for side, probability in zip(SIDES, odds.T, strict=True):
        planted = _reaching(probability > PLANTED, probability > SURELY_PLANTED)
        planted = planted | filters.brief(~planted, SHORTEST_SECONDS * fps)
        found[f"{side}_foot"] = planted & ~filters.brief(planted, SHORTEST_SECONDS * fps / 2)
    return found


def _reaching(flags: Array, peaks: Array) -> Array:
    """The stretches of `flags` that hold one of `peaks`."""
    (starts, ends), counts = filters.runs(flags), np.concatenate([[0], np.cumsum(peaks)])
    kept = counts[ends] > counts[starts]
    return filters.covered(starts[kept], ends[kept], len(flags))


def still(landmarks: Landmarks, side: str, size: float) -> Array:
    """(T,) whether the heel or the toe of one foot is at rest."""
    foot, fps, noise = landmarks.positions[:, floor.foot_points(landmarks, side)], landmarks.fps, landmarks.noise
    known = tracks.seen(foot)
    if len(foot) < 2:
        return known.any(1)
    left = float(np.median(filters.jitter(foot)))
    foot = filters.blur(filters.bridged(foot), round(min(6 * left, 0.1) * np.sqrt(30 * fps)))
    reach = min(max(round(REACH_SECONDS * fps), 1), len(foot) - 1)
    frames = np.arange(len(foot))
    before, after = (
        np.maximum(frames - reach // 2 - reach % 2, 0),
        np.minimum(frames + max(reach // 2, 1), len(foot) - 1),
    )
    speeds = rotation.length(foot[after] - foot[before]) * (fps / (after - before))[:, None]
    speed = np.where(known, speeds, np.inf).min(1)
    limit = min(STILL * size + 12 * max(noise, left), FASTEST_STILL * size)

    # A flicker of speed does not end a contact, as long as the foot goes nowhere.
    starts, ends = filters.runs(speed >= limit)
    flicker = (ends - starts <= 0.1 * fps) & (starts > 0) & (ends < len(foot))
    return (speed < limit) | (filters.covered(starts[flicker], ends[flicker], len(foot)) & (speed < 2 * limit))
