"""Which of a bake's bones get keys, when the user wants only some."""

from __future__ import annotations

from collections.abc import Collection

import bpy

from ...core import roles
from ...core.skeleton import Rig
from .. import compat

LOWER_BODY = ("root", "hips", *roles.both("thigh", "shin", "foot", "toe"))


def chosen(armature: bpy.types.Object, rig: Rig, names: Collection[str], choice: str) -> set[str]:
    """Those of `names` that are in `choice`, one of `results.BONE_SETS`."""
    if choice == "all":
        return set(names)
    if choice == "selected":
        return {name for name in names if compat.selected(armature.pose.bones[name])}
    return {name for name in names if (_role(armature, rig, name) in LOWER_BODY) == (choice == "lower_body")}


def _role(armature: bpy.types.Object, rig: Rig, name: str) -> str:
    """A twist bone goes with the nearest role above it, and a control outside the skeleton with the closest."""
    role_of, bones = {bone: role for role, bone in rig.roles.items()}, armature.data.bones
    if name not in rig.names:
        return role_of[min(role_of, key=lambda other: (bones[other].head_local - bones[name].head_local).length)]
    bone = rig.index(name)
    while bone >= 0 and rig.names[bone] not in role_of:
        bone = rig.parents[bone]
    return role_of[rig.names[bone]] if bone >= 0 else "root"
