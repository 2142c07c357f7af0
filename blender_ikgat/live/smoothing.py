"""Smoothing that needs no later frame, and is only as strong as the stream's own noise calls for."""

from __future__ import annotations

import math

import numpy as np

from ..core import rotation
from ..core.rotation import Array

MEMORY_SECONDS, NOISE_SECONDS = 0.07, 1.0
"""Time constants of the filter, and of its estimate of the noise."""
SURPRISE = 5.0
"""Innovation, in standard deviations of the noise, above which the filter lets the input through."""
_MEDIAN_JERK = 0.6745 * math.sqrt(20)
"""The median size of the third difference of unit white noise."""


class Filter:
    """Tracks (N, 3) vectors and their velocities, so that steady motion has no lag.

    Its gain rises to one for whatever the noise cannot explain: the output is never more than three standard
    deviations from the input, and a clean stream passes unchanged. NaN passes through.
    """

    def __init__(self, strength: float = 1.0) -> None:
        self.noise = 0.0
        """One coordinate's standard deviation, as measured so far."""
        self._strength, self._time, self._measured = strength, 0.0, 0
        self._recent: list[Array] = []
        self._value = self._velocity = np.zeros(0)

    def __call__(self, time: float, vectors: Array) -> Array:
        elapsed, self._time = time - self._time, time
        self._recent = [*self._recent[-3:], vectors]
        self._measure(elapsed)
        if len(self._recent) == 1 or not self._strength:
            self._value, self._velocity = vectors, np.zeros_like(vectors)
            return vectors
        surprise = rotation.known(vectors - self._value - self._velocity * elapsed)
        doubt = (rotation.length(surprise) / (SURPRISE * self.noise * self._strength + 1e-9))[:, None]
        kept = math.exp(-2 * elapsed / (MEMORY_SECONDS * self._strength)) / (1 + doubt**4)
        self._value = vectors - kept * surprise
        self._velocity = (self._velocity + (1 - np.sqrt(kept)) ** 2 * surprise / elapsed) * np.isfinite(vectors)
        return self._value

    def _measure(self, elapsed: float) -> None:
        if len(self._recent) == 4:
            first, second, third, fourth = self._recent
            jerks = np.abs(fourth - first + 3 * (second - third)).ravel()
            if (jerks := np.sort(jerks[np.isfinite(jerks)])).size:
                self._measured += 1
                share = max(-math.expm1(-elapsed / NOISE_SECONDS), 1 / self._measured)
                noise = float(jerks[len(jerks) // 2]) / _MEDIAN_JERK
                if self._measured > 1:  # One jump is no noise.
                    noise = min(noise, 3 * self.noise + 1e-3)
                self.noise += share * (noise - self.noise)
