"""Arithmetic over the stretches of a take in which a foot is planted, with no loop over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.filters import ease
from ...core.rotation import Array

RELEASE_SECONDS = 0.2
"""Time over which a correction fades in before a contact span, and out after it."""


@dataclass(frozen=True)
class ContactSpans:
    """The runs of frames in which a foot is planted. Arrays have one row for each planted frame."""

    planted: Array
    fps: float

    @cached_property
    def frames(self) -> Array:
        return np.flatnonzero(self.planted)

    @cached_property
    def is_first(self) -> Array:
        return np.diff(self.frames, prepend=-2) > 1

    def mean(self, values: Array, weights: Array) -> Array:
        """(N, C) in each frame, the weighted mean over its span."""
        starts = np.flatnonzero(self.is_first)
        means = np.add.reduceat(values * weights[:, None], starts) / np.add.reduceat(weights, starts)[:, None]
        return means[np.cumsum(self.is_first) - 1]

    def steps(self, values: Array) -> Array:
        """(N, C) the change since the frame before, within each span."""
        return np.diff(values, axis=0, prepend=values[:1]) * ~self.is_first[:, None]

    def released(self, values: Array) -> Array:
        """(T, C) `values` in the spans, fading to zero on either side, or across to the next span if that is near."""
        now = np.arange(len(self.planted))
        before = np.cumsum(self.planted) - 1
        after = before + ~self.planted
        frames = np.concatenate([self.frames, [np.inf, -np.inf]])
        fade = np.clip(frames[after] - frames[before], 1, max(RELEASE_SECONDS * self.fps, 1))
        behind, ahead = ease(1 - (now - frames[before]) / fade), ease(1 - (frames[after] - now) / fade) * ~self.planted
        last, coming = (values.take(index, 0, mode="clip") for index in (before, after))
        return behind[:, None] * last + ahead[:, None] * coming
