"""Where objects and bones are over time, worked out from their curves: many times as fast as stepping a scene."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from ...core import rotation
from ...core.rotation import Array
from ...formats.animation import affine
from .. import compat
from ..actions import keys
from ..scene import sampling
from ..scene.sampling import Target

_NO_DELTAS: Final = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
    "delta_scale": (1, 1, 1),
}


class Player:
    """Forward kinematics at `frames`, for whatever only its own channels and its parents move."""

    def __init__(self, frames: Array) -> None:
        self._frames, self._known = frames, dict[Target, Array | None]()
        self._curves: dict[Any, dict[str, list[Any]] | None] = {}

    def world(self, target: Target) -> Array | None:
        """(T, 4, 4), or (1, 4, 4) if it stands still. None if only Blender can tell."""
        if target not in self._known:
            if target.object not in self._curves:
                self._curves[target.object] = _by_path(target.object)
            curves = self._curves[target.object]
            self._known[target] = None if curves is None else self._world(target, curves)
        return self._known[target]

    def _world(self, target: Target, curves: dict[str, list[Any]]) -> Array | None:
        owner: Any = target.object.pose.bones[target.bone] if target.bone else target.object
        link = _bone_link(owner) if target.bone else _object_link(owner)
        if link is None or owner.constraints:
            return None
        parent, offset = link
        if (above := np.eye(4)[None] if parent is None else self.world(parent)) is None:
            return None
        if target.bone and target.object.data.pose_position == "REST":
            return above @ offset
        location, turn, scale = (
            self._channel(owner, name, curves.get(owner.path_from_id(name), []))
            for name in ("location", keys.rotation_property(owner), "scale")
        )
        location = location * (not (target.bone and owner.bone.use_connect))
        local = offset @ affine(_matrices(turn, owner.rotation_mode) * scale[:, None], location)
        return above.astype(np.float32, copy=False) @ local.astype(np.float32)

    def _channel(self, owner: Any, name: str, curves: list[Any]) -> Array:
        columns = [np.array([value]) for value in getattr(owner, name)]
        for curve in curves:
            is_held = len(curve.keyframe_points) == 1 and not curve.modifiers
            columns[curve.array_index] = sampling.sample(curve, self._frames[: 1 if is_held else None])
        return np.stack(np.broadcast_arrays(*columns), -1, dtype=float)


def _by_path(owner: Any) -> dict[str, list[Any]] | None:
    """The curves that play on an object. None if drivers, the NLA or an IK chain have a say too."""
    data, found = owner.animation_data, dict[str, list[Any]]()
    if data and (data.drivers or (data.use_nla and data.nla_tracks) or data.action_influence != 1):
        return None
    if owner.pose and any(each.type.endswith("IK") for bone in owner.pose.bones for each in bone.constraints):
        return None
    for curve in compat.playing(data):
        if not (curve.mute or curve.is_empty or (curve.group and curve.group.mute)):
            found.setdefault(curve.data_path, []).append(curve)
    return None if found.keys() & _NO_DELTAS else found


def _bone_link(posed: Any) -> tuple[Target, Array] | None:
    """What a bone hangs from, and where it rests in that."""
    bone = posed.bone
    if not (bone.use_inherit_rotation and bone.use_local_location and bone.inherit_scale == "FULL"):
        return None
    if bone.parent is None:
        return Target(posed.id_data), np.array(bone.matrix_local)
    return Target(posed.id_data, bone.parent.name), np.linalg.solve(bone.parent.matrix_local, bone.matrix_local)


def _object_link(owner: Any) -> tuple[Target | None, Array] | None:
    if owner.rigid_body or any(getattr(owner, name)[:] != none for name, none in _NO_DELTAS.items()):
        return None
    if owner.parent is None:
        return None, np.eye(4)
    offset = np.array(owner.matrix_parent_inverse)
    if owner.parent_type == "OBJECT" and owner.parent.type != "CURVE":
        return Target(owner.parent), offset
    bone = owner.parent.data.bones.get(owner.parent_bone) if owner.parent_type == "BONE" else None
    if bone is None or bone.use_relative_parent:
        return None
    offset[1, 3] += bone.length  # It hangs from the bone's tail.
    return Target(owner.parent, bone.name), offset


def _matrices(values: Array, mode: str) -> Array:
    if mode == "QUATERNION":
        return rotation.from_quaternion(np.where(values.any(1, keepdims=True), values, (1, 0, 0, 0)))
    if mode == "AXIS_ANGLE":
        return rotation.about(rotation.unit(values[:, 1:]), values[:, 0])
    return rotation.from_euler(values, mode)
