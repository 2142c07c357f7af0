"""A take somewhere in nested dicts, lists and arrays, as JSON, NPZ and pickles hold one."""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import SourceError
from ...core.motion import Note, Points
from .. import labels, validation
from ..table import header, headerless, rows
from ..table.sheet import Block
from . import axes, frames, nesting, parameters
from .fields import Fields, Key, is_numbers


def points(value: Any) -> Points:
    fields = Fields(value)
    if skeleton := parameters.read(value, fields.rate()):
        return skeleton
    if table := _columns(fields) or _tracks(fields):
        return _of_table(table, fields)
    candidates = {key: rank for key, item in fields.items.items() if (rank := _rank(key, item))}
    if not candidates:
        raise SourceError("It holds no frames of 3D points. Save a list of frames, or an array (frames, points, 3).")
    largest = max(candidates.values(), key=lambda rank: (rank[0], rank[-1]))[-1]
    candidates = {key: rank for key, rank in candidates.items() if rank[-1] * 8 >= largest}
    key = max(candidates, key=candidates.__getitem__)
    result = _of_item(fields.items[key], fields)
    if sum(rank[:-1] == candidates[key][:-1] for rank in candidates.values()) > 1:
        note = Note("assumed", f"The file has several sets of points, and {'/'.join(key)!r} was read.", code="array")
        return replace(result, notes=(note, *result.notes))
    _, is_world, *_ = candidates[key]
    for other in (other for other, rank in candidates.items() if is_world and not rank[1] and rank[0]):
        with suppress(SourceError):
            return validation.with_image(result, _of_item(fields.items[other], fields).positions)
    return result


def _of_item(item: Any, fields: Fields) -> Points:
    if not is_numbers(item):
        return _of_table(frames.table(item), fields)
    if np.squeeze(item).ndim == 2 and not axes.is_take(np.squeeze(item)):
        return _of_table(_flat(np.squeeze(item), fields), fields)
    return axes.points(item, fields)


def _rank(key: Key, item: Any) -> tuple[bool, bool, bool, int] | None:
    """How likely an item is to be the take, by its name, its shape and its size. None if it cannot be."""
    if key and (nesting.is_other(key[-1]) or "face" in labels.words(key[-1])):
        return None
    said = set(labels.words(" ".join(key)))
    if is_numbers(item):
        shape = np.squeeze(item).shape
        if len(shape) < 2 or max(shape) < 6 or (key[-1:] == ("poses",) and len(shape) == 2):
            return None
        spatial = len(shape) > 2 and bool({3, 4} & set(shape))
        return spatial, bool(said & nesting.WORLD), bool(said & nesting.POINTS), item.size
    if isinstance(item, list) and any(isinstance(frame, dict | list | np.ndarray) for frame in item):
        size = len(item) * max(map(nesting.size, item[:: len(item) // 8 + 1]))
        return size > 100, bool(said & nesting.WORLD), bool(said & nesting.POINTS), size
    return None


def _of_table(table: tuple[Block, header.Layout], fields: Fields) -> Points:
    block, layout = table
    if not layout.points:
        layout = headerless.layout(block, layout)
    names = [name for name, _ in layout.points]
    if all(map(str.isdigit, names)) and (given := fields.names(len(names))):
        layout.points = [(name, parts) for name, (_, parts) in zip(given, layout.points, strict=True)]
    if not layout.columns("time") and (stamps := fields.stamps(len(block.values))):
        layout.about.append((stamps[0], block.values.shape[1]))
        block = replace(
            block,
            values=np.column_stack([block.values, stamps[1]]),
            widths=array("i", (width + 1 for width in block.widths)),
        )
    return rows.points(block, replace(layout, rate=fields.rate(), unit=layout.unit or fields.unit()))


def _flat(values: np.ndarray, fields: Fields) -> tuple[Block, header.Layout]:
    """A row of numbers for each frame, or a column for each."""
    headings = fields.names(values.shape[1])
    if not headings and axes.roughness(values, 1) < axes.roughness(values, 0) / 2:
        values = values.T
    block = Block.of(values, headings or [])
    return block, header.layout(block)


def _columns(fields: Fields) -> tuple[Block, header.Layout] | None:
    """A list for each coordinate: {"nose_x": [...]} or {"nose": {"x": [...]}}."""
    lists = {key: item for key, item in fields.items.items() if key and _is_column(item)}
    xs = [key for key in lists if labels.parse("_".join(key[-2:])).part == "x"]
    if not xs:
        return None
    depth = len(xs[0]) - (2 if len(xs[0][-1]) == 1 else 1)
    columns = {"_".join(key[depth:]) or key[-1]: item for key, item in lists.items() if len(item) == len(lists[xs[0]])}
    block = Block.of_columns(columns)
    layout = header.layout(block)
    return (block, layout) if layout.points else None


def _is_column(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim == 1
    return isinstance(item, list) and all(nesting.size(each) == 1 for each in item)


def _tracks(fields: Fields) -> tuple[Block, header.Layout] | None:
    """An array (frames, 3) for each point, under its name."""
    tracks = {key: item for key, item in fields.items.items() if is_numbers(item) and item.ndim == 2}
    tracks = {
        key: item for key, item in tracks.items() if key and item.shape[1] in (3, 4) and not nesting.is_other(key[-1])
    }
    length = max(map(len, tracks.values()), default=0)
    tracks = {key: item for key, item in tracks.items() if len(item) == length}
    if len(tracks) < 6:
        return None
    level = max(range(-min(map(len, tracks)), 0), key=lambda level: len({key[level] for key in tracks}))
    owners = {key[:level] for key in tracks}
    columns = {
        f"{key[level - 1] + ':' if len(owners) > 1 and key[:level] else ''}{key[level]} ({part})": values
        for key, item in tracks.items()
        for part, values in zip((*labels.XYZ, "confidence"), item.T, strict=False)
    }
    block = Block.of_columns(columns)
    return block, header.layout(block)
