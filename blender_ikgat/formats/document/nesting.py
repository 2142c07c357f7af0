"""The points in one frame, however its dicts and lists are nested and named."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .. import labels
from ..labels import QUATERNION, XYZ
from .fields import MOST_DEPTH, scalar

FEWEST_IN_A_RUN = 6
PARTS = (*XYZ, "confidence", *QUATERNION)
WORLD = frozenset(("world", "3d"))
POINTS = labels.word_set(
    "landmark landmarks keypoint keypoints kps kpts joint joints point points position positions markers motion "
    "xyz skeleton coordinates frames trackers"
)
_OTHER = labels.word_set(
    "2d bbox box boxes rot rotation rotations rotmat orient orientation orientations quat quaternion quaternions angle "
    "angles velocity velocities vel betas camera cam vertices verts faces edges links connections colors score scores "
    "conf confidence visibility error trans transl"
)
PEOPLE = frozenset(("people", "persons", "bodies", "instances", "skeletons", "subjects"))
_NAMES = ("name", "id", "group")
_POSITION = frozenset(("position", "pos", "translation", "location", "coordinates", "coords", "xyz", "point", "p"))
_ROTATION = frozenset(("rotation", "rot", "orientation", "quaternion", "quat"))
_GAP = [np.nan] * len(PARTS)


class Run(NamedTuple):
    """Points of one body in one frame that all have the same parts."""

    body: str
    group: tuple[str, ...]
    """The keys above them, such as ("left_hand_landmarks",)."""
    names: tuple[str, ...]
    values: Sequence[float]
    """Point by point."""
    parts: tuple[str, ...] = PARTS


@lru_cache(1024)
def is_other(name: str) -> bool:
    """Whether a field is named as something other than positions."""
    said = set(labels.words(name))
    return bool(said & (_OTHER - {"cam", "camera"} if said & (POINTS | WORLD) else _OTHER))


def size(item: Any, depth: int = 0) -> int:
    """How many plain values an item holds."""
    if isinstance(item, np.ndarray):
        return item.size
    if not isinstance(item, dict | list) or depth > MOST_DEPTH:
        return 1
    return sum(size(each, depth + 1) for each in (item.values() if isinstance(item, dict) else item))


def walk(frame: Any) -> Iterator[Run]:
    return _walk(frame, _identity(frame, ("body",)), (), 0)


def _walk(item: Any, body: str, group: tuple[str, ...], depth: int) -> Iterator[Run]:
    if depth > MOST_DEPTH:
        return
    item = item.tolist() if isinstance(item, np.ndarray) else item
    if people := bool(group) and labels.key(group[-1]) in PEOPLE:
        group = group[:-1]
    if run := _regular(item, body, group):
        yield run
    elif isinstance(item, dict):
        for key, value in item.items():
            if not isinstance(value, dict | list | np.ndarray) or is_other(key) or not key.strip():
                continue
            if values := _values(value):
                yield Run(body, group, (key,), values)
            else:
                yield from _walk(value, key if people else body, group if people else (*group, key), depth + 1)
    elif isinstance(item, list) and item:
        yield from (
            _unpacked(item, body, group) if isinstance(item[0], int | float) else _listed(item, body, group, depth)
        )


def _listed(items: list[Any], body: str, group: tuple[str, ...], depth: int) -> Iterator[Run]:
    """A list of points, or else of bodies."""
    listed = [_values(value) for value in items]
    for index, (value, values) in enumerate(zip(items, listed, strict=True)):
        if values:
            yield Run(body, group, (_identity(value, _NAMES) or str(index),), values)
        elif not any(listed):
            yield from _walk(value, body or _identity(value, ("body", "id")) or str(index + 1), group, depth + 1)


def _regular(item: Any, body: str, group: tuple[str, ...]) -> Run | None:
    """The quick way, for a list or dict of points that are all plain numbers of the same form."""
    if not isinstance(item, list | dict) or len(item) < FEWEST_IN_A_RUN:
        return None
    points = list(item.values()) if isinstance(item, dict) else item
    names = tuple(item) if isinstance(item, dict) else _numbers(len(item))
    try:
        if len(set(map(len, points))) > 1 or any(map(is_other, names if isinstance(item, dict) else ())):
            return None
        if set(map(type, points)) == {list} and len(points[0]) in (3, 4):
            return Run(body, group, names, array("d", [*chain.from_iterable(points)]), PARTS[: len(points[0])])
        keys = _meanings(tuple(points[0])) if isinstance(points[0], dict) else {}
        if not keys.keys() >= set(XYZ) or "rotation" in keys:
            return None
        if isinstance(item, list) and (label := next((keys[part] for part in _NAMES if part in keys), None)):
            names = _named(tuple(map(itemgetter(label), points)))
        parts = tuple(part for part in PARTS if part in keys)
        values = [*chain.from_iterable(map(itemgetter(*map(keys.get, parts)), points))]
        return Run(body, group, names, array("d", values), parts)
    except (TypeError, LookupError, OverflowError):
        return None


@lru_cache(64)
def _numbers(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


@lru_cache(64)
def _named(said: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(_identity({"name": name}, _NAMES) or str(index) for index, name in enumerate(said))


def _unpacked(numbers: list[Any], body: str, group: tuple[str, ...]) -> Iterator[Run]:
    """Points from one run of numbers, as OpenPose writes them: x, y, z and perhaps a score, over and over."""
    if group and not (POINTS | WORLD).intersection(labels.words(group[-1])):
        return
    values = list(map(scalar, numbers))
    scored = not len(values) % 4 and all(0 <= score <= 1 for score in values[3::4])
    stride = 4 if scored and (len(values) % 3 or not all(0 <= value <= 1 for value in values)) else 3
    if not len(values) % stride:
        yield Run(body, group, _numbers(len(values) // stride), values, PARTS[:stride])


@lru_cache(256)
def _meanings(keys: tuple[str, ...]) -> dict[str, str]:
    """Which of a dict's keys holds each part of a point."""
    found: dict[str, str] = {}
    for key in keys:
        label, plain = labels.parse(key), labels.key(key)
        part = "position" if plain in _POSITION else "rotation" if plain in _ROTATION else label.part
        if not label.point or part not in XYZ:
            found.setdefault(part, key)
    return found


def _values(item: Any, nested: bool = False) -> list[float] | None:
    """The `PARTS` of a point, or None if the item is no point."""
    item = item.tolist() if isinstance(item, np.ndarray) and item.ndim == 1 else item
    if isinstance(item, list):
        plain = 2 <= len(item) <= 5 and not isinstance(item[0], dict | list | np.ndarray)
        return (list(map(scalar, item[:4])) + _GAP)[: len(PARTS)] if plain else None
    if not isinstance(item, dict):
        return None
    keys = _meanings(tuple(item))
    values = [scalar(item[keys[part]]) if part in keys else np.nan for part in PARTS]
    if "x" not in keys or "y" not in keys:
        # A body may have a position of its own beside its list of points.
        position = (
            None if nested or "position" not in keys or size(item) > 24 else _values(item[keys["position"]], True)
        )
        if not position:
            return None
        values[:3] = position[:3]
    if isinstance(state := item.get(keys.get("confidence")), str):
        values[3] = labels.STATES.get(labels.key(state), values[3])
    if isinstance(turn := item.get(keys.get("rotation")), dict):  # In a list, the place of w would be a guess.
        by_axis = {key.lower()[-1:]: value for key, value in turn.items()}
        values[4:] = [scalar(by_axis.get(axis)) for axis in "wxyz"]
    return values


def _identity(item: Any, parts: tuple[str, ...]) -> str:
    """What a dict calls itself, by the first of those kinds of label that it has."""
    if not isinstance(item, dict):
        return ""
    keys = _meanings(tuple(item))
    for value in (item[keys[part]] for part in parts if part in keys):
        if isinstance(value, str | int | float) and not str(value).startswith("-"):
            return str(value).removesuffix(".0")[:100]
    return ""
