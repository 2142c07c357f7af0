"""A performance at another rate."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .errors import SourceError
from .motion import Note
from .performance import Performance
from .rotation import Array
from .tracks import filtered, held

SINC_LOBES = 4


def resample(performance: Performance, fps: float) -> Performance:
    """The take at another rate. Motion too quick for a lower rate is filtered out first, so it cannot alias."""
    if not 0 < fps < np.inf:
        raise SourceError(f"{fps:g} is no rate. Give a number of frames a second above zero.")
    own, start = performance.pose.fps, performance.pose.start
    stride = own / fps
    if abs(stride - 1) * len(performance) < 0.01:
        return replace(
            performance, pose=replace(performance.pose, fps=fps), landmarks=replace(performance.landmarks, fps=fps)
        )
    frames = np.arange(int((len(performance) - 1) / stride + 1e-3) + 1) * stride
    nearest = np.minimum(frames.round().astype(int), len(performance) - 1)
    before, share = np.divmod(frames, 1)
    rows = np.clip(before.astype(int) + np.arange(4)[:, None], 0, len(performance) + 1)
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

    note = Note("assumed", f"Resampled from {own:.5g} to {fps:.5g} frames a second.", code="resampled")
    result = performance.retimed(at, lambda track: track[nearest], fps, start)
    return replace(result, landmarks=result.landmarks.noted(note))
