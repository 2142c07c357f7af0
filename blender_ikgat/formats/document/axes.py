"""An array of positions, whichever way round its axes are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.errors import SourceError
from ...core.motion import Points
from ...core.rotation import Array
from .. import clock, humanml3d, size_limits, validation
from .fields import Fields, is_numbers

MOST_JOINTS = 700


def is_take(array: Array) -> bool:
    """Whether an array with two axes is HumanML3D's features or a single pose, and not rows of coordinates."""
    return _features_axis(array) is not None or min(array.shape) <= 4


def points(array: Array, fields: Fields) -> Points:
    """Several bodies, or several samples of a generator, become subjects "1", "2" and so on."""
    array, features = np.squeeze(array), _features_axis(np.squeeze(array))
    if features is not None:
        arranged = humanml3d.decode(np.moveaxis(array, features, -1))
        arranged = np.moveaxis(arranged.reshape(-1, *arranged.shape[-3:]), 0, 1)
    else:
        arranged = _arranged(array, fields)
    frames, bodies, count, _ = arranged.shape
    size_limits.check(frames, bodies * count)
    positions = np.array(arranged[..., :3], validation.precision(arranged[:: frames // 50 + 1, ..., :3]), order="C")
    offset = fields.items.get(("pred_cam_t",))
    if offset is not None and is_numbers(offset) and offset.size == frames * bodies * 3:
        positions += offset.reshape(frames, bodies, 1, 3)  # SAM 3D Body and HMR keep the body's place apart.

    lengths: Any = fields.items.get(("lengths",))
    generated = is_numbers(lengths) and lengths.size == bodies and bool((lengths >= 1).all())
    if generated:  # Samples are padded to one length.
        positions[np.arange(frames)[:, None] >= lengths.ravel()] = np.nan
        frames = int(min(frames, lengths.max()))
    scores = arranged[..., 3] if arranged.shape[-1] > 3 else fields.scores((frames, count)) if bodies == 1 else None

    names = fields.names(count) or [str(point) for point in range(count)]
    names = [f"{body + 1}:{name}" for body in range(bodies) for name in names] if bodies > 1 else names
    label, stamps = fields.stamps(frames) or (None, None)
    usual = humanml3d.RATE if count == humanml3d.JOINTS else clock.USUAL_RATE
    timeline = clock.timeline(frames, stamps, rate=fields.rate(), unit=label.unit if label else None, usual=usual)
    known = features is not None or (generated and count == humanml3d.JOINTS)
    return validation.points(
        names,
        positions[:frames].reshape(frames, len(names), -1)[timeline.rows],
        timeline.times,
        None if scores is None else scores[:frames].reshape(frames, -1)[timeline.rows],
        unit=1.0 if known else fields.unit(),
        up="+y" if known else None,
        notes=timeline.notes,
        kind="points" if known else None,
    )


def roughness(array: Array, axis: int) -> float:
    """How much neighbours along an axis differ. Time is the axis along which they differ least."""
    middle = tuple(slice(max(size // 2 - 100, 0), size // 2 + 100) for size in array.shape)
    steps = np.abs(np.diff(array[middle].astype(float), axis=axis))
    return float(np.mean(steps[np.isfinite(steps)])) if np.isfinite(steps).any() else 1 / array.shape[axis]


def _features_axis(array: Array) -> int | None:
    """Which axis holds HumanML3D's features, in an array that is not simply 263 frames long."""
    if humanml3d.FEATURES not in array.shape or array.ndim > 3:
        return None
    axis = array.ndim - 1 - array.shape[::-1].index(humanml3d.FEATURES)
    others = [other for other in range(array.ndim) if other != axis]
    smoothest = min(roughness(array, other) for other in others)
    return axis if roughness(array, axis) > smoothest and array.shape[-1] not in (3, 4) else None


def _arranged(array: Array, fields: Fields) -> Array:
    """(T, bodies, N, K), where K is x, y, z and perhaps a confidence."""
    shape = array.shape
    coordinates = next((axis for size in (3, 4, 5) for axis in (-1, *range(array.ndim)) if shape[axis] == size), None)
    if shape[-1] == 4 or (shape[-1] == 2 and array.ndim == 3 and coordinates is not None):
        coordinates = -1
    if coordinates is None and 2 in shape:
        raise SourceError(validation.FLAT)
    if coordinates is None or array.ndim > 4 or shape[-2:] == (3, 3):
        raise SourceError(f"Its array of shape {shape} holds no positions. Save one of shape (frames, points, 3).")
    array = np.moveaxis(array, coordinates, -1)
    if array.ndim == 2:
        return array[None, None]
    bodies = int(np.argmin(array.shape[:-1]))
    array = np.moveaxis(array, bodies, 1) if array.ndim == 4 else array[:, None]
    first, second = array.shape[0], array.shape[2]
    if max(first, second) > MOST_JOINTS:
        swapped = second > first
    elif first != second and (fields.names(first) or fields.names(second)):
        swapped = not fields.names(second)
    else:
        swapped = roughness(array[..., :3], 2) < roughness(array[..., :3], 0)
    return array.swapaxes(0, 2) if swapped else array
