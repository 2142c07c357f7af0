"""Write keys in bulk: a `Motion` into a new action, each bone in its own rotation mode."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import bpy
import numpy as np

from ...core import rotation
from ...core.motion import Motion
from ...core.rotation import Array
from ...core.steps import Steps, finish
from ...edits.reduction import fit
from .. import compat

CONSTANT, LINEAR, BEZIER = 0, 1, 2
"""`Keyframe.interpolation`, by the numbers that `foreach_set` takes."""
ALIGNED = 3
"""The same for the type of a handle."""


@dataclass(frozen=True)
class Channel:
    """The keys of one property: a curve for each of its components."""

    path: str
    group: str
    frames: Array
    """(K,)"""
    values: Array
    """(K, C)"""
    interpolation: int = LINEAR
    slopes: Array | None = None
    """(K, C) for each frame, along which the handles of Bezier keys lie."""


def rate(scene: bpy.types.Scene) -> float:
    """The frames that `scene` plays in a second. Frame f is at f / rate seconds."""
    return scene.render.fps / scene.render.fps_base


def write(armature: bpy.types.Object, motion: Motion, name: str, first: float = 1, step: float = 1) -> bpy.types.Action:
    """A new action with `motion` keyed every `step` frames from `first`. `output.activate` makes it play."""
    return finish(new_action(name, armature, list(channels(armature, motion, first + step * np.arange(len(motion))))))


def channels(armature: bpy.types.Object, motion: Motion, frames: Array) -> Iterator[Channel]:
    """`motion` as the channels of `armature`'s pose bones."""
    for name, offsets in motion.locations.items():
        yield Channel(armature.pose.bones[name].path_from_id("location"), name, frames, offsets)
    for name, quaternions in motion.rotations.items():
        bone, rows = armature.pose.bones[name], slice(None if quaternions.strides[0] else 1)  # A set pose is one key.
        values = in_mode(quaternions[rows], bone.rotation_mode)
        yield Channel(bone.path_from_id(rotation_property(bone)), name, frames[rows], values)


def held(values: Mapping[str, Array | float], frame: float) -> Iterator[Channel]:
    """One key for each data path, which holds its value throughout."""
    for path, value in values.items():
        yield Channel(path, "Held", np.array([frame]), np.reshape(value, (1, -1)), CONSTANT)


def reduced(channel: Channel, angle: float, distance: float) -> Channel:
    """Few smooth keys, with which the bone strays by no more than `angle`, or `distance` in its own units."""
    # A rotation is twice the change in its quaternion, at most the sum of the changes in its Euler angles, and at
    # most the change in its angle plus twice that in its axis.
    tolerance = {
        "location": distance,
        "rotation_quaternion": angle / 2,
        "rotation_euler": angle / 3**0.5,
        "rotation_axis_angle": angle / 5**0.5,
    }[channel.path.rpartition(".")[2]]
    curve = fit(channel.values, 0.999 * tolerance)  # Blender stores keys in single precision.
    step = np.diff(channel.frames[:2]).sum() or 1
    return Channel(channel.path, channel.group, channel.frames[curve.rows], curve.values, BEZIER, curve.slopes / step)


def rotation_property(owner: bpy.types.Object | bpy.types.PoseBone) -> str:
    """The property that turns `owner`, in the rotation mode that it has."""
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")


def in_mode(quaternions: Array, mode: str) -> Array:
    """Quaternions (T, 4) with no jumps of sign, as values of a rotation mode that have no jumps either."""
    if mode == "QUATERNION":
        return quaternions
    if mode != "AXIS_ANGLE":
        return rotation.continuous_euler(rotation.from_quaternion(quaternions), mode)
    sines = rotation.length(quaternions[:, 1:])
    turned = np.flatnonzero(sines > 1e-6)
    if not len(turned):
        return np.tile((0.0, 0.0, 1.0, 0.0), (len(quaternions), 1))
    # No turn has no axis, so it borrows the next one. Through rest, the angle changes sign and the axis does not.
    nearest = turned[np.searchsorted(turned, np.arange(len(sines))).clip(max=len(turned) - 1)]
    axes = rotation.continuous(rotation.unit(quaternions[nearest, 1:]))
    halves = np.arctan2(rotation.dot(quaternions[:, 1:], axes), quaternions[:, 0])
    return np.column_stack([2 * np.unwrap(halves), axes])


def new_action(name: str, owner: bpy.types.Object, keyed: list[Channel]) -> Steps[bpy.types.Action]:
    """An action for `owner`, which is not left behind if the work fails or is abandoned."""
    action = compat.new_action(name, owner)
    try:
        for done, channel in enumerate(keyed):
            yield done / len(keyed)
            for index in range(channel.values.shape[1]):
                _fill(compat.new_curve(action, channel.path, index, channel.group), channel, index)
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    return action


def _fill(curve: bpy.types.FCurve, channel: Channel, index: int) -> None:
    # Arrays of the very types that Blender stores are copied up to ten times as fast. `FCurve.update`
    # would take longer than all the rest, to sort keys that are in order already.
    pairs = np.empty((len(channel.values), 2), np.float32)
    pairs[:, 0], pairs[:, 1] = channel.frames, channel.values[:, index]
    curve.auto_smoothing = "NONE"
    curve.keyframe_points.add(len(pairs))
    curve.keyframe_points.foreach_set("co", pairs.ravel())
    curve.keyframe_points.foreach_set("interpolation", np.full(len(pairs), channel.interpolation, np.uint8))
    if channel.slopes is None:
        curve.keyframe_points.handles_recalc()
        return
    # A Bezier span whose handles reach a third of the way is the cubic with those slopes.
    thirds = np.diff(channel.frames, prepend=channel.frames[0] - 1, append=channel.frames[-1] + 1) / 3
    along = np.column_stack([np.ones(len(pairs)), channel.slopes[:, index]])
    for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
        curve.keyframe_points.foreach_set(f"handle_{side}_type", np.full(len(pairs), ALIGNED, np.uint8))
        curve.keyframe_points.foreach_set(f"handle_{side}", (pairs + reach[:, None] * along).astype(np.float32).ravel())


def read(curve: bpy.types.FCurve) -> Array:
    """(K, 2) the frame and value of each key."""
    pairs = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", pairs)
    return pairs.reshape(-1, 2)
