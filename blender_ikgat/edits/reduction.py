"""Few smooth keys for the same motion, so that it can be edited by hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.rotation import Array

LONGEST: Final = 256
"""Frames between keys at the start of the search. It bounds the search's depth, so that long takes stay linear."""
PRIOR: Final = 1e-4
"""Weight that draws each key's slope to the track's own, which decides it where no frame lies between two keys."""


@dataclass(frozen=True)
class Curve:
    """A cubic Hermite spline through some rows of a track."""

    rows: Array
    """(K,) rising, from the first row to the last."""
    values: Array
    """(K, C)"""
    slopes: Array
    """(K, C) for each row."""


def fit(values: Array, tolerance: float) -> Curve:
    """A spline of few keys that keeps within a distance of `tolerance` of each row of `values` (T, C).

    Each span that strays too far is split at its worst row, until none does. Then the keys that later ones have made
    needless are taken out.
    """
    values, count = np.asarray(values, float), len(values)
    if count < 2 or rotation.length(values - values[0]).max() <= tolerance:
        rows = np.unique([0, count - 1])
        return Curve(rows, values[0 * rows], 0 * values[rows])
    tangents, kept = np.gradient(values, axis=0), np.zeros(count, bool)
    kept[::LONGEST] = kept[-1] = True
    curve = _refined(values, tangents, kept, tolerance)
    return _pruned(values, _pruned(values, curve, tolerance, 1), tolerance, 2)


def _refined(values: Array, tangents: Array, kept: Array, tolerance: float) -> Curve:
    while True:
        rows = np.flatnonzero(kept)
        curve = Curve(rows, values[rows], _slopes(values, tangents, rows))
        errors = _errors(values, curve)
        worst = np.repeat(np.maximum.reduceat(errors, rows), np.diff(rows, append=len(values)))
        if not (peaks := (errors == worst) & (errors > tolerance) & ~kept).any():
            return curve
        kept = kept | peaks


def _pruned(values: Array, curve: Curve, tolerance: float, first: int) -> Curve:
    """Without those of every other key from `first` on that can be spared. The rest keep their slopes."""
    tried = np.zeros(len(curve.rows), bool)
    tried[first:-1:2] = True
    fewer = Curve(curve.rows[~tried], curve.values[~tried], curve.slopes[~tried])
    worst = np.maximum.reduceat(_errors(values, fewer), fewer.rows)
    kept = ~tried | (worst[np.cumsum(~tried) - 1] > tolerance)
    return Curve(curve.rows[kept], curve.values[kept], curve.slopes[kept])


def _basis(rows: Array) -> tuple[Array, Array, Array, Array]:
    """For each row but the last: the key before it, and the weights of the span's rise and of its two slopes."""
    widths = np.diff(rows)
    span = np.repeat(np.arange(len(widths)), widths)
    passed = np.arange(rows[-1]) - rows[span]
    share = passed / widths[span]
    return span, filters.ease(share), passed * (1 - share) ** 2, passed * share * (share - 1)


def _errors(values: Array, curve: Curve) -> Array:
    """(T,) the distance from each row to the spline."""
    span, rise, leaving, arriving = _basis(curve.rows)
    spline = curve.values[span] + rise[:, None] * np.diff(curve.values, axis=0)[span]
    spline += leaving[:, None] * curve.slopes[span] + arriving[:, None] * curve.slopes[span + 1]
    return np.append(rotation.length(spline - values[:-1]), 0)


def _slopes(values: Array, tangents: Array, rows: Array) -> Array:
    """(K, C) the least-squares slopes for keys on `rows`."""
    span, rise, leaving, arriving = _basis(rows)
    left = values[:-1] - values[rows][span] - rise[:, None] * np.diff(values[rows], axis=0)[span]

    def sums(weights: Array, of: Array) -> Array:
        return np.add.reduceat(weights[:, None] * of, rows[:-1])

    # (l a + r b)^2 = l (l + r) a^2 + r (l + r) b^2 - l r (b - a)^2, which is the form that `fit_curve` minimises.
    weights, pulls = np.full((len(rows), 1), PRIOR), PRIOR * tangents[rows]
    for keys, basis in ((slice(-1), leaving), (slice(1, None), arriving)):
        weights[keys] += sums(basis, (leaving + arriving)[:, None])
        pulls[keys] += sums(basis, left)
    return filters.fit_curve(pulls / weights, weights, -sums(leaving, arriving[:, None]))
