"""Fingers from the 21 points of a hand, within the limits of their joints.

All of it is in the palm's frame: Y from the wrist to the knuckles, Z out of the palm. A finger's joint flexes about its
X and then spreads about its Z, so that the same two angles mean the same on the performer and on any rig.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from .. import filters, rotation
from ..motion import Landmarks
from ..rigs.binding import own_axes
from ..rigs.tree import Tree
from ..roles import FINGERS, SIDES
from ..rotation import Array
from ..skeleton import Rig

FINGER_LIMITS = np.radians([[(-30, 95), (-30, 30)], [(-5, 110), (0, 0)], [(-10, 85), (0, 0)]])
THUMB_LIMITS = np.radians([[(-45, 55), (-50, 50)], [(-20, 70), (-25, 25)], [(-25, 90), (-10, 10)]])
"""(3, 2, 2) for each joint from the base, the range of flexion and of spread."""
_X, _Y, _Z = np.eye(3)


def follow(landmarks: Landmarks, rig: Rig) -> Iterator[tuple[str, Array]]:
    """A bone's name and its (T, 4) quaternions, for each bone of a finger that both the source and the rig have."""
    tree = Tree(rig.parents, rig.heads)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        prefix = f"{side}_"
        seen = {role.removeprefix(prefix): landmarks[role] for role in landmarks.roles if role.startswith(prefix)}
        tracked = [finger for finger in FINGERS if all(f"{finger}{number}" in seen for number in (1, 2, 3, 4))]
        bones = {role.removeprefix(prefix): rig.index(name) for role, name in rig.roles.items() if prefix in role}
        rest = {part: rig.heads[bone] for part, bone in bones.items()} | {"wrist": rig.heads[bones["hand"]]}
        row = [f"{finger}1" for finger in FINGERS if f"{finger}1" in seen and f"{finger}1" in rest]
        if not tracked or len(row) < 2 or "wrist" not in seen:
            continue
        row = row[1:] if len(row) > 2 and row[0] == "thumb1" else row
        palm, own_palm = _palm(seen, row, sign), _palm(rest, row, sign)
        for finger in tracked:
            chain = [bones[part] for part in (f"{finger}{number}" for number in (1, 2, 3)) if part in bones]
            points = np.stack([seen[f"{finger}{number}"] for number in (1, 2, 3, 4)], 1)
            angles = _angles(np.diff(points, axis=1) @ palm, finger, sign)
            if (
                not chain
                or np.isnan(angles).any((1, 2)).all()
                or not (resting := _resting(tree, chain) @ own_palm).any()
            ):
                continue
            limits = THUMB_LIMITS if finger == "thumb" else FINGER_LIMITS
            angles = np.clip(filters.bridged(angles), limits[..., 0], limits[..., 1])
            axes = own_axes(own_palm.T @ rig.rest[chain, :3, :3])
            turns = _local_turns(angles, _angles(resting, finger, sign), _base(finger, sign))
            for bone, turn, own in zip(chain, turns, axes, strict=False):
                yield (
                    rig.names[bone],
                    rotation.continuous(rotation.to_quaternion(own.T @ turn @ own).astype(np.float32)),
                )


def _palm(points: Mapping[str, Array], row: list[str], sign: int) -> Array:
    thumb_side, far_side = points[row[0]], points[row[-1]]
    return rotation.frame(sign * (far_side - thumb_side), (thumb_side + far_side) / 2 - points["wrist"])


def _base(finger: str, sign: int) -> Array:
    """The frame of a finger's first bone, with its joint in the middle of its range. A thumb flexes across the palm."""
    if finger != "thumb":
        return np.eye(3)
    along = rotation.unit(np.array([-0.6 * sign, 0.7, 0.4]))
    return rotation.frame(rotation.cross(along, np.array([sign, 0.2, 0.5])), along)


def _resting(tree: Tree, chain: list[int]) -> Array:
    """(N, 3) the directions of a rig's finger. A last bone with no tip to point at goes on as the one before it."""
    directions = np.diff(tree.heads[[*chain, *tree.children[chain[-1]][:1]]], axis=0)
    directions = np.vstack([np.zeros(3), directions])
    return directions[np.minimum(np.arange(1, len(chain) + 1), len(directions) - 1)]


def _joint(angles: Array) -> Array:
    return rotation.about(_X, angles[..., 0]) @ rotation.about(_Z, angles[..., 1])


def _angles(directions: Array, finger: str, sign: int) -> Array:
    """(..., N, 2) the flexion and spread that give bones these directions (..., N, 3)."""
    frame, angles = _base(finger, sign), []
    for direction in np.moveaxis(rotation.unit(directions), -2, 0):
        x, y, z = np.moveaxis(rotation.rotate(rotation.inverse(frame), direction), -1, 0)
        # The cut is put where no finger goes: far bent back, and not just beyond a fist.
        flexion = np.arctan2(z, y)
        angles.append(np.stack([flexion + 2 * np.pi * (flexion < -2.4), np.arctan2(-x, np.hypot(y, z))], -1))
        frame = frame @ _joint(angles[-1])
    return np.stack(angles, -2)


def _local_turns(angles: Array, resting: Array, base: Array) -> Iterator[Array]:
    """Each bone's rotation relative to its parent, about the axes of the palm at rest."""
    for joint, rest in enumerate(resting):
        following = base @ _joint(rest)
        yield base @ _joint(angles[:, joint]) @ following.T
        base = following
