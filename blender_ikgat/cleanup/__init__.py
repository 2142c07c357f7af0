"""Repair a take before it is solved."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..motion import Landmarks
from . import contacts as contacts
from .settings import Cleaning


def clean(landmarks: Landmarks, cleaning: Cleaning) -> Landmarks:
    try:
        from .smoothing import smooth
    except ImportError:
        return landmarks
    return smooth(landmarks, cleaning.smoothing)


def resample(landmarks: Landmarks, fps: float) -> Landmarks:
    frames = np.arange(0, len(landmarks) - 0.5, landmarks.fps / fps).round().astype(int)
    turns = {role: turn[frames] for role, turn in landmarks.turns.items()}
    positions, confidence = landmarks.positions[frames], landmarks.confidence[frames]
    return replace(landmarks, positions=positions, confidence=confidence, turns=turns, fps=fps)
