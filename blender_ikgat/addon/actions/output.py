"""Put a baked action to work on an armature, with whatever played there before kept safe."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.motion import Note
from ...core.rotation import Array
from .. import compat
from ..scene.armature import HOME
from . import keys

FINGERPRINT = "ikgat_keys"
"""A custom property of a baked action, by which edits to it are told."""


def activate(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    """Make `action` the active one. The one before it gets a fake user, so that saving does not lose it."""
    data = armature.animation_data or armature.animation_data_create()
    if data.action and not data.action.library:
        data.action.use_fake_user = True
    go_home(armature)
    compat.assign(data, action)
    data.action_blend_type, data.action_influence = "REPLACE", 1.0


def go_home(armature: bpy.types.Object) -> None:
    """Put the object back where it stood before the playing action moved it."""
    if (action := armature.animation_data.action) and action.get(HOME) is not None:
        armature.matrix_basis = Matrix(np.reshape(action[HOME], (4, 4)).tolist())


def is_as_baked(action: bpy.types.Action | None) -> bool:
    return action is not None and action.get(FINGERPRINT) == fingerprint(action)


def unblock(armature: bpy.types.Object, destination: str) -> list[Note]:
    """Switch off what would keep a bake from playing."""
    data, notes = armature.animation_data, []
    for track in (track for track in data.nla_tracks if track.is_solo):
        track.is_solo = False
        notes.append(
            Note("repaired", f"Solo was switched off on the NLA track '{track.name}', which hid the take.", code="nla")
        )
    if destination == "nla" and not data.use_nla:
        data.use_nla = True
        notes.append(Note("repaired", "The NLA was switched on, so that the take's strip plays.", code="nla"))
    return notes


def place(armature: bpy.types.Object, action: bpy.types.Action, destination: str) -> list[Note]:
    """Send `action` to one of `properties.DESTINATIONS`."""
    data = armature.animation_data or armature.animation_data_create()
    if destination == "nla":
        _push_down(data)
        strip = _new_strip(data, action)
        compat.assign(strip, action)
        strip.extrapolation = "HOLD" if len(data.nla_tracks) == 1 else "NOTHING"
        return []
    user = _earlier_bake(data) if destination == "replace" else None
    if user and any(
        take.action == user.action and take.source != armature.ikgat.source for take in armature.ikgat.takes
    ):
        user = None  # That is another take's.
    if user is None:
        activate(armature, action)
        return []
    earlier = user.action
    if not is_as_baked(earlier):
        reason = "has been edited"
    elif earlier.library or earlier.users - earlier.use_fake_user - _listings(armature, earlier) > 1:
        reason = "is used elsewhere too"
    else:
        go_home(armature)
        _replace(user, action)
        return []
    activate(armature, action)
    return [
        Note("warning", f"'{earlier.name}' {reason}, so it was kept, and the keys are in '{action.name}'.", code="kept")
    ]


def seal(action: bpy.types.Action, channels: Iterable[keys.Channel]) -> None:
    """Record what was baked into `action`. This is `fingerprint`, without reading the keys back."""
    action[FINGERPRINT] = _digest(
        (channel.path, index, channel.frames, values, np.full(len(values), channel.interpolation))
        for channel in channels
        for index, values in enumerate(channel.values.T)
    )


def fingerprint(action: bpy.types.Action) -> str:
    """It changes with any edit to the curves."""

    def contents(curve: bpy.types.FCurve) -> tuple[str, int, Array, Array, Array]:
        interpolation = np.empty(len(curve.keyframe_points), np.uint8)
        curve.keyframe_points.foreach_get("interpolation", interpolation)
        altered = curve.mute or curve.modifiers or curve.extrapolation != "CONSTANT"
        frames, values = keys.read(curve).T
        return curve.data_path, -1 if altered else curve.array_index, frames, values, interpolation

    return _digest(map(contents, compat.curves(action)))


def _digest(curves: Iterable[tuple[str, int, Array, Array, Array]]) -> str:
    """A sum over the curves, so that their order is of no account."""
    total = 0
    for path, index, frames, values, interpolation in curves:
        parts = (frames.astype("<f4"), values.astype("<f4"), interpolation.astype("u1"))
        total += zlib.crc32(f"{path}{index}".encode() + b"".join(part.tobytes() for part in parts))
    return f"{total:x}"


def _earlier_bake(data: Any) -> Any:
    """The animation data or the topmost strip, if it plays a baked action."""
    users = [data, *(strip for track in reversed(data.nla_tracks) for strip in track.strips if not track.mute)]
    users = users[:1] if data.action else users
    return next((user for user in users if user.action and FINGERPRINT in user.action), None)


def _listings(armature: bpy.types.Object, action: bpy.types.Action) -> int:
    return sum(take.action == action for take in armature.ikgat.takes)


def _replace(user: Any, action: bpy.types.Action) -> None:
    earlier, name = user.action, user.action.name
    action.use_fake_user = earlier.use_fake_user
    is_strip = isinstance(user, bpy.types.NlaStrip)
    moved_by = user.frame_start - user.action_frame_start if is_strip else 0
    compat.assign(user, action)
    if is_strip:
        user.action_frame_start, user.action_frame_end = action.frame_range[:]
        user.frame_start_ui = action.frame_range[0] + moved_by
    bpy.data.actions.remove(earlier)
    action.name = name


def _push_down(data: Any) -> None:
    """The active action plays over every strip, so it becomes a strip itself."""
    if data.action:
        strip = _new_strip(data, data.action)
        compat.copy_slot(data, strip)
        strip.blend_type, strip.extrapolation = data.action_blend_type, data.action_extrapolation
        data.action = None


def _new_strip(data: Any, action: bpy.types.Action) -> bpy.types.NlaStrip:
    track = data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    strip.frame_start_ui = action.frame_range[0]
    return strip
