"""Chooses where the detector looks next for people who are not yet followed.

It misses many small figures in a whole picture, so it is also shown tiles, first those where something has moved.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from ..core.rotation import Array
from .frames import Frame, Region

TILES: Final = ((1.0, 0.5), (0.55, 0.2), (0.3, 0.04))
"""Each size of tile, over the picture's short side, and how often one is searched beside the whole picture."""
STEP: Final = 4
"""Movement is looked for in every fourth pixel of the thumbnail."""
MOVED: Final = 12
"""The least change of grey level that counts."""
MOVEMENT_GAIN: Final = 300.0
"""A tile of which a three-hundredth has changed is searched twice as often."""
QUIET, QUIET_SECONDS = 0.001, 0.8
"""While a smaller share of the background changes, nobody has come in, and searches are at least so far apart."""


class Search:
    def __init__(self, frame: Frame) -> None:
        (width, height), short = frame.size, min(frame.size)
        self._tiles, rates = [Region(complex(width, height) / 2, max(frame.size))], [1.0]
        for share, rate in TILES:
            side = share * short
            across, down = (np.linspace(side / 2, full - side / 2, _count(full, side)) for full in frame.size)
            self._tiles += [Region(complex(x, y), side) for y in down for x in across]
            rates += [rate] * (len(across) * len(down))
        self._rates, self._due = np.array(rates), np.array(rates)
        self._before, self._searched = _coarse(frame), frame.time
        rows, columns = np.indices(self._before.shape).reshape(2, -1)
        self._places = (columns + 1j * rows) * (width / self._before.shape[1])
        covers = np.array([_within(self._places - tile.centre, tile.across * (0.5 + 0.5j)) for tile in self._tiles])
        self._shares = (covers / covers.sum(1, keepdims=True)).astype(np.float32)

    def next(self, frame: Frame, people: Sequence[Array], hurried: bool = True) -> Region | None:
        """None if no search is needed. `people` are the boxes of those followed, whose movement does not count."""
        now = _coarse(frame)
        moved = (abs(now - self._before) > MOVED).ravel() & ~in_boxes(self._places, people)
        self._before = now
        if not hurried and moved.mean() < QUIET and frame.time - self._searched < QUIET_SECONDS:
            return None
        self._searched = frame.time
        self._due += self._rates * (1 + np.minimum(MOVEMENT_GAIN * (self._shares @ moved.astype(np.float32)), 20))
        chosen = self._due.argmax()
        self._due[chosen] = 0
        return self._tiles[chosen]


def in_boxes(places: Array, boxes: Sequence[Array]) -> Array:
    """Each box is its least and greatest corner."""
    inside = np.zeros(places.shape, bool)
    for low, high in boxes:
        inside |= _within(places - (low + high) / 2, (high - low) / 2)
    return inside


def _count(full: float, side: float) -> int:
    """Tiles overlap by at least a quarter."""
    return 1 + int(np.ceil((full - side) / (0.75 * side) - 0.01))


def _within(offsets: Array, reach: complex) -> Array:
    return (abs(offsets.real) <= reach.real) & (abs(offsets.imag) <= reach.imag)


def _coarse(frame: Frame) -> Array:
    return frame.thumbnail[::STEP, ::STEP].astype(np.int16)
