"""The latest state of every point and bone of an OSC stream, and the frame that they make."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Points
from . import avatar, osc, protocols
from .numbered import USUAL_HEAD_HEIGHT
from .osc import IMMEDIATELY

MOST_POINTS, LARGEST_MESSAGE, MOST_IGNORED = 640, 512, 8
"""Limits on the names that are kept, the bytes in a message, and the ignored addresses that are listed."""
STALE_SECONDS: Final = 0.25
"""A position or a rotation is lost when other messages have gone on for so long without it."""
FORGET_SECONDS: Final = 10.0
"""A point or a bone is no longer listed after so long a silence."""
HIDDEN_DEPTH: Final = 100.0
"""Metres under the floor beyond which a thing is hidden. XR Animator puts a lost avatar 999 m down."""
SUNKEN_DEPTH, FOOT_DEPTH = 0.5, 0.9
"""Metres below zero at which a device shows that the origin is at the head, and that it is worn on a foot."""
OVERHEAD: Final = 1.0
"""Metres above zero at which a device shows that the origin is on the floor."""

Key = tuple[str, str]
"""A name and an address: what a sender sends once in a frame."""


@dataclass
class _Point:
    position: protocols.Vector = ()
    turn: protocols.Vector = ()
    heard: float = -np.inf
    """The time of its last message. `placed` and `turned` are those of its last position and rotation."""
    placed: float = -np.inf
    turned: float = -np.inf
    tag: int = IMMEDIATELY
    raw: bool = False
    address: str = ""


class Stream:
    def __init__(self, prefers_devices: bool = False) -> None:
        self.prefers_devices = prefers_devices
        """Whether a headset and two controllers are followed even if their sender's bones make a whole body."""
        self.dropped = 0
        self.ignored: dict[str, None] = {}
        """The first few addresses that carry no points."""
        self.foreign: float | None = None
        """When a packet last came that is not OSC, if that was lately."""
        self.bones: dict[str, bytes] = {}
        self._bones_heard: dict[str, float] = {}
        self._avatar: avatar.Avatar | None = None
        self._points: dict[str, _Point] = {}
        self._depth = 0.0

    def read(self, message: bytes) -> tuple[Key, protocols.Update] | None:
        """None for a message that is not ours, or is malformed."""
        if len(message) > LARGEST_MESSAGE or not protocols.ADDRESS.match(message):
            if message and len(self.ignored) < MOST_IGNORED:
                self.ignored[ascii(message[:40].partition(b"\0")[0])[2:-1]] = None
            return None
        try:
            address, arguments = osc.parse(message)
            update = protocols.read(address, arguments)
        except ValueError:
            self.dropped += 1
            return None
        return (update.name, address), update

    def take(self, key: Key, update: protocols.Update, tag: int, now: float, fresh: set[Key]) -> None:
        """What is in `fresh` is newer than `update`, unless that has a later `tag`."""
        if update.bone:
            if key not in fresh and update.name in avatar.NAMES:
                fresh.add(key)
                self.bones[update.name] = avatar.POSE.pack(*update.position or (), *update.turn or ())
                self._bones_heard[update.name] = now
            return
        if update.position is not None and update.position[2] < -HIDDEN_DEPTH:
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
        if update.position is not None:
            point.position, point.placed = update.position, now
        if update.turn is not None:
            point.turn, point.turned = update.turn, now

    def forget(self, now: float) -> None:
        """Drop what has been silent for long."""
        self._points = {name: point for name, point in self._points.items() if now - point.heard < FORGET_SECONDS}
        self.bones = {name: pose for name, pose in self.bones.items() if now - self._bones_heard[name] < FORGET_SECONDS}
        if self.foreign is not None and now - self.foreign > FORGET_SECONDS:
            self.foreign = None

    @property
    def follows_bones(self) -> bool:
        """A sender's bones come before its devices, which need a calibration or may not be real."""
        if not self.bones.keys() >= avatar.REQUIRED:
            return False
        kinds = [point.address.removesuffix("/Local") for point in self._points.values()]
        return not (self.prefers_devices and "/VMC/Ext/Hmd/Pos" in kinds and kinds.count("/VMC/Ext/Con/Pos") > 1)

    @property
    def hidden(self) -> bool:
        """Whether the sender has lost its user, and put the avatar out of sight."""
        return protocols.ROOT in self.bones and avatar.POSE.unpack(self.bones[protocols.ROOT])[2] < -HIDDEN_DEPTH

    def frame(self, now: float) -> Points | None:
        if not self.follows_bones:
            return self.points(now)
        if self.hidden:
            return None
        if self._avatar is None or not self._avatar.suits(self.bones):
            self._avatar = avatar.Avatar(self.bones)
        return self._avatar.points(np.array([now]), [self.bones])

    def points(self, now: float) -> Points | None:
        """The frame of the devices and named points, whether or not they are followed."""
        placed = {name: point for name, point in self._points.items() if point.position}
        if not placed:
            return None
        lost = (np.nan,) * 3
        positions = np.array(
            [[point.position if now - point.placed < STALE_SECONDS else lost for point in placed.values()]], float
        )
        positions[..., 2] += self._lift(
            [
                each.position[2]
                for each in placed.values()
                if each.address != protocols.POINT and now - each.placed < STALE_SECONDS
            ]
        )
        turned = {name: point.turn for name, point in placed.items() if point.heard - point.turned < STALE_SECONDS}
        turns = rotation.from_quaternion(np.array(list(turned.values()), float).reshape(-1, 1, 4))
        return Points(tuple(placed), positions, np.array([now]), None, dict(zip(turned, turns, strict=True)), 1.0, "+z")

    def _lift(self, heights: list[float]) -> float:
        """The height of the devices' origin over the floor. With no headset, SlimeVR puts its origin at the head."""
        if not heights:
            return 0.0
        self._depth = 0.0 if max(heights) > OVERHEAD else max(self._depth, -min(heights))
        if self._depth > FOOT_DEPTH:
            return protocols.ANKLE_HEIGHT - min(heights)
        return USUAL_HEAD_HEIGHT * (self._depth > SUNKEN_DEPTH)

    def __str__(self) -> str:
        """What is heard and what is ignored, for the user."""
        if self.foreign is not None and not (self.bones or self._points):
            return "Packets arrive, but they are not OSC. Set the sender to VMC, or relay it through a VMC program."
        bones, points = f"{len(self.bones.keys() - {protocols.ROOT})} VMC bones", f"{len(self._points)} points"
        used, unused = (bones, self._points and points) if self.follows_bones else (points, self.bones and bones)
        foreign = "packets that are not OSC" * (self.foreign is not None)
        ignored = ", ".join(filter(None, (unused or "", foreign, *self.ignored)))
        hidden = " The sender has lost sight of you." * self.hidden
        return f"Hearing {used}.{hidden}" + f" Ignoring {ignored}." * bool(ignored)
