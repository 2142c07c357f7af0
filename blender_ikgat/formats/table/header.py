"""What the rows above a block say of its columns, its rate and its unit."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ...core.errors import SourceError
from .. import labels
from ..labels import IMAGE, XYZ, Label
from ..validation import FLAT, METRES
from .sheet import Block, Row, number

LAST_ROWS = 8
"""The rows that name columns are among the last so many above the numbers."""

_UNIT_KEYS = ("unit", "units", "lengthunits")
_MOTIVE_TYPES = ("marker", "bone", "bonemarker", "rigidbody", "rigidbodymarker")
_COUNT_KEYS = ("numframes", "noofframes")
_INDEXED = re.compile(r"(.+)\[(\d+)\]")


@dataclass
class Layout:
    points: list[tuple[str, dict[str, int]]] = field(default_factory=list)
    """Each point's name, with the column of each of its parts. A file with a row a point has one, named ""."""
    about: list[tuple[Label, int]] = field(default_factory=list)
    """The columns that describe a row: its time, its frame, or whose it is."""
    rate: float | None = None
    unit: float | None = None
    frames: float = 0
    """The number of rows, by the header."""
    measured: bool = False
    """Whether the format is one that motion capture systems write."""

    def columns(self, *parts: str) -> list[int]:
        return [column for part in parts for label, column in self.about if label.part == part]


def is_trajectories(block: Block) -> bool:
    return any(labels.key("".join(row[:3])) == "trajectories" for row in block.header)


def layout(block: Block) -> Layout:
    """The block's layout, which has no points if the header names no coordinates."""
    result = _settings(block)
    columns = _trc(block)
    result.measured = bool(columns) or is_trajectories(block)
    columns = columns or _stacked(block.header[-LAST_ROWS:]) or _one_row(block.header[-LAST_ROWS:])
    if len(columns) < block.values.shape[1] and (shift := _unnamed_index(block, columns)):
        columns = [Label()] * shift + columns
    columns = _named_in_rows(block, _continued(block, columns))
    _check_decimal_commas(block, columns)
    columns = columns[: block.values.shape[1]]
    result.about = [(label, column) for column, label in enumerate(columns) if label.part in labels.OF_ROW]
    result.points = _grouped(columns)
    if len(result.points) <= 3 and any(map(block.is_text, result.columns("name"))):
        del result.points[1:]  # Each row is one point, and the further triples say something else of it.
    units = {label.unit for label in columns if label.part in XYZ and label.unit}
    if len(units) > 1:
        raise SourceError("Its columns are in different units. Export them all in one.")
    result.unit = units.pop() if units else result.unit
    return result


def pairs(block: Block) -> Iterator[tuple[str, str]]:
    """Everything that could be a setting and its value: side by side, one above the other, or in one cell."""
    for row, below in zip(block.header, [*block.header[1:], []], strict=False):
        cells, under = ([cell for cell in each[:64] if cell] for each in (row, below))
        if cells and labels.key(cells[0]).startswith("datarate"):
            yield from zip(" ".join(cells).split(), " ".join(under).split(), strict=False)
        yield from pairwise(cells)
        for cell in cells:
            yield from re.findall(r"([A-Za-z][\w ()]{0,30})[:=]\s*([\w.]+)", cell[:200])


def _settings(block: Block) -> Layout:
    result = Layout()
    for name, said in pairs(block):
        value = number(re.sub(r"(?i)\s*(hz|fps)$", "", said), False)
        if labels.is_rate(name) and value and not result.rate:
            result.rate = value
        elif labels.key(name) in _UNIT_KEYS:
            result.unit = result.unit or METRES.get(said.lower())
        elif labels.key(name) in _COUNT_KEYS and value:
            result.frames = value
    if is_trajectories(block):  # The rate stands alone under the title.
        firsts = (number(next(filter(None, row), ""), block.comma) for row in block.header[::-1])
        result.rate = next((value for value in firsts if value and value > 0), None)
    return result


def _trc(block: Block) -> list[Label]:
    """Frame, time, and three columns for each name, wherever in its row the name stands."""
    keys = [labels.key("".join(row[:4])) for row in block.header]
    at = next((at for at, key in enumerate(keys) if key.startswith("frametime")), None)
    if at is None or not any(key.startswith(("datarate", "pathfiletype")) for key in keys):
        return []
    row = block.header[at]
    names = [cell for cell in row if cell]
    if labels.key(names[0]) != "frame":
        names = " ".join(names).split()
    lead = next((column for column, cell in enumerate(row) if cell), 0)
    spaced = row[lead + 2 :: 3]
    names = spaced if names[2:] == [name for name in spaced if name] else names[2:]
    filled = np.flatnonzero(np.isfinite(block.values).any(0))
    if len(filled) and any(names) and 0 < (filled[-1] - lead - 1) == 2 * len(list(filter(None, names))) > 8:
        raise SourceError(FLAT)
    coordinates = [Label(axis, name or f"*{index}") for index, name in enumerate(names) for axis in XYZ]
    return [*[Label()] * lead, Label("frame"), Label("time"), *coordinates]


def _one_row(rows: list[Row]) -> list[Label]:
    """The row that names the most columns."""
    parsed = [[labels.parse(cell) for cell in _indices_as_axes(row)] for row in rows]
    # numpy.savetxt puts a "#" of its own before the headings.
    parsed = [each[1:] if row[:1] in (["#"], ["%"]) else each for row, each in zip(rows, parsed, strict=True)]
    return max(reversed(parsed), key=lambda row: sum(bool(label.part) for label in row), default=[])


def _indices_as_axes(row: Row) -> Row:
    """`row` with "nose[0]" as "nose_x", for each flattened list that has three items."""
    found = [_INDEXED.fullmatch(cell) for cell in row]
    indices = defaultdict(list)
    for match in filter(None, found):
        indices[match[1]].append(match[2])
    return [
        f"{match[1]}_{XYZ[int(match[2])]}" if match and indices[match[1]] == ["0", "1", "2"] else cell
        for cell, match in zip(row, found, strict=True)
    ]


def _stacked(rows: list[Row]) -> list[Label]:
    """A row of bare axes under a row of names, as Nexus, Motive, pandas and DeepLabCut write."""
    at = next((at for at in range(len(rows) - 1, 0, -1) if _bare_axes(rows[at]) > 1), None)
    if at is None:
        return []
    axes = [labels.parse(cell) for cell in rows[at]]
    first = next(column for column, label in enumerate(axes) if label.part in XYZ)
    wide = [row + [""] * (len(axes) - len(row)) for row in rows[:at] if sum(map(bool, row[first:])) > 1]
    titled = {labels.key("".join(row[:first])): row for row in wide}
    kinds = next((row for row in wide if {"position", "rotation"} & set(map(str.lower, row[first:]))), None)
    types = next((row for row in wide if kinds and labels.key(row[first]) in _MOTIVE_TYPES), None)
    # Motive lists types, names and IDs in that order, and its older versions do not title those rows.
    others = [row for row in (wide[wide.index(types) + 1 :] if types else wide[::-1]) if row is not kinds]
    names = titled.get("name") or titled.get("bodyparts") or next(iter(others), None)
    if names is None:
        return []
    names = _spread(names, first)
    if "individuals" in titled:
        names = [f"{who}:{name}" for who, name in zip(titled["individuals"], names, strict=False)]
    columns = [replace(label, point=name) for label, name in zip(axes, names, strict=False)]
    columns[:first] = [_one_row([[row[column]] for row in (*wide, rows[at])])[0] for column in range(first)]
    if kinds:
        columns = _motive(columns, _spread(kinds, first), types or [""] * len(axes), rows)
    return _with_units(columns, rows[at + 1]) if at + 1 < len(rows) else columns


def _bare_axes(row: Row) -> int:
    return sum(bool(re.fullmatch(r"[xX][._]?\d*(\s*[(\[].*)?", cell)) for cell in row)


def _spread(row: Row, first: int) -> Row:
    """`row` with each name repeated over the empty cells after it, as over a merged cell."""
    spread = list(row)
    for column in range(first + 1, len(row)):
        if not row[column] or row[column].startswith("Unnamed: "):
            spread[column] = spread[column - 1]
    return spread


def _motive(columns: list[Label], kinds: Row, types: Row, rows: list[Row]) -> list[Label]:
    """Positions of markers and bones, and poses of rigid bodies. Solved markers give way to measured ones."""
    types = [labels.key(cell) for cell in types]
    measured = {label.point for label, kind in zip(columns, types, strict=False) if kind == "marker"}
    local = any(labels.key(cell) == "local" for row in rows for cell in row[:40])

    def kept(label: Label, kind: str, of: str) -> Label:
        if label.part in labels.OF_ROW:
            return label
        if (of == "bone" and local) or (of in ("bonemarker", "rigidbodymarker") and label.point in measured):
            return Label()
        if kind.lower() == "rotation":
            return replace(label, part=f"q{label.part[-1:]}") if of != "bone" else Label()
        return label if kind.lower() == "position" else Label()

    return [kept(*each) for each in zip(columns, kinds, types, strict=False)]


def _with_units(columns: list[Label], units: Row) -> list[Label]:
    """Nexus gives each column's unit, and puts velocities and angles among the positions."""
    said = [cell.lower().strip("()[]") for cell in units] + [""] * len(columns)
    return [
        (replace(label, unit=METRES[unit]) if unit in METRES else Label()) if label.part in XYZ and unit else label
        for label, unit in zip(columns, said, strict=False)
    ]


def _unnamed_index(block: Block, columns: Sequence[Label]) -> bool:
    """Whether the rows start with a count that has no heading, as R writes them."""
    values = block.values
    one_more = len(columns) + 1 == values.shape[1] and np.isfinite(values[:, -1]).any()
    return bool(one_more and columns and columns[0].part != "frame" and (np.diff(values[:, 0]) == 1).all())


def _continued(block: Block, columns: list[Label]) -> list[Label]:
    """Headings for all of a row's points, where only the first has them: "frame, landmark, x, y, z"."""
    starts = [column for column, label in enumerate(columns) if label.part == "name"]
    if len(starts) != 1 or sum(label.part == "x" for label in columns[starts[0] :]) != 1:
        return columns
    record = columns[starts[0] :]
    more = (block.values.shape[1] - len(columns)) // len(record)
    names = range(starts[0], len(columns) + more * len(record), len(record))
    return columns + record * more if more > 1 and all(_one_name(block, column) for column in names) else columns


def _named_in_rows(block: Block, columns: list[Label]) -> list[Label]:
    """Where each bare x, y, z follows a column that holds one name or number, that is the point's name."""
    starts = [column for column, label in enumerate(columns[: block.values.shape[1]]) if label.part == "name"]
    if len(starts) < 3 or len(starts) != sum(label.part == "x" and not label.point for label in columns):
        return columns
    names = [_one_name(block, column) for column in starts]
    if len(set(names) - {""}) < len(names):
        return columns
    named = columns[: starts[0]]
    for name, (start, end) in zip(names, pairwise([*starts, len(columns)]), strict=True):
        named += [Label(), *(replace(label, point=label.point or name) for label in columns[start + 1 : end])]
    return named


def _one_name(block: Block, column: int) -> str:
    """The word or the whole number that a column holds throughout, or ""."""
    values = np.unique(block.values[:, column])
    numbers = [f"{value:.0f}" if value.is_integer() else "" for value in values[np.isfinite(values)][:2].tolist()]
    found = [*set(block.text.get(column, {}).values()), *numbers]
    return found[0] if len(found) == 1 else ""


def _check_decimal_commas(block: Block, columns: Sequence[Label]) -> None:
    """Decimal commas between commas split each number into two whole ones, and nothing says which belong together."""
    coordinates = sum(label.part in XYZ for label in columns)
    values = block.values[:: len(block.values) // 50 + 1]
    unheaded = np.isfinite(values[:, len(columns) :]).sum(1)
    known = values[np.isfinite(values)]
    if coordinates > 8 and np.median(unheaded) > coordinates / 2 and (known == known.round()).all():
        raise SourceError(
            "Its rows have more cells than headings, as if decimal commas had split the numbers. "
            "Export it with decimal points, or with semicolons between the cells."
        )


def _grouped(columns: Sequence[Label]) -> list[tuple[str, dict[str, int]]]:
    """The points that have all three coordinates. A name that comes again is another point."""
    found: list[tuple[Label, dict[str, int]]] = []
    latest: dict[tuple[str, bool], dict[str, int]] = {}
    for column, label in enumerate(columns):
        if label.part and label.part not in labels.OF_ROW:
            key = (labels.key(label.point), label.world)
            if key not in latest or label.part in latest[key]:
                latest[key] = {}
                found.append((label, latest[key]))
            latest[key][label.part] = column
    whole = [(label, parts) for label, parts in found if parts.keys() >= set(XYZ)]
    if not whole and any(parts.keys() >= {"x", "y"} for _, parts in found):
        raise SourceError(FLAT)
    whole = [(label, parts) for label, parts in whole if label.world] or whole
    # A point's confidence is given once, for its image and its world coordinates alike.
    pairs = (
        (label, parts, latest.get((labels.key(label.point), False), {}) if label.world else {})
        for label, parts in whole
    )
    return [
        (
            label.point,
            plain | {image: plain[axis] for axis, image in zip(XYZ, IMAGE, strict=True) if axis in plain} | parts,
        )
        for label, parts, plain in pairs
    ]
