"""Finds the cuts in a video: frames that differ from the one before far more than their neighbours do."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Final

import numpy as np

from ..core.rotation import Array
from .frames import Frame

REACH: Final = 3
"""A frame's change is compared with so many on either side. A flash has a second change within that reach."""
LEAST_CHANGE: Final = 0.3
"""Of the picture's own contrast."""
STANDS_OUT: Final = 3.0
BLANK: Final = 2.0
"""A picture with less contrast, in grey levels, is blank. A shot that starts or ends on such frames has no cut."""
BLOCK: Final = 10


def marked(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it starts a new shot."""
    waiting: deque[Frame] = deque()
    changes = deque([0.0] * (2 * REACH + 1), 2 * REACH + 1)
    before = None

    def oldest() -> tuple[Frame, bool]:
        others = max(change for at, change in enumerate(changes) if at != REACH)
        return waiting.popleft(), changes[REACH] > max(LEAST_CHANGE, STANDS_OUT * others)

    for frame in frames:
        now = _outline(frame)
        changes.append(0.0 if now is None or before is None else float(abs(now - before).mean()))
        before = before if now is None else now
        waiting.append(frame)
        if len(waiting) > REACH:
            yield oldest()
    for _ in range(REACH - len(waiting)):
        changes.append(0.0)
    while waiting:
        changes.append(0.0)
        yield oldest()


def _outline(frame: Frame) -> Array | None:
    """The picture in coarse blocks, with its brightness and contrast taken out. None if it is blank."""
    rows, columns = (side // BLOCK for side in frame.thumbnail.shape)
    strips = frame.thumbnail[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, -1).sum(1, dtype=np.float32)
    blocks = strips.reshape(rows, columns, BLOCK).sum(2) / BLOCK**2
    blocks -= blocks.mean()
    contrast = blocks.std()
    return blocks / contrast if contrast > BLANK else None
