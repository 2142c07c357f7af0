"""Reads the graph, weights and metadata of an ONNX file, with numpy alone.

The `onnx` package would need protobuf's compiled runtime, and this has to work where compiled wheels do not load.
"""

from __future__ import annotations

import hashlib
import struct
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.rotation import Array

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_DTYPES = {1: "<f4", 6: "<i4", 7: "<i8"}


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[str, ...]
    output: str
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Graph:
    """A network with one input and one output."""

    nodes: tuple[Node, ...]
    weights: dict[str, Array]
    input: str
    output: str


def stamp(data: bytes) -> tuple[dict[str, str], str]:
    """The metadata, and the SHA-256 of the graph as it is stored. Raises ValueError if `data` is no ONNX file."""
    try:
        model = _message(data)
        metadata = {_text(entry[1]): _text(entry[2]) for entry in map(_message, model[14])}
        return metadata, hashlib.sha256(model[7][0]).hexdigest()
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not an ONNX file") from error


def parse(data: bytes) -> Graph:
    """Raises ValueError if `data` is no such file. The numbers below are the field numbers of onnx.proto."""
    try:
        model = _message(data)
        graph = _message(model[7][0])
        return Graph(
            nodes=tuple(map(_node, graph[1])),
            weights=dict(map(_tensor, graph[5])),
            input=_text(_message(graph[11][0])[1]),
            output=_text(_message(graph[12][0])[1]),
        )
    except (LookupError, TypeError, AttributeError, struct.error) as error:
        raise ValueError("not an ONNX file") from error


def _node(data: bytes) -> Node:
    node = _message(data)
    return Node(
        _text(node[4]), tuple(name.decode() for name in node[1]), _text(node[2]), dict(map(_attribute, node[5]))
    )


def _attribute(data: bytes) -> tuple[str, Any]:
    attribute = _message(data)
    name = _text(attribute[1])
    if attribute[2]:
        return name, struct.unpack("<f", attribute[2][0])[0]
    if attribute[5]:
        return name, _tensor(attribute[5][0])[1]
    return name, attribute[3][0] if attribute[3] else attribute[8]


def _tensor(data: bytes) -> tuple[str, Array]:
    tensor = _message(data)
    return _text(tensor[8]), np.frombuffer(tensor[9][0], _DTYPES[tensor[2][0]]).reshape(tensor[1])


def _text(values: list[bytes]) -> str:
    return values[0].decode() if values else ""


def _message(data: bytes) -> defaultdict[int, list[Any]]:
    """One protobuf message's values by field number."""
    fields: defaultdict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        kind = key & 7
        if kind == _VARINT:
            value, at = _varint(data, at)
            fields[key >> 3].append(value - (value >> 63 << 64))
            continue
        size, at = _varint(data, at) if kind == _BYTES else ({_FIXED64: 8, _FIXED32: 4}[kind], at)
        if at + size > len(data):
            raise ValueError("cut short")
        fields[key >> 3].append(data[at : at + size])
        at += size
    return fields


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << (7 * count)
        if byte < 128:
            return value, at + count + 1
    raise ValueError("cut short")
