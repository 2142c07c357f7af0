"""Keys that the user sets in a baked action, which every later bake of the take keeps.

A baked action holds a record of the keys that the bake wrote, so whatever differs from it is the user's. The next
bake gets those keys at the same moments of the source, each as far from the new curve as it was from the old one.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Final

import numpy as np

from ...core import filters
from ...core.rotation import Array
from .. import compat
from ..clock import Clock
from . import baked_keys, stamps
from .baked_keys import FRAME, VALUE, Baked, Name

SET_ASIDE: Final = "ikgat_hand_keys"
"""A custom property of an action: the edits to frames or bones that its bake left out, as JSON."""
_NEAR: Final = 0.01
"""Frames within which two keys are on the same one."""


@dataclass(frozen=True)
class _Edit:
    """Keys in place of a stretch of one baked curve."""

    path: str
    index: int
    start: float
    end: float
    """In the source's seconds. Both are infinite for the whole curve."""
    keys: Any
    """Rows as `baked_keys.read` gives them, but in seconds, and with values less the baked ones."""
    quaternion: Any
    """The baked one at `start`, on a curve of one. Another bake may give the same rotation the other sign."""


def exist(action: Any, armature: Any) -> bool:
    """Whether `action` holds any work of the user's. One that has no record may."""
    baked = baked_keys.of(action, armature)
    if baked is None or SET_ASIDE in action or action.pose_markers or action.asset_data:
        return True
    curves = compat.curves(action)
    return (
        {_name(curve) for curve in curves} != set(baked)
        or len(curves) != len(baked)
        or any(curve.mute or curve.modifiers or curve.extrapolation != "CONSTANT" for curve in curves)
        or any(True for _ in _edits(action, baked))
    )


def carry(earlier: Any, fresh: Any, armature: Any, window: tuple[float, float]) -> Any:
    """A copy of `earlier` with the curves of `fresh`, and the user's keys among them.

    `window` is the seconds beyond which the take is cut. Edits out there are set aside until a bake reaches them.
    """
    before, now = baked_keys.of(earlier, armature), baked_keys.of(fresh, armature)
    assert before is not None and now is not None
    old, new, edits = stamps.clock(earlier), stamps.clock(fresh), _by_curve(earlier, before)
    action, aside = earlier.copy(), []
    curves = {_name(curve): curve for curve in compat.own_curves(action)}
    for name, curve in curves.items():
        if name not in before and old != new:  # The user's own curve.
            baked_keys.write(curve, _retimed(baked_keys.read(curve), old.seconds, new.frame))
        elif name in before and name not in now:
            compat.remove_curve(action, curve)
    for source in compat.own_curves(fresh):
        if (name := _name(source)) in curves and name not in before:
            continue
        rows = baked_keys.read(source)
        for edit in edits.pop(name, ()):
            inside, outside = _split(edit, window, _NEAR / new.rate)
            rows = _applied(inside, rows, now, new) if inside else rows
            aside += outside
        if len(rows):
            baked_keys.write(curves.get(name) or compat.new_curve(action, *name, source.group.name), rows)
    for key in [key for key in earlier.keys() if key.startswith("ikgat_")]:  # noqa: SIM118
        del action[key]
    for key, value in fresh.items():
        action[key] = value
    baked_keys.disown(action, set(curves) - set(before))
    _set_aside(action, aside + [edit for each in edits.values() for edit in each])
    action.use_frame_range = bool(np.isfinite(window).any())  # The user's own curves are not cut.
    action.frame_start, action.frame_end = fresh.frame_range
    return action


def inherit(action: Any, part: Any, armature: Any, at_end: bool, bones: Collection[str]) -> bool:
    """Set aside in the bake of a join the edits that the bake of its first or last `part` has, for `carry` to apply.

    Only stretches of the rotations of `bones` mean the same wherever the join has put the part. Returns whether that
    was all of the part's.
    """
    baked, own, whole = baked_keys.of(part, armature), stamps.of(part), stamps.of(action)
    if baked is None or own is None or whole is None:
        return False
    old, new = stamps.clock(part), stamps.clock(action)
    anchor, meeting = (own.last, whole.last) if at_end else (own.first, whole.first)
    anchor += stamps.slide(part)
    paths = tuple(armature.pose.bones[name].path_from_id() + ".rotation" for name in bones)

    def joined(seconds: Any) -> Any:
        return new.seconds(meeting + (old.frame(seconds) - anchor) * whole.rate / own.rate)

    edits = list(_edits(part, baked))
    kept = [edit for edit in edits if edit.path.startswith(paths) and np.isfinite(edit.start)]
    moved = [replace(e, start=joined(e.start), end=joined(e.end), keys=_retimed(e.keys, joined)) for e in kept]
    _set_aside(action, [*_aside(action), *moved])
    return len(kept) == len(edits) and set(baked).issuperset(map(_name, compat.own_curves(part)))


def _aside(action: Any) -> list[_Edit]:
    stored = (_Edit(**each) for each in json.loads(action.get(SET_ASIDE, "[]")))
    return [replace(edit, keys=np.reshape(edit.keys, (-1, baked_keys.WIDTH))) for edit in stored]


def _set_aside(action: Any, edits: list[_Edit]) -> None:
    if edits:
        action[SET_ASIDE] = json.dumps([asdict(edit) for edit in edits], default=np.ndarray.tolist)


def _name(curve: Any) -> Name:
    return curve.data_path, curve.array_index


def _by_curve(action: Any, baked: dict[Name, Baked]) -> dict[Name, list[_Edit]]:
    found: dict[Name, list[_Edit]] = {}
    for edit in (*_aside(action), *_edits(action, baked)):
        found.setdefault((edit.path, edit.index), []).append(edit)
    return found


def _edits(action: Any, baked: dict[Name, Baked]) -> Iterator[_Edit]:
    """Each stretch in which a curve's keys are not as baked, with the untouched key on either side."""
    curves, clock, slid = {_name(c): c for c in compat.own_curves(action)}, stamps.clock(action), stamps.slide(action)
    for name, record in baked.items():
        if name in curves and not slid and record.is_all_of(curves[name]):
            continue
        rows = baked_keys.read(curves[name]) if name in curves else np.empty((0, baked_keys.WIDTH))
        rows = _retimed(rows, lambda frames: frames - slid)
        for start, end in _stretches(record, rows):
            own = rows[(rows[:, FRAME] >= start - _NEAR) & (rows[:, FRAME] <= end + _NEAR)]
            own = _retimed(
                baked_keys.raised(own, -record.at(own[:, FRAME])), lambda frames: clock.seconds(frames + slid)
            )
            yield _Edit(
                *name, clock.seconds(start + slid), clock.seconds(end + slid), own, _quaternion(baked, name, start)
            )


def _stretches(record: Baked, rows: Array) -> Iterator[tuple[float, float]]:
    baked_rows, same = record.matches(rows)
    if len(record.frames) == 1 or not len(rows):
        yield from [(-np.inf, np.inf)] * (len(rows) != 1 or not same.all())
        return
    # Between two untouched keys that follow each other both now and in the record, nothing was added or removed.
    places, numbers = np.r_[-1, np.flatnonzero(same), len(rows)], np.r_[-1, baked_rows[same], len(record.frames)]
    frames = np.r_[min(rows[0, FRAME], record.frames[0]), rows[same, FRAME], max(rows[-1, FRAME], record.frames[-1])]
    for first, end in zip(*filters.runs((np.diff(places) > 1) | (np.diff(numbers) > 1)), strict=True):
        yield float(frames[first]), float(frames[end])


def _quaternion(baked: dict[Name, Baked], name: Name, frame: float) -> Array:
    parts = [baked.get((name[0], index)) for index in range(4)] if name[0].endswith("rotation_quaternion") else []
    return np.array([part.at(np.array([frame]))[0] if part else 0.0 for part in parts])


def _split(edit: _Edit, window: tuple[float, float], near: float) -> tuple[_Edit | None, list[_Edit]]:
    """The part of `edit` within the seconds of `window`, and those before and after it."""
    low, high, times = window[0] - near, window[1] + near, edit.keys[:, FRAME]
    if np.isinf((edit.start, edit.end)).all() or low <= edit.start <= edit.end <= high:
        return edit, []
    before = replace(edit, end=min(edit.end, low - near), keys=edit.keys[times < low])
    after = replace(edit, start=max(edit.start, high + near), keys=edit.keys[times > high])
    keys = edit.keys[(times >= low) & (times <= high)]
    inside = replace(edit, start=max(edit.start, low), end=min(edit.end, high), keys=keys)
    return inside if len(keys) else None, [part for part in (before, after) if len(part.keys)]


def _applied(edit: _Edit, rows: Array, baked: dict[Name, Baked], clock: Clock) -> Array:
    name, start, end = (edit.path, edit.index), clock.frame(edit.start), clock.frame(edit.end)
    own = _retimed(edit.keys, lambda seconds: np.round(clock.frame(seconds), 3))
    if np.dot(edit.quaternion, _quaternion(baked, name, start)) < 0:
        own[:, VALUE:6:2] *= -1
    kept = rows[(rows[:, FRAME] < start - _NEAR) | (rows[:, FRAME] > end + _NEAR)]
    merged = np.concatenate([kept, baked_keys.raised(own, baked[name].at(own[:, FRAME]))])
    return merged[np.argsort(merged[:, FRAME], kind="stable")]


def _retimed(rows: Array, *changes: Any) -> Array:
    """With each of `changes` applied in turn to the times of the keys and their handles."""
    rows = rows.copy()
    for change in changes:
        rows[:, FRAME:6:2] = change(rows[:, FRAME:6:2])
    return rows
