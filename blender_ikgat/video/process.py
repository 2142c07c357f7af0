"""Tracking in a process of its own, for Blender, in which no Python thread may outlive an operator's call."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Final

from ..core.errors import IKGATError, SourceError
from ..core.motion import Camera, Note, Points
from ..core.steps import Steps
from . import read_steps

WAIT_SECONDS: Final = 0.01
MARKS: Final = 1000
"""The process shows its progress by the length of a file, which reaches this at the end."""
_START: Final = """
import importlib.util, sys
package, video, folder, *sys.path = sys.argv[1:]
spec = importlib.util.spec_from_file_location("ikgat", package)
sys.modules["ikgat"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["ikgat"])
importlib.import_module("ikgat.video.process").serve(video, folder)
"""
"""Blender loads an extension under a name that only it can import, so the process loads the package by its path."""


def track(path: Path) -> Steps[Points]:
    """As `read_steps`. Each step waits a moment, and closing the steps ends the process."""
    with tempfile.TemporaryDirectory(prefix="ikgat-", ignore_cleanup_errors=True) as folder:
        progress, log, result = (Path(folder, name) for name in ("progress", "log", "result"))
        progress.touch()
        arguments = (Path(__file__).parents[1] / "__init__.py", path.absolute(), folder, *sys.path)
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        try:
            while process.poll() is None:
                yield progress.stat().st_size / MARKS
                with suppress(subprocess.TimeoutExpired):
                    process.wait(WAIT_SECONDS)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            reason = log.read_text(errors="replace").strip().rpartition("\n")[2] or f"status {process.returncode}"
            raise SourceError(f"{path.name}: The tracker stopped ({reason}). Export the video as H.264 and try again.")
        found = pickle.loads(result.read_bytes())  # Written by `serve`, in a folder that only this user can open.
    if isinstance(found, str):
        raise SourceError(found)
    return Points(**found | {"camera": Camera(**found["camera"]), "notes": tuple(Note(**n) for n in found["notes"])})


def serve(video: str, folder: str) -> None:
    """Track, and leave the points as plain data, or else the refusal's text. It gives up if its parent has gone."""
    parent, steps = os.getppid(), read_steps(video)
    try:
        with Path(folder, "progress").open("wb", buffering=0) as progress:
            while os.getppid() == parent:
                progress.write(bytes(max(int(MARKS * next(steps)) - progress.tell(), 0)))
        steps.close()
    except StopIteration as done:
        Path(folder, "result").write_bytes(pickle.dumps(asdict(done.value)))
    except IKGATError as error:
        Path(folder, "result").write_bytes(pickle.dumps(str(error)))
