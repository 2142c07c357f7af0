"""An animated skeleton as landmarks that keep its rotations, as bone-aligned frames which any other body can take."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Final

import numpy as np

from .. import rigs
from ..core import rotation
from ..core.errors import RigError
from ..core.motion import Points
from ..core.roles import JOINT_OF, LIMBS, both
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..core.tracks import quantile, sample
from ..rigs import fingers
from ..rigs.stance import Stance
from ..rigs.tree import Tree

ASTRAY: Final = np.radians(8)
"""Largest usual angle between a bone and its child's position, beyond which the bones are only moved targets."""

_BONE_AT: Final = {joint: bone for bone, joint in JOINT_OF.items()}


@dataclass(frozen=True)
class Skeleton:
    joints: Mapping[str, str]
    """From a landmark to the bone that starts there."""
    frames: Mapping[str, tuple[str, Array]]
    """For each of those, the bone whose rotation counts and its bone-aligned frame at rest, in Blender's axes."""

    def turns(self, points: Points, axes: Array) -> dict[str, Array]:
        """As `Landmarks.turns`, where `axes` lead from the source's to Blender's."""
        found = self.frames.items()
        return {role: (axes @ points.turns[name] @ (axes.T @ rest)).astype(np.float32) for role, (name, rest) in found}


def joints(rig: Rig) -> dict[str, str]:
    """From each landmark to the bone that starts there, by the rig's shape and hierarchy."""
    return {JOINT_OF[role]: name for role, name in rigs.detect(rig).items() if role in JOINT_OF}


def find(points: Points, axes: Array, chosen: Mapping[str, str], subject: str = "") -> Skeleton | None:
    """The `subject` in `points.rest`, with the landmarks in `chosen` as given. None if its rotations mean nothing."""
    if points.rest is None:
        return None
    rest = points.rest.rest.copy()
    rest[:, :3] = axes @ rest[:, :3]
    own = {role: f"{subject}:{name.rpartition(':')[2]}" for role, name in points.rest.roles.items()}
    roles = own if set(own.values()) <= set(points.rest.names) else points.rest.roles
    with suppress(RigError):
        choices = {_BONE_AT[role]: name for role, name in chosen.items() if role in _BONE_AT}
        rig = rigs.recognise(replace(points.rest, rest=rest, roles=roles), choices)
        if _rotations_place_joints(points, rig.roles):
            return _of(rig)
    return None


def _rotations_place_joints(points: Points, roles: Mapping[str, str]) -> bool:
    assert points.rest is not None
    frames, rig = sample(len(points.times), 60), points.rest
    for bone, child in (map(roles.__getitem__, pair) for limb in LIMBS for pair in pairwise(limb)):
        turned = points.turns[bone][frames] @ (rig.heads[rig.index(child)] - rig.heads[rig.index(bone)])
        start, end = (points.positions[frames, points.names.index(name)] for name in (bone, child))
        if not quantile(rotation.angle_between(turned, end - start), 0.75) < ASTRAY:
            return False
    return True


def _of(rig: Rig) -> Skeleton:
    body, facing, tree = rigs.body_of(rig), Stance.of(rig).facing, Tree(rig.parents, rig.heads)
    frames = dict(zip(body.roles, facing @ body.frames, strict=True))
    frames |= {role: own for role, (_, own) in fingers.rest_frames(rig).items()}
    turning = dict(rig.roles)
    pelvis = tree.fork(*(rig.index(rig.roles[thigh]) for thigh in both("thigh")))
    if tree.is_above(rig.index(rig.roles["hips"]), pelvis):  # Daz's hip holds a pelvis, which holds the legs.
        turning["hips"] = rig.names[pelvis]
    for upper, lower, _ in LIMBS:  # Of a bone in pieces, only the one at the hinge has all of the twist.
        hinge = rig.index(rig.roles[lower])
        if tree.is_above(rig.index(rig.roles[upper]), hinge):
            turning[upper] = rig.names[rig.parents[hinge]]
    return Skeleton(
        {JOINT_OF[role]: name for role, name in rig.roles.items() if role in JOINT_OF},
        {JOINT_OF[role]: (turning[role], frame) for role, frame in frames.items()},
    )
