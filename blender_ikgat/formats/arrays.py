"""NPY and NPZ files, and the pickles of Python, joblib and PyTorch."""

from __future__ import annotations

import math
import tokenize
import warnings
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from ..core.errors import SourceError
from ..core.motion import Points
from . import document, size_limits, unpickle

_PIECE = 2**24
_TOO_LARGE = f"It unpacks to more than the limit of {size_limits.FILE_BYTES >> 30} GB. Split the take."


def points(path: Path) -> Points:
    with path.open("rb") as file:
        start = file.read(6)
        file.seek(0)
        if start.startswith(b"PK"):
            return document.points(_members(file))
        if start == npy.MAGIC_PREFIX or (path.suffix.lower() in (".npy", ".npz") and not start.startswith(b"\x80")):
            return document.points(_array(file, path.stat().st_size))
        return document.points(unpickle.load(_inflated(file.read())))


def _members(file: IO[bytes]) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > size_limits.FILE_BYTES:
                raise SourceError(_TOO_LARGE)
            if tensors := next((name for name in archive.namelist() if name.endswith("/data.pkl")), None):
                folder = tensors.removesuffix(".pkl")
                return unpickle.load(archive.read(tensors), cache(lambda key: archive.read(f"{folder}/{key}")))
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            if not members:
                raise SourceError("This is a zip archive with no arrays in it. Unpack it, and choose a take.")
            return {member.filename[:-4]: _array(archive.open(member), member.file_size) for member in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, OverflowError) as error:
        raise SourceError("Its archive is damaged or cut short. Save it again.") from error


def _inflated(data: bytes) -> bytes:
    """joblib compresses with zlib or gzip."""
    if not data.startswith((b"\x78", b"\x1f\x8b")):
        return data
    try:
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        data = inflater.decompress(data, size_limits.FILE_BYTES)
    except zlib.error as error:
        raise SourceError("Its compressed pickle is damaged. Save it again.") from error
    if inflater.unconsumed_tail:
        raise SourceError(_TOO_LARGE)
    return data


def _array(file: IO[bytes], size: int) -> Any:
    """One stored array, or the data in a pickled one. What the header claims is checked against `size` first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            first_version = npy.read_magic(file) == (1, 0)
            shape, fortran, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)
    except (ValueError, TypeError, LookupError, SyntaxError, tokenize.TokenError) as error:
        raise SourceError("This is not a NumPy file, or its header is damaged. Save it with numpy.save.") from error
    if dtype.hasobject:
        return unpickle.load(file.read())
    needed = math.prod(shape) * dtype.itemsize
    if min(shape, default=0) < 0 or max(shape, default=0) > size_limits.FILE_BYTES or needed > size - file.tell():
        raise SourceError(f"It is cut short: its header promises an array of shape {shape}. Save it again.")
    if not needed:
        return None
    size_limits.check_numbers(math.prod(shape) * 3 // (4 if shape[-1:] == (4,) else 3))
    data = bytearray()
    while len(data) < needed and (piece := file.read(min(_PIECE, needed - len(data)))):
        data += piece
    array = np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")
    return {name: array[name] for name in dtype.names} if dtype.names else array
