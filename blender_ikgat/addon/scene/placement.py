"""A take's own space, in metres with Z up, and where that lies in the world.

The armature's matrix in that space is fixed at the take's first bake. So wherever the object or its parent is put
afterwards, the take goes along, and every later bake gives the same keys. Nothing here depends on the playhead.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...core.rotation import Array
from .. import compat
from .armature import HOME

_CHANNELS: Final = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def home(take: Any) -> Array | None:
    """(4, 4) the armature's matrix in the take's space, or None if that has to be worked out."""
    return np.reshape(take.home, (4, 4)) if take.home_key == _key(take) else None


def settle(take: Any, matrix: Array) -> None:
    take.home, take.home_key = matrix.ravel().tolist(), _key(take)


def keeps_place(take: Any) -> bool:
    """Whether its source's coordinates are the world's. If not, it starts where the character stands."""
    return not (take.source and take.source.ikgat.version) or take.source.ikgat.keep_place


def first_home(take: Any, scene: Any) -> Array:
    """(4, 4) for a take that has none. One that starts at the character is turned as the character's others are."""
    armature = take.id_data
    others = (each for each in (take, *armature.ikgat.takes) if each.home_key.startswith(_bones(armature)))
    if not keeps_place(take) and (other := next(others, None)):
        return np.reshape(other.home, (4, 4))
    unit = 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length
    return np.diag([unit, unit, unit, 1.0]) @ standing(armature)


def to_world(take: Any, scene: Any) -> Array:
    """(4, 4) from the take's space to the world."""
    matrix = home(take)
    return standing(take.id_data) @ np.linalg.inv(first_home(take, scene) if matrix is None else matrix)


def standing(owner: Any) -> Array:
    """(4, 4) an object's world matrix before its keys, or those of its parents, start to move it."""
    matrix, data = np.array(owner.matrix_world), owner.animation_data
    strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips] if data else []
    if (basis := basis_at_rest(owner, [data, *strips])) is not None:
        matrix = matrix @ np.array(owner.matrix_basis.inverted_safe() @ basis)
    if owner.parent:
        matrix = standing(owner.parent) @ np.array(owner.parent.matrix_world.inverted_safe()) @ matrix
    return matrix


def basis_at_rest(owner: Any, users: Sequence[Any]) -> Matrix | None:
    """The object's own matrix at the start of the first of `users` that moves it. None if none does."""
    for user in users:
        if user and user.action and HOME in user.action:
            return Matrix(np.reshape(user.action[HOME], (4, 4)).tolist())
        if curves := [c for c in compat.playing(user) if c.data_path in _CHANNELS and not (c.mute or c.is_empty)]:
            values = {name: list(getattr(owner, name)) for name in _CHANNELS}
            for curve in curves:
                values[curve.data_path][curve.array_index] = curve.keyframe_points[0].co.y
            return Matrix.LocRotScale(values["location"], _rotation(values, owner.rotation_mode), values["scale"])
    return None


def _rotation(values: dict[str, list[float]], mode: str) -> Quaternion | Euler:
    if mode == "QUATERNION":
        return Quaternion(values["rotation_quaternion"]).normalized()
    angle, *axis = values["rotation_axis_angle"]
    return Quaternion(axis, angle) if mode == "AXIS_ANGLE" else Euler(values["rotation_euler"], mode)


def _key(take: Any) -> str:
    where = "world" if keeps_place(take) else f"{take.reading.mirror} {take.reading.subject}"
    return _bones(take.id_data) + where


def _bones(armature: Any) -> str:
    """It changes when the object's transform is applied, which leaves a stored matrix meaningless."""
    rest = [(*np.ravel(bone.matrix_local), bone.length) for bone in armature.data.bones[:1]]
    return f"{zlib.crc32((np.round(rest, 3) + 0.0).tobytes()):08x} "
