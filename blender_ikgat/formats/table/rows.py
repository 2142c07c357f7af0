"""From a block's rows to a take. A row is a frame, one body's part of a frame, or one point of it."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ...core.errors import SourceError
from ...core.motion import Note, Points
from ...core.rotation import Array
from .. import clock, labels, size_limits, validation
from ..labels import IMAGE, QUATERNION, XYZ
from .header import Layout
from .sheet import Block

MOST_BODIES = 64


def points(block: Block, layout: Layout) -> Points:
    notes = _blank_damage(block, layout)
    stamps, unit = _clock(block, layout, "time")
    numbers, _ = _clock(block, layout, "frame")
    names = labels.plain_names([name or str(point) for point, (name, _) in enumerate(layout.points)])
    fields = [_gather(block, layout, parts) for parts in (XYZ, ("confidence",), QUATERNION, IMAGE[:2], IMAGE[2:])]

    key = numbers if numbers is not None else stamps
    tracks, titles = _tracks(block, layout, key)
    if len(titles) > 1:
        frames, firsts = _frames(tracks, key, long=len(names) == 1)
        size_limits.check(len(firsts), len(titles) * len(names))
        fields = [None if each is None else _pivot(each, frames, tracks, len(titles)) for each in fields]
        stamps, numbers = (None if each is None else each[firsts] for each in (stamps, numbers))
        names = [title + name for title in titles for name in names] if len(names) > 1 else titles

    assert fields[0] is not None
    timeline = clock.timeline(len(fields[0]), stamps, numbers, layout.rate, unit)
    confidence, quaternions, image, depth = (None if each is None else each[timeline.rows] for each in fields[1:])
    return validation.points(
        names,
        fields[0][timeline.rows],
        timeline.times,
        None if confidence is None else confidence[..., 0],
        quaternions,
        layout.unit,
        notes=notes + timeline.notes,
        image=None if image is None else np.dstack([image, np.nan * image[..., :1] if depth is None else depth]),
        kind="points" if layout.measured else None,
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
        notes.append(Note("warning", f"{place}. Such cells, {len(stray):,} in all, were taken as gaps.", code="damage"))

    widths = np.array(block.widths[:count])
    usual = int(np.median(widths))
    slipped = np.isfinite(block.values[:, usual:]).any(1) & (usual > max(coordinates))
    slipped |= np.isin(widths, [parts[axis] for _, parts in layout.points for axis in "yz"]) & (widths != usual)
    slipped &= np.isfinite(block.values[np.arange(count), widths - 1])
    if slipped.any():
        block.values[np.ix_(slipped, coordinates)] = np.nan
        place = f"Line {block.lines[int(slipped.argmax())]:,} has too many or too few cells"
        notes.append(
            Note("warning", f"{place}. Such rows, {slipped.sum():,} in all, were taken as gaps.", code="damage")
        )
    return notes


def _clock(block: Block, layout: Layout, part: str) -> tuple[Array | None, float | None]:
    """The first column of that kind that runs, and its unit in seconds if the heading gives it."""
    for label, column in layout.about:
        if label.part != part:
            continue
        values, unit = block.values[:, column], label.unit
        if block.is_text(column):
            values, unit = clock.parse_all(block.words(column), layout.rate), 1.0
        if clock.runs(values):
            return values, unit
    return None, None


def _gather(block: Block, layout: Layout, parts: tuple[str, ...]) -> Array | None:
    """(R, N, K) those parts of every point, NaN where a point lacks them. None if all do."""
    having = [(point, of) for point, (_, of) in enumerate(layout.points) if of.keys() >= set(parts)]
    if not having:
        return None
    size_limits.check(len(block.values), len(layout.points))
    precision = validation.precision(block.values[:: len(block.values) // 50 + 1, [having[0][1][p] for p in parts]])
    gathered = np.full((len(block.values), len(layout.points), len(parts)), np.nan, precision)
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
    if key is not None and (apart := len(set(zip(key.tolist(), names, strict=True)))) < len(names):
        for words in map(block.words, bodies):
            if len(set(words)) <= MOST_BODIES and len(set(zip(key.tolist(), names, words, strict=True))) > apart:
                whose = [f"{word}:" for word in words]
                break
        else:
            if len(layout.points) > 1 and apart < 0.8 * len(names):
                whose = _unmarked_bodies(block, layout, key) or whose
    index: dict[str, int] = {}
    tracks = np.array([index.setdefault(body + name, len(index)) for body, name in zip(whose, names, strict=True)])
    return tracks, list(index)


def _unmarked_bodies(block: Block, layout: Layout, key: Array) -> list[str] | None:
    """Each row's body, if rows of one time are far further apart than frames are. Otherwise the clock is coarse."""
    turn = _occurrence(np.unique(key, return_inverse=True)[1])
    xs = np.nan_to_num(block.values[:, [parts[axis] for _, parts in layout.points[:8] for axis in XYZ]])
    within, between = (
        np.abs(steps).sum(1) for steps in (np.diff(xs, axis=0)[turn[1:] > 0], np.diff(xs[turn == 0], axis=0))
    )
    several = len(within) and len(between) and turn.max() < MOST_BODIES and np.median(within) > 3 * np.median(between)
    return [f"{body + 1}:" for body in turn.tolist()] if several else None


def _point_names(block: Block, layout: Layout, key: Array | None) -> list[str]:
    """Each row's point, in a file with a row a point."""
    others = [column for column in block.text if block.is_text(column) and column not in layout.columns("time", "body")]
    named = sorted(layout.columns("name"), key=lambda column: not block.is_text(column))
    for column in (*named, *layout.columns("id"), *others):
        names = block.words(column)
        if 1 < len(set(names)) <= size_limits.POINTS and (key is None or len(set(names)) < len(names)):
            break
    else:
        if key is None:
            key = np.arange(len(block.values)) // _period(block.values[:, [layout.points[0][1][a] for a in XYZ]])
        names = list(map(str, _occurrence(np.unique(key, return_inverse=True)[1]).tolist()))
    for column in layout.columns("group"):
        grouped = [f"{group}_{name}" for group, name in zip(block.words(column), names, strict=True)]
        if len(set(grouped)) > len(set(names)):
            return grouped
    spellings = {labels.folded(name): name for name, _ in Counter(names).most_common()[::-1]}
    plain = dict(zip(spellings, labels.plain_names(list(spellings.values())), strict=True))
    return [plain[labels.folded(name)] for name in names]


def _period(positions: Array) -> int:
    """How many rows make a frame, where nothing marks the frames: the step at which rows differ least."""
    some = np.nan_to_num(positions[:5000].clip(-validation.UNSEEN, validation.UNSEEN))
    steps = [step for step in range(1, min(len(positions) // 2, 600) + 1) if not len(positions) % step]
    return min(steps, key=lambda step: np.abs(some[step:] - some[:-step]).mean().round(9), default=1)


def _occurrence(groups: Array) -> Array:
    """How many earlier rows are in each row's group."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts


def _frames(tracks: Array, key: Array | None, long: bool) -> tuple[Array, Array]:
    """(R,) each row's frame, and (T,) each frame's first row."""
    if key is None:
        key = _occurrence(tracks)
    elif long and len(np.unique(key)) > 0.5 * len(key):  # Points have stamps of their own: a frame ends at a repeat.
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
    table = np.full((frames.max() + 1, count, *values.shape[1:]), np.nan, values.dtype)
    table[frames, tracks] = values
    return table.reshape(len(table), -1, values.shape[-1])
