"""Rigify's generated rigs, as the plain FK skeletons that they become once their switches are set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np

from ... import rigs
from ...core import rotation
from ...core.motion import Motion
from ...core.roles import LIMBS, SPINE, both
from ...core.rotation import Array
from ...core.skeleton import UP, Rig
from ...rigs.binding import own_axes
from ...rigs.tree import Tree

_MECHANISM = ("ORG-", "MCH-", "DEF-", "VIS_")
_UNKEYED = ("tweak", "_ik", "_parent", "_master")
_SWITCHES = {"IK_FK": 1.0, "FK_limb_follow": 0.0, "neck_follow": 1.0, "head_follow": 1.0, "torso_parent": 1}
_IK_SWITCHES = {"IK_Stretch": 0.0, "pole_vector": True, "IK_parent": 1, "pole_parent": 1}
"""A parent of 1 is the root."""
_BEND_CONTROLS = ("hips", "chest")
"""They bend the spine on top of its FK controls."""


def is_generated(armature: bpy.types.Object) -> bool:
    """An export of a Rigify rig may keep its mark, but has lost the constraints that make its controls work."""
    bones = armature.pose.bones
    has_switch = any(bone.get("IK_FK") is not None for bone in bones)
    return bool(armature.data.get("rig_id")) and has_switch and any(bone.constraints for bone in bones)


def controls(whole: Rig) -> Rig:
    """The FK controls among all of a generated rig's bones, each under the one that carries it, and their roles."""
    tree = Tree(whole.parents, whole.heads)
    kept = [name for name in whole.names if not name.startswith(_MECHANISM) and not any(w in name for w in _UNKEYED)]

    def carrier(name: str) -> str:
        above = (whole.names[bone] for bone in reversed(tree.lineage(whole.index(name))[:-1]))
        followed = (each for bone in above for each in (bone, _renamed(bone[4:], "_fk"), bone[4:]))
        return next((each for each in followed if each in kept and each != name), "root" * (name != "root"))

    parents = {name: carrier(name) for name in kept}
    names = [name for name in kept if parents[name] not in kept]
    for name in names:
        names.extend(child for child in kept if parents[child] == name)
    rig = Rig(
        tuple(names),
        tuple(names.index(parents[name]) if parents[name] in names else -1 for name in names),
        whole.rest[[whole.index(name) for name in names]],
    )
    return _with_spine(rig, whole)


def switches(armature: bpy.types.Object, with_ik: bool) -> Iterator[tuple[bpy.types.PoseBone, str, float]]:
    """The custom properties, and their values, under which the FK controls pose the character."""
    wanted = _SWITCHES | _IK_SWITCHES if with_ik else _SWITCHES
    return ((bone, key, wanted[key]) for bone in armature.pose.bones for key in wanted if bone.get(key) is not None)


def bend_controls(armature: bpy.types.Object) -> list[str]:
    return [name for name in _BEND_CONTROLS if name in armature.pose.bones]


def with_ik_controls(whole: Rig, rig: Rig, motion: Motion) -> Motion:
    """`motion` with hands, feet, toes and poles keyed in IK too, so that a limb can be switched at any frame."""
    pose, stance = rigs.pose_of(rig, bones := replace(motion, carrier=None)), rigs.Binding(rig).stance
    body, rotations, locations = pose.body, dict(motion.rotations), dict(motion.locations)
    joints = pose.positions() + stance.floor * UP
    root = replace(rig, names=rig.names[:1], parents=(-1,), rest=rig.rest[:1])
    to_rest = rig.rest[0] @ np.linalg.inv(bones.play(root)[:, 0])

    def turn(role: str) -> Array:
        return pose.turns[:, body.index(role)] @ stance.facing.T

    def key(name: str, local: Array | None, at: Array | None) -> None:
        if name not in whole.names:
            return
        rest = whole.rest[whole.index(name)]
        if local is not None:
            axes = own_axes(rest[:3, :3])
            rotations[name] = rotation.continuous(rotation.to_quaternion(axes.T @ local @ axes))
        if at is not None:
            offset = rotation.rotate(to_rest[:, :3, :3], at) + to_rest[:, :3, 3] - rest[:3, 3]
            locations[name] = offset @ np.linalg.inv(rest[:3, :3]).T

    for (upper, _, end), indices in zip(LIMBS, body.limbs, strict=True):
        key(rig.roles[end].replace("_fk", "_ik"), to_rest[:, :3, :3] @ turn(end), joints[:, indices[2]])
        key(
            rig.roles[upper].replace("_fk", "_ik_target"),
            None,
            _pole(joints[:, indices], pose.turns[:, indices[0]] @ body.frames[indices[0], :, 2]),
        )
    for foot, toe in zip(both("foot"), both("toe"), strict=True):
        if "_fk" in rig.roles.get(toe, ""):
            key(rig.roles[toe].replace("_fk", "_ik"), rotation.inverse(turn(foot)) @ turn(toe), None)
    return replace(motion, rotations=rotations, locations=locations)


def _pole(joints: Array, inwards: Array) -> Array:
    """A limb's length out from its elbow or knee. While it is straight, only the side to which it bends tells where."""
    start, middle, end = joints.swapaxes(0, 1)
    size = (rotation.length(middle - start) + rotation.length(end - middle))[:, None]
    along = rotation.unit(end - start)
    return middle + size * rotation.unit(rotation.reject(middle - start - 0.005 * size * inwards, along))


def _renamed(name: str, suffix: str) -> str:
    """As Rigify derives names: "thigh.L" gives "thigh_fk.L", and "spine.001" gives "spine_fk.001"."""
    stem, dot, rest = name.partition(".")
    return stem + suffix + dot + rest


def _with_spine(rig: Rig, whole: Rig) -> Rig:
    """The lower spine's controls hang upside down from the torso, and each turns about its bone's far end."""
    roles = rigs.detect(rig)
    if "torso" not in rig.names or not {"chest", "left_thigh"} <= set(roles):
        return rig
    tree, torso = Tree(rig.parents, rig.heads), rig.index("torso")
    lower, upper = (tree.between(torso, rig.index(roles[role])) for role in ("left_thigh", "chest"))
    column = [rig.names[bone] for bone in (*reversed(lower or [torso]), *upper)]
    roles = {role: name for role, name in roles.items() if role not in ("hips", *SPINE[:-1])}
    originals = {name: "ORG-" + name.replace("_fk", "") for name in column[: len(lower)]}
    pivots = {name: whole.heads[whole.index(bone)] for name, bone in originals.items() if bone in whole.names}
    return replace(rig, roles=roles | dict(zip(("hips", *SPINE[:-1]), column, strict=False)), pivots=pivots)
