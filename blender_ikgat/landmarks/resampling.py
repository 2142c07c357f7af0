"""Put a take on an even clock."""

from __future__ import annotations

import numpy as np

from ..core.errors import SourceError
from ..core.motion import Landmarks
from ..core.rotation import Array

USUAL_RATE = 30.0
LONGEST_STEP = 0.25
"""Seconds between two rows, beyond which the time between them is a gap."""
MOST_FRAMES_A_ROW = 20


def rate_of(times: Array) -> tuple[float, bool]:
    """The frames a second, and whether the rows are evenly spaced but for the rounding of their times."""
    span = float(times[-1] - times[0])
    if len(times) < 2:
        return USUAL_RATE, True
    if not span > 0:
        raise SourceError("The source's clock does not advance. Give its rate with the rate option.")
    step = span / (len(times) - 1)
    stray = float(np.abs(times - times[0] - step * np.arange(len(times))).max())
    if stray < 0.4 * step:
        return _nominal(1 / step, 2 * stray / span + 1e-7), True
    steps = np.diff(times)
    regular = steps[np.abs(steps - np.median(steps)) < 0.4 * np.median(steps)]
    if len(regular) > 0.7 * len(steps):  # A steady camera that drops frames.
        step = float(regular.mean())
    if span / step > MOST_FRAMES_A_ROW * len(times):
        raise SourceError(f"The source's clock jumps by {steps.max():g} s. Give its rate with the rate option.")
    return _nominal(1 / step, 0.01), False


def _nominal(rate: float, tolerance: float) -> float:
    """The whole or NTSC rate that `rate` stands for, if there is one within a relative `tolerance`."""
    for nominal in (round(rate), round(rate * 1.001) / 1.001):
        if abs(nominal - rate) <= tolerance * rate:
            return float(nominal)
    return rate


def evened(landmarks: Landmarks, times: Array) -> Landmarks:
    """`landmarks`, whose rows were taken at `times`, on the clock of their own `fps`."""
    wanted = times[0] + np.arange(round((times[-1] - times[0]) * landmarks.fps) + 1) / landmarks.fps
    before = np.clip(np.searchsorted(times, wanted, "right") - 1, 0, len(times) - 2)
    step = times[before + 1] - times[before]
    share = np.clip((wanted - times[before]) / np.maximum(step, 1e-9), 0, 1)
    nearest = before + (share > 0.5)
    lost = (step > max(LONGEST_STEP, 3 / landmarks.fps)) & (np.abs(times[nearest] - wanted) * landmarks.fps > 0.5)

    def at(values: Array) -> Array:
        start, shares = values[before], share.astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
        result = start + (values[before + 1] - start) * shares
        result = np.where(np.isnan(result), values[nearest], result)
        result[lost] = np.nan
        return result

    return landmarks.retimed(at, lambda track: (track[nearest].T * ~lost).T)
