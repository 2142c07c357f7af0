"""Lines of text as blocks of numbers, each under its rows of headings."""

from __future__ import annotations

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from math import nan
from sys import intern
from typing import Any
from unicodedata import normalize

import numpy as np

from ...core.errors import SourceError
from ...core.rotation import Array
from .. import size_limits

Row = list[str]

SAMPLE_LINES = 200
HEADER_ROWS = 2_000
SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference. The space stands for any run of white space."""

_MISSING = re.compile(r"[-\u2014?.*]*|#?n/?a|null|none|nil|missing|#\w+[/0!?]+|-?nan\(\w*\)|-?1\.#\w+", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans(
    {"\u2212": "-", "\u2013": "-"} | dict.fromkeys("\"'\u2019=()[]\xa0\u202f\u2009\u200b\ufeff")
)
_ACCOUNTING = re.compile(r"\(([\d., ]+)\)|([\d., ]+)-")
_TWO_NUMBERS = re.compile(r"^[-\d ]*\.\d+ +-?\d+\.\d")
_GROUPED = {
    True: re.compile(r"[-+]?[1-9]\d{0,2}(?:[. ]\d{3})+(?:,\d*)?"),
    False: re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ]\d{2,3})*[, ]\d{3}(?:\.\d*)?"),
}
_DECIMAL = {
    True: re.compile(r"[-+]?[\d. ]*\d,\d+(?:[eE][-+]?\d+)?"),
    False: re.compile(r"[-+]?[\d, ]*\.\d+(?:[eE][-+]?\d+)?"),
}


@dataclass
class Block:
    header: list[Row]
    comma: bool
    """Whether the decimal mark is a comma."""
    values: Array = field(default_factory=lambda: np.empty((0, 0)))
    """(R, C), NaN where a cell is empty or holds text."""
    text: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By column and then by row, the cells that hold text."""
    lines: array[int] = field(default_factory=lambda: array("q"))
    """Each row's line in the file."""
    widths: array[int] = field(default_factory=lambda: array("q"))
    """Each row's number of cells."""
    _cells: array[float] = field(default_factory=lambda: array("d"))
    _opening: list[Row] = field(default_factory=list)

    @classmethod
    def of(cls, values: Array, headings: Row) -> Block:
        """A block that came from no text."""
        rows, width = values.shape
        lines = array("q", range(1, rows + 1))
        return cls([headings], False, values.astype(float, copy=False), lines=lines, widths=array("q", [width]) * rows)

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> Block:
        """The same from columns of one length, under their headings, that hold numbers, text or None."""
        block = cls.of(np.full((max(map(len, columns.values()), default=0), len(columns)), nan), list(columns))
        for column, cells in enumerate(columns.values()):
            if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub":
                block.values[:, column] = cells
                continue
            for row, cell in enumerate(cells):
                value = cell if isinstance(cell, float) else number(cell if isinstance(cell, str) else str(cell), False)
                if value is None:
                    block.text[column][row] = str(cell)
                else:
                    block.values[row, column] = value
        return block

    def is_text(self, column: int) -> bool:
        return len(self.text.get(column, ())) > len(self.values) / 2

    def words(self, column: int) -> list[str]:
        """A column as text, whatever it holds."""
        text = self.text.get(column, {})
        return [text.get(row) or f"{value:.17g}" for row, value in enumerate(self.values[:, column].tolist())]

    def add(self, line: int, row: Row, numbers: list[float], text: dict[int, str]) -> None:
        if len(self.lines) < 3:
            self._opening.append(row)
        for column, word in text.items():
            self.text[column][len(self.lines)] = intern(word)
        self.lines.append(line)
        self.widths.append(len(numbers))
        self._cells.fromlist(numbers)
        size_limits.check_numbers(len(self._cells))

    def close(self) -> Block:
        cells, widths = np.frombuffer(self._cells), np.array(self.widths)
        size_limits.check_numbers(len(widths) * int(widths.max()))
        if np.ptp(widths):
            self.values = np.full((len(widths), widths.max()), nan)
            self.values[np.arange(widths.max()) < widths[:, None]] = cells
        else:
            self.values = cells.reshape(len(widths), -1)
        self._cells = array("d")
        return self


@lru_cache(1024)
def number(cell: str, comma: bool) -> float | None:
    """A cell's value: NaN if it says that there is none, and None if it is text."""
    plain = cell.translate(_TYPOGRAPHY).strip()
    if len(plain) > 64:
        return None
    if negative := _ACCOUNTING.fullmatch(cell.strip()):
        plain = "-" + (negative[1] or negative[2])
    if _GROUPED[comma].fullmatch(plain):
        plain = plain.replace(" ", "").replace("." if comma else ",", "")
    try:
        return float(plain.replace(",", ".").replace("_", "x"))
    except ValueError:
        return nan if _MISSING.fullmatch(plain) else None


def blocks(lines: Iterator[str]) -> list[Block]:
    """The runs of numeric rows. Empty rows, comments and repeated headings within a run are passed over."""
    sample = list(islice(lines, SAMPLE_LINES))
    separator, comma = _dialect(sample)
    found: list[Block] = []
    above: list[Row] = []
    last = ""

    def remembered() -> Iterator[str]:
        nonlocal last
        for each in chain(sample, lines):
            last = each
            yield each

    for line, row in enumerate(_split(remembered(), separator), 1):
        numbers, text = _numbers(row, comma)
        if not text and not any(cell.strip(" \t-=") for cell in row):
            continue
        if not _is_data(numbers, text, expected=_is_heading(above[-1], comma) if above else bool(found)):
            if len(above) < HEADER_ROWS:
                above.append([cell.strip() for cell in row])
            continue
        if not found or (above and any(_is_heading(each, comma) and each not in found[-1].header for each in above)):
            if found and len(found[-1].lines) < 3:  # Those numbers were part of the headings.
                above = (found[-1].header + found.pop()._opening + above)[-HEADER_ROWS:]
            found.append(Block(above, comma))
        found[-1].add(line, row, numbers, text)
        above = []
    if found and not above and not last.endswith("\n"):
        _check_last_row(found[-1])
    return [block.close() for block in found]


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    for written in lines:
        line = written if written.isascii() else normalize("NFKC", written)
        if '"' not in line:
            yield line.split() if separator == " " else line.rstrip("\n").split(separator)
            continue
        try:  # A line at a time, so that a stray quote cannot swallow the file.
            spaced = " ".join(line.split()) if separator == " " else line.rstrip("\n")
            yield next(csv.reader([spaced], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            yield [line]


def _numbers(row: Row, comma: bool) -> tuple[list[float], dict[int, str]]:
    """The row's numbers, and its text by column."""
    try:
        if not comma and "_" not in "".join(row):  # `float` would read "1_2" as twelve.
            return [float(cell) if cell else nan for cell in row] if "" in row else list(map(float, row)), {}
    except ValueError:
        pass
    cells = [number(cell, comma) for cell in row]
    text = {column: row[column].strip() for column, value in enumerate(cells) if value is None}
    return [nan if value is None else value for value in cells], text


def _is_data(numbers: list[float], text: dict[int, str], expected: bool) -> bool:
    """Whether a row is a frame or a point. Where one is `expected`, even one with nothing seen in it is."""
    known = list(islice((value for value in numbers if value == value), max(len(text), 8)))
    if len(known) == 8 and known[0] in (0, 1) and all(value == known[0] + step for step, value in enumerate(known)):
        return False  # pandas heads its columns 0, 1, 2 and so on.
    if not text:
        return expected or len(known) > 2 or (not known and len(numbers) > 8)
    return len(known) >= 3 and len(text) <= max(len(known), 8)


def _is_heading(row: Row, comma: bool) -> bool:
    """Whether a row names columns, as a title, a comment or a setting does not."""
    worded = (cell for cell in row if number(cell, comma) is None)
    return len(list(islice(worded, 3))) == 3 and not (row[0].startswith("#") and len(row) < 9)


def _dialect(sample: list[str]) -> tuple[str, bool]:
    """The separator that makes the most numbers of the sample, and whether their decimal mark is a comma."""
    digits = sorted(sample, key=lambda line: -sum(map(line[:600].count, "0123456789")))
    lines = [line[:600] for line in digits[:20]]

    def counts(separator: str) -> tuple[int, int]:
        """How many cells are numbers, and how many are text."""
        cells = (cell for row in _split(lines, separator) for cell in row)
        values = [number(cell, "," in cell[cell.rfind(".") + 1 :]) for cell in cells]
        return sum(value is not None and value == value for value in values), values.count(None)

    # A tab or semicolon that is on every line is meant, even where commas or spaces would make more numbers.
    found = {separator: counts(separator) for separator in SEPARATORS}
    meant = [each for each in SEPARATORS[:2] if all(line.count(each) > 1 for line in lines)]
    meant = [each for each in meant if found[each][0] > 2 * found[each][1] and not _runs_on(lines, each)]
    separator = max(meant or SEPARATORS, key=lambda each: found[each][0] - found[each][1] / 4)
    cells = [cell.translate(_TYPOGRAPHY).strip(" -")[:64] for row in _split(lines, separator) for cell in row]
    commas, dots = ([cell for cell in cells if _DECIMAL[comma].fullmatch(cell)] for comma in (True, False))
    return separator, len(commas) > len(dots)


def _runs_on(lines: list[str], separator: str) -> bool:
    """Whether some cells hold two numbers, as where tabs and spaces are mixed."""
    return any(_TWO_NUMBERS.search(cell) for row in _split(lines, separator) for cell in row)


def _check_last_row(block: Block) -> None:
    if len(block.widths) > 1 and block.widths[-1] < min(block.widths[:-1]) - 1:
        raise SourceError(f"It is cut short in line {block.lines[-1]:,}. Export it again, or delete that line.")
