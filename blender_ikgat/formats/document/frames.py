"""A list of frames, each holding its points in any nesting, as a table with a row for each body in each frame."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from ...core.errors import SourceError
from .. import clock, labels, size_limits, validation
from ..labels import IMAGE, QUATERNION, XYZ, Label
from ..table import header
from ..table.sheet import Block
from . import mediapipe
from .fields import MOST_DEPTH, frame_keys, scalar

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
_FILLER = POINTS | WORLD | PEOPLE | {"data", "result", "results", "pose", "poses", "body", "multi"}
_PICTURE = frozenset(("image", "normalized", "normalised", "screen"))
_POSITION = frozenset(("position", "pos", "translation", "location", "coordinates", "coords", "xyz", "point", "p"))
_ROTATION = frozenset(("rotation", "rot", "orientation", "quaternion", "quat"))
_GAP = [np.nan] * len(PARTS)


class _Point(NamedTuple):
    body: str
    group: tuple[str, ...]
    """The keys above it, such as ("left_hand_landmarks",)."""
    name: str
    values: list[float]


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


def table(frames: list[Any]) -> tuple[Block, header.Layout]:
    if all(isinstance(frame, dict) and size(frame) <= len(frame) for frame in frames):  # Rows of a table already.
        headings = dict.fromkeys(key for frame in frames for key in frame)
        size_limits.check_numbers(len(frames) * len(headings))
        block = Block.of_columns({key: [frame.get(key) for frame in frames] for key in headings})
        return block, header.layout(block)

    frames = mediapipe.with_hands(frames)
    tracks: dict[tuple[tuple[str, ...], str], int] = {}
    rows: dict[tuple[int, str], int] = {}
    spellings: dict[str, str] = {}
    places, values = array("q"), array("d")
    for index, frame in enumerate(frames):
        for point in list(_walk(frame, _identity(frame, ("body",)), (), 0)) or [_Point("", (), "", _GAP)]:
            row = rows.setdefault((index, point.body), len(rows))
            if name := spellings.setdefault(labels.folded(point.name), normalize("NFKC", point.name).strip()):
                places.extend((row, tracks.setdefault((point.group, name), len(tracks))))
                values.extend(point.values)
        size_limits.check(len(rows), len(tracks))
    found = np.frombuffer(values).reshape(-1, len(PARTS))
    parts = [at for at in range(len(PARTS)) if at < 3 or np.isfinite(found[:, at]).any()]
    cells = np.full((len(rows), len(tracks), len(parts)), np.nan)
    cells[tuple(np.array(places).reshape(-1, 2).T)] = found[:, parts]

    kept = _chosen(list(tracks), cells)
    if "confidence" in (PARTS[at] for at in parts):  # MediaPipe leaves the visibility of hands and face at zero.
        cells[:, ~(cells[..., 3] > 0).any(0), 3] = np.nan
    about, beside = _about(frames, list(rows))
    images = _images(list(tracks), kept)

    def columns(track: int) -> dict[str, int]:
        own = {PARTS[at]: track * len(parts) + n for n, at in enumerate(parts)}
        return own | {part: images[track] * len(parts) + n for n, part in enumerate(IMAGE) if track in images}

    layout = header.Layout(
        [(name, columns(track)) for track, name in kept.items()],
        [(label, cells[0].size + column) for column, label in enumerate(about)],
    )
    return Block.of(np.hstack([cells.reshape(len(rows), -1), beside]), []), layout


def _about(frames: list[Any], rows: list[tuple[int, str]]) -> tuple[list[Label], np.ndarray]:
    """The time, frame and body of each row."""
    sample = next((frame for frame in frames if isinstance(frame, dict)), {})
    inner = [(key, name) for key, value in sample.items() if isinstance(value, dict) for name in value]
    clocks = _clocks([(key,) for key in sample]) or _clocks(inner)
    columns = [[_moment(reduce(_field, path, frame)) for frame in frames] for path in clocks]
    per_frame = np.array([*columns, range(len(frames))], float).T
    bodies = {body: number for number, body in enumerate(dict.fromkeys(body for _, body in rows if body), 1)}
    whose = [int(body) if all(map(str.isdecimal, bodies)) and body else bodies.get(body, 0) for _, body in rows]
    first = next((number for number, (_, body) in zip(whose, rows, strict=True) if body), 0)
    whose = [number if body else first for number, (_, body) in zip(whose, rows, strict=True)]
    beside = np.column_stack([per_frame[[index for index, _ in rows]], np.array(whose, float)])
    return [*clocks.values(), Label("frame"), Label("body")], beside


def _clocks(paths: list[Any]) -> dict[tuple[str, ...], Label]:
    return {path: label for path in paths if (label := labels.parse(path[-1])).part in ("time", "frame")}


def _field(item: Any, key: str) -> Any:
    return item.get(key) if isinstance(item, dict) else None


def _moment(value: Any) -> float:
    number = scalar(value)
    if number == number or not isinstance(value, str):
        return number
    return (frame_keys({value: None}) or [clock.parse(value)])[0]


def _chosen(tracks: list[tuple[tuple[str, ...], str]], cells: np.ndarray) -> dict[int, str]:
    """The tracks that make up the body, by index, with their names."""
    spatial = {tracks[at][0] for at in np.flatnonzero(np.isfinite(cells[..., 2]).any(0))}
    if not spatial:
        raise SourceError(validation.FLAT if tracks else "No frame in it holds any 3D points. Export it again.")
    sizes = Counter(group for group, _ in tracks if group in spatial)
    groups = [group for group in sizes if sizes[group] > 4 or max(sizes.values()) < 12]
    # World coordinates are metric and image coordinates are not, so the two cannot be mixed.
    groups = [group for group in groups if WORLD.intersection(labels.words(" ".join(group)))] or groups
    prefixes = {group: [word for word in labels.words(" ".join(group)) if word not in _FILLER] for group in groups}
    if len(groups) == 1:
        prefixes[groups[0]] = []
    return {at: "_".join([*prefixes[group], name]) for at, (group, name) in enumerate(tracks) if group in prefixes}


def _images(tracks: list[tuple[tuple[str, ...], str]], kept: dict[int, str]) -> dict[int, int]:
    """For each of the kept tracks that has one, the track of its image landmark."""

    def plain(group: tuple[str, ...], name: str) -> tuple[str, ...]:
        return *(word for word in labels.words(" ".join(group)) if word not in _FILLER | _PICTURE), name

    others = {plain(*track): at for at, track in enumerate(tracks) if at not in kept}
    return {at: others[plain(*tracks[at])] for at in kept if plain(*tracks[at]) in others}


def _walk(item: Any, body: str, group: tuple[str, ...], depth: int) -> Iterator[_Point]:
    if depth > MOST_DEPTH:
        return
    item = item.tolist() if isinstance(item, np.ndarray) else item
    if people := bool(group) and labels.key(group[-1]) in PEOPLE:
        group = group[:-1]
    if isinstance(item, dict):
        for key, value in item.items():
            if not isinstance(value, dict | list | np.ndarray) or is_other(key):
                continue
            if values := _values(value):
                yield _Point(body, group, key, values)
            else:
                yield from _walk(value, key if people else body, group if people else (*group, key), depth + 1)
    elif isinstance(item, list) and item and isinstance(item[0], int | float):
        yield from _unpacked(item, body, group)
    elif isinstance(item, list):
        listed = [_values(value) for value in item]
        for index, (value, values) in enumerate(zip(item, listed, strict=True)):
            if values:
                yield _Point(body, group, _identity(value, ("name", "id", "group")) or str(index), values)
            elif not any(listed):
                yield from _walk(value, body or _identity(value, ("body", "id")) or str(index + 1), group, depth + 1)


def _unpacked(numbers: list[Any], body: str, group: tuple[str, ...]) -> Iterator[_Point]:
    """Points from one run of numbers, as OpenPose writes them: x, y, z and perhaps a score, over and over."""
    if group and not (POINTS | WORLD).intersection(labels.words(group[-1])):
        return
    values = list(map(scalar, numbers))
    scored = not len(values) % 4 and all(0 <= score <= 1 for score in values[3::4])
    stride = 4 if scored and (len(values) % 3 or not all(0 <= value <= 1 for value in values)) else 3
    for point in range(0 if len(values) % stride else len(values) // stride):
        yield _Point(body, group, str(point), (values[point * stride : (point + 1) * stride] + _GAP)[: len(PARTS)])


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
