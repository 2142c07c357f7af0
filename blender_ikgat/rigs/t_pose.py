"""Any humanoid's motion as rotations away from a T pose, which is how a VRM player applies it to an avatar."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

import numpy as np

from ..core import rotation
from ..core.roles import BODY_TREE, FINGER_TREE, LIMBS
from ..core.rotation import Array
from ..core.skeleton import Body, Rig, default_body
from .stance import Stance, joints_of

TOLERANCE: Final = np.radians(20)
"""A rig whose limbs all rest this near to a T pose is taken to rest in one, as a player takes an avatar."""
_TREE: Final = BODY_TREE | FINGER_TREE


def of(body: Body) -> Body:
    """`body` with its limbs in a T pose."""
    return Body.of(_posed(dict(zip(body.roles, body.rest, strict=True)))[0])


def normalised(rig: Rig, moves: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, Array], Array]:
    """By role, the joints (3,) of the T pose and the world rotations (T, 3, 3) away from it; and the hips' path.

    `moves` (T, 4, 4) take each role's bone from where it rests to where it is. The results are in the axes of a `Body`.
    """
    stance, in_world = Stance.of(rig), joints_of(rig)
    joints, raised = _posed({role: stance.to_body(in_world[role]) for role in _TREE if role in in_world})
    rotations = {}
    for role in joints:
        left, back = (moves[role][:, :3, :3] @ stance.facing[:, :2]).transpose(2, 0, 1)
        rotations[role] = stance.facing.T @ rotation.frame(left, back) @ raised[role].T
    return joints, rotations, stance.to_body(moves["hips"][:, :3] @ (*in_world["hips"], 1))


def _posed(rest: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, Array]]:
    """The joints in the T pose, and the world rotation of each bone from `rest` to there."""
    joints, raised = {"hips": rest["hips"]}, {"hips": np.eye(3)} | _raising(Body.of(rest))
    for role in list(rest)[1:]:
        parent = str(_TREE[role])
        while parent not in rest:
            parent = str(_TREE[parent])
        joints[role] = joints[parent] + raised[parent] @ (rest[role] - rest[parent])
        raised.setdefault(role, raised[parent])
    return joints, raised


def _raising(body: Body) -> dict[str, Array]:
    """The rotation of each limb's bones from rest to the T pose. None, if it rests in one."""
    standard = default_body()
    ours, theirs = (each.frames[each.limbs] for each in (body, standard))
    if rotation.angle_between(ours[:, :2, :, 1], theirs[:, :2, :, 1]).max() < TOLERANCE:
        return {}
    return dict(
        zip((role for limb in LIMBS for role in limb), (theirs @ rotation.inverse(ours)).reshape(-1, 3, 3), strict=True)
    )
