"""What the command says as it works. Results go to standard output; progress and errors to standard error."""

from __future__ import annotations

import math
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import TextIO, TypeVar

from ..core.progress import in_words
from ..core.steps import Steps

T = TypeVar("T")

REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


def say(line: str) -> None:
    _write(line, sys.stdout)


def complain(message: str) -> None:
    _write(f"ikgat: {message}", sys.stderr)


def progress(label: str) -> Callable[[float], None]:
    """A bar, to be called with the share that is done. The next line replaces it. Logs and pipes are spared it."""
    started, drawn = time.monotonic(), -math.inf

    def draw(share: float) -> None:
        nonlocal drawn
        if sys.stderr.isatty() and (now := time.monotonic()) - drawn >= REDRAW_SECONDS:
            drawn, line = now, f"[{'#' * round(20 * share):20}] {in_words(share, now - started)}  {printable(label)}"
            print(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)

    return draw


def follow(steps: Steps[T], show: Callable[[float], None]) -> T:
    """Run to the end, showing the share that is done."""
    with closing(steps):  # On Ctrl-C, work in progress is cleared away at once.
        show(0.0)
        while True:
            try:
                show(next(steps))
            except StopIteration as done:
                return done.value


def printable(text: str) -> str:
    """`text` on one line, and unable to command the terminal whatever names a file holds."""
    return "".join(character if character.isprintable() else " " for character in text)


def _write(line: str, stream: TextIO) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
