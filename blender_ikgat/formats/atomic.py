"""Write a file whole or not at all."""

from __future__ import annotations

import errno
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import IKGATError

LONGEST_NAME = 255


def check(path: Path) -> None:
    """Refuse, before any work is done for it, a path that cannot be written."""
    with _refusing(path):
        whole = path.resolve()
        if max(len(os.fsencode(part)) for part in whole.parts) > LONGEST_NAME:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        folder = next(folder for folder in whole.parents if folder.exists())
        fault = errno.EISDIR if whole.is_dir() else errno.ENOTDIR if not folder.is_dir() else 0
        if fault or not os.access(folder, os.W_OK):
            raise OSError(fault, os.strerror(fault or errno.EACCES))


def drafts_in(folder: Path, process: int) -> list[Path]:
    """What a process that was killed had begun to write."""
    return list(folder.glob(f".????????.{process}.part*"))


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A hidden path beside `path`, with its suffix, to write to. It becomes `path` if the block succeeds."""
    with _refusing(Path(path)), _folder_for(whole := Path(path).resolve()):
        draft = whole.with_name(f".{zlib.crc32(os.fsencode(whole.name)):08x}.{os.getpid()}.part{whole.suffix}")
        try:
            yield draft
            draft.replace(whole)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _folder_for(path: Path) -> Iterator[None]:
    """Makes the folders above `path`, and takes them away again if the block fails."""
    new = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for folder in new:
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IKGATError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from error


def write_bytes(path: str | Path, data: bytes | memoryview) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def write_text(path: str | Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))
