"""A list of frames, each holding its points in any nesting, as a table with a row for each body in each frame."""

from __future__ import annotations

from array import array
from collections import Counter
from functools import reduce
from typing import Any
from unicodedata import normalize

import numpy as np

from ...core.errors import SourceError
from .. import clock, labels, size_limits, validation
from ..labels import IMAGE, XYZ, Label
from ..table import header
from ..table.sheet import Block
from . import mediapipe
from .fields import frame_keys, scalar
from .nesting import PARTS, PEOPLE, POINTS, WORLD, Run, size, walk

_Track = tuple[tuple[str, ...], str]
"""A point's group and name."""

_FILLER = POINTS | WORLD | PEOPLE | {"data", "result", "results", "pose", "poses", "body", "multi"}
_PICTURE = frozenset(("image", "normalized", "normalised", "screen"))


def table(frames: list[Any]) -> tuple[Block, header.Layout]:
    if all(isinstance(frame, dict) and size(frame) <= len(frame) for frame in frames):  # Rows of a table already.
        headings = dict.fromkeys(key for frame in frames for key in frame)
        size_limits.check_numbers(len(frames) * len(headings))
        block = Block.of_columns({key: [frame.get(key) for frame in frames] for key in headings})
        return block, header.layout(block)

    frames = mediapipe.with_hands(frames)
    tracks, rows, parts, cells = _cells(frames)
    kept = _chosen(tracks, cells)
    if "confidence" in parts:  # MediaPipe leaves the visibility of hands and face at zero.
        cells[:, ~(cells[..., 3] > 0).any(0), 3] = np.nan
    about, beside = _about(frames, rows)
    images = _images(tracks, kept)

    def columns(track: int) -> dict[str, int]:
        own = {part: track * len(parts) + n for n, part in enumerate(parts)}
        return own | {part: images[track] * len(parts) + n for n, part in enumerate(IMAGE) if track in images}

    layout = header.Layout(
        [(name, columns(track)) for track, name in kept.items()],
        [(label, cells[0].size + column) for column, label in enumerate(about)],
    )
    return Block.of(np.hstack([cells.reshape(len(rows), -1), beside]), []), layout


def _cells(frames: list[Any]) -> tuple[list[_Track], list[tuple[int, str]], list[str], np.ndarray]:
    """The tracks, each row's frame and body, the parts that any point has, and the values (rows, tracks, parts)."""
    tracks: dict[_Track, int] = {}
    rows: dict[tuple[int, str], int] = {}
    spellings: dict[str, str] = {}
    alike: dict[tuple[Any, ...], tuple[list[int], list[int], array[float]]] = {}
    for index, frame in enumerate(frames):
        for body, group, names, values, parts in list(walk(frame)) or [Run("", (), (), ())]:
            if (key := (group, names, parts)) not in alike:
                plain = [spellings.setdefault(labels.folded(name), normalize("NFKC", name).strip()) for name in names]
                alike[key] = [tracks.setdefault((group, name), len(tracks)) for name in plain], [], array("d")
            alike[key][1].append(rows.setdefault((index, body), len(rows)))
            alike[key][2].extend(values)
        size_limits.check(len(rows), len(tracks))
    found = [
        (
            np.array(at),
            columns,
            dict(zip(parts, np.reshape(values, (len(at), len(columns), len(parts))).T, strict=True)),
        )
        for (_, _, parts), (columns, at, values) in alike.items()
    ]
    given = [
        part for part in PARTS if part in XYZ or any(np.isfinite(each.get(part, np.nan)).any() for *_, each in found)
    ]
    cells = np.full((len(rows), len(tracks), len(given)), np.nan)
    for at, columns, each in found:
        for part in each.keys() & given:
            cells[at[:, None], columns, given.index(part)] = each[part].T
    return list(tracks), list(rows), given, cells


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


def _chosen(tracks: list[_Track], cells: np.ndarray) -> dict[int, str]:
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


def _images(tracks: list[_Track], kept: dict[int, str]) -> dict[int, int]:
    """For each of the kept tracks that has one, the track of its image landmark."""

    def plain(group: tuple[str, ...], name: str) -> tuple[str, ...]:
        return *(word for word in labels.words(" ".join(group)) if word not in _FILLER | _PICTURE), name

    others = {plain(*track): at for at, track in enumerate(tracks) if at not in kept}
    return {at: others[plain(*tracks[at])] for at in kept if plain(*tracks[at]) in others}
