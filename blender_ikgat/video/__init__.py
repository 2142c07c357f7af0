"""From a video to `Points`: everyone in it, their hands, and the camera's own motion."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Final

from ..core.errors import IKGATError, SourceError
from ..core.motion import Points
from ..core.steps import Steps, finish
from ..network import model

SUFFIXES: Final = (
    *(".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".mxf", ".gif"),
)


def is_video(path: str | Path) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def read(path: str | Path, hands: bool = True) -> Points:
    """Track a video. Raises `SourceError`, naming the file, if it is damaged, too long or shows nobody."""
    return finish(read_steps(path, hands))


def read_steps(path: str | Path, hands: bool = True) -> Steps[Points]:
    """`read`, a frame at a time. Threads run until it ends or is closed, so Blender's window runs it in a process."""
    path = Path(path)
    try:
        if not path.is_file():
            raise SourceError("This is a folder. Choose a file." if path.is_dir() else "There is no such file.")
        check()
        from .tracking import track

        return (yield from track(path, hands))
    except SourceError as error:
        raise SourceError(f"{path.name}: {error}") from error
    except OSError as error:
        raise SourceError(f"{path.name}: It cannot be read ({error.strerror or error}).") from error


def check() -> None:
    """Refuse if this installation cannot track."""
    try:
        import_module("av")
        missing = "" if model.runtime() else "onnxruntime"
    except (ImportError, OSError):
        missing = "PyAV"
    if missing:
        remedy = "Install IK-GAT's build for this platform, or bake points from another tracker."
        raise IKGATError(f"Video needs {missing}, which cannot be loaded here. {remedy}")
