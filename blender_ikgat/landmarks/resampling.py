"""Put a take on an even clock, and change its rate."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.errors import SourceError
from ..core.motion import Landmarks, Note
from ..core.rotation import Array
from ..core.tracks import filtered, held

USUAL_RATE = 30.0
LONGEST_STEP = 0.25
"""Seconds between two rows, beyond which the time between them is a gap."""
MOST_FRAMES_A_ROW = 20
SINC_LOBES = 4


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


def resample(landmarks: Landmarks, fps: float) -> Landmarks:
    """The take at another rate. Motion too quick for a lower rate is filtered out first, so it cannot alias."""
    if not 0 < fps < np.inf:
        raise SourceError(f"{fps:g} is no rate. Give a number of frames a second above zero.")
    stride = landmarks.fps / fps
    if abs(stride - 1) * len(landmarks) < 0.01:
        return replace(landmarks, fps=fps)
    frames = np.arange(int((len(landmarks) - 1) / stride + 1e-3) + 1) * stride
    nearest = np.minimum(frames.round().astype(int), len(landmarks) - 1)
    before, share = np.divmod(frames, 1)
    rows = np.clip(before.astype(int) + np.arange(4)[:, None], 0, len(landmarks) + 1)
    # Catmull-Rom weights for the row before the last one passed, that one, and the two to come.
    cubic = np.array([[0, -1, 2, -1], [2, 0, -5, 3], [0, 1, 4, -3], [0, 0, -1, 1]]) / 2
    weights = cubic @ share ** np.arange(4)[:, None]
    taps = np.arange(-int(SINC_LOBES * stride), int(SINC_LOBES * stride) + 1) / stride
    kernel = np.sinc(0.9 * taps) * np.sinc(taps / SINC_LOBES)

    def at(track: Array) -> Array:
        if track.ndim > 2:
            return np.stack([at(each) for each in track.swapaxes(0, 1)], 1)
        whole = filtered(held(track), kernel) if stride > 1 else held(track)
        whole = np.pad(whole, ((1, 1), (0, 0)), "reflect", reflect_type="odd")
        result = np.einsum("kt,ktc->tc", weights, whole[rows]).astype(track.dtype)
        return np.where(np.isnan(track[nearest]), np.nan, result)

    note = Note("assumed", f"Resampled from {landmarks.fps:.5g} to {fps:.5g} frames a second.", code="resampled")
    return replace(landmarks.retimed(at, lambda track: track[nearest]), fps=fps).noted(note)
