"""The OSC messages that carry points: VMC's devices and bones, VRChat's trackers, and our own named points."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..landmarks import axes
from .osc import IMMEDIATELY

Vector = Sequence[float]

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
"""Upper bound on the numbers of a valid message."""
LONGEST_NAME = 63
_VMC_TIME = b"/VMC/Ext/T\0\0,f\0\0"
_VRCHAT_NAMES = {"head": "head", "leftwrist": "left_wrist", "rightwrist": "right_wrist"}


class Update(NamedTuple):
    """News of one point or bone, in metres and Blender's axes. Plain numbers keep a long recording quick to read."""

    name: str
    position: Vector | None
    turn: Vector | None
    """A quaternion with w first, of any length."""
    raw: bool = False
    """VMC sends each device twice: at the avatar's scale, and raw. The raw one counts."""
    bone: bool = False
    """Whether it is a VMC avatar's root, or a bone in its parent's axes."""


def read(address: str, arguments: Sequence[Any]) -> Update:
    """Raises ValueError for too few arguments, or the wrong ones. Further arguments are ignored, as VMC asks."""
    _, family, _, device, *tail = *address.split("/"), ""
    if family == "tracking":
        name = _VRCHAT_NAMES.get(device, f"tracker{device}")
        values = _numbers(arguments, 6 if tail[0] == "pose" else 3)
        position = None if tail[0] == "rotation" else _from_unity(*values[:3])
        return Update(name, position, None if tail[0] == "position" else _from_unity_angles(*values[-3:]))
    name, *rest = arguments
    if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME:
        raise ValueError("no name")
    if family == "VMC":
        x, y, z, qx, qy, qz, qw = _numbers(rest, 7)
        position, turn = _from_unity(x, y, z), (qw, qx, qz, -qy)
        if device in ("Root", "Bone"):
            return Update(ROOT if device == "Root" else name, position, turn if any(turn) else (1, 0, 0, 0), bone=True)
        return Update("head" if device == "Hmd" else name, position, _checked(turn), "Local" in tail)
    values = _numbers(rest, 7 if len(rest) >= 7 else 3)
    return Update(name, values[:3], _checked(values[3:]) if len(values) > 3 else None)


def sender_time(tag: int, message: bytes, earlier: float) -> float:
    """Seconds on the sender's own clock: the bundle's time tag, or else the latest of VMC's time messages."""
    if tag > IMMEDIATELY:
        return tag / (1 << 32)
    return struct.unpack(">f", message[len(_VMC_TIME) :])[0] if message[:-4] == _VMC_TIME else earlier


def _numbers(arguments: Sequence[Any], count: int) -> Vector:
    values = arguments[:count]
    if len(values) < count or not {*map(type, values)} <= {float, int} or not math.hypot(*values) < FURTHEST:
        raise ValueError("too few numbers")
    return values


def _checked(quaternion: Vector) -> Vector:
    if math.hypot(*quaternion) < 1e-3:
        raise ValueError("no orientation")
    return quaternion


def _from_unity(x: float, y: float, z: float) -> Vector:
    return -x, -z, y


def _from_unity_angles(*degrees: float) -> Vector:
    return rotation.to_quaternion(UNITY @ rotation.from_euler(np.radians(degrees), "ZXY") @ UNITY.T).tolist()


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
