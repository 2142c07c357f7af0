"""Rotations as plain arrays with any leading axes.

Matrices are (..., 3, 3) and act on column vectors. Quaternions are (..., 4), w first. Angles are radians.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_TINY = 1e-12
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_COLUMNS = np.array([0, 3, 6, 1, 4, 7])
# vector @ _SKEW is the flattened matrix of the cross product with that vector.
_SKEW = np.cross(np.eye(3)[None], np.eye(3)[:, None]).reshape(3, 9)
_EYE = np.eye(3)
_PAIRS = _EYE[:, :, None] * _EYE[_NEXT, None, :]
_RODRIGUES = np.vstack(
    [_SKEW, (_EYE[:, :, None] * _EYE[:, None] - _EYE).reshape(3, 9), (_PAIRS + _PAIRS.swapaxes(1, 2)).reshape(3, 9)]
)
"""From an axis, its squares and its products xy, yz and zx to the flattened terms of Rodrigues' formula."""


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def cross(a: Array, b: Array) -> Array:
    """As `np.cross`, at a fifth of its cost on small arrays."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def length(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def known(values: Array) -> Array:
    """With zero for NaN. As `np.nan_to_num`, at a fifth of its cost on small arrays."""
    return np.where(np.isnan(values), 0, values)


def clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """As `np.clip`, at a third of its cost on small arrays."""
    return np.minimum(np.maximum(values, low), high)


def unit(vectors: Array) -> Array:
    """Scaled to length one. A zero vector stays zero."""
    return vectors / (length(vectors)[..., None] + _TINY)


def reject(vectors: Array, axis: Array) -> Array:
    """The part of `vectors` square to the unit vector `axis`."""
    return vectors - dot(vectors, axis)[..., None] * axis


def perpendicular(vectors: Array) -> Array:
    """Some unit vector square to each."""
    return unit(cross(vectors, _EYE[np.abs(vectors).argmin(-1)]))


def angle_between(a: Array, b: Array) -> Array:
    """The angle between two vectors, from 0 to pi."""
    return np.arctan2(length(cross(a, b)), dot(a, b))


def angle_about(axis: Array, start: Array, end: Array) -> Array:
    """The signed turn about the unit vector `axis` that brings `start` closest to `end`."""
    return np.arctan2(dot(cross(start, end), axis), dot(start, end) - dot(start, axis) * dot(end, axis))


def rotate(matrices: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def inverse(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def distance(a: Array, b: Array) -> Array:
    """The geodesic angle between two rotations."""
    chord = np.sqrt(np.einsum("...ij,...ij->...", a - b, a - b) / 8)
    return 2 * np.arcsin(np.minimum(chord, 1))


def about(axis: Array, angle: Array | float) -> Array:
    """The rotation by `angle` about the unit vector `axis`."""
    angle = np.asarray(angle)[..., None]
    sine, versine = np.sin(angle) * axis, (1 - np.cos(angle)) * axis
    terms = np.concatenate([sine, versine * axis, versine * axis.take(_NEXT, -1)], -1)
    flat = terms.reshape(-1, 9) @ _RODRIGUES
    flat[:, ::4] += 1
    return flat.reshape(*terms.shape[:-1], 3, 3)


def from_vector(vectors: Array) -> Array:
    """The rotation about each vector by its length."""
    angle = length(vectors)
    return about(vectors / (angle[..., None] + _TINY), angle)


def to_vector(matrices: Array) -> Array:
    """Axis times angle, the angle from 0 to pi."""
    flat, lead = matrices.reshape(-1, 9), matrices.shape[:-2]
    # Twice the sine times the axis, and twice the cosine.
    axis, cosine = (flat @ _SKEW.T).reshape(*lead, 3), (flat @ _EYE.ravel()).reshape(lead) - 1
    if (cosine > -1.9).all():
        sine = length(axis)
        return axis * (np.arctan2(sine, cosine) / (sine + _TINY))[..., None]
    quaternions = to_quaternion(matrices)  # Near a half turn the sine no longer shows the axis.
    sine = length(quaternions[..., 1:])
    return quaternions[..., 1:] * (2 * np.arctan2(sine, quaternions[..., 0]) / (sine + _TINY))[..., None]


def between(start: Array, end: Array) -> Array:
    """The shortest rotation that lays `start` along `end`. The identity if either is zero."""
    start, end = np.asarray(start, float), np.asarray(end, float)
    size = np.sqrt(dot(start, start) * dot(end, end)) + _TINY**2
    axis, real = cross(start, end) / size[..., None], 1 + dot(start, end) / size
    if (opposite := real < _TINY).any():
        axis = np.where(opposite[..., None], perpendicular(start), axis)
    return from_quaternion(np.concatenate([real[..., None], axis], -1))


def aim(turns: Array, rest: Array, target: Array) -> Array:
    """`turns`, followed by the shortest rotation that lays the turned `rest` along `target`."""
    return between(rotate(turns, rest), target) @ turns


def blend(a: Array, b: Array, share: Array | float) -> Array:
    """`share` of the way from rotation `a` to `b`, along the shortest arc."""
    return a @ from_vector(to_vector(inverse(a) @ b) * np.asarray(share)[..., None])


def frame(x: Array, y: Array) -> Array:
    """The frame whose Y lies along `y` and whose X is as near to `x` as that allows."""
    columns = np.empty((*np.broadcast(x, y).shape[:-1], 6), np.result_type(x, y))
    columns[..., :3], columns[..., 3:] = x, y
    return from_6d(columns)


def to_6d(matrices: Array) -> Array:
    """The X and Y columns: a form of rotation with no jumps, for networks."""
    return matrices.reshape(*matrices.shape[:-2], 9).take(_COLUMNS, -1)


def from_6d(columns: Array) -> Array:
    """The Y column keeps its direction. With each coordinate in a row of its own, numpy is three times as fast."""
    x, y = np.ascontiguousarray(columns.reshape(-1, 6).T).reshape(2, 3, -1)
    y = y / (np.sqrt(np.einsum("in,in->n", y, y)) + _TINY)
    after, last = y.take(_NEXT, 0), y.take(_LAST, 0)
    z = x.take(_NEXT, 0) * last - x.take(_LAST, 0) * after
    z /= np.sqrt(np.einsum("in,in->n", z, z)) + _TINY
    frames = np.empty((z.shape[1], 3, 3), z.dtype)
    frames.T[0], frames.T[1], frames.T[2] = after * z.take(_LAST, 0) - last * z.take(_NEXT, 0), y, z
    return frames.reshape(*columns.shape[:-1], 3, 3)


def nearest(matrices: Array) -> Array:
    """The rotation closest to each matrix. Given the sum of now * rest^T over points, it is their rigid fit."""
    u, _, vt = np.linalg.svd(matrices)
    turns = u @ vt
    if (mirrored := np.linalg.det(turns) < 0).any():
        turns -= 2 * mirrored[..., None, None] * u[..., 2:] * vt[..., 2:, :]
    return turns


def _quaternion_table() -> Array:
    """(16, 9): a flattened q q^T times this is q's flattened matrix."""
    table = np.zeros((4, 4, 3, 3))
    table[0, 0] = _EYE
    table[1:, 1:] = np.einsum("ia,jb->ijab", _EYE, _EYE) + np.einsum("ib,ja->ijab", _EYE, _EYE)
    table[1:, 1:] -= np.einsum("ij,ab->ijab", _EYE, _EYE)
    table[0, 1:] = table[1:, 0] = _SKEW.reshape(3, 3, 3)
    return table.reshape(16, 9)


_QUATERNION = _quaternion_table()


def from_quaternion(quaternions: Array) -> Array:
    q = unit(quaternions)
    outer = q[..., :, None] * q[..., None, :]
    return (outer.reshape(-1, 16) @ _QUATERNION).reshape(*q.shape[:-1], 3, 3)


def to_quaternion(matrices: Array) -> Array:
    """With w >= 0. The longest row of 4 q q^T is taken, so every angle is exact."""
    outer = _QUATERNION @ matrices.reshape(-1, 9).T
    outer[::5] += 1
    longest = outer.reshape(4, 4, -1)[outer[::5].argmax(0), :, np.arange(outer.shape[1])]
    return (longest / np.copysign(length(longest), longest[:, 0])[:, None]).reshape(*matrices.shape[:-2], 4)


def continuous(quaternions: Array) -> Array:
    """Quaternions (T, ..., 4) with signs chosen so that each is on its predecessor's side."""
    flipped = np.cumsum(dot(quaternions[1:], quaternions[:-1]) < 0, axis=0) % 2 == 1
    result = quaternions.copy()
    result[1:][flipped] *= -1
    return result


def from_euler(angles: Array, order: str) -> Array:
    """Angles about x, y and z, applied in `order` about fixed axes, as in Blender: "XYZ" is Rz Ry Rx."""
    first, second, third = (about(_EYE[axis], angles[..., axis]) for axis in map("XYZ".index, order))
    return third @ second @ first


def to_euler(matrices: Array, order: str) -> Array:
    """The inverse of `from_euler`, with the middle angle within a quarter turn. Exact in gimbal lock too."""
    i, j, k = map("XYZ".index, order)
    sign = 1 if (j - i) % 3 == 1 else -1
    m = matrices
    angles = np.empty(m.shape[:-1])
    angles[..., j] = np.arctan2(-sign * m[..., k, i], np.hypot(m[..., i, i], m[..., j, i]))
    angles[..., k] = np.arctan2(sign * m[..., j, i], m[..., i, i])
    sine, cosine = sign * np.sin(angles[..., k]), np.cos(angles[..., k])
    row = cosine[..., None] * m[..., j, :] - sine[..., None] * m[..., i, :]
    angles[..., i] = np.arctan2(-sign * row[..., k], row[..., j])
    return angles


def continuous_euler(matrices: Array, order: str, before: Array | None = None) -> Array:
    """Euler angles for rotations (T, ..., 3, 3) that never jump: each is the form nearest its predecessor.

    They carry on from `before`, the angles of the frame before the first.
    """
    angles = to_euler(matrices, order)
    angles = np.concatenate([angles[:1] if before is None else before[None], angles])
    other = np.pi + angles * np.where(np.arange(3) == "XYZ".index(order[1]), -1, 1)

    def step(choice: Array) -> Array:
        return np.abs((choice[1:] - angles[:-1] + np.pi) % (2 * np.pi) - np.pi).sum(-1)

    switched = np.cumsum(step(other) < step(angles), axis=0) % 2 == 1
    angles[1:][switched] = other[1:][switched]
    return np.unwrap(angles, axis=0)[1:]


def twist_angle(matrices: Array, axis: Array) -> Array:
    """The angle, within a half turn, of the twist in `matrices = swing @ about(axis, angle)`."""
    quaternions = to_quaternion(matrices)
    return 2 * np.arctan2(dot(quaternions[..., 1:], axis), quaternions[..., 0])


def heading(turns: Array) -> Array:
    """The turn about Z that is nearest to each of `turns`. Steady unless one is upside down."""
    return np.arctan2(turns[..., 1, 0] - turns[..., 0, 1], turns[..., 0, 0] + turns[..., 1, 1])
