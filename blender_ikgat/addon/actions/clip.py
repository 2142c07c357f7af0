"""From a motion to an action that plays it on an armature: the one way, for the panel and the command."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core import rotation
from ...core.errors import RigError
from ...core.motion import Motion
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...core.steps import Steps
from ..scene import armature as armatures
from ..scene import placement
from . import baked_keys, bone_sets, keys, rest, stamps


def new(
    name: str,
    armature: Any,
    rig: Rig,
    motion: Motion,
    frames: Array,
    choices: Any = None,
    *,
    loop: bool = False,
    home: Array | None = None,
) -> Steps[tuple[bpy.types.Action, tuple[str, ...]]]:
    """An action with `motion` on `frames`, and the bones that must be at rest wherever it says nothing.

    `choices` is the Output panel's group. With none, every bone is keyed on every frame.
    `home` is the matrix of the armature at which `rig` was read, if that is not where it stands.
    """
    part = choices.bones if choices else "all"
    bones = bone_sets.chosen(armature, rig, {*motion.rotations, *motion.locations}, part)
    if not bones:
        raise RigError("None of the selected bones is one that the take moves. Select some in Pose mode, or bake all.")
    switches = armatures.constants(armature, rig, motion)
    if part in ("upper_body", "lower_body"):
        ours = bone_sets.chosen(armature, rig, armature.pose.bones.keys(), part)
        paths = tuple(armature.pose.bones[bone].path_from_id() for bone in ours)
        switches = {path: value for path, value in switches.items() if path.startswith(paths)}
    motion = replace(motion, rotations=_only(motion.rotations, bones), locations=_only(motion.locations, bones))
    channels = list(keys.channels(armature, motion, frames))
    home = armatures.at_home(armature) if home is None else home
    basis = np.array(placement.basis_at_rest(armature, [armature.animation_data]) or armature.matrix_basis)
    if moves_object := motion.carrier is not None and rig.roles["hips"] in bones:
        channels += _object_channels(armature, basis @ np.linalg.inv(home) @ motion.carrier @ home, frames)
    if choices and choices.reduce:
        distance = choices.distance / rotation.length(home[:3, :3].T).max()
        legs = bone_sets.chosen(armature, rig, bones, "lower_body")  # Their errors slide the feet.
        channels = [keys.reduced(each, choices.angle / (1 + (each.group in legs)), distance) for each in channels]
    posed = rest.carriers(rig, motion) if part == "all" else tuple(bones)
    over_active = choices is not None and choices.destination == "nla"
    channels += keys.held(
        rest.overridden(armature, posed, {c.path for c in channels}, over_active) | switches, frames[0]
    )
    action = yield from keys.new_action(name, armature, channels)
    stamps.put(action, stamps.Stamp(name, motion.fps, frames[0], frames[-1], loop, frames[0], motion.fps, action.name))
    if choices:
        baked_keys.record(action, armature, channels)
    if moves_object:
        action[armatures.HOME] = basis.ravel().tolist()
    return action, posed


def _only(tracks: Mapping[str, Array], bones: Collection[str]) -> dict[str, Array]:
    return {name: track for name, track in tracks.items() if name in bones}


def _object_channels(armature: Any, local: Array, frames: Array) -> list[keys.Channel]:
    quaternions = rotation.continuous(rotation.to_quaternion(local[:, :3, :3] / armature.scale[:]))
    turns = keys.in_mode(quaternions, armature.rotation_mode)
    tracks = {"location": local[:, :3, 3], keys.rotation_property(armature): turns}
    return [keys.Channel(path, "Object Transforms", frames, values) for path, values in tracks.items()]
