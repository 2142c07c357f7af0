"""Where live frames come from: the character's source in the scene, or a port."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.errors import IKGATError
from ...core.motion import Points
from ...core.steps import finish
from ...landmarks.settings import Reading
from ...live import Listener
from ...live.source import joined
from ...live.tape import Tape
from ...pipeline import Settings
from ..actions import keys
from ..scene import sources

SAMPLE_FRAMES = 32
"""Frames of the scene from which unit, axes and floor are worked out."""
LONGEST_SKIP_SECONDS = 0.5
"""A longer jump of the playhead, or any jump back, restarts the solver."""
SETTLE_SECONDS = 1.0
"""Time for which solving goes on after empties were dragged, so that the filter settles and a step ends."""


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

    def adopt(self, settings: Settings) -> Settings:
        """The settings by which its frames are solved."""
        return settings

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


def may_listen(host: str) -> bool:
    """Any address but loopback needs Blender's Allow Online Access."""
    return host.startswith("127.") or bpy.app.online_access


class OscFeed:
    cut = False

    def __init__(self, port: int, host: str) -> None:
        if not may_listen(host):
            raise IKGATError(
                "Blender may not use the network. Turn on Allow Online Access under Preferences, System, "
                "or set Address to 127.0.0.1."
            )
        self.listener = Listener(port, host)
        self.clock: Callable[[], float] = time.perf_counter

    def record(self) -> None:
        self.listener.tape = Tape(self.listener.stream.prefers_devices)

    def recorded(self) -> Points | None:
        self.drain()
        tape, self.listener.tape = self.listener.tape, None
        return tape.points() if tape else None

    def adopt(self, settings: Settings) -> Settings:
        """The protocols fix unit and axes, and the map is of the scene's points. A calibration asks for devices."""
        self.listener.stream.prefers_devices, own = bool(settings.solving.calibration), settings.reading
        return replace(settings, reading=Reading("m", "+z", "right", "off", subject=own.subject, mirror=own.mirror))

    def sample(self, armature: Any, scene: Any) -> Points | None:
        return None

    def poll(self, armature: Any, scene: Any) -> Points | None:
        return self.listener.poll(self.clock())

    def drain(self) -> None:
        """While the character cannot be posed, a recording goes on, and the port's buffer must not fill."""
        self.listener.poll(self.clock())

    def close(self) -> None:
        self.listener.close()
