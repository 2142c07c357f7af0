"""Cues that hold a drifting source: what rests on the floor stays where it is, and stays on the floor."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Landmarks
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.tracks import Tracks
from . import contacts, floor
from .path import HORIZONTAL, VERTICAL, Cue, Pace, Place

LEAST_DRIFT: Final = 0.05
"""Planted feet whose height varies by fewer metres than this are on a steady floor."""
LEAST_SLIP: Final = 0.04
"""Planted feet whose median speed is below this, in metres a second, are on a steady path."""
FASTEST_DRIFT: Final = 0.4
"""Metres a second."""
LEAST_STAIR: Final = 0.11
"""From one footfall to the next, a rise of this many metres is a stair or a box, and a smaller one is drift."""
SECONDS: Final = 0.3
"""Drift is smooth over this time."""


def of_height(landmarks: Landmarks, size: float, lying: bool) -> Iterator[Cue]:
    """A tracker's height wanders slowly, where stairs rise at once. With `lying`, any part can bear on the floor."""
    heights, rests = floor.soles(landmarks, size), []
    hips, upright = Tracks.of(landmarks.roles, landmarks.positions).hips()[:, 2], floor.STANDING_HIPS * size / 2
    for side in SIDES:
        sole = np.fmin.reduce(heights[:, floor.foot_points(landmarks, side)], 1, initial=np.inf)
        planted = landmarks.contacts[f"{side}_foot"] & (hips - sole > upright)
        rests += [(*rest, True) for rest in _levels(planted, sole, landmarks.fps)]
    if lying and len(landmarks) > 1:
        lowest = floor.support(landmarks, size)
        resting = (hips - lowest <= upright) & (np.abs(np.gradient(lowest)) * landmarks.fps < FASTEST_DRIFT * size)
        rests += [(*rest, False) for rest in _levels(resting, lowest, landmarks.fps)]
    if len(rests) < 3:
        return
    frames, levels, stands = np.array(sorted(rests)).T
    rises = np.diff(levels)
    stairs = np.cumsum([0, *(rises * (np.abs(rises) >= LEAST_STAIR * size) * stands[1:] * stands[:-1])])
    drift = np.interp(np.arange(len(landmarks)), frames, levels - stairs + stairs.min())
    if np.ptp(filters.blur(drift, round(SECONDS * landmarks.fps))) >= LEAST_DRIFT * size + 2 * landmarks.noise:
        yield Place(-drift[:, None], VERTICAL)
        yield Pace(0.0, VERTICAL * (SECONDS / 3) ** 2)


def of_path(landmarks: Landmarks, size: float) -> Iterator[Cue]:
    """The slow velocity that planted feet share is the source's drift."""
    planted = contacts.find(replace(landmarks, noise=FASTEST_DRIFT / 20), size)
    feet = [(point, planted[f"{side}_foot"]) for side in SIDES for point in floor.foot_points(landmarks, side)]
    if len(landmarks) < 3 or not any(down[1:].any() for _, down in feet):
        return
    steps = np.diff(landmarks.positions[:, [point for point, _ in feet]], axis=0) * HORIZONTAL
    down = np.stack([down[1:] for _, down in feet], 1) & np.isfinite(steps[..., 0])
    steps, drift = np.nan_to_num(steps), np.zeros((len(steps), 3))
    speeds = np.where(down, rotation.length(steps) * landmarks.fps, np.inf).min(1)
    if np.median(speeds[down.any(1)]) < LEAST_SLIP * size + 12 * landmarks.noise:
        return
    for _ in range(3):  # A heel that rises, or a foot that lands, is weighted out.
        loads = down / (1 + (rotation.length(steps - drift[:, None]) * landmarks.fps / LEAST_SLIP) ** 2)
        total = loads.sum(1, keepdims=True) + 1e-6
        drift = filters.fit_curve(np.einsum("tp,tpi->ti", loads, steps) / total, total, (landmarks.fps / 10) ** 2)
    yield Pace(-drift, HORIZONTAL * 1e3)


def _levels(resting: Array, heights: Array, fps: float) -> Iterator[tuple[float, float]]:
    """The middle frame and least height of each rest. A long one is cut into pieces, so that it shows drift too."""
    for start, end in zip(*filters.runs(resting & np.isfinite(heights)), strict=True):
        pieces = min(max(int((end - start) / (2 * SECONDS * fps)), 1), end - start)
        edges = start + np.arange(pieces + 1) * (end - start) // pieces
        yield from zip((edges[:-1] + edges[1:] - 1) / 2, np.minimum.reduceat(heights[:end], edges[:-1]), strict=True)
