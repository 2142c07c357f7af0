"""From a block's rows to a take. A row is a frame, one body's part of a frame, or one point of it."""

from __future__ import annotations

import numpy as np

from ...errors import SourceError
from ...motion import Note, Points
from ...rotation import Array
from .. import assemble, clock, labels, limits
from ..labels import QUATERNION, XYZ
from .header import Layout
from .sheet import Block


def points(block: Block, layout: Layout) -> Points:
    notes = _blank_damage(block, layout)
    stamps, unit = _clock(block, layout, "time")
    numbers, _ = _clock(block, layout, "frame")
    names = [name for name, _ in layout.points]
    names = list(labels.plain_names(names if any(names) or len(names) == 1 else list(map(str, range(len(names))))))
    fields = [_gather(block, layout, parts) for parts in (XYZ, ("confidence",), QUATERNION)]

    key = numbers if numbers is not None else stamps
    tracks, titles = _tracks(block, layout, key)
    if len(titles) > 1:
        frames, firsts = _frames(tracks, key)
        limits.check(len(firsts), len(titles) * len(names))
        fields = [None if each is None else _pivot(each, frames, tracks, len(titles)) for each in fields]
        stamps, numbers = (None if each is None else each[firsts] for each in (stamps, numbers))
        names = [title + name for title in titles for name in names]

    assert fields[0] is not None
    timeline = clock.timeline(len(fields[0]), stamps, numbers, layout.rate, unit)
    confidence, quaternions = (None if each is None else each[timeline.rows] for each in fields[1:])
    return assemble.points(
        names,
        fields[0][timeline.rows],
        timeline.times,
        None if confidence is None else confidence[..., 0],
        quaternions,
        layout.unit,
        notes=notes + timeline.notes,
    )


def _blank_damage(block: Block, layout: Layout) -> list[Note]:
    """Drop totals from the end, and make gaps of rows whose cells have slipped. Report text among the coordinates."""
    coordinates = [parts[axis] for _, parts in layout.points for axis in XYZ]
    numeric = [column for column in block.text if column <= coordinates[0] and not block.is_text(column)]
    while len(block.values) > 1 and any(len(block.values) - 1 in block.text[column] for column in numeric):
        block.values = block.values[:-1]
    count, notes = len(block.values), []
    stray = [(row, word) for column in coordinates for row, word in block.text.get(column, {}).items() if row < count]
    if stray:
        row, word = min(stray)
        place = f"Line {block.lines[row]:,} has {word[:30]!r} for a coordinate"
        if len(stray) > 0.5 * count * len(coordinates):
            raise SourceError(f"{place}, and most are like it. Export plain numbers.")
        notes.append(Note("warning", f"{place}. Such cells, {len(stray):,} in all, were taken as gaps."))

    widths = np.array(block.widths[:count])
    usual = int(np.median(widths))
    slipped = np.isfinite(block.values[:, usual:]).any(1) & (usual > max(coordinates))
    slipped |= np.isin(widths, [parts[axis] for _, parts in layout.points for axis in "yz"]) & (widths != usual)
    slipped &= np.isfinite(block.values[np.arange(count), widths - 1])
    if slipped.any():
        block.values[np.ix_(slipped, coordinates)] = np.nan
        place = f"Line {block.lines[int(slipped.argmax())]:,} has too many or too few cells"
        notes.append(Note("warning", f"{place}. Such rows, {slipped.sum():,} in all, were taken as gaps."))
    return notes


def _clock(block: Block, layout: Layout, part: str) -> tuple[Array | None, float | None]:
    """The first column of that kind that runs, and its unit in seconds if the heading gives it."""
    for label, column in layout.about:
        if label.part != part:
            continue
        values, unit = block.values[:, column], label.unit
        if block.is_text(column):
            values, unit = np.array([clock.parse(word) for word in block.words(column)]), 1.0
        if clock.runs(values):
            return values, unit
    return None, None


def _gather(block: Block, layout: Layout, parts: tuple[str, ...]) -> Array | None:
    """(R, N, K) those parts of every point, NaN where a point lacks them. None if all do."""
    having = [(point, of) for point, (_, of) in enumerate(layout.points) if of.keys() >= set(parts)]
    if not having:
        return None
    gathered = np.full((len(block.values), len(layout.points), len(parts)), np.nan, np.float32)
    for point, of in having:
        gathered[:, point] = block.values[:, [of[part] for part in parts]].clip(-1e30, 1e30)
        for row, word in block.text.get(of[parts[0]], {}).items() if parts == ("confidence",) else ():
            gathered[row : row + 1, point] = labels.STATES.get(labels.key(word), np.nan)
    return gathered


def _tracks(block: Block, layout: Layout, key: Array | None) -> tuple[Array, list[str]]:
    """(R,) which point or body each row is about, and what each of those puts before a point's name."""
    names, bodies = [""] * len(block.values), layout.columns("body")
    if len(layout.points) == 1:
        names = _point_names(block, layout, key)
        bodies += layout.columns("id") if layout.columns("name") else []
    else:
        bodies += layout.columns("id", "name")
    whose = [""] * len(names)
    # A tracker that loses a person gives them a new number, so bodies are told apart only if seen together.
    if key is not None and len(set(zip(key.tolist(), names, strict=True))) < len(names):
        for column in bodies:
            words = block.words(column)
            if 1 < len(set(words)) <= 64 and len(set(zip(words, names, strict=True))) > len(set(names)):
                whose = [f"{word}:" for word in words]
                break
    index: dict[str, int] = {}
    tracks = np.array([index.setdefault(body + name, len(index)) for body, name in zip(whose, names, strict=True)])
    return tracks, list(index)


def _point_names(block: Block, layout: Layout, key: Array | None) -> list[str]:
    """Each row's point, in a file with a row a point."""
    others = [column for column in block.text if block.is_text(column) and column not in layout.columns("time", "body")]
    named = sorted(layout.columns("name"), key=lambda column: not block.is_text(column))
    for column in (*named, *layout.columns("id"), *others):
        names = block.words(column)
        if 1 < len(set(names)) <= limits.POINTS and (key is None or len(set(names)) < len(names)):
            break
    else:
        if key is None:
            return [""] * len(block.values)
        names = list(map(str, _occurrence(np.unique(key, return_inverse=True)[1]).tolist()))
    for column in layout.columns("group"):
        grouped = [f"{group}_{name}" for group, name in zip(block.words(column), names, strict=True)]
        if len(set(grouped)) > len(set(names)):
            return grouped
    distinct = list(dict.fromkeys(names))
    return list(map(dict(zip(distinct, labels.plain_names(distinct), strict=True)).__getitem__, names))


def _occurrence(groups: Array) -> Array:
    """How many earlier rows are in each row's group."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts


def _frames(tracks: Array, key: Array | None) -> tuple[Array, Array]:
    """(R,) each row's frame, and (T,) each frame's first row."""
    if key is None:
        key = _occurrence(tracks)
    elif len(np.unique(key)) > 0.8 * len(key):  # Each point has its own stamp, so a frame ends when one comes again.
        frame, seen, counted = 0, set[int](), np.empty(len(key), int)
        for row in np.argsort(key, kind="stable").tolist():
            if tracks[row] in seen:
                frame, seen = frame + 1, set()
            seen.add(tracks[row])
            counted[row] = frame
        key = counted
    _, firsts, frames = np.unique(key, return_index=True, return_inverse=True)
    return frames, firsts


def _pivot(values: Array, frames: Array, tracks: Array, count: int) -> Array:
    """(T, tracks * N, K) from (R, N, K)."""
    table = np.full((frames.max() + 1, count, *values.shape[1:]), np.nan, np.float32)
    table[frames, tracks] = values
    return table.reshape(len(table), -1, values.shape[-1])
