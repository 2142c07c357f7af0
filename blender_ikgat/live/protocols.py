"""The OSC messages that carry points: VMC's devices and bones, VRChat's trackers, and our own named points."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..landmarks import axes
from .osc import IMMEDIATELY

PROTOCOLS = {
    "points": "Named points, for any take",
    "vmc": "The VMC protocol's device poses, for VR trackers",
    "vrchat": "VRChat's tracker addresses, for VR trackers",
}
HOST, PORT = "127.0.0.1", 39539
"""Loopback, and the port on which VMC's receivers commonly listen."""

POINT = "/ikgat/point"
ROOT = "root"
"""The name of the object that carries a VMC avatar."""
ADDRESS = re.compile(
    rb"(?:/ikgat/point|/VMC/Ext/(?:Hmd|Con|Tra|Root|Bone)/Pos(?:/Local)?"
    rb"|/tracking/trackers/(?:[1-8]|head)/(?:position|rotation)|/tracking/vrsystem/(?:head|leftwrist|rightwrist)/pose)"
    rb"\0{1,4},[sfdihbTFN]+\0"
)
"""How a message that is ours begins."""
UNITY = axes("+y", "left")
ANKLE_HEIGHT = 0.08
"""Metres, for a sender that does not say where its floor is."""
FURTHEST = 1e4
"""Largest size of any number in a valid message."""
LONGEST_NAME = 63
_VMC_TIME = b"/VMC/Ext/T\0\0,f\0\0"
_VRCHAT_NAMES = {"head": "head", "leftwrist": "left_wrist", "rightwrist": "right_wrist"}


@dataclass(frozen=True)
class Update:
    """News of one point, in metres and Blender's axes."""

    name: str
    position: Array | None
    turn: Array | None
    raw: bool = False
    """VMC sends each device twice: at the avatar's scale, and raw. The raw one counts."""
    pose: list[float] | None = None
    """In place of the others, a VMC bone's seven numbers as they came."""


def read(address: str, arguments: Sequence[Any]) -> Update:
    """Raises ValueError for too few arguments, or the wrong ones. Further arguments are ignored, as VMC asks."""
    parts = address.split("/")[1:]
    if parts[0] == "tracking":
        name = _VRCHAT_NAMES.get(parts[2], f"tracker{parts[2]}")
        values = _numbers(arguments, 6 if parts[3] == "pose" else 3)
        turn = None if parts[3] == "position" else UNITY @ rotation.from_euler(np.radians(values[-3:]), "ZXY") @ UNITY.T
        return Update(name, None if parts[3] == "rotation" else UNITY @ values[:3], turn)
    name, *rest = arguments
    if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME:
        raise ValueError("no name")
    if parts[0] == "VMC":
        values = _numbers(rest, 7)
        if parts[2] in ("Root", "Bone"):
            pose = values.tolist() if values[3:].any() else [*values[:3].tolist(), 0, 0, 0, 1]
            return Update(ROOT if parts[2] == "Root" else name, None, None, pose=pose)
        turn = UNITY @ _turn(values[[6, 3, 4, 5]]) @ UNITY.T
        return Update("head" if parts[2] == "Hmd" else name, UNITY @ values[:3], turn, parts[-1] == "Local")
    values = _numbers(rest, 7 if len(rest) >= 7 else 3)
    return Update(name, values[:3], _turn(values[3:]) if len(values) > 3 else None)


def sender_time(tag: int, message: bytes, earlier: float) -> float:
    """Seconds on the sender's own clock: the bundle's time tag, or else the latest of VMC's time messages."""
    if tag > IMMEDIATELY:
        return tag / (1 << 32)
    return struct.unpack(">f", message[len(_VMC_TIME) :])[0] if message[:-4] == _VMC_TIME else earlier


def _numbers(arguments: Sequence[Any], count: int) -> Array:
    values = arguments[:count]
    if len(values) < count or not all(type(value) in (float, int) and abs(value) < FURTHEST for value in values):
        raise ValueError("too few numbers")
    return np.array(values, float)


def _turn(quaternion: Array) -> Array:
    if math.hypot(*quaternion) < 1e-3:
        raise ValueError("no orientation")
    return rotation.from_quaternion(quaternion)


def write(
    protocol: str, name: str, position: Array, turn: Array | None, number: int
) -> Iterator[tuple[str, list[Any]]]:
    """The messages for one point. `number` is its own among those that VRChat counts from 1."""
    if protocol == "points":
        yield POINT, [name, *position.tolist(), *([] if turn is None else rotation.to_quaternion(turn).tolist())]
    elif turn is not None:
        place, turn = (position @ UNITY).tolist(), UNITY.T @ turn @ UNITY
        if protocol == "vmc":
            kind = "Hmd" if name == "head" else "Con" if name.endswith("wrist") else "Tra"
            yield f"/VMC/Ext/{kind}/Pos", [name, *place, *np.roll(rotation.to_quaternion(turn), -1).tolist()]
            return
        angles = np.degrees(rotation.to_euler(turn, "ZXY")).tolist()
        if name in _VRCHAT_NAMES.values():
            yield f"/tracking/vrsystem/{name.replace('_', '')}/pose", place + angles
        else:
            yield f"/tracking/trackers/{number}/position", place
            yield f"/tracking/trackers/{number}/rotation", angles
