"""Stand a take on the floor, and give a source that is centred on the hips its height and travel back."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import filters, rotation
from ..landmarks.tracks import Tracks, held, quantile, sample
from ..motion import Landmarks, Note
from ..roles import SIDES
from ..rotation import Array

FOOT = {"ankle": 0.08, "heel": 0.02, "toe": 0.02, "big_toe": 0.02, "small_toe": 0.02}
"""How high each point of an adult's foot is when it stands flat, in metres."""
FLESH = 0.05
"""The same for any other point."""
LEVEL_ENOUGH = 0.1
"""A floor this near to zero is left where it is."""
SUPPORT = 0.012
"""Each time a foot is higher by this many metres, its share of the weight falls by a factor of e."""
PACE_SECONDS, SLIP = 0.3, 0.35
"""A point whose speed is this many metres a second off the support's pace, over this long, bears half its share."""


def soles(landmarks: Landmarks, size: float, frames: Array | slice = slice(None)) -> Array:
    """(T, L) how high the floor would be if each point rested on it."""
    clearance = np.array([FOOT.get(role.partition("_")[2], FLESH) for role in landmarks.roles], np.float32)
    return landmarks.positions[frames, :, 2] - size * clearance


def floor(landmarks: Landmarks, size: float) -> float:
    """The lowest level on which the performer stays for a while."""
    return float(np.nan_to_num(quantile(np.fmin.reduce(soles(landmarks, size, sample(len(landmarks))), 1), 0.1)))


def stand(landmarks: Landmarks, size: float) -> Landmarks:
    if is_centred(landmarks, size) and len(landmarks) > 1:
        path = _path(landmarks, size)
        if np.ptp(path, axis=0).max() > 0.01 * size:
            moved = replace(landmarks, positions=landmarks.positions + path[:, None].astype(landmarks.positions.dtype))
            return moved.noted(
                Note("repaired", "The hips never move, so height and travel come from the planted foot.")
            )
    height = floor(landmarks, size)
    if abs(height) < LEVEL_ENOUGH * size + 2 * landmarks.noise:
        return landmarks
    lowered = landmarks.positions - np.array([0, 0, height], landmarks.positions.dtype)
    return replace(landmarks, positions=lowered).noted(Note("assumed", f"The floor is at {height:.2f} m."))


def is_centred(landmarks: Landmarks, size: float) -> bool:
    """Whether the hips hover at the origin or are pinned anywhere. On a treadmill they still rise and fall."""
    tracks = Tracks.sampled(landmarks)
    for centre in (tracks.hips(), *(tracks[role] for role in ("pelvis", "neck") if role in tracks)):
        stray = quantile(rotation.length(centre - quantile(centre)), 0.9)
        if stray < 1e-4 * size or quantile(rotation.length(centre), 0.9) < 0.06 * size:
            return True
    return False


def _path(landmarks: Landmarks, size: float) -> Array:
    """(T, 3) the shift that keeps the lowest point on the floor and the supporting foot still."""
    heights = soles(landmarks, size)
    lowest = np.nan_to_num(held(np.fmin.reduce(heights, 1)[:, None]))
    feet = [
        [index for index, role in enumerate(landmarks.roles) if role in (f"{side}_{part}" for part in FOOT)]
        for side in SIDES
    ]
    points = [*feet[0], *feet[1]]
    above = heights[:, points] - lowest
    above -= np.nan_to_num(np.minimum(quantile(above, 0.1), 0.1 * size))  # Trackers differ on where these points sit.
    above = (above[1:] + above[:-1]) / 2
    steps = np.diff(landmarks.positions[:, points, :2], axis=0).astype(float)
    low = np.nan_to_num(np.exp(-np.clip(above / (SUPPORT * size), 0, 60)) + 0 * steps[..., 0])
    steps, weights = np.nan_to_num(steps), low
    for _ in range(3):
        # Where no foot is near the floor, as when the body lies or hangs, nothing says that it travels.
        step = np.einsum("tp,tpi->ti", weights, steps) / (weights.sum(1, keepdims=True) + 1e-7)
        # A swinging foot can skim the floor. It gives itself away by not moving as the support lately has.
        slip = rotation.length(steps - filters.blur(step, round(PACE_SECONDS * landmarks.fps))[:, None]) * landmarks.fps
        weights = low / (1 + (slip / (SLIP * size)) ** 4)
    path = -np.hstack([np.cumsum(np.pad(step, ((1, 0), (0, 0))), axis=0), lowest])
    return filters.blur(path, round(0.05 * landmarks.fps)) if landmarks.noise else path
