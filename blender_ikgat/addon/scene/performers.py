"""Another armature as a source: which of its bones to read, and how they rest."""

from __future__ import annotations

from dataclasses import replace

import bpy
import numpy as np

from ...core import roles, rotation
from ...core.motion import Points
from ...core.skeleton import Rig
from ...landmarks import match
from . import rigify, skeletons


def joints(other: bpy.types.Object) -> tuple[dict[str, str], Rig | None]:
    """A point map and the rig of just those bones. Both are empty if it is no humanoid: then every bone is a point."""
    bones, skeleton = other.data.bones, skeletons.of(other)
    if skeleton.fault:
        return {}, None
    own = {role: name for role, name in skeleton.roles.items() if role in roles.JOINT_OF}
    tips = {}
    if rigify.is_generated(other):  # Its FK controls stand still while a limb is in IK.
        own |= {role: bone for role, name in own.items() if (bone := "ORG-" + name.replace("_fk", "")) in bones}
    else:
        tips = {role: name for role, name in match(bones.keys()).items() if role not in roles.JOINT_OF.values()}
    hinges = {bones[own[lower]].parent for _, lower, _ in roles.LIMBS}
    left, right = (bones[own[role]].parent_recursive for role in roles.both("thigh"))
    pelvis = next((bone for bone in left if bone in right), None)
    wanted = {*own.values(), *tips.values(), *(bone.name for bone in (*hinges, pelvis) if bone)}
    kept = [bone for bone in bones if bone.name in wanted]
    names = tuple(bone.name for bone in kept)
    parents = tuple(next((names.index(up.name) for up in b.parent_recursive if up.name in wanted), -1) for b in kept)
    rest = np.array(other.matrix_world) @ np.array([bone.matrix_local for bone in kept])
    point_map = dict.fromkeys(roles.LANDMARKS, "") | {roles.JOINT_OF[role]: name for role, name in own.items()} | tips
    return point_map, Rig(names, parents, rest, own)


def as_skeleton(points: Points, rest: Rig) -> Points:
    """`points`, whose turns are the bones' own axes, with those as rotations away from `rest`."""
    axes = rotation.frame(rest.rest[:, :3, 0], rest.rest[:, :3, 1])
    turns = {name: points.turns[name] @ own.T for name, own in zip(rest.names, axes, strict=True)}
    return replace(points, turns=turns, kind="skeleton", rest=rest)
