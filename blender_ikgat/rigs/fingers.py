"""The frames in which a hand's pose means the same on the performer and on any rig.

The palm's frame has Y from the wrist to the knuckles and Z out of the palm. A finger's joint flexes about its X and
then spreads about its Z.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

import numpy as np

from ..core import rotation
from ..core.roles import FINGERS, SIDES
from ..core.rotation import Array
from ..core.skeleton import Rig
from .tree import Tree


def palm(points: Mapping[str, Array], side: str, wrist: Array) -> Array | None:
    """(..., 3, 3) from the knuckles among `points`, which are by role. None if there are fewer than two."""
    row = [points[role] for finger in FINGERS if (role := f"{side}_{finger}1") in points]
    knuckles = row[f"{side}_thumb1" in points :]
    if len(row) < 2:
        return None
    across = knuckles[-1] - (knuckles if len(knuckles) > 1 else row)[0]
    return rotation.frame(across if side == "left" else -across, (knuckles[0] + knuckles[-1]) / 2 - wrist)


def angles(directions: Array, side: str, finger: str) -> Array:
    """(..., N, 2) the flexion and spread that give a finger these directions (..., N, 3) in the palm's frame."""
    frame, found = _base(side, finger), []
    for direction in np.moveaxis(rotation.unit(directions), -2, 0):
        x, y, z = np.moveaxis(rotation.rotate(rotation.inverse(frame), direction), -1, 0)
        # The angle wraps where no finger goes: far bent back, and not just beyond a fist.
        flexion = np.arctan2(z, y)
        found.append(np.stack([flexion + 2 * np.pi * (flexion < -2.4), np.arctan2(-x, np.hypot(y, z))], -1))
        frame = frame @ _joint(found[-1])
    return np.stack(found, -2)


def local_frames(joint_angles: Array, side: str, finger: str) -> dict[str, Array]:
    """By role, each bone's frame in that of the bone before it, or of the palm, from `angles`."""
    frames = [_joint(each) for each in np.moveaxis(joint_angles, -2, 0)]
    frames[0] = _base(side, finger) @ frames[0]
    return {f"{side}_{finger}{number}": frame for number, frame in enumerate(frames, 1)}


def rest_frames(rig: Rig) -> dict[str, tuple[Array, Array]]:
    """For each finger bone of a recognised rig, the frame before it and its own, in the world at rest."""
    tree, found = Tree(rig.parents, rig.heads), {}
    heads = {role: rig.heads[rig.index(name)] for role, name in rig.roles.items()}
    for side in SIDES:
        own_palm = palm(heads, side, heads[f"{side}_hand"])
        for finger in FINGERS if own_palm is not None else ():
            roles = [role for number in (1, 2, 3) if (role := f"{side}_{finger}{number}") in heads]
            if not roles or not (resting := _directions(tree, [rig.index(rig.roles[role]) for role in roles])).any():
                continue
            before: Array = own_palm  # type: ignore[assignment]
            local = local_frames(angles(resting @ own_palm, side, finger), side, finger)
            for role, frame in zip(roles, local.values(), strict=True):
                found[role] = before, before @ frame
                before = before @ frame
    return found


@cache
def _base(side: str, finger: str) -> Array:
    """The frame of a finger's first bone, with its joint in the middle of its range. A thumb flexes across the palm."""
    if finger != "thumb":
        return np.eye(3)
    sign = 1 if side == "left" else -1
    along = rotation.unit(np.array([-0.6 * sign, 0.7, 0.4]))
    return rotation.frame(rotation.cross(along, np.array([sign, 0.2, 0.5])), along)


def _directions(tree: Tree, chain: list[int]) -> Array:
    """(N, 3) along a rig's finger. A last bone with no tip to point at goes on as the one before it."""
    directions = np.diff(tree.heads[[*chain, *tree.children[chain[-1]][:1]]], axis=0)
    directions = np.vstack([np.zeros(3), directions])
    return directions[np.minimum(np.arange(1, len(chain) + 1), len(directions) - 1)]


def _joint(joint_angles: Array) -> Array:
    """A turn about X, and then about the turned Z."""
    cosines, sines = np.cos(joint_angles), np.sin(joint_angles)
    cx, cz, sx, sz = cosines[..., 0], cosines[..., 1], sines[..., 0], sines[..., 1]
    rows = np.array([cz, -sz, 0 * cz, cx * sz, cx * cz, -sx, sx * sz, sx * cz, cx])
    return rows.reshape(9, -1).T.reshape(*cx.shape, 3, 3)
