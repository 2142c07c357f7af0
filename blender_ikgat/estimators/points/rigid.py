"""Turns bones to fit the points that ride on them, for many bones and frames in one matrix product."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...core import rotation
from ...core.rotation import Array

Cluster = Mapping[str, tuple[Array, float]]
"""For each landmark on a bone: where it sits in the bone's frame, and by how many metres it strays from there."""

_PRIOR = 0.3
"""The weight of the fallback orientation, which decides only what the points leave open."""


def homogeneous(positions: Array) -> Array:
    """`positions` (T, L, 3) as columns (T, 4, L) that end in one, or are all zero where a point is unseen."""
    columns = np.ones((len(positions), 4, positions.shape[1]))
    columns[:, :3] = positions.swapaxes(1, 2)
    return np.where(np.isfinite(columns.sum(1, keepdims=True)), columns, 0)


class RigidFit:
    """The weighted least-squares orientation of each of several clusters."""

    def __init__(self, clusters: Sequence[Cluster], roles: Sequence[str]) -> None:
        self._places = np.zeros((len(roles), len(clusters), 4))
        self._weights = np.zeros((len(roles), len(clusters), 1))
        for bone, cluster in enumerate(clusters):
            for role, (place, spread) in cluster.items():
                self._places[roles.index(role), bone] = *place, 1
                self._weights[roles.index(role), bone] = spread**-2
        self._weighted = (self._weights * self._places).reshape(len(roles), -1)

    def fit(self, points: Array, prior: Array) -> Array:
        """Frames (T, G, 3, 3) from `homogeneous` points. `prior` decides what they leave open."""
        sums = (points.reshape(-1, points.shape[-1]) @ self._weighted).reshape(len(points), 4, -1, 4)
        nearest = _nearest if len(points) > 2 else rotation.nearest  # For a frame or two, one call beats forty.
        return nearest(_centred(sums.swapaxes(1, 2)) + _PRIOR * prior)

    def information(self, seen: Array) -> Array:
        """(T, G, 3, 3) the inverse covariance of each fit's error, in the bone's frame, given `seen` (T, L)."""
        products = (self._weights * self._places)[..., :, None] * self._places[..., None, :]
        scatter = _centred(np.tensordot(seen.astype(float), products, 1))
        return np.trace(scatter, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) - scatter


def _centred(sums: Array) -> Array:
    """The sum of a b^T about the means of a and b, from the same sum over homogeneous vectors."""
    return sums[..., :3, :3] - sums[..., :3, 3:] * sums[..., 3:, :3] / (sums[..., 3:, 3:] + 1e-9)


def _nearest(matrices: Array) -> Array:
    """`rotation.nearest` for matrices of rank two or more, by Markley's closed form: far faster than an SVD."""
    m = np.ascontiguousarray(matrices.reshape(-1, 9).T).reshape(3, 3, -1)  # Each element is then one long row.
    after, last = m[[1, 2, 0]], m[[2, 0, 1]]
    cofactors = after[:, [1, 2, 0]] * last[:, [2, 0, 1]] - after[:, [2, 0, 1]] * last[:, [1, 2, 0]]
    gram = np.einsum("kin,kjn->ijn", m, m[:, :2])
    size, minors, determinant = (m * m).sum((0, 1)), (cofactors * cofactors).sum((0, 1)), (m[0] * cofactors[0]).sum(0)
    # The largest squared singular value is the top root of x^3 - size x^2 + minors x - determinant^2.
    radius = np.sqrt(np.maximum(size * size - 3 * minors, 1e-24))
    cosine = (size * (size * size - 4.5 * minors) + 13.5 * determinant**2) / (radius * radius * radius)
    square = (size + 2 * radius * np.cos(np.arccos(np.clip(cosine, -1, 1)) / 3)) / 3
    first = np.sqrt(square)
    others = (minors - determinant**2 / square) / square + 2 * determinant / first
    trace = first + np.sqrt(np.maximum(others, 0))
    pairs = (trace * trace - size) / 2
    x, y = ((pairs + size) * m[:, :2] + trace * cofactors[:, :2] - np.einsum("ikn,kjn->ijn", m, gram)).transpose(
        1, 2, 0
    )
    return rotation.frame(x, y).reshape(matrices.shape)
