"""Joint limits: a joint's rotation as swing and twist, and the range that a human joint has.

A joint's three angles are about its bone's own axes, as Blender's IK limits are: the bone swings by the rotation
vector (x, 0, z), and twists by y about itself. A hinge is a joint with one angle free.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..core import rotation
from ..core.roles import NECK, SPINE
from ..core.rotation import Array
from ..core.skeleton import Body, default_body

# Degrees for the left side, from the joint's centre: (x low, x high), (twist), (z). They are wider than a textbook's
# because one bone stands for several joints, and the hand's twist includes the forearm's pronation.
_RANGES = {
    "spine": ((-60, 110), (-70, 70), (-60, 60)),
    "neck": ((-90, 85), (-75, 75), (-65, 65)),
    "clavicle": ((-40, 45), (-40, 40), (-45, 55)),
    "upper_arm": ((-115, 110), (-125, 125), (-100, 125)),
    "forearm": ((0, 160), (0, 0), (0, 0)),
    "hand": ((-80, 80), (-120, 120), (-90, 90)),
    "thigh": ((-110, 85), (-80, 80), (-90, 50)),
    "shin": ((0, 165), (0, 0), (0, 0)),
    "foot": ((-65, 75), (-45, 45), (-55, 55)),
    "toe": ((-75, 55), (-25, 25), (-25, 25)),
}
# Swing has a pole opposite its zero, so the widest joints count from the middle of their range, not from the T pose.
_CENTRES = {"upper_arm": (35, 0, -35), "thigh": (-40, 0, 0)}
_MIRROR = np.array([1, -1, -1])


def from_angles(angles: Array) -> Array:
    """(..., 3, 3) from (..., 3) swing and twist."""
    x, half_twist, z = angles[..., 0], angles[..., 1] / 2, angles[..., 2]
    half_swing = np.hypot(x, z) / 2 + 1e-30
    cosine, sine = np.cos(half_twist), np.sin(half_twist)
    straight, bent = np.cos(half_swing), np.sin(half_swing) / (2 * half_swing)
    parts = straight * cosine, bent * (x * cosine - z * sine), straight * sine, bent * (z * cosine + x * sine)
    return rotation.from_quaternion(np.stack(parts, -1))


def to_angles(matrices: Array) -> Array:
    """The inverse of `from_angles`, with swing and twist each within a half turn."""
    w, x, y, z = rotation.to_quaternion(matrices).T
    half_twist, bent = np.arctan2(y, w), np.hypot(x, z)
    cosine, sine = np.cos(half_twist), np.sin(half_twist)
    scale = 2 * np.arctan2(bent, np.hypot(w, y)) / (bent + 1e-30)
    return np.array([scale * (x * cosine + z * sine), 2 * half_twist, scale * (z * cosine - x * sine)]).T


@dataclass(frozen=True)
class Limits:
    """The range of each joint. A bone's frame is its parent's, times `centres`, times `from_angles(angles)`."""

    centres: Array
    """(J, 3, 3)"""
    low: Array
    """(J, 3) radians. An angle is locked where `low` equals `high`, and unlimited where they are infinite."""
    high: Array

    def clip(self, angles: Array) -> Array:
        return rotation.clip(angles, self.low, self.high)

    def including(self, angles: Array) -> Limits:
        """Widened just enough to allow `angles`."""
        return replace(self, low=np.minimum(self.low, angles), high=np.maximum(self.high, angles))


def human(roles: Sequence[str], parents: Sequence[int]) -> Limits:
    """The limits of bones with these roles, whose frames are aligned as `Body.frames` are. A root is free."""
    standard = default_body()
    frames = standard.frames[[standard.index(role) if role in standard else 0 for role in roles]]
    ranges = np.radians([_range(role, roles) for role in roles])
    centres = np.radians([_CENTRES.get(role.partition("_")[2], (0, 0, 0)) for role in roles])
    right = np.array([role.startswith("right") for role in roles])
    ranges[right], centres[right] = np.sort(ranges[right] * _MIRROR[:, None]), centres[right] * _MIRROR
    ranges[np.less(parents, 0)] = -np.inf, np.inf
    above = np.concatenate([frames, np.eye(3)[None]])[list(parents)]
    return Limits(rotation.inverse(above) @ frames @ from_angles(centres), *ranges.transpose(2, 0, 1))


def _range(role: str, roles: Sequence[str]) -> Array:
    """(3, 2) degrees. The bones of a spine or a neck share its range, with room for one to bend more than the rest."""
    for part, bones in (("spine", SPINE), ("neck", (*NECK, "head"))):
        if role in bones:
            return np.array(_RANGES[part]) / np.sqrt(sum(bone in roles for bone in bones))
    return np.array(_RANGES.get(role.partition("_")[2], np.zeros((3, 2))), float)


@lru_cache(maxsize=8)
def of(body: Body) -> Limits:
    """Human limits for `body`. Its rest pose is always within them."""
    limits = human(body.roles, body.parents)
    return limits.including(_angles(limits, body.frames, body.parents))


def _angles(limits: Limits, frames: Array, parents: Sequence[int]) -> Array:
    return to_angles(rotation.inverse(frames.take(parents, -3) @ limits.centres) @ frames)


def excess(body: Body, turns: Array) -> Array:
    """(..., J) the angle by which each joint of `turns` (..., J, 3, 3) is beyond its limits."""
    limits = of(body)
    angles = _angles(limits, turns @ body.frames, body.parents)
    return rotation.length(angles - limits.clip(angles))


def clamp(body: Body, turns: Array) -> Array:
    """`turns` (..., J, 3, 3) within human limits. Below a clamped bone, each keeps its world turn as far as it may."""
    limits, result = of(body), turns.reshape(-1, *body.frames.shape).copy()
    beyond = excess(body, result) > 1e-7
    for joint, parent in enumerate(body.parents[1:], 1):
        beyond[:, joint] |= beyond[:, parent]
        if (rows := np.flatnonzero(beyond[:, joint])).size:
            centre = result[rows, parent] @ (body.frames[parent] @ limits.centres[joint])
            angles = to_angles(rotation.inverse(centre) @ result[rows, joint] @ body.frames[joint])
            allowed = from_angles(np.clip(angles, limits.low[joint], limits.high[joint]))
            result[rows, joint] = centre @ allowed @ body.frames[joint].T
    return result.reshape(turns.shape)
