"""What the command says as it works. Results go to standard output; progress and errors to standard error."""

from __future__ import annotations

import shutil
import sys
from typing import TextIO

_CLEAR_LINE = "\r\x1b[K"


def say(line: str) -> None:
    _write(line, sys.stdout)


def complain(message: str) -> None:
    _write(f"ikgat: {message}", sys.stderr)


def progress(label: str, share: float) -> None:
    """A bar that the next line replaces. Logs and pipes are spared it."""
    if sys.stderr.isatty():
        line = f"[{'#' * round(20 * share):20}] {share:4.0%} {printable(label)}"
        print(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """`text` on one line, and unable to command the terminal whatever names a file holds."""
    return "".join(character if character.isprintable() else " " for character in text)


def _write(line: str, stream: TextIO) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
