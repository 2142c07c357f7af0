"""What the command says as it works. Results go to standard output; progress and errors to standard error."""

from __future__ import annotations

import math
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import TextIO, TypeVar

from ..core.steps import Steps

T = TypeVar("T")

REDRAW_SECONDS = 0.1
ESTIMATE_SECONDS = 2.0
"""The time left is shown once the work has run this long."""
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
            drawn, known = now, now - started >= ESTIMATE_SECONDS and share > 0
            left = f", {_duration((now - started) * (1 - share) / share)} left" if known else ""
            line = f"[{'#' * round(20 * share):20}] {share:4.0%}{left}  {printable(label)}"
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


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 90 else f"{round(seconds / 60)} min"


def printable(text: str) -> str:
    """`text` on one line, and unable to command the terminal whatever names a file holds."""
    return "".join(character if character.isprintable() else " " for character in text)


def _write(line: str, stream: TextIO) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
