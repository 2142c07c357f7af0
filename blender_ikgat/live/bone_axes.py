"""The rest rotations of a VMC avatar's bones, which the protocol does not send.

A VRM 0 avatar has none. A VRM 1.0 avatar keeps the axes that its maker gave each bone, and rests in a T pose. Makers
put one axis along the bone and the others square to the body, so each bone has one of the 24 rotations of a cube.
The offsets of its children leave four at most, and the joint's rotation in one frame picks among those.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations, product
from typing import Final

import numpy as np

from ..core import rotation
from ..core.roles import FINGER_TREE, LIMBS
from ..core.rotation import Array
from ..core.skeleton import FORWARD, LEFT, UP

DIRECTION_WEIGHT: Final = 4.0
"""Weight of the angle by which a child misses its place in a T pose. The joint's own angle has a weight of 1."""
HINGE_WEIGHT: Final = 3.0
"""Weight of the angle between a bent elbow's or knee's axis and the usual one."""
SAME_AXES_BONUS: Final = 0.7
"""Radians taken off the cost of the parent's own axes, which most bones of a chain share."""
FLAT_FOOT: Final = np.radians(30)
"""A foot that seems tilted by less in the first frame is taken to be flat on the floor."""

_CUBE: Final = np.array(
    [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
)
_CUBE_TURNS: Final = _CUBE[np.linalg.det(_CUBE) > 0]
_TOE: Final = rotation.unit(FORWARD - 0.5 * UP)


def rest_rotations(roles: Sequence[str], parents: Sequence[int], offsets: Array, local: Array) -> Array:
    """(B, 3, 3) in the world, from one frame of each bone's offset and rotation in its parent's axes."""
    axes = np.tile(np.eye(3), (len(roles), 1, 1))
    wanted, found = np.array([_direction(role) for role in roles]), rotation.unit(offsets)
    segments = [roles.index(role) for role in ("head", *(role for limb in LIMBS for role in limb[1:]))]
    if (rotation.dot(wanted, found)[segments] > 0.5).all():
        return axes
    world = local.copy()
    for bone, (role, parent) in enumerate(zip(roles, parents, strict=True)):
        children = [child for child, above in enumerate(parents) if above == bone]
        if parent >= 0:
            world[bone] = world[parent] @ local[bone]
        as_it_is = axes[parent] @ local[bone] if parent >= 0 else local[bone]
        if role in FINGER_TREE:  # Any rest pose serves a finger, as long as its last bone is straight.
            axes[bone] = as_it_is if children else axes[parent]
            continue
        misses = rotation.angle_between(found[children] @ rotation.inverse(_CUBE_TURNS), wanted[children])
        costs = rotation.distance(_CUBE_TURNS, as_it_is) + DIRECTION_WEIGHT * misses.sum(1)
        if parent >= 0:
            costs -= SAME_AXES_BONUS * (rotation.distance(_CUBE_TURNS, axes[parent]) < 0.1)
        if limb := next((limb for limb in LIMBS if limb[0] == role), None):
            lower, end = map(roles.index, limb[1:])
            hinge = rotation.cross(found[lower], local[lower] @ found[end])
            usual = rotation.cross(wanted[lower], FORWARD if role.endswith("arm") else -FORWARD)
            costs += HINGE_WEIGHT * (hinge @ hinge) * rotation.angle_between(_CUBE_TURNS @ hinge, usual)
        axes[bone] = _CUBE_TURNS[costs.argmin()]
        if role.endswith("foot"):
            axes[bone] = _foot(axes[bone], world[bone], found[children[0]] if children else None)
    return axes


def _direction(role: str) -> Array:
    """From a bone's parent towards it, in a T pose."""
    side, _, part = role.partition("_")
    outwards = LEFT if side == "left" else -LEFT
    directions = {"": UP, "clavicle": outwards + UP, "thigh": outwards, "shin": -UP, "foot": -UP, "toe": _TOE}
    directions |= {"thumb1": outwards + FORWARD, "index1": 3 * outwards + FORWARD, "pinky1": 3 * outwards - FORWARD}
    return rotation.unit(directions.get(part, outwards))


def _foot(axes: Array, world: Array, toe: Array | None) -> Array:
    """A foot's bone slopes down to its toes by an angle of its own, which only a flat foot shows."""
    if toe is not None:
        axes = rotation.between(axes @ toe, _TOE) @ axes
    up = axes @ world.T @ UP
    return rotation.between(up, UP) @ axes if toe is None or rotation.angle_between(up, UP) < FLAT_FOOT else axes
