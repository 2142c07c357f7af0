"""Smoothing."""

from __future__ import annotations

from ..motion import Landmarks


def smooth(landmarks: Landmarks, strength: float = 1.0) -> Landmarks:
    return landmarks
