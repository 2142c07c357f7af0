"""Fewer keys for the same curve, so that it can be edited by hand."""

from __future__ import annotations

import numpy as np

from ..core.rotation import Array

_LONGEST = 1024
"""Frames between keys at the start. It bounds the depth of the search, and so keeps long takes linear."""


def reduce(values: Array, tolerance: float) -> Array:
    """The frames to keep of `values` (T, C), so that straight lines between them stay within `tolerance` of each.

    This is Douglas and Peucker's method, with every span that is still too far off split in the same pass.
    """
    count = len(values)
    curves = np.ascontiguousarray(values.reshape(count, -1).T, float)
    if count < 3 or tolerance <= 0:
        return np.arange(count)
    if np.abs(curves - curves[:, :1]).max() <= tolerance:
        return np.array([0, count - 1])
    kept = np.zeros(count, bool)
    kept[::_LONGEST] = kept[-1] = True
    frames = np.flatnonzero(~kept)
    while len(frames):
        keys = np.flatnonzero(kept)
        errors = np.max([np.abs(np.interp(frames, keys, curve[keys]) - curve[frames]) for curve in curves], axis=0)
        is_first = np.diff(frames, prepend=-2) > 1
        spans = np.cumsum(is_first) - 1
        worst = np.maximum.reduceat(errors, np.flatnonzero(is_first))[spans]
        peaks = np.flatnonzero((errors == worst) & (worst > tolerance))
        kept[frames[peaks[np.diff(spans[peaks], prepend=-1) > 0]]] = True
        frames = frames[(worst > tolerance) & ~kept[frames]]
    return np.flatnonzero(kept)
