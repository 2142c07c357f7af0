"""Boxes, stairs and slopes. The network knows only a flat floor, and takes someone on a box to be in the air."""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.rotation import Array
from ...core.tracks import sample

STANDING: Final = 0.6
"""Least height of the hips above the lowest joint, in metres, for that joint to show the ground."""
LONGEST_FLIGHT: Final = 1.2
"""Seconds."""
LEAST_RISE, STEEPEST_FLOOR = 0.45, 0.2
"""The ground is flat unless it rises by more than these metres, plus this slope over the way along it."""


def levels(body: Landmarks, place: Array, usable: Array, fps: float) -> Array:
    """(T,) the height of the ground above its lowest, from the hips' `place` (T, 3) in the `usable` frames."""
    lowest, reach = body.positions[..., 2].min(1), max(round(LONGEST_FLIGHT * fps / 2), 1)
    frames = np.flatnonzero(usable & (lowest < -STANDING) & (body["head"][:, 2] > 0))
    if len(frames) < 2 * reach:
        return np.zeros(len(body))
    ground = np.interp(np.arange(len(body)), frames, filters.blur(place[:, 2] + lowest, round(fps / 15))[frames])
    for extreme in (np.min, np.max):  # A morphological opening takes the jumps out.
        ground = extreme(sliding_window_view(np.pad(ground, reach, "reflect"), 2 * reach + 1), 1)
    some = frames[sample(len(frames), 100)]
    ways = rotation.length(place[some, None, :2] - place[some, :2])
    flat = (ground[some, None] - ground[some] - STEEPEST_FLOOR * ways).max() < LEAST_RISE
    return (ground - ground.min()) * (not flat)
