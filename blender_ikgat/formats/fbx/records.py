"""The container of binary FBX 7.4: a tree of named records, each with a list of typed values."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Final

import numpy as np

_HEADER_SIZE: Final = 27
_RECORD: Final = struct.Struct("<IIIB")
"""Where a record ends, the number of its values, their bytes, and those of its name. All zero ends a list."""
_SCALARS: Final = {b"B": "<?", b"C": "<B", b"Z": "<b", b"Y": "<h", b"I": "<i", b"L": "<q", b"F": "<f", b"D": "<d"}
_ARRAYS: Final = {"int32": b"i", "int64": b"l", "float32": b"f"}
_FOOTER_ID_SIZE, _FOOTER_END_SIZE = 20, 140
"""The footer's two fixed parts. Zeros between them align the second to 16 bytes."""


@dataclass
class Record:
    name: str
    values: list[bytes] = field(default_factory=list)
    """Each as the file holds it, so that meshes and textures pass through without being decoded."""
    children: list[Record] | None = None
    """FBX tells an empty list from none."""

    @classmethod
    def of(cls, name: str, *values: Any, children: list[Record] | None = None) -> Record:
        return cls(name, [encoded(value) for value in values], children)

    def __getitem__(self, index: int) -> Any:
        """A number or a text."""
        raw = self.values[index]
        return raw[5:].decode(errors="replace") if raw[:1] == b"S" else struct.unpack(_SCALARS[raw[:1]], raw[1:])[0]

    def __setitem__(self, index: int, value: Any) -> None:
        self.values[index] = encoded(value)

    def all(self, name: str) -> list[Record]:
        return [child for child in self.children or () if child.name == name]

    def add(self, *records: Record) -> None:
        self.children = self.children or []
        self.children += records

    def properties(self) -> dict[str, Record]:
        """A property's values are its name, type, label and flags, and then what it holds."""
        return {each[0]: each for group in self.all("Properties70") for each in group.all("P")}

    def walk(self) -> Iterator[Record]:
        yield self
        for child in self.children or ():
            yield from child.walk()


def encoded(value: Any) -> bytes:
    """An `int` takes 32 bits, and an `np.int64` 64. `bytes` are a value that is encoded already."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(text := value.encode())) + text
    if isinstance(value, np.ndarray):
        deflated = value.dtype == np.int64 and len(value) > 16  # Times shrink well, and floats hardly at all.
        data = zlib.compress(value.tobytes(), 1) if deflated else value.tobytes()
        return _ARRAYS[value.dtype.name] + struct.pack("<III", len(value), deflated, len(data)) + data
    code = b"L" if isinstance(value, np.int64) else b"I" if isinstance(value, int) else b"D"
    return code + struct.pack(_SCALARS[code], value)


class File:
    """A file that Blender's exporter has just written."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        records, end = _read_list(data, _HEADER_SIZE)
        self.root = Record("", [], records)
        self._header, self._footer = data[:_HEADER_SIZE], (data[end : end + _FOOTER_ID_SIZE], data[-_FOOTER_END_SIZE:])

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            file.write(self._header)
            _write_list(file, self.root.children or [], _HEADER_SIZE)
            file.write(self._footer[0])
            file.write(bytes(16 - file.tell() % 16) + self._footer[1])


def _read_list(data: bytes, at: int) -> tuple[list[Record], int]:
    records: list[Record] = []
    while True:
        end, count, _, name_size = _RECORD.unpack_from(data, at)
        at += _RECORD.size
        if not end:
            return records, at
        records.append(record := Record(data[at : at + name_size].decode()))
        at += name_size
        for _ in range(count):
            record.values.append(data[at : (at := at + _value_size(data, at))])
        record.children, at = _read_list(data, at)[0] if at < end else None, end


def _value_size(data: bytes, at: int) -> int:
    code = data[at : at + 1]
    if code in _SCALARS:
        return 1 + struct.calcsize(_SCALARS[code])
    before = 1 if code in b"SR" else 9  # An array states its count and its encoding before its size.
    return before + 4 + struct.unpack_from("<I", data, at + before)[0]


def _write_list(file: BinaryIO, records: list[Record], at: int) -> None:
    for record in records:
        name, size, end = record.name.encode(), sum(map(len, record.values)), at + _size(record)
        file.writelines([_RECORD.pack(end, len(record.values), size, len(name)), name, *record.values])
        if record.children is not None:
            _write_list(file, record.children, at + _RECORD.size + len(name) + size)
        at = end
    file.write(bytes(_RECORD.size))


def _size(record: Record) -> int:
    below = 0 if record.children is None else sum(map(_size, record.children)) + _RECORD.size
    return _RECORD.size + len(record.name) + sum(map(len, record.values)) + below
