"""Tracks a video while the window stays alive."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from ...core.motion import Points
from ...core.steps import Steps
from ...video import process
from .. import modal

_latest: dict[tuple[Path, int, int], Points] = {}
"""The last video that was tracked, so that importing it again with other options takes no time."""


def read(path: Path) -> Steps[Points]:
    status = path.stat() if path.is_file() else None
    key = (path, status.st_size, status.st_mtime_ns) if status else (path, 0, 0)
    if key not in _latest:
        with closing(process.track(path)) as steps, modal.waiting():
            points = yield from steps
        _latest.clear()
        _latest[key] = points
    return _latest[key]
