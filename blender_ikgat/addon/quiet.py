"""Running Blender's own importers and exporters without their chatter, and with their errors in one line."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path


def reason(error: Exception) -> str:
    """The line that matters in an operator's report, which may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").rstrip(". ") if lines else "Blender gave no reason"


@contextmanager
def quietly() -> Iterator[None]:
    """Blender and its importers chatter, in part below Python's own streams."""
    streams = (sys.__stdout__, sys.__stderr__)
    if None in streams:  # A window with no console.
        yield
        return
    saved = [os.dup(number) for number in (1, 2)]
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(io.StringIO()):  # A logger may keep it.
        try:
            for number, stream in enumerate(streams, 1):
                stream.flush()
                os.dup2(nowhere.fileno(), number)
            yield
        except RuntimeError as error:
            if reason(error) == "KeyboardInterrupt":  # An operator reports Ctrl-C as it does any exception.
                raise KeyboardInterrupt from error
            raise
        finally:
            for number, (stream, original) in enumerate(zip(streams, saved, strict=True), 1):
                stream.flush()
                os.dup2(original, number)
                os.close(original)
