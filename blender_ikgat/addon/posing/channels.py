"""Pose bones' channels as a `Motion`, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ...core.motion import Motion
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...posing import Joint
from ..actions import keys
from ..actions.rest import AT_REST

Sampler = Callable[[Any, str], Array]
"""Gives the (T, C) values of a pose bone's property."""


def now(bone: Any, channel: str) -> Array:
    return np.array([getattr(bone, channel)[:]])


def read(armature: Any, rig: Rig, sample: Sampler = now) -> Motion:
    rotations, locations = {}, {}
    for name in rig.names:
        bone = armature.pose.bones[name]
        turns = sample(bone, keys.rotation_property(bone))
        rotations[name] = np.array([_quaternion(each, bone.rotation_mode) for each in turns.tolist()])
        locations[name] = sample(bone, "location") @ np.linalg.inv(_to_channel(bone))
    return Motion(rotations, locations, 30.0)


def values(armature: Any, motion: Motion, sample: Sampler = now) -> Iterator[tuple[Any, str, Array]]:
    """Each bone, property and (T, C) values that give `motion`, in the form that is nearest to the sampled ones."""
    for name, quaternions in motion.rotations.items():
        bone = armature.pose.bones[name]
        channel = keys.rotation_property(bone)
        if bone.rotation_mode != "QUATERNION":
            pairs = zip(quaternions.tolist(), sample(bone, channel).tolist(), strict=True)
            quaternions = np.array([_in_mode(Quaternion(new), bone.rotation_mode, old) for new, old in pairs])
        yield bone, channel, quaternions
    for name, offsets in motion.locations.items():
        yield armature.pose.bones[name], "location", offsets @ _to_channel(armature.pose.bones[name])


def _quaternion(values: Sequence[float], mode: str) -> Sequence[float]:
    if mode == "QUATERNION":
        return values
    return (Quaternion(values[1:], values[0]) if mode == "AXIS_ANGLE" else Euler(values, mode).to_quaternion())[:]


def _in_mode(turn: Quaternion, mode: Any, near: Sequence[float]) -> Sequence[float]:
    if mode != "AXIS_ANGLE":
        return turn.to_euler(mode, Euler(near, mode))[:]
    axis, angle = turn.to_axis_angle()
    sign = -1 if axis.dot(near[1:]) < 0 else 1
    return (sign * angle - 2 * np.pi * round((sign * angle - near[0]) / (2 * np.pi)), *(sign * axis)[:])


def _to_channel(bone: Any) -> Array:
    """From a location in `scaled` to the channel's, which is not scaled, and may be in the parent's axes."""
    axes = np.eye(3) if bone.bone.use_local_location else np.array(bone.bone.matrix).T
    return _scale(bone)[:, None] * axes


def _scale(bone: Any) -> Array:
    scale = np.array(bone.scale[:])
    return np.where(np.abs(scale) > 1e-4, scale, 1.0)  # A bone that is scaled away to hide it counts as whole.


def scaled(armature: Any, rig: Rig) -> Rig:
    """`rig` with its bones' present scales as part of its rest, since a `Motion` has none."""
    scales = np.array([(*_scale(armature.pose.bones[name]), 1) for name in rig.names])
    if np.allclose(scales, 1):
        return rig
    rest = rig.rest.copy()
    for bone, parent in enumerate(rig.parents):
        carried = np.eye(4) if parent < 0 else rest[parent] @ np.linalg.inv(rig.rest[parent])
        rest[bone] = carried @ rig.rest[bone] * scales[bone]
    return replace(rig, rest=rest)


def joints(armature: Any, rig: Rig) -> dict[str, Joint]:
    """The settings in the Inverse Kinematics panel of each bone that has any."""

    def limit(bone: Any, axis: str) -> tuple[float, float] | None:
        if getattr(bone, f"lock_ik_{axis}"):
            return 0.0, 0.0
        limited = getattr(bone, f"use_ik_limit_{axis}")
        return (getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}")) if limited else None

    def joint(bone: Any) -> Joint:
        x, y, z = (limit(bone, axis) for axis in "xyz")
        return Joint((x, y, z), (bone.ik_stiffness_x, bone.ik_stiffness_y, bone.ik_stiffness_z))

    return {name: found for name in rig.names if (found := joint(armature.pose.bones[name])) != Joint()}


class Snapshot:
    """Every channel and switch of an armature's pose, to go back to."""

    def __init__(self, armature: Any) -> None:
        bones = armature.pose.bones
        self._armature = armature
        self.channels = {(bone.name, channel): getattr(bone, channel)[:] for bone in bones for channel in AT_REST}
        self._switches = [
            (bone, key, value) for bone in bones for key, value in bone.items() if isinstance(value, int | float)
        ]

    def changed(self) -> list[tuple[Any, str]]:
        """The bones and their channels, or switches, that differ by now."""
        bones = self._armature.pose.bones
        channels = ((bones[name], channel, old) for (name, channel), old in self.channels.items())
        return [
            *((bone, channel) for bone, channel, old in channels if np.abs(now(bone, channel) - old).max() > 1e-6),
            *((bone, f'["{key}"]') for bone, key, old in self._switches if bone[key] != old),
        ]

    def restore(self) -> None:
        for (name, channel), old in self.channels.items():
            setattr(self._armature.pose.bones[name], channel, old)
        for bone, key, old in self._switches:
            if bone[key] != old:
                bone[key] = old
        self._armature.update_tag()
