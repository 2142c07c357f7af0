"""Tells one camera's estimate of a body from a measurement of one.

An estimate has no travel of its own, and its bones slowly change length as the tracker misjudges their depth. Exact
points that were centred keep their lengths but for jitter, and triangulated ones have hips that move.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

import numpy as np

from ..core import proportions
from ..core.roles import SIDES, both
from ..core.rotation import Array
from ..core.tracks import Tracks, mean

LEAST_WOBBLE: Final = 0.014
"""The share of their length by which estimated bones change at the least, jitter apart. Half is enough in MediaPipe's
layout, which few other sources have."""
FEWEST_FRAMES: Final = 12
"""In fewer, wobble does not show, and only MediaPipe's layout tells."""
SURE: Final = 0.5
_MEDIAPIPE: Final = both("thumb3", "index1", "pinky1", "ear")
_BONES: Final = [f"{side}_{end}" for ends in (("elbow", "wrist"), ("knee", "ankle")) for side in SIDES for end in ends]


def is_mediapipe(roles: Collection[str]) -> bool:
    return all(role in roles for role in _MEDIAPIPE) and "chest" not in roles


def wobbles(now: Tracks, following: Tracks, confidence: dict[str, Array], allowed: float = 0.0) -> bool:
    """From a sample of frames and the frames after those. Only bones that the tracker is sure of count."""
    if len(now.hips()) < FEWEST_FRAMES:
        return is_mediapipe(now)
    return wobble(now, following, confidence) > LEAST_WOBBLE / (1 + is_mediapipe(now)) + allowed


def wobble(now: Tracks, following: Tracks, confidence: dict[str, Array]) -> float:
    """What a change of length has in common with the next frame's is no jitter."""
    sure = np.stack([confidence.get(end, np.ones(len(now.hips()))) >= SURE for end in _BONES], 1)
    first, second = (proportions.stretch(tracks).clip(-0.15, 0.15) for tracks in (now, following))
    shared = np.where(sure | (sure.mean() < 0.1), first * second, np.nan).ravel()
    chance = 3 * np.sqrt(mean(shared**2) / max(np.isfinite(shared).sum(), 1))
    return float(np.sqrt(np.fmax(mean(shared) - chance, 0)))
