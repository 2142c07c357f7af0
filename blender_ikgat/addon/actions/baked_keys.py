"""The record that a baked action holds of the keys that the bake wrote, and whole curves as arrays."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Final

import bpy
import numpy as np

from ...core.rotation import Array
from .. import compat
from . import keys

KEY: Final = "ikgat_baked_keys"
FRAME, VALUE, INTERPOLATION, WIDTH = 0, 1, 6, 14
"""Columns of `read`, and their count. The two handles follow the value."""
_COLUMNS: Final = (
    *((name, 2, np.float32) for name in ("co", "handle_left", "handle_right")),
    *((name, 1, np.uint8) for name in ("interpolation", "handle_left_type", "handle_right_type", "easing", "type")),
    *((name, 1, np.float32) for name in ("amplitude", "back", "period")),
)

Name = tuple[str, int]
"""A curve's data path and index."""


@dataclass(frozen=True)
class Baked:
    """One curve of the record."""

    rows: Array
    """(K, 2) frames and values or, for Bézier keys, (K, 6) with their handles."""
    interpolation: int

    @property
    def frames(self) -> Array:
        return self.rows[:, FRAME]

    def at(self, frames: Array) -> Array:
        """The curve's values. A bake puts each handle a third of the way to the next key, so time runs evenly."""
        if self.rows.shape[1] == 2 or len(self.rows) == 1:
            return np.interp(frames, self.frames, self.rows[:, VALUE])
        place = np.interp(frames, self.frames, np.arange(len(self.rows)))
        before = np.minimum(place.astype(int), len(self.rows) - 2)
        t, start, end = place - before, self.rows[before].T, self.rows[before + 1].T
        return (1 - t) ** 3 * start[1] + 3 * t * (1 - t) * ((1 - t) * start[5] + t * end[3]) + t**3 * end[1]

    def is_all_of(self, curve: Any) -> bool:
        """A quick test that `curve` is untouched."""
        return (
            len(curve.keyframe_points) == len(self.rows)
            and np.array_equal(_recorded(curve, self.interpolation), self.rows, equal_nan=True)
            and bool((_column(curve, *_COLUMNS[3]) == self.interpolation).all())
        )

    def matches(self, rows: Array) -> tuple[Array, Array]:
        """For each key in `rows`, the nearest baked key, and whether it is still just that one."""
        nearest = np.interp(rows[:, FRAME], self.frames, np.arange(len(self.rows))).round().astype(int)
        width = self.rows.shape[1]
        slack = np.array([2e-3, 1e-6, 2e-3, 1e-4, 2e-3, 1e-4])[:width] + 2e-7 * np.abs(rows[:, :width])
        same = (np.abs(rows[:, :width] - self.rows[nearest]) <= slack).all(1)
        return nearest, same & (rows[:, INTERPOLATION] == self.interpolation)


def record(action: Any, armature: Any = None, channels: Sequence[keys.Channel] = ()) -> None:
    """Take all the keys of `action` as baked. With `armature`, the record outlasts the renaming of its bones.

    The `channels` that were written to it need not be read back.
    """
    index, parts = [], [np.zeros(0, np.float32)]
    written = {channel.path: channel for channel in channels if channel.interpolation != keys.BEZIER}
    kinds = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items
    for curve in (curve for curve in compat.own_curves(action) if curve.keyframe_points):
        if channel := written.get(curve.data_path):
            interpolation, rows = channel.interpolation, np.empty((len(channel.frames), 2), np.float32)
            rows[:, FRAME], rows[:, VALUE] = channel.frames, channel.values[:, curve.array_index]
        else:
            rows = _recorded(curve, interpolation := kinds[curve.keyframe_points[0].interpolation].value)
        index.append((curve.data_path, curve.array_index, interpolation, *rows.shape))
        parts.append(rows.ravel())
    bones = [bone.path_from_id() for bone in armature.pose.bones] if armature else []
    action[KEY] = {"curves": json.dumps(index), "bones": json.dumps(bones), "keys": np.concatenate(parts), "own": "[]"}


def disown(action: Any, names: Collection[Name]) -> None:
    """These curves are the user's, whatever the record has for them."""
    action[KEY]["own"] = json.dumps(sorted(names))


def of(action: Any, armature: Any) -> dict[Name, Baked] | None:
    """The record, or None if `action` has none."""
    if (stored := action.get(KEY)) is None:
        return None
    then, now = json.loads(stored["bones"]), [bone.path_from_id() for bone in armature.pose.bones]
    renamed = dict(zip(then, now, strict=True)) if len(then) == len(now) else {}
    renamed = {old: new for old, new in renamed.items() if old != new and old not in now}
    numbers, start, found = np.array(memoryview(stored["keys"])), 0, {}
    for path, index, interpolation, count, width in json.loads(stored["curves"]):
        path = next((new + path.removeprefix(old) for old, new in renamed.items() if path.startswith(old)), path)
        found[path, index] = Baked(
            numbers[start : (start := start + count * width)].reshape(count, width), interpolation
        )
    own = set(map(tuple, json.loads(stored["own"])))
    return {name: baked for name, baked in found.items() if name not in own}


def read(curve: Any) -> Array:
    """(K, WIDTH) all that Blender holds of each key."""
    return np.hstack([_column(curve, *column) for column in _COLUMNS], dtype=float)


def write(curve: Any, rows: Array) -> None:
    """Make `rows` the keys of `curve`."""
    points, start = curve.keyframe_points, 0
    points.clear()
    points.add(len(rows))
    for name, width, kind in _COLUMNS:
        points.foreach_set(name, rows[:, start : (start := start + width)].astype(kind).ravel())
    points.handles_recalc()


def raised(rows: Array, by: Array) -> Array:
    """With (K,) added to the values of the keys and their handles."""
    rows = rows.copy()
    rows[:, VALUE:6:2] += by[:, None]
    return rows


def _column(curve: Any, name: str, width: int, kind: type) -> Array:
    values: Array = np.empty((len(curve.keyframe_points), width), kind)
    curve.keyframe_points.foreach_get(name, values.ravel())
    return values


def _recorded(curve: Any, interpolation: int) -> Array:
    return (
        np.hstack([_column(curve, *each) for each in _COLUMNS[:3]])
        if interpolation == keys.BEZIER
        else keys.read(curve)
    )
