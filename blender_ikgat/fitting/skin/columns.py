"""Vectors (3, ..., N) and rotations (3, 3, N) with the frames as their last axis, where numpy is many times as fast."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core.rotation import Array

EYE: Final = np.eye(3, dtype=np.float32)[..., None]
_SKEW: Final = np.cross(np.eye(3)[None], np.eye(3)[:, None]).reshape(3, 9).T.astype(np.float32)


def of(frames: Array) -> Array:
    """From an array that has the frames as its first axis."""
    return np.ascontiguousarray(frames.transpose(*range(1, frames.ndim), 0), np.float32)


def dot(a: Array, b: Array) -> Array:
    return np.einsum("i...,i...->...", a, b)


def length(vectors: Array) -> Array:
    """Never quite zero, so that it can be divided by."""
    return np.sqrt(dot(vectors, vectors)) + np.float32(1e-9)


def cross(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def times(rotations: Array, vectors: Array) -> Array:
    """Each of `vectors` (3, V, N) rotated. They may be the columns of other rotations."""
    return np.einsum("ijn,jvn->ivn", rotations, vectors)


def from_vector(vectors: Array) -> Array:
    """The rotations about `vectors` (3, N) by their lengths."""
    angle = length(vectors)
    axis, cosine = vectors / angle, np.cos(angle)
    return axis[:, None] * (axis * (1 - cosine)) + (_SKEW @ (axis * np.sin(angle))).reshape(3, 3, -1) + cosine * EYE


def solve(system: Array) -> Array:
    """(M, N) from positive definite matrices, each with its right side as a last column (M, M + 1, N). In place."""
    for pivot in range(len(system)):
        row = system[pivot, pivot:] / system[pivot, pivot]
        system[:, pivot:] -= system[:, pivot, None] * row
        system[pivot, pivot:] = row
    return system[:, -1]
