"""Frames and seconds. A take keeps its times in seconds on its source's clock, so no change of rate moves them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

import bpy

from .actions import keys
from .scene import captured

KEYED_RATE: Final = 30.0
"""The rate by which the seconds of a source that is keyed in the scene are counted, since its keys stay on frames."""


@dataclass(frozen=True)
class Clock:
    """A linear map between frames and seconds. Its methods take numbers or arrays."""

    origin: float
    """The frame of second 0."""
    rate: float
    """Frames in a second."""

    def seconds(self, frame: Any) -> Any:
        return (frame - self.origin) / self.rate

    def frame(self, seconds: Any) -> Any:
        return self.origin + seconds * self.rate


def of_source(collection: Any, scene: Any = None) -> Clock:
    """Between the source's frames and the seconds that a take stores. `collection` is None for any other source."""
    if collection is None:
        return Clock(1.0, KEYED_RATE)
    scene = scene or getattr(bpy.context, "scene", None)
    rate = keys.rate(scene) if scene and captured.KEY in collection else collection.ikgat.keyed_rate
    return Clock(collection.ikgat.frame_start, rate)


def of_points(collection: Any, scene: Any) -> Clock:
    """Between the source's frames and the seconds that the pipeline gets. For stored points the two clocks are one."""
    return Clock(of_source(collection, scene).origin, keys.rate(scene))
