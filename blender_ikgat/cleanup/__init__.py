"""Repair a take before it is solved. Every step hands back its input untouched where it finds nothing wrong."""

from __future__ import annotations

from ..grounding import contacts, floor
from ..landmarks import tracks
from ..landmarks.resampling import resample
from ..motion import Landmarks, Note
from ..roles import LIMB_JOINTS
from . import chains, gaps, lengths, smoothing, spikes, swaps
from .settings import Cleaning

__all__ = ["clean", "contacts", "resample"]

FEWEST_FRAMES = 12
"""In fewer, jitter cannot be measured, and so cannot be told from a fault."""


def clean(landmarks: Landmarks, cleaning: Cleaning) -> Landmarks:
    """The take repaired, smoothed and stood on the floor, with a note for each repair."""
    if landmarks.turns:  # VR trackers are exact and stand on the real floor. They only drop out.
        return gaps.bridge(gaps.report(landmarks, gaps.LONGEST_FOR_DEVICES), gaps.LONGEST_FOR_DEVICES)
    if any(absent := [role not in landmarks for role in LIMB_JOINTS]):
        text = f"The source has no {chains.named(LIMB_JOINTS, absent)}: inferred from the rest of the body."
        landmarks = landmarks.noted(Note("warning", text))
    size = tracks.size(landmarks)
    if cleaning.repair:
        landmarks = gaps.drop_unsure(landmarks)
    landmarks = gaps.report(landmarks, gaps.LONGEST)
    repair = cleaning.repair and len(landmarks) >= FEWEST_FRAMES
    if repair:
        landmarks = spikes.remove(swaps.undo(lengths.steady_size(landmarks), size), size)
    landmarks = smoothing.smooth(gaps.bridge(landmarks, gaps.LONGEST), cleaning.smoothing)
    if repair:
        landmarks = lengths.steady_bones(landmarks, size)
    return floor.stand(landmarks, size) if cleaning.ground else landmarks
