"""Filters over time, the first axis, that add no lag, and the curve by which one thing fades into another."""

from __future__ import annotations

import numpy as np

from . import rotation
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


def blur_within(values: Array, radius: int) -> Array:
    """As `blur`, but the first and last frames stay as they are."""
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return blur(padded, radius)[radius : radius + len(values)]


def ease(shares: Array) -> Array:
    """From 0 at or below 0 to 1 at or above 1, level at both ends."""
    shares = rotation.clip(shares, 0, 1)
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


def jitter(positions: Array) -> Array:
    """(L,) one coordinate's standard deviation for each track of `positions` (T, L, 3), from its fastest wiggles."""
    if len(positions) < 12:
        return np.zeros(positions.shape[1])
    starts = np.unique(np.linspace(0, len(positions) - 7, 300).astype(int))
    kernel = np.array([1, -6, 15, -20, 15, -6, 1]) / np.sqrt(924)
    wiggles = np.abs(np.tensordot(kernel, positions[np.arange(7)[:, None] + starts], 1))
    wiggles = np.sort(wiggles.swapaxes(0, 1).reshape(positions.shape[1], -1))  # NaN sorts last.
    middles = wiggles[np.arange(len(wiggles)), np.isfinite(wiggles).sum(1) // 2]
    return np.nan_to_num(middles) / 0.6745


def runs(flags: Array) -> tuple[Array, Array]:
    """Where each stretch of True in (T,) starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def covered(starts: Array, ends: Array, frames: int) -> Array:
    """(T,) the inverse of `runs`. They may overlap."""
    return np.cumsum(np.bincount(starts, minlength=frames + 1) - np.bincount(ends, minlength=frames + 1))[:frames] > 0


def brief(flags: Array, frames: float) -> Array:
    """The stretches of `flags` that last for at most `frames`, or for one, but not for the whole take."""
    starts, ends = runs(flags)
    short = (ends - starts <= max(frames + 1e-6, 1)) & (ends - starts < len(flags))
    return covered(starts[short], ends[short], len(flags))


def sampled(values: Array, frames: Array) -> Array:
    """`values` at fractional `frames`, by straight lines. The ends are held."""
    frames = np.clip(frames, 0, len(values) - 1)
    before = frames.astype(int)
    if (before == frames).all():
        return values[before]
    share = (frames - before).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + share * (values[np.minimum(before + 1, len(values) - 1)] - values[before])


def fit_curve(values: Array, weights: Array, stiffness: Array | float, steps: Array | float = 0.0) -> Array:
    """The curve x (T, ...) with the least sum of weights (x - values)^2 + stiffness (diff(x) - steps)^2."""
    links = np.zeros((len(values) + 1, *values.shape[1:]), np.result_type(values, weights, np.float32))
    pulls = links.copy()
    links[1:-1], pulls[1:-1] = stiffness, np.multiply(stiffness, steps)
    return _tridiagonal(weights + links[:-1] + links[1:], links[1:], weights * values + pulls[:-1] - pulls[1:])


def _tridiagonal(diagonal: Array, links: Array, right: Array) -> Array:
    """Solves d[i] x[i] - l[i - 1] x[i - 1] - l[i] x[i + 1] = r[i] by cyclic reduction: each pass halves the rows."""
    if len(right) == 1:
        return right / diagonal
    count, odd = len(right), slice(1, None, 2)
    if count % 2:
        diagonal, links, right = (
            np.concatenate([each, 0 * each[:1] + fill]) for each, fill in ((diagonal, 1), (links, 0), (right, 0))
        )
    back, on = links[::2] / diagonal[odd], links[odd] / diagonal[odd]
    kept_diagonal, kept_right = diagonal[::2] - back * links[::2], right[::2] + back * right[odd]
    kept_diagonal[1:] -= (on * links[odd])[:-1]
    kept_right[1:] += (on * right[odd])[:-1]
    x = np.empty_like(right)
    x[::2] = even = _tridiagonal(kept_diagonal, back * links[odd], kept_right)
    x[odd] = right[odd] / diagonal[odd] + back * even + on * np.concatenate([even[1:], even[:1]])
    return x[:count]
