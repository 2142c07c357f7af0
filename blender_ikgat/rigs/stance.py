"""How a rig stands at rest: which way is up, which way it faces, and where its floor is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core import rotation
from ..core.errors import RigError
from ..core.roles import REQUIRED_BONES, both
from ..core.rotation import Array
from ..core.skeleton import UP, Body, Rig
from .tree import Tree

ANKLE_HEIGHT = 0.09
"""An adult's, in leg lengths."""
_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_UPRIGHT = np.radians(35)
"""A stoop, where it is less than this; a rig that was turned over, where it is more."""
_SQUARE = np.radians(6)
"""A lopsided rest pose, where it is less than this; a rig that was turned, where it is more."""


@dataclass(frozen=True)
class Stance:
    facing: Array
    """(3, 3) from the axes of a `Body` to the world."""
    origin: Array
    """(3,) the point of the floor under the hips."""

    @classmethod
    def of(cls, rig: Rig) -> Stance:
        joints = joints_of(rig)
        facing = facing_of(joints)
        up = facing[:, 2]
        return cls(facing, rotation.reject(joints["hips"], up) + _floor(rig, joints, up) * up)

    @property
    def floor(self) -> float:
        """The height at which a take is played. A rig that lies at rest has no floor but the world's."""
        return float(self.origin[2]) if self.facing[2, 2] > np.cos(_UPRIGHT) else 0.0

    def to_body(self, points: Array) -> Array:
        """Points of the world at rest, as the rig's `Body` has them."""
        return (points - self.origin) @ self.facing


def body_of(rig: Rig) -> Body:
    """The plain humanoid within a recognised rig: its own joints, facing -Y on the floor z = 0."""
    stance = Stance.of(rig)
    return Body.of({role: stance.to_body(at) for role, at in joints_of(rig).items()})


def joints_of(rig: Rig) -> dict[str, Array]:
    """Where each role's joint rests in the world."""
    if missing := [role for role in REQUIRED_BONES if role not in rig.roles]:
        raise RigError(f"No bone was found for {', '.join(missing)}. Use a humanoid, or assign those bones.")
    return {role: rig.pivots.get(name, rig.heads[rig.index(name)]) for role, name in rig.roles.items()}


def facing_of(joints: Mapping[str, Array]) -> Array:
    """(3, 3) whose columns are the left, back and up of a body with these limbs."""
    arms, thighs, feet = (np.array([joints[role] for role in both(part)]) for part in ("upper_arm", "thigh", "foot"))
    up = _snapped(rotation.unit((arms - feet).sum(0)), _UPRIGHT)
    if not up.any():
        up = UP
    across = rotation.unit(thighs[0] - thighs[1]) + rotation.unit(arms[0] - arms[1])
    left = rotation.unit(rotation.reject(_snapped(rotation.unit(rotation.reject(across, up)), _SQUARE), up))
    return np.stack([left, rotation.cross(up, left), up], -1)


def _snapped(direction: Array, within: float) -> Array:
    axis = _AXES[(_AXES @ direction).argmax()]
    return axis if axis @ direction > np.cos(within) else direction


def _floor(rig: Rig, joints: Mapping[str, Array], up: Array) -> float:
    """Under the skin. With none, the world's floor or the root bone's, or else a sole's depth under the ankles."""
    skin = [rig.soles[name] for role in both("foot", "toe") if (name := rig.roles.get(role, "")) in rig.soles]
    if skin:
        return float((np.concatenate(skin) @ up).min())
    tree = Tree(rig.parents, rig.heads)
    feet = [rig.index(rig.roles[role]) for role in both("foot")]
    ankle = float((rig.heads[feet] @ up).min())
    lowest = float((rig.heads[[*feet, *tree.below(feet[0]), *tree.below(feet[1])]] @ up).min())
    leg = float(rotation.length(np.diff([joints[f"left_{part}"] for part in ("thigh", "shin", "foot")], axis=0)).sum())
    sole = (0.12 if lowest < ankle - 0.02 * leg else 0.3) * leg
    for height in (0.0, float(rig.heads[tree.lineage(feet[0])[0]] @ up)):
        if -0.04 * leg <= lowest - height <= sole:
            return height
    return min(lowest, ankle - ANKLE_HEIGHT * leg)
