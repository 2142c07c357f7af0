"""What the columns are where no heading names the coordinates, by how their numbers behave."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from ...core.errors import SourceError
from ...core.rotation import Array
from .. import labels
from ..labels import QUATERNION, XYZ, Label
from .header import Layout
from .sheet import Block, number

SAMPLE_ROWS = 2_000
MOST_SKIPPED = 5
"""Largest usual step of an uneven whole-number clock that counts frames, and not milliseconds."""
RECORDS = (
    (*XYZ, "confidence", *QUATERNION),
    (*XYZ, *QUATERNION, "confidence"),
    (*XYZ, "confidence", "presence"),
    (*XYZ, "confidence"),
    ("confidence", *XYZ),
    ("number", *XYZ, "confidence"),
    XYZ,
)
"""The ways in which trackers list one point's values, the most particular first."""


def layout(block: Block, known: Layout) -> Layout:
    """`known`, with its points. Qualisys and others list the names apart; otherwise the points are numbered."""
    values, names = block.values[:SAMPLE_ROWS], _names(block)
    numeric = [column for column in range(values.shape[1]) if not block.is_text(column)]
    filled = np.isfinite(block.values).any(0)
    while numeric and not filled[numeric[0]]:
        numeric.pop(0)
    while numeric and not filled[numeric[-1]]:
        numeric.pop()
    if 3 <= len(numeric) + len(block.text) <= 8 and (long := _row_a_point(block, numeric, known)):
        return long

    for (lead, trail), record in product(_margins(values[:, numeric]), RECORDS):
        columns = numeric[lead : len(numeric) - trail]
        count, left_over = divmod(len(columns), len(record))
        if left_over or count < 2 or not _fits(values[:, columns].reshape(len(values), count, -1), record):
            continue
        groups = [dict(zip(record, group, strict=True)) for group in np.reshape(columns, (count, -1)).tolist()]
        called = next((each for each in (*names, _inline_names(block, groups)) if len(each) == count), None)
        beside = [
            column
            for column in range(values.shape[1])
            if column not in columns and (filled[column] or block.is_text(column))
        ]
        about = known.about or [(Label(part), column) for column in beside if (part := _purpose(block, column))]
        return replace(known, points=list(zip(called or map(str, range(count)), groups, strict=True)), about=about)
    raise SourceError(
        f"Its {len(numeric)} columns of numbers do not make points in three dimensions. "
        "Export 3D positions, and head the columns name_x, name_y, name_z."
    )


def _names(block: Block) -> list[list[str]]:
    """The rows above that could be lists of the points' names."""
    rows = [[cell for cell in row if number(cell, block.comma) is None] for row in block.header[::-1]]
    rows = [[cell for cell in row if labels.parse(cell).part not in labels.OF_ROW] for row in rows]
    rows = [row[1:] if labels.key(row[0]) == "markernames" else row for row in rows if row]
    return [list(dict.fromkeys(row)) for row in rows]


def _inline_names(block: Block, groups: list[dict[str, int]]) -> list[str]:
    """The names, where every row repeats each before its point."""
    words = [block.text.get(min(group.values()) - 1, {}).get(0) for group in groups]
    return list(dict.fromkeys(filter(None, words)))


def _margins(values: Array) -> list[tuple[int, int]]:
    """How many columns at the start and at the end may be clocks and counts, the likeliest first."""
    # A coordinate may rise as steadily as a clock, or in a file of whole numbers stay as still as a body's number.
    lead, most = 0, min(2 if _whole(values) else 4, values.shape[1])
    while lead < most and (_ticks(values[:, lead]) or _whole(values[:, lead], few=True)):
        lead += 1
        if sum(not _whole(column) for column in values[:, : lead + 1].T) > 1:
            break
    # A joint that is pinned to the origin is three constant columns, and no clock.
    clocked = any(_ticks(values[:, column]) for column in range(lead))
    sure = next((n for n in range(lead) if not np.any(values[:, n : n + 3])), lead) if clocked else 0
    starts = [*range(sure, -1, -1), *range(sure + 1, lead + 1)]
    ends = (0, 1) if values.size and (_ticks(values[:, -1]) or _whole(values[:, -1], few=True)) else (0,)
    return [(start, end) for start in starts for end in ends]


def _ticks(column: Array) -> bool:
    """Whether a column rises as a clock does: in whole numbers, or by one step but for jitter and lost frames."""
    steps = np.diff(column[np.isfinite(column)])
    if not len(steps) or (steps < 0).mean() > 0.01 or (steps > 0).mean() < 0.3:
        return False
    return _whole(column) or bool(np.percentile(steps[steps > 0], 90) < 3 * np.percentile(steps[steps > 0], 10))


def _whole(values: Array, few: bool = False) -> bool:
    known = values[np.isfinite(values)]
    return bool(
        len(known)
        and (known == known.round()).all()
        and not (few and len(np.unique(known)) > np.clip(len(known) / 4, 1, 6))
    )


def _fits(records: Array, record: tuple[str, ...]) -> bool:
    """Whether (R, N, K) values behave as `record` says."""
    parts = dict(zip(record, np.moveaxis(records, -1, 0), strict=True))

    def scores(part: str) -> bool:
        known = parts[part][np.isfinite(parts[part])]
        return bool(len(known) and known.min() >= 0 and known.max() <= (3 if _whole(known) else 1.001))

    if "qw" in parts:
        size = sum(parts[part] ** 2 for part in QUATERNION)
        if np.mean(np.abs(size - 1) < 0.02) < 0.5:
            return False
    if "number" in parts and not (parts["number"] == np.arange(records.shape[1])).all():
        return False
    if "confidence" in parts and all(map(scores, XYZ)):
        return _whole(parts["confidence"])
    return all(scores(part) for part in ("confidence", "presence") if part in parts)


def _purpose(block: Block, column: int) -> str:
    """What a column beside the points is for."""
    values = block.values[:SAMPLE_ROWS, column]
    if block.is_text(column):
        return "time" if ":" in next(iter(block.text[column].values())) else ""
    if not _ticks(values):
        return "body"
    steps = np.diff(values[np.isfinite(values)])
    steps = steps[steps > 0]
    skipping = np.median(steps) <= MOST_SKIPPED and steps.max() >= 2 * steps.min()
    return "frame" if _whole(values) and (np.median(steps) == 1 or skipping) else "time"


def _row_a_point(block: Block, numeric: list[int], known: Layout) -> Layout | None:
    """A narrow file: the frame or time, the point's name or number, x, y, z, and perhaps a confidence."""
    first = next((at for at, column in enumerate(numeric) if not _repeats(block.values[:, column])), len(numeric))
    record = numeric[first:]
    if len(record) not in (3, 4):
        return None
    about = []
    for column in range(record[0]):
        changes = np.mean(np.diff(block.values[:SAMPLE_ROWS, column]) != 0) if len(block.values) > 1 else 1
        about.append((Label("name" if changes > 0.5 else "time"), column))
    parts = dict(zip((*XYZ, "confidence"), record, strict=False))
    return replace(known, points=[("", parts)], about=about)


def _repeats(column: Array) -> bool:
    """Whether a column counts frames or points, in a file with a row a point."""
    return _whole(column) or bool(np.sum(np.diff(column) == 0) > 0.6 * len(column) and (np.diff(column) >= 0).all())
