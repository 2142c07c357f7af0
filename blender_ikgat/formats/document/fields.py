"""A document as a flat table of its lists, arrays and settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.rotation import Array
from .. import labels, size_limits
from ..labels import Label
from ..validation import METRES

Key = tuple[str, ...]

MOST_DEPTH = 8

_NUMBERED = re.compile(r"(?:frame|image|img|f|t)?[ _-]?(\d{1,18}(?:\.\d+)?)(?:\.[a-z]{3,4})?", re.IGNORECASE)
_SCORES = frozenset(("conf", "confidence", "confidences", "score", "scores", "visibility"))


class Fields:
    def __init__(self, document: Any) -> None:
        self.items: dict[Key, Any] = dict(_flattened(document, ()))

    def named(self) -> Iterator[tuple[str, Any]]:
        """Each item under its innermost name."""
        return ((key[-1], item) for key, item in self.items.items() if key)

    def rate(self) -> float | None:
        rates = (scalar(item) for name, item in self.named() if labels.is_rate(name))
        return next((rate for rate in rates if rate > 0), None)

    def unit(self) -> float | None:
        said = (str(item) for name, item in self.named() if labels.key(name) in ("unit", "units") and _is_text(item))
        return METRES.get(next(said, "").lower())

    def names(self, count: int) -> list[str] | None:
        """The list of so many different names, if there is one."""
        for key, item in self.items.items():
            listed = isinstance(item, list) or (isinstance(item, np.ndarray) and item.ndim == 1)
            if listed and len(item) == count and all(map(_is_text, item)) and key[-1:] != ("text",):
                names = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in item]
                if len(set(names)) == count:
                    return names
        return None

    def stamps(self, count: int) -> tuple[Label, Array] | None:
        """The list of so many time stamps, if there is one."""
        for name, item in self.named():
            if is_numbers(item) and item.size == count and (label := labels.parse(name)).part == "time":
                return label, item.astype(float).ravel()
        return None

    def scores(self, shape: tuple[int, ...]) -> Array | None:
        """The array of confidences of that shape, if there is one."""
        for name, item in self.named():
            if is_numbers(item) and np.squeeze(item).shape == shape and _SCORES.intersection(labels.words(name)):
                return np.squeeze(item)
        return None


def is_numbers(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind in "fiu" and item.size > 0


def _is_text(item: Any) -> bool:
    return isinstance(item, str | bytes) or (isinstance(item, np.ndarray) and item.dtype.kind == "U" and not item.ndim)


def scalar(item: Any) -> float:
    """A single number, even one written as text. NaN for anything else."""
    try:
        return float(item.item() if isinstance(item, np.ndarray) else item)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def frame_keys(mapping: dict[str, Any]) -> list[float] | None:
    """The numbers in the keys, if they are frames or times: "12", "frame_0012", "0.4"."""
    found = [_NUMBERED.fullmatch(key) for key in mapping]
    return [float(match[1]) for match in found if match] if found and all(found) else None


def _flattened(item: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    if isinstance(item, list) and (titles := _titles(item)):
        item = dict(zip(titles, item, strict=True))
    if isinstance(item, dict) and (numbers := frame_keys(item)) and not _holds_takes(list(item.values())):
        clock = "frame" if all(number.is_integer() for number in numbers) else "time"
        ordered = sorted(zip(numbers, item.values(), strict=True), key=lambda pair: pair[0])
        if any(isinstance(value, dict | list | np.ndarray) for value in item.values()):
            item = [
                {clock: number} | (value if isinstance(value, dict) else {"points": value}) for number, value in ordered
            ]
        else:  # pandas writes a column so.
            item = [value for _, value in ordered]
    if isinstance(item, dict) and len(key) < MOST_DEPTH:
        for name, value in item.items():
            yield from _flattened(value, (*key, name))
    else:
        yield key, as_array(item)


def _titles(items: list[Any]) -> list[str] | None:
    """Names for the entries of a list of tracks or of people, which is no list of frames."""
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    if _holds_takes(items):
        return [str(index) for index in range(len(items))]
    names = [next((item[key] for key in ("name", "joint", "label") if key in item), None) for item in items]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return None
    tracks = all(any(isinstance(value, list) and len(value) > 4 for value in item.values()) for item in items)
    return names if tracks and labels.plain_names(names) is names else None  # type: ignore[return-value, arg-type]


def _holds_takes(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and isinstance(item.get("frames"), list | dict) for item in items)


def as_array(items: Any) -> Any:
    """A regular list of numbers as an array, with null for a gap. Anything else stays as it is."""
    if not isinstance(items, list):
        return items
    if items and isinstance(items[0], np.ndarray):  # A pickle can list one array any number of times.
        size_limits.check_numbers(len(items) * items[0].size)
    try:
        return np.array(items, float)
    except (TypeError, ValueError, OverflowError):
        return items
