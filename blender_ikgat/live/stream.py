"""The newest word on every point and bone of an OSC stream, and the frame that they make."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.motion import Points
from ..core.rotation import Array
from . import avatar, protocols
from .osc import IMMEDIATELY
from .solver import frame

MOST_POINTS, LARGEST_MESSAGE, MOST_IGNORED = 640, 512, 8
STALE_SECONDS, FORGET_SECONDS = 0.25, 10.0
"""A point is lost when others have gone on for so long without it, and is no longer listed after the second."""

Key = tuple[str, str]
"""A name and an address: what a sender sends once in a frame."""


@dataclass
class _Point:
    position: Array | None = None
    turn: Array | None = None
    heard: float = -np.inf
    tag: int = IMMEDIATELY
    raw: bool = False
    address: str = ""


class Stream:
    def __init__(self) -> None:
        from pythonosc import osc_message

        self.dropped = 0
        self.ignored: dict[str, None] = {}
        """The first few addresses that carry no points."""
        self.bones: dict[str, list[float]] = {}
        self._bones_heard = -np.inf
        self._osc = osc_message
        self._points: dict[str, _Point] = {}

    def read(self, message: bytes) -> tuple[Key, protocols.Update] | None:
        """None for a message that is not ours, or is malformed."""
        if len(message) > LARGEST_MESSAGE or not protocols.ADDRESS.match(message):
            if message and len(self.ignored) < MOST_IGNORED:
                self.ignored[ascii(message[:40].partition(b"\0")[0])[2:-1]] = None
            return None
        try:
            parsed = self._osc.OscMessage(message)
            update = protocols.read(parsed.address, parsed.params)
        except (self._osc.ParseError, ValueError):
            self.dropped += 1
            return None
        return (update.name, parsed.address), update

    def take(self, key: Key, update: protocols.Update, tag: int, now: float, fresh: set[Key]) -> None:
        """What is in `fresh` is newer than `update`, unless that has a later `tag`."""
        if update.pose is not None:
            if key not in fresh and (update.name in avatar.ROLES or update.name == protocols.ROOT):
                fresh.add(key)
                self.bones[update.name], self._bones_heard = update.pose, now
            return
        if update.name not in self._points and len(self._points) >= MOST_POINTS:
            self.dropped += 1
            return
        point = self._points.setdefault(update.name, _Point())
        if now - point.heard < STALE_SECONDS:  # After a silence, the sender may have started again on another clock.
            if (point.raw and not update.raw) or (key in fresh and tag <= point.tag):
                return
            if IMMEDIATELY < tag < point.tag:
                self.dropped += 1
                return
        fresh.add(key)
        point.heard, point.tag, point.raw, point.address = now, tag, update.raw, key[1]
        point.position = point.position if update.position is None else update.position
        point.turn = point.turn if update.turn is None else update.turn

    def forget(self, now: float) -> None:
        """Drop what has been silent for long."""
        self._points = {name: point for name, point in self._points.items() if now - point.heard < FORGET_SECONDS}
        if now - self._bones_heard > FORGET_SECONDS:
            self.bones = {}

    @property
    def follows_bones(self) -> bool:
        """A sender of both is followed by its headset and controllers, since its bones were solved from those."""
        kinds = [point.address.removesuffix("/Local") for point in self._points.values()]
        in_vr = "/VMC/Ext/Hmd/Pos" in kinds and kinds.count("/VMC/Ext/Con/Pos") > 1
        return self.bones.keys() >= avatar.REQUIRED and not in_vr

    def frame(self, now: float) -> Points | None:
        if self.follows_bones:
            return avatar.skeleton(np.array([now]), list(self.bones), np.array([list(self.bones.values())]))
        positions = {
            name: point.position if now - point.heard < STALE_SECONDS else np.full(3, np.nan)
            for name, point in self._points.items()
            if point.position is not None
        }
        turns = {name: turn for name in positions if (turn := self._points[name].turn) is not None}
        return frame(now, positions, turns) if positions else None

    def __str__(self) -> str:
        """What is heard and what is ignored, for the user."""
        bones, points = f"{len(self.bones.keys() - {protocols.ROOT})} VMC bones", f"{len(self._points)} points"
        used, unused = (bones, self._points and points) if self.follows_bones else (points, self.bones and bones)
        ignored = ", ".join(filter(None, (unused or "", *self.ignored)))
        return f"Hearing {used}." + f" Ignoring {ignored}." * bool(ignored)
