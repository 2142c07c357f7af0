"""A trail is one unbroken run of sightings of a body. Each frame's sighting says where to look in the next."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from ..core.rotation import Array
from . import appearance, networks
from .frames import Frame, as_complex
from .networks import Body, Extent, Hand

PRESENT: Final = 0.5
"""At or under this presence, a body is lost."""
CLEAR: Final = 0.62
"""The least clarity that shows a real body. Things mistaken for one stay under it."""
UNCLEAR_SECONDS: Final = 0.7
"""A body that has not been clear for so long is lost."""
SAME_BODY: Final = 0.13
"""Two sightings are of one body if their trunks and heads are this near, as a share of the body's radius."""
LEAST_CUTOFF, CUTOFF_GAIN, SPEED_CUTOFF = 0.01, 10.0, 1.0
"""MediaPipe's one-euro filter of the region, in Hz. The landmarks themselves are not filtered."""
_CORE: Final = [0, 7, 8, 11, 12, 23, 24]


@dataclass(slots=True)
class Sighting:
    body: Body
    colours: Array
    """See `appearance`."""
    hands: list[Future[Hand | None] | None] = field(default_factory=lambda: [None, None])
    """Left and right, where they were looked for."""


Trail = dict[int, Sighting]
"""By the frame's index."""


def look(frame: Frame, extent: Extent) -> Sighting | None:
    body = networks.body(frame, extent.region)
    if body.presence <= PRESENT or body.extent.radius < 4:
        return None
    return Sighting(body, appearance.colours(frame, body))


def separation(one: Body, other: Body) -> float:
    """The mean distance between their trunks and heads in the picture, in radii. Left and right may be exchanged."""
    first, second = (as_complex(body.image[_CORE]) for body in (one, other))
    apart = min(abs(first - second).mean(), abs(first - second[[0, 2, 1, 4, 3, 6, 5]]).mean())
    return float(apart) / max(one.extent.radius, other.extent.radius)


class Follower:
    """Extends a trail one frame at a time, forwards or backwards."""

    def __init__(self, trail: Trail, frame: Frame) -> None:
        self.trail, self.last, self.time = trail, trail[frame.index], frame.time
        self.clear_time = frame.time
        self.colours = self.last.colours
        """What the person has lately looked like."""
        self._raw = self._steady = np.array(self.last.body.extent).view(float)
        self._speed, self._step = np.zeros(4), np.zeros(4)

    @property
    def extent(self) -> Extent:
        return Extent(*self._steady.view(complex).tolist())

    @property
    def ahead(self) -> Extent:
        """As `extent` will be a frame later, if the hips keep their pace."""
        return Extent(*(self._steady.view(complex) + self._step.view(complex)[0]).tolist())

    @property
    def is_clear(self) -> bool:
        return abs(self.time - self.clear_time) < UNCLEAR_SECONDS

    def look(self, frame: Frame) -> Sighting | None:
        return look(frame, self.extent) if self.is_clear else None

    def add(self, frame: Frame, sighting: Sighting) -> None:
        seconds, raw = abs(frame.time - self.time), np.array(sighting.body.extent).view(float)
        speed = (raw - self._raw) / seconds / (2 * sighting.body.extent.radius)
        self._speed = self._speed + _share(SPEED_CUTOFF, seconds) * (speed - self._speed)
        cutoff = LEAST_CUTOFF + CUTOFF_GAIN * abs(self._speed)
        self._step = _share(cutoff, seconds) * (raw - self._steady)
        self._raw, self._steady = raw, self._steady + self._step
        self.colours = appearance.blended(self.colours, sighting.colours, min(seconds, 1.0))
        self.trail[frame.index] = self.last = sighting
        self.time = frame.time
        if sighting.body.clarity >= CLEAR:
            self.clear_time = frame.time


def _share(cutoff: Array | float, seconds: float) -> Array | float:
    """How far a low-pass filter moves towards a new value."""
    return 1 - 1 / (1 + 2 * np.pi * cutoff * seconds)
