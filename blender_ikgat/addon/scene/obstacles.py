"""Constraints and drivers that would keep an armature from playing its keys as they were baked."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import bpy
import numpy as np

from .. import compat
from ..actions import keys

_CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")
_HARMLESS = ("COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME")


def on_bones(armature: bpy.types.Object, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each of these bones that a constraint or a driver moves or turns, with a phrase that names the culprit."""
    driven = _driven(armature)
    for bone in armature.pose.bones:
        for constraint in _active(bone):
            phrase = f"the constraint '{constraint.name}' on the bone '{bone.name}'"
            yield from ((each.name, phrase) for each in _reached(bone, constraint) if each.name in names)
        for channel in _CHANNELS if driven and bone.name in names else ():
            if bone.path_from_id(channel) in driven:
                yield bone.name, f"the driver on {channel} of the bone '{bone.name}'"


def on_object(armature: bpy.types.Object) -> Iterator[str]:
    """Such phrases for the object itself, which the bake takes to stay where it is."""
    yield from (f"the constraint '{constraint.name}' on the object" for constraint in _active(armature))
    yield from (f"the driver on {channel} of the object" for channel in _CHANNELS if channel in _driven(armature))


def moving_parent(armature: bpy.types.Object) -> str:
    """The name of an object above `armature` that is animated, driven or constrained, or ""."""
    parent = armature.parent
    while parent:
        data = parent.animation_data
        users = (
            [data, *(strip for track in data.nla_tracks if not track.mute for strip in track.strips)] if data else []
        )
        if any(np.ptp(keys.read(c)[:, 1]) > 1e-6 for user in users for c in compat.playing(user) if not c.is_empty):
            return parent.name
        if any(on_object(parent)):
            return parent.name
        parent = parent.parent
    return ""


def _driven(armature: bpy.types.Object) -> set[str]:
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    return {driver.data_path for driver in drivers if not driver.mute}


def _active(owner: bpy.types.Object | bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    return [
        each
        for each in owner.constraints
        if each.enabled and each.is_valid and each.influence and each.type not in _HARMLESS
    ]


def _reached(bone: bpy.types.PoseBone, constraint: bpy.types.Constraint) -> list[bpy.types.PoseBone]:
    """IK moves a chain of parents too."""
    if constraint.type not in ("IK", "SPLINE_IK"):
        return [bone]
    chain = [bone, *bone.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
    return chain[: constraint.chain_count or None]
