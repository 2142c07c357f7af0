"""An armature object as a `Rig`, and what else a bake must do for it to play in Blender."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import bpy
import numpy as np

from ... import rigs
from ...core.motion import Motion, Note
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...edits.settings import Retargeting
from ...rigs import names
from . import obstacles, rigify, skin

HOME = "ikgat_home"
"""A custom property of an action that moves the object: the object's own matrix before it did."""
_NAMED_OBSTACLES = 6
_AUTO_RIG_SWITCH = "ik_fk_switch"
"""Auto-Rig Pro's, which is 1 for FK."""


def read(armature: bpy.types.Object, world: Array | None = None) -> Rig:
    """The bones to key, at rest, with the object at `world` or where it stands. For Rigify, its FK controls."""
    world = at_home(armature) if world is None else world
    if rigify.is_generated(armature):
        return rigify.controls(_rig(list(armature.data.bones), world))
    # Twist and deform bones that the rig turns by itself are left to it.
    bones = armature.data.bones
    parsed = dict(zip(bones.keys(), names.read(tuple(bones.keys())), strict=True))
    has_controls = any("fk" in name.others for name in parsed.values())
    outer = {bone for bone, name in parsed.items() if name.is_twist or (has_controls and name.is_deform)}
    moved = {name for name, _ in obstacles.on_bones(armature, outer)}
    families = [[name, *(child.name for child in bones[name].children_recursive)] for name in moved]
    driven = (family for family in families if outer.issuperset(family))
    automatic = {name for family in driven for name in family}
    return _rig([bone for bone in bones if bone.name not in automatic], world)


def for_baking(armature: bpy.types.Object, bone_map: Mapping[str, str], world: Array | None = None) -> Rig:
    """The same, recognised and with its soles."""
    world = at_home(armature) if world is None else world
    return skin.with_soles(armature, rigs.recognise(read(armature, world), bone_map), world)


def at_home(armature: bpy.types.Object) -> Array:
    """(4, 4) the object's world matrix, without the root motion that a bake has keyed on it."""
    action = armature.animation_data.action if armature.animation_data else None
    if action is None or action.get(HOME) is None:
        return np.array(armature.matrix_world)
    return parent_space(armature) @ np.reshape(action[HOME], (4, 4))


def parent_space(armature: bpy.types.Object) -> Array:
    """(4, 4) from the object's own location and rotation to the world."""
    return np.array(armature.parent.matrix_world @ armature.matrix_parent_inverse) if armature.parent else np.eye(4)


def finish(
    armature: bpy.types.Object, rig: Rig, motion: Motion, settings: Retargeting, world: Array | None = None
) -> Motion:
    """`motion` as this armature needs it keyed, with a warning of whatever will keep it from playing so."""
    notes = tuple(_warnings(armature, motion))
    if settings.rigify_ik and rigify.is_generated(armature):
        whole = _rig(list(armature.data.bones), at_home(armature) if world is None else world)
        motion = rigify.with_ik_controls(whole, rig, motion)
    locations = {name: _as_keyed(armature.data.bones[name], offsets) for name, offsets in motion.locations.items()}
    return replace(motion, locations=locations, notes=(*motion.notes, *notes))


def constants(armature: bpy.types.Object, rig: Rig, motion: Motion) -> dict[str, Array | float]:
    """By data path, the values that an action must hold for `motion` to play: a control rig's switches."""
    with_ik = any(name not in rig.names for name in motion.rotations)
    values: dict[str, Array | float] = {
        bone.path_from_id() + f'["{key}"]': float(value) for bone, key, value in _switches(armature, with_ik)
    }
    return values | {bone.path_from_id(channel): np.array(value) for bone, channel, value in _at_rest(armature)}


def hold(armature: bpy.types.Object) -> None:
    """Set those values on the armature itself, to pose it without an action."""
    for bone, key, value in _switches(armature, with_ik=False):
        bone[key] = value
    for bone, channel, values in _at_rest(armature):
        setattr(bone, channel, values)
    armature.update_tag()


def _rig(bones: list[bpy.types.Bone], world: Array) -> Rig:
    """Blender lists bones with their parents first."""
    index = {bone.name: number for number, bone in enumerate(bones)}
    return Rig(
        tuple(index),
        tuple(index[bone.parent.name] if bone.parent else -1 for bone in bones),
        world @ np.array([bone.matrix_local for bone in bones]).reshape(-1, 4, 4),
        detached=frozenset(bone.name for bone in bones if bone.parent and not bone.use_inherit_rotation),
        connected=frozenset(bone.name for bone in bones if bone.use_connect),
        has_object=True,
    )


def _as_keyed(bone: bpy.types.Bone, offsets: Array) -> Array:
    """Without Local Location, a bone moves along its parent's axes."""
    return offsets if bone.use_local_location else offsets @ np.array(bone.matrix).T


def _switches(armature: bpy.types.Object, with_ik: bool) -> Iterator[tuple[bpy.types.PoseBone, str, float]]:
    if rigify.is_generated(armature):
        return rigify.switches(armature, with_ik)
    return ((bone, _AUTO_RIG_SWITCH, 1.0) for bone in armature.pose.bones if bone.get(_AUTO_RIG_SWITCH) is not None)


def _at_rest(armature: bpy.types.Object) -> Iterator[tuple[bpy.types.PoseBone, str, tuple[float, ...]]]:
    for name in rigify.bend_controls(armature) if rigify.is_generated(armature) else ():
        bone = armature.pose.bones[name]
        yield bone, "location", (0.0, 0.0, 0.0)
        if bone.rotation_mode == "QUATERNION":
            yield bone, "rotation_quaternion", (1.0, 0.0, 0.0, 0.0)
        else:
            yield bone, "rotation_euler", (0.0, 0.0, 0.0)


def _warnings(armature: bpy.types.Object, motion: Motion) -> Iterator[Note]:
    on_bones = obstacles.on_bones(armature, {*motion.rotations, *motion.locations})
    found = [*dict.fromkeys(phrase for _, phrase in on_bones), *obstacles.on_object(armature)]
    for phrase in found[:_NAMED_OBSTACLES]:
        yield Note(
            "warning", f"The bake is overridden by {phrase}. Mute it to see the take as baked.", code="overridden"
        )
    if len(found) > _NAMED_OBSTACLES:
        yield Note(
            "warning",
            f"{len(found) - _NAMED_OBSTACLES} more constraints and drivers override the bake.",
            code="overridden",
        )
    if parent := obstacles.moving_parent(armature):
        text = (
            f"Its parent '{parent}' moves, and carries the character away from the take. Clear the parent, or its keys."
        )
        yield Note("warning", text, code="parent")
    scales = np.abs(np.array(armature.matrix_world.to_scale()))
    if scales.max() > 1.01 * scales.min():
        yield Note(
            "warning",
            f"'{armature.name}' is scaled unevenly, so limbs stretch as they turn. Apply its scale.",
            code="scale",
        )
