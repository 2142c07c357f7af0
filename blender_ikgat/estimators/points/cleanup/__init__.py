"""Repair a take before it is solved. Every step hands back its input untouched where it finds nothing wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....core import proportions
from ....core.corrections import Correction
from ....core.errors import SourceError
from ....core.motion import Landmarks
from ... import gaps
from . import lengths, smoothing, spikes, swaps
from .settings import Cleaning

FEWEST_FRAMES = 12
"""In fewer, jitter cannot be measured, and so cannot be told from a fault."""


def clean(landmarks: Landmarks, cleaning: Cleaning) -> Landmarks:
    """The take repaired and smoothed, with a note for each repair."""
    if cleaning.repair:
        landmarks = gaps.drop_unsure(landmarks)
    size = proportions.size(landmarks)
    landmarks = gaps.report(landmarks, gaps.LONGEST)
    repair = cleaning.repair and len(landmarks) >= FEWEST_FRAMES
    if repair:
        landmarks = spikes.remove(swaps.undo(landmarks, size), size)
    landmarks = smoothing.smooth(gaps.bridge(landmarks, gaps.LONGEST), cleaning.smoothing)
    return lengths.steady_arms(landmarks) if repair else landmarks


def reject(landmarks: Landmarks, corrections: Sequence[Correction]) -> Landmarks:
    """With a gap wherever the user has rejected the source."""
    times = landmarks.start + np.arange(len(landmarks)) / landmarks.fps
    spans = [each.within(times, landmarks.fps) for each in corrections if each.kind == "reject" and each.weight]
    if not np.any(spans):
        return landmarks
    rejected = np.any(spans, 0)
    if rejected.all():
        raise SourceError("Every frame is rejected. Keep some to bridge from.")
    turns = {role: np.where(rejected[:, None, None], np.nan, track) for role, track in landmarks.turns.items()}
    return replace(gaps.without(landmarks, np.broadcast_to(rejected[:, None], landmarks.confidence.shape)), turns=turns)
