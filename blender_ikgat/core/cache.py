"""Results of slow work, kept in bounded memory and found again by the content of what they were made from."""

from __future__ import annotations

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from .steps import Steps

T = TypeVar("T")


class Cache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def get(self, key: str, work: Steps[T]) -> Steps[T]:
        """The result that is kept under `key`, or else that of `work`. The least recently used results make room."""
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        result = yield from work
        size = sum(leaf.nbytes for leaf in _leaves(result) if isinstance(leaf, np.ndarray))
        if size <= self._most_bytes:
            self._entries[key] = result, size
            while sum(size for _, size in self._entries.values()) > self._most_bytes:
                self._entries.popitem(last=False)
        return result

    def clear(self) -> None:
        self._entries.clear()


def key_of(*values: object) -> str:
    """A digest of arrays and plain values, and of dataclasses, mappings and tuples of them."""
    digest = hashlib.sha1(usedforsecurity=False)
    for leaf in _leaves(values):
        if isinstance(leaf, np.ndarray):
            digest.update(repr((leaf.shape, leaf.dtype.str)).encode())
            digest.update(np.ascontiguousarray(leaf).data)
        else:
            digest.update(repr(leaf).encode() + b"\0")
    return digest.hexdigest()


def _leaves(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in fields(value))
    elif isinstance(value, Mapping):
        value = tuple(value.items())
    if isinstance(value, tuple | list):
        yield len(value)
        for item in value:
            yield from _leaves(item)
    else:
        yield value
