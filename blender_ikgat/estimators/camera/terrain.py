"""Boxes, stairs and slopes. The network knows only a flat floor, and takes someone on a box to be in the air."""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.proportions import ADULT_LEG
from ...core.rotation import Array
from ...core.tracks import sample
from ...network.camera import Answer

STANDING: Final = 0.6
"""Least height of the hips above the lowest joint, in metres, for that joint to show the ground."""
LONGEST_FLIGHT: Final = 1.2
"""Seconds."""
LEAST_RISE, STEEPEST_FLOOR = 0.45, 0.2
"""The ground is flat unless it rises by more than these metres, plus this slope over the way along it."""
LEAST_CLIMB, CLIMB_SECONDS = 0.3, 4.0
"""Nor is it flat if the network's velocity agrees on a rise of these metres within this time."""


def levels(body: Landmarks, answer: Answer, usable: Array, fps: float) -> Array:
    """(T,) the height of the ground above its lowest, as the `usable` frames show it."""
    lowest, reach = body.positions[..., 2].min(1), max(round(LONGEST_FLIGHT * fps / 2), 1)
    frames = np.flatnonzero(usable & (lowest < -STANDING) & (body["head"][:, 2] > 0))
    if len(frames) < 2 * reach:
        return np.zeros(len(body))

    def ground(hips: Array) -> Array:
        found = np.interp(np.arange(len(body)), frames, filters.blur(hips + lowest, round(fps / 15))[frames])
        for extreme in (np.min, np.max):  # A morphological opening takes the jumps out.
            found = extreme(sliding_window_view(np.pad(found, reach, "reflect"), 2 * reach + 1), 1)
        return found

    place = ADULT_LEG * answer.place
    seen, climbed = ground(place[:, 2]), ground(ADULT_LEG * np.cumsum(answer.velocity[:, 2]) / fps)
    rows = frames[sample(len(frames))]
    rises, climbs = (track[rows, None] - track[rows] for track in (seen, climbed))
    steep = rises > LEAST_RISE + STEEPEST_FLOOR * rotation.length(place[rows, None, :2] - place[rows, :2])
    agreed = (np.minimum(rises, climbs) > LEAST_CLIMB) & (np.abs(rows[:, None] - rows) < CLIMB_SECONDS * fps)
    return (seen - seen.min()) * (steep | agreed).any()
