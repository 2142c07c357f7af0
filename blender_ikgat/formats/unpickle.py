"""Arrays and plain data from a pickle, with nothing in it run.

`pickle` is never given the bytes. They are read as a list of opcodes, of which only those that build data are followed.
"""

from __future__ import annotations

import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import SourceError

MOST_OPCODES = 20_000_000
MOST_DEPTH = 16

_KNOWN = {
    "numpy": ("ndarray", "dtype"),
    "numpy.core.multiarray": ("_reconstruct", "scalar"),
    "numpy.core.numeric": ("_frombuffer",),
    "collections": ("OrderedDict",),
    "_codecs": ("encode",),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERAL = re.compile(r"(SHORT_)?BIN(INT|FLOAT|UNICODE|BYTES|STRING)\d?|LONG\d|BYTEARRAY8")
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


@dataclass(eq=False)
class _Call:
    """A call that the pickle asks for, kept as a record."""

    name: str
    arguments: Any = ()
    state: Any = None


def load(data: bytes) -> Any:
    """The pickled value, made of dicts, lists, text, numbers and numpy arrays alone."""
    machine = _Machine()
    try:
        for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if count > MOST_OPCODES:
                raise SourceError("Its pickle holds too many objects. Save the positions as one array.")
            machine.step(opcode.name, argument)
        return _built(machine.stack.pop(), {}, 0)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise SourceError("Its pickle is damaged or cut short. Save it again.") from error


def _refuse(what: str) -> SourceError:
    return SourceError(
        f"Its pickle holds {what[:60]}, which could run code, so it was not loaded. Save the positions as one array."
    )


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def take(self, count: int | None = None) -> list[Any]:
        """Pop so many items, or all since the last mark."""
        first = self.marks.pop() if count is None else len(self.stack) - count
        items, self.stack[first:] = self.stack[first:], []
        return items

    def step(self, opcode: str, argument: Any) -> None:
        if opcode == "MARK":
            self.marks.append(len(self.stack))
        elif opcode in ("MEMOIZE", "BINPUT", "LONG_BINPUT"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif opcode in ("APPEND", "APPENDS"):
            items = self.take(1 if opcode == "APPEND" else None)
            self.stack[-1].extend(items)
        elif opcode in ("SETITEM", "SETITEMS"):
            items = self.take(2 if opcode == "SETITEM" else None)
            keys = [key if isinstance(key, str | int | float) else _key(key) for key in items[::2]]
            self.stack[-1].update(zip(keys, items[1::2], strict=True))
        elif opcode == "BUILD":
            state = self.stack.pop()
            self.stack[-1].state = state
        elif opcode not in ("PROTO", "FRAME", "STOP"):
            self.stack.append(self.value(opcode, argument))

    def value(self, opcode: str, argument: Any) -> Any:
        if opcode in _CONSTANTS or _LITERAL.fullmatch(opcode):
            return _CONSTANTS.get(opcode, argument)
        if opcode in _TUPLES or opcode == "TUPLE":
            return self.take(_TUPLES.get(opcode))
        if opcode in ("EMPTY_LIST", "EMPTY_DICT"):
            return [] if opcode == "EMPTY_LIST" else {}
        if opcode in ("BINGET", "LONG_BINGET"):
            return self.memo[argument]
        if opcode in ("GLOBAL", "STACK_GLOBAL"):
            path = argument or " ".join(self.take(2))
            module, name = path.replace("numpy._core", "numpy.core").split(" ")
            if name not in _KNOWN.get(module, ()):
                raise _refuse(f"{module}.{name}")
            return _Call(name)
        if opcode == "REDUCE":
            function, arguments = self.take(2)
            return {} if function.name == "OrderedDict" else _Call(function.name, arguments)
        raise _refuse(f"the instruction {opcode}")


def _key(key: Any) -> str:
    built = _built(key, {}, 0)
    return str(built) if isinstance(built, np.generic | bytes) else str(id(key))


def _built(value: Any, made: dict[int, Any], depth: int) -> Any:
    """`value` with arrays for its records. Lists and dicts may not be shared, or a small file could fill memory."""
    if not isinstance(value, list | dict | _Call):
        return value
    if id(value) in made and (not value or isinstance(made[id(value)], np.generic | np.ndarray)):
        return made[id(value)]
    if id(value) in made or depth > MOST_DEPTH:
        return None
    made[id(value)] = None
    if isinstance(value, _Call):
        made[id(value)] = _array(value, made, depth)
        return made[id(value)]
    if isinstance(value, dict):
        return {str(key): _built(item, made, depth + 1) for key, item in value.items()}
    return [_built(item, made, depth + 1) for item in value]


def _array(call: _Call, made: dict[int, Any], depth: int) -> Any:
    if call.name == "scalar":
        (dtype, data), shape, fortran = call.arguments, (), False
    elif call.name == "_frombuffer":
        data, dtype, shape, order = call.arguments[:4]
        fortran = order == "F"
    elif call.name == "_reconstruct":
        shape, dtype, fortran, data = call.state[-4:]
    else:
        return None
    code, order = dtype.arguments[0], dtype.state[1]
    if code in ("O8", "O4"):
        items = _built(data, made, depth + 1)
        return items if shape else items[0]
    if not re.fullmatch(r"[<>|=][fiubUS]\d{1,5}", order + code):
        raise _refuse("an array of records")
    if isinstance(data, _Call):  # Protocol 2 writes bytes as text to be encoded.
        data = data.arguments[0]
    data = data.encode("latin-1") if isinstance(data, str) else data
    return np.frombuffer(data, order + code).reshape(shape, order="F" if fortran else "C")[()]
