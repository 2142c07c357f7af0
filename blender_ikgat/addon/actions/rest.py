"""A bake counts on every channel that it does not key being at rest. These functions see that it is."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import bpy
import numpy as np

from ...core.motion import Motion
from ...core.rotation import Array
from ...core.skeleton import Rig
from .. import compat
from . import keys

AT_REST = {
    "location": (0, 0, 0),
    "scale": (1, 1, 1),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


def carriers(rig: Rig, motion: Motion) -> tuple[str, ...]:
    """The bones that `motion` keys and all above them. Fingers with no keys, faces and props keep their pose."""
    wanted = {*motion.rotations, *motion.locations}
    for name, parent in zip(reversed(rig.names), reversed(rig.parents), strict=True):
        if name in wanted and parent >= 0:
            wanted.add(rig.names[parent])
    return (*(name for name in rig.names if name in wanted), *sorted(wanted.difference(rig.names)))


def animated(armature: bpy.types.Object) -> set[str]:
    """The bones that the active action moves. Once it stops playing, they stay as it happened to leave them."""
    owners = {curve.data_path.rpartition(".")[0] for curve in compat.playing(armature.animation_data)}
    return {bone.name for bone in armature.pose.bones if bone.path_from_id() in owners}


def reset(armature: bpy.types.Object, bones: Iterable[str]) -> None:
    """Clear what an earlier action, or the user, left in `bones`."""
    for name in bones:
        bone = armature.pose.bones[name]
        for channel in ("location", keys.rotation_property(bone), "scale"):
            setattr(bone, channel, AT_REST[channel])


def overridden(
    armature: bpy.types.Object, bones: Iterable[str], keyed: Collection[str], over_active: bool
) -> dict[str, Array]:
    """The rest value of each channel of `bones` that is not `keyed`, and that NLA strips would move.

    With `over_active`, the action that plays now counts too: it is about to become a strip.
    """
    data = armature.animation_data
    if data is None:
        return {}
    users: list[Any] = [strip for track in data.nla_tracks if not track.mute for strip in track.strips]
    users += [data] * over_active
    moved = {curve.data_path for user in users for curve in compat.playing(user)}.difference(keyed)
    paths = ((armature.pose.bones[name].path_from_id(channel), channel) for name in bones for channel in AT_REST)
    return {path: np.array(AT_REST[channel]) for path, channel in paths if path in moved} if moved else {}
