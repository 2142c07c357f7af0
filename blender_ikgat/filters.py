"""Filters over time, the first axis, that add no lag, and the curve by which one thing fades into another."""

from __future__ import annotations

import numpy as np

from .rotation import Array


def blur(values: Array, radius: int) -> Array:
    """A triangular moving average that reaches `radius` frames each way. The ends are mirrored."""
    if radius < 1 or len(values) < 2:
        return values
    total = np.pad(values, [(radius + 2, radius)] + [(0, 0)] * (values.ndim - 1), mode="reflect").astype(float)
    for _ in range(2):
        total = np.cumsum(total, axis=0)
        total = total[radius + 1 :] - total[: -radius - 1]
    return total[: len(values)] / (radius + 1) ** 2


def ease(shares: Array) -> Array:
    """From 0 at or below 0 to 1 at or above 1, level at both ends."""
    shares = np.clip(shares, 0, 1)
    return shares * shares * (3 - 2 * shares)


def bridged(tracks: Array) -> Array:
    """`tracks` (T, N, D) with straight lines across their NaN. A track with no value at all becomes zero."""
    unseen = np.isnan(tracks).any(-1)
    if not unseen.any():
        return tracks
    tracks, frames = np.nan_to_num(tracks), np.arange(len(tracks))
    for track in np.flatnonzero(unseen.any(0) & ~unseen.all(0)):
        seen = ~unseen[:, track]
        for axis in range(tracks.shape[-1]):
            tracks[:, track, axis] = np.interp(frames, frames[seen], tracks[seen, track, axis])
    return tracks
