"""The colours of a person's head, trunk, arms and legs, by which people are told apart."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core.rotation import Array
from .frames import Frame, as_complex
from .networks import LANDMARKS, Body

_PARTS: Final = {
    "head": ((7, 8), (2, 5), 0.5),
    "chest": ((11, 12), (23, 24), 1.5),
    "upper arms": ((11, 12), (13, 14), 1.0),
    "forearms": ((13, 14), (15, 16), 0.5),
    "thighs": ((23, 24), (25, 26), 1.5),
    "shins": ((25, 26), (27, 28), 1.0),
}
"""Each part's left and right landmarks at one end and at the other, and its weight."""
_WEIGHTS: Final = np.array([weight for _, _, weight in _PARTS.values()])
UNKNOWN: Final = 0.1
"""The difference between two people who show no part in common."""


def _samples() -> Array:
    """(parts, 10, landmarks): each sample as a mix of landmarks. Those of head and chest are drawn to the midline."""
    eye, along = np.eye(LANDMARKS), np.linspace(0.2, 0.8, 5)[:, None, None]
    sides = np.array([(1 - along) * eye[list(start)] + along * eye[list(end)] for start, end, _ in _PARTS.values()])
    sides[:2] = 0.7 * sides[:2] + 0.3 * sides[:2, :, ::-1]
    return sides.reshape(len(_PARTS), -1, LANDMARKS)


_SAMPLES: Final = _samples()


def colours(frame: Frame, body: Body) -> Array:
    """(parts, 3) brightness and two colour differences. NaN for a part that is hidden or outside the picture."""
    places = _SAMPLES @ as_complex(body.image)
    shown = (_SAMPLES @ body.visibility > 0.6) & frame.holds(places)
    ordered = np.sort(np.where(shown[..., None], frame.yuv(places) / 255, np.nan), 1)
    count = shown.sum(1)
    medians = ordered[np.arange(len(count)), count // 2] * (0.6, 2, 2)  # Light changes brightness more than hue.
    return np.where(count[:, None] >= 4, medians, np.nan).astype(np.float32)


def blended(old: Array, new: Array, share: float) -> Array:
    return np.where(np.isnan(old), new, np.where(np.isnan(new), old, old + share * (new - old)))


def difference(one: Array, other: Array) -> Array:
    """The weighted mean distance between the colours (..., parts, 3) of the parts that both show."""
    apart = np.sqrt(np.square(one - other).sum(-1))
    weights = _WEIGHTS * np.isfinite(apart)
    return ((weights * np.nan_to_num(apart)).sum(-1) + 1e-6 * UNKNOWN) / (weights.sum(-1) + 1e-6)
