"""Where live frames come from: the character's source in the scene, or a port."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.motion import Points
from ...core.steps import finish
from ...landmarks.settings import Reading
from ...live import Listener
from ...live.source import joined
from ...live.tape import Tape
from ..actions import keys
from ..scene import sources

SAMPLE_FRAMES = 32
LONGEST_SKIP_SECONDS = 0.5
"""A playhead that goes further at once, or back, has been moved by hand."""
SETTLE_SECONDS = 1.0
"""After empties were dragged, frames go on for so long, for the filter to come to rest and a step to end."""


class SceneFeed:
    """Its clock is the timeline's while that moves, and the wall's while empties are dragged. Otherwise it stands."""

    cut = False
    """Whether the last frame does not follow on from the one before."""

    def __init__(self) -> None:
        self._clock, self._frame = 0.0, -np.inf
        self._last: Points | None = None
        self._polled = self._dragged = -np.inf
        self._kept: list[Points] | None = None

    def record(self) -> None:
        """Keep every frame, from the one that is showing."""
        self._kept = [] if self._last is None else [replace(self._last, times=np.array([self._clock]))]

    def recorded(self) -> Points | None:
        kept, self._kept = self._kept, None
        return joined(kept) if kept else None

    def reading(self, reading: Reading) -> Reading:
        return reading

    def sample(self, armature: Any, scene: Any) -> Points | None:
        frames = np.unique(np.linspace(scene.frame_start, scene.frame_end, SAMPLE_FRAMES).round())
        self._last = None  # New settings need a new frame.
        return finish(sources.of(armature).read(frames, scene))

    def poll(self, armature: Any, scene: Any) -> Points | None:
        points, now = sources.of(armature).now(scene), time.perf_counter()
        elapsed = (scene.frame_current_final - self._frame) / keys.rate(scene)
        waited, self._polled, self._frame = now - self._polled, now, scene.frame_current_final
        self.cut = not 0 <= elapsed < LONGEST_SKIP_SECONDS
        if self.cut or (not elapsed and self._last is None):
            elapsed = 1 / keys.rate(scene)
        elif elapsed:
            self._dragged = -np.inf
        else:
            if self._last is not None and not _same(points, self._last):
                self._dragged = now
            if now - self._dragged > SETTLE_SECONDS:
                return None
            elapsed = min(waited, LONGEST_SKIP_SECONDS)
        self._clock, self._last = self._clock + elapsed, points
        points = replace(points, times=np.array([self._clock]))
        if self._kept is not None:
            self._kept.append(points)
        return points

    def drain(self) -> None:
        pass

    def close(self) -> None:
        pass


def _same(one: Points, other: Points) -> bool:
    if one.names != other.names or one.turns.keys() != other.turns.keys():
        return False
    pairs = [(one.positions, other.positions), *((one.turns[name], other.turns[name]) for name in one.turns)]
    return all(np.array_equal(*pair, equal_nan=True) for pair in pairs)


class OscFeed:
    cut = False

    def __init__(self, port: int, host: str) -> None:
        self.listener = Listener(port, host)
        self.clock: Callable[[], float] = time.perf_counter

    def record(self) -> None:
        self.listener.tape = Tape()

    def recorded(self) -> Points | None:
        self.drain()
        tape, self.listener.tape = self.listener.tape, None
        return tape.points() if tape else None

    def reading(self, reading: Reading) -> Reading:
        """The protocols fix unit and axes, and the map is of the scene's points."""
        return Reading("m", "+z", "right", "off", subject=reading.subject, mirror=reading.mirror)

    def sample(self, armature: Any, scene: Any) -> Points | None:
        return None

    def poll(self, armature: Any, scene: Any) -> Points | None:
        return self.listener.poll(self.clock())

    def drain(self) -> None:
        """While the character cannot be posed, a recording goes on, and the port's buffer must not fill."""
        self.listener.poll(self.clock())

    def close(self) -> None:
        self.listener.close()
