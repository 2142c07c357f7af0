"""Opening a file, and naming it in whatever goes wrong."""

from __future__ import annotations

import io
import json
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import IKGATError, SourceError
from . import size_limits

_BINARY = re.compile("[\x01-\x08\ufffd\udc80-\udcff]")


@contextmanager
def reading(path: Path, kind: type[IKGATError] = SourceError, folder: bool = False) -> Iterator[None]:
    """Check that `path` is a file of a sensible size, and put its name before any refusal in the block."""
    try:
        if not path.is_file() and not (folder and path.is_dir()):
            raise SourceError("This is a folder. Choose a file." if path.is_dir() else "There is no such file.")
        size = 1 if path.is_dir() else path.stat().st_size
        if not size:
            raise SourceError("The file is empty. Export it again.")
        if size > size_limits.FILE_BYTES:
            raise SourceError(f"The file is over the limit of {size_limits.FILE_BYTES >> 30} GB. Split the take.")
        yield
    except IKGATError as error:
        raise kind(f"{path.name}: {error}") from error
    except (OSError, lzma.LZMAError, EOFError) as error:
        raise kind(f"{path.name}: It cannot be read ({getattr(error, 'strerror', None) or error}).") from error


def lines(path: Path, errors: str = "replace") -> Iterator[str]:
    """The lines of a text file, or of an .xz of one. `errors` is what to do with bytes that are not Unicode."""
    with lzma.open(path) if path.suffix.lower() == ".xz" else path.open("rb") as binary:
        encoding = json.detect_encoding(binary.read(4))
        binary.seek(0)
        text = io.TextIOWrapper(binary, encoding, errors=errors)
        length = 0
        while line := text.readline(size_limits.LINE_CHARACTERS):
            length += len(line)
            if "\0" in line and _BINARY.search(line):
                raise SourceError("This is not a text file. Export the take as C3D, TRC, CSV, JSON, NPY or BVH.")
            if len(line) == size_limits.LINE_CHARACTERS or length > size_limits.FILE_BYTES:
                raise SourceError("The text is over the size limits. Export one frame a line, and split the take.")
            yield line.replace("\0", "").rstrip("\x1a")
