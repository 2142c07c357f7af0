"""Arrays and plain data from a pickle, as Python, joblib and PyTorch write them, with nothing in it run.

`pickle` is never given the bytes. They are read as a list of opcodes, of which only those that build data are followed.
"""

from __future__ import annotations

import io
import math
import pickletools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from ..core.errors import SourceError
from . import size_limits

MOST_OPCODES: Final = 20_000_000
MOST_DEPTH: Final = 16
OLD_TORCH_MAGIC: Final = 0x1950A86A20F9469CFC6C
"""The first of the five pickles in a file of PyTorch's older format. The tensors' bytes follow the last."""

_STORAGES: Final = {"Float": "f4", "Double": "f8", "Half": "f2", "Long": "i8", "Int": "i4", "Short": "i2"}
_STORAGES.update({"Char": "i1", "Byte": "u1", "Bool": "b1"})
_KNOWN: Final = {
    "numpy": ("ndarray", "dtype"),
    "numpy.core.multiarray": ("_reconstruct", "scalar"),
    "numpy.core.numeric": ("_frombuffer",),
    "joblib.numpy_pickle": ("NumpyArrayWrapper",),
    "torch": ("Size", "device", *(f"{kind}Storage" for kind in _STORAGES)),
    "torch._utils": ("_rebuild_tensor_v2", "_rebuild_parameter"),
    "torch.storage": ("_load_from_bytes",),
    "collections": ("OrderedDict", "defaultdict"),
    "builtins": ("dict", "list", "bytes"),
    "pathlib": ("PosixPath", "WindowsPath"),
    "argparse": ("Namespace",),
    "_codecs": ("encode",),
}
"""What a pickle may name. None of them is ever imported or called."""
_CONSTANTS: Final = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERAL: Final = re.compile(r"(SHORT_)?(BIN)?(INT|FLOAT|UNICODE|BYTES|STRING|LONG)\d?|BYTEARRAY8")
_LITERALS: Final = frozenset(opcode.name for opcode in pickletools.opcodes if _LITERAL.fullmatch(opcode.name))
_TUPLES: Final = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "TUPLE": None, "LIST": None}


@dataclass(eq=False)
class _Call:
    """A call that the pickle asks for, kept as a record."""

    name: str
    arguments: Any = ()
    state: Any = None


def load(data: bytes, storage: Callable[[str], bytes] | None = None, depth: int = 0) -> Any:
    """The pickled value, made of dicts, lists, text, numbers and numpy arrays alone.

    `storage` gives the bytes of a PyTorch tensor by its key.
    """
    file = io.BytesIO(data)
    try:
        value = _Machine(file).run()
        if isinstance(value, int) and value == OLD_TORCH_MAGIC:
            value, storage = _old_torch(file)
        return _Builder(storage).built(value, depth)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise SourceError("Its pickle is damaged or cut short. Save it again.") from error


def _old_torch(file: io.BytesIO) -> tuple[Any, Callable[[str], bytes]]:
    machines = [_Machine(file) for _ in range(4)]
    _, _, value, keys = (machine.run() for machine in machines)
    sizes = {each[2]: _storage_type(each).itemsize for each in machines[2].storages}
    stored = {key: _exactly(file, int.from_bytes(file.read(8), "little") * sizes[key]) for key in keys}
    return value, stored.__getitem__


def _refuse(what: str) -> SourceError:
    return SourceError(
        f"Its pickle holds {what[:60]}, which could run code, so it was not loaded. Save the arrays with numpy.savez."
    )


def _exactly(file: io.BytesIO, count: int) -> bytes:
    if len(data := file.read(count)) != count:
        raise ValueError(count)
    return data


def _storage_type(identity: list[Any]) -> np.dtype[Any]:
    return np.dtype("<" + _STORAGES[identity[1].name.removesuffix("Storage")])


def _dtype(call: _Call) -> np.dtype[Any]:
    code, order = call.arguments[0], call.state[1]
    if code in ("O8", "O4"):
        return np.dtype(object)
    if not re.fullmatch(r"[<>|=][fiubUS]\d{1,5}", order + code):
        raise _refuse("an array of records")
    return np.dtype(order + code)


class _Machine:
    def __init__(self, file: io.BytesIO) -> None:
        self.file = file
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.storages: list[list[Any]] = []

    def run(self) -> Any:
        """The next pickle in the file, with a `_Call` for each call."""
        for count, (opcode, argument, _) in enumerate(pickletools.genops(self.file)):
            if count > MOST_OPCODES:
                raise SourceError("Its pickle holds too many objects. Save the positions as one array.")
            self.step(opcode.name, argument)
        return self.stack.pop()

    def take(self, count: int | None = None) -> list[Any]:
        """Pop so many items, or all since the last mark."""
        first = self.marks.pop() if count is None else len(self.stack) - count
        items, self.stack[first:] = self.stack[first:], []
        return items

    def step(self, opcode: str, argument: Any) -> None:
        if opcode in _LITERALS:
            self.stack.append(argument)
        elif opcode == "MARK":
            self.marks.append(len(self.stack))
        elif opcode in ("MEMOIZE", "BINPUT", "LONG_BINPUT", "PUT"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif opcode in ("APPEND", "APPENDS"):
            items = self.take(1 if opcode == "APPEND" else None)
            self.stack[-1].extend(items)
        elif opcode in ("SETITEM", "SETITEMS", "DICT"):
            items = self.take(2 if opcode == "SETITEM" else None)
            self.stack += [{}] * (opcode == "DICT")
            self.stack[-1].update(zip(map(_key, items[::2]), items[1::2], strict=True))
        elif opcode == "BUILD":
            self.build(self.stack.pop(), self.stack[-1])
        elif opcode not in ("PROTO", "FRAME", "STOP"):
            self.stack.append(self.value(opcode, argument))

    def build(self, state: Any, target: Any) -> None:
        if isinstance(target, dict):  # PyTorch gives a state dict attributes of its own.
            return
        target.state = state
        if target.name == "NumpyArrayWrapper":  # joblib puts the array itself next, outside the pickle.
            if (dtype := _dtype(state["dtype"])).hasobject:
                target.arguments = _Machine(self.file).run()
                return
            if state.get("numpy_array_alignment_bytes") is not None:
                self.file.read(self.file.read(1)[0])
            data = _exactly(self.file, math.prod(map(int, state["shape"])) * dtype.itemsize)
            target.arguments = _Call("_frombuffer", [data, state["dtype"], state["shape"], state["order"]])

    def value(self, opcode: str, argument: Any) -> Any:
        if opcode in _CONSTANTS:
            return _CONSTANTS[opcode]
        if opcode in _TUPLES:
            return self.take(_TUPLES[opcode])
        if opcode in ("EMPTY_LIST", "EMPTY_DICT"):
            return [] if opcode == "EMPTY_LIST" else {}
        if opcode in ("BINGET", "LONG_BINGET", "GET"):
            return self.memo[argument]
        if opcode in ("GLOBAL", "STACK_GLOBAL"):
            path = argument or " ".join(self.take(2))
            module, name = path.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins").split(" ")
            if name not in _KNOWN.get(module, ()):
                raise _refuse(f"{module}.{name}")
            return _Call(name)
        if opcode in ("REDUCE", "NEWOBJ"):
            function, arguments = self.take(2)
            return {} if function.name in _KNOWN["collections"] else _Call(function.name, arguments)
        if opcode == "BINPERSID":
            self.storages.append(self.stack.pop())
            return _Call("storage", self.storages[-1])
        raise _refuse(f"the instruction {opcode}")


def _key(key: Any) -> str | float:
    if isinstance(key, str | int | float):
        return key
    built = _Builder(None).built(key, 0)
    return str(built) if isinstance(built, np.generic | bytes) else str(id(key))


class _Builder:
    """Makes arrays of the records. Lists and dicts may not be shared, or a small file could fill memory."""

    def __init__(self, storage: Callable[[str], bytes] | None) -> None:
        self.storage = storage
        self.made: dict[int, Any] = {}
        self.numbers = 0

    def built(self, value: Any, depth: int) -> Any:
        if not isinstance(value, list | dict | _Call):
            return value
        if id(value) in self.made and (not value or isinstance(self.made[id(value)], np.generic | np.ndarray)):
            return self.made[id(value)]
        if id(value) in self.made or depth > MOST_DEPTH:
            return None
        self.made[id(value)] = None
        if isinstance(value, _Call):
            self.made[id(value)] = self.called(value, depth + 1)
            return self.made[id(value)]
        if isinstance(value, dict):
            return {str(key): self.built(item, depth + 1) for key, item in value.items()}
        return [self.built(item, depth + 1) for item in value]

    def called(self, call: _Call, depth: int) -> Any:
        match call.name, call.arguments:
            case "scalar", [dtype, data]:
                return self.array(data, dtype, (), False, depth)
            case "_frombuffer", [data, dtype, shape, order, *_]:
                return self.array(data, dtype, shape, order == "F", depth)
            case "_reconstruct", _:
                shape, dtype, fortran, data = call.state[-4:]
                return self.array(data, dtype, shape, fortran, depth)
            case ("NumpyArrayWrapper", inner) | ("_rebuild_parameter", [inner, *_]):
                return self.built(inner, depth)
            case "storage", identity if self.storage:
                return np.frombuffer(self.storage(identity[2]), _storage_type(identity))
            case "_load_from_bytes", [data]:
                return load(_bytes(data), depth=depth + 4)
            case "_rebuild_tensor_v2", [storage, offset, shape, strides, *_]:
                return self.tensor(self.built(storage, depth), offset, shape, strides)
        return None

    def array(self, data: Any, dtype: _Call, shape: Any, fortran: bool, depth: int) -> Any:
        if _dtype(dtype).hasobject:
            items = self.built(data, depth)
            return items if shape else items[0]
        return np.frombuffer(_bytes(data), _dtype(dtype)).reshape(shape, order="F" if fortran else "C")[()]

    def tensor(self, flat: np.ndarray, offset: int, shape: list[int], strides: list[int]) -> Any:
        """A view of `flat`, whose bounds numpy checks. A stride of zero lets it claim any size."""
        self.numbers += math.prod(map(int, shape))
        size_limits.check_numbers(self.numbers)
        return np.ndarray(shape, flat.dtype, flat, int(offset) * flat.itemsize, np.multiply(strides, flat.itemsize))[()]


def _bytes(data: Any) -> bytes:
    if isinstance(data, _Call):  # Protocol 2 writes bytes as text to be encoded.
        data = data.arguments[0] if data.arguments else b""
    return data.encode("latin-1") if isinstance(data, str) else data
