"""A character's clips: which there are, and what Blender shows when each plays alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Final, TypeVar

import bpy
import numpy as np

from ...core.rotation import Array
from ...core.steps import finish
from .. import compat
from ..actions import keys, rest, stamps
from ..actions.take_list import Clip
from ..scene import clips as clip_files
from ..scene import placement, sampling
from ..scene.sampling import Target
from . import curves
from .temporary import Changes

K = TypeVar("K")

EVEN_SPACING: Final = 0.01
"""Keys whose gaps differ by less than this many frames are a capture's own samples."""


def others(armature: Any, parts: Sequence[Any], takes: Sequence[Clip], scene: Any) -> list[Clip]:
    """The clips that are none of `takes`: those that the character holds, and unused ones that fit its bones."""
    held, listed = _held(armature), {take.action for take in takes}
    unused = [each for each in bpy.data.actions if each.users == each.use_fake_user and _is_wanted(each, scene)]
    fitting = [each for each in dict.fromkeys([*held, *unused]) if compat.moves_bones(each, armature)]
    found = {action: clip_files.title(action, armature) for action in fitting}
    for owner in _animated(parts):
        if isinstance(owner, bpy.types.Key):  # Clips of the face alone. An action that is only active plays along.
            companions = {_part_in(owner, each, name)[0] for each, name in found.items()}
            stored = (user.action for user, track in _users(owner) if track)
            found |= {action: action.name for action in stored if action not in companions}
    return [_clip(name, action, scene) for action, name in found.items() if action not in listed]


def timing(clip: Clip) -> tuple[Array, float]:
    """The frames to sample and how many are in a second: every frame, or every key of a faster capture."""
    first, last = clip.action.frame_range[:]
    densest = max(compat.curves(clip.action), key=lambda curve: len(curve.keyframe_points), default=None)
    keyed = keys.read(densest)[:, 0].astype(float) if densest else np.zeros(0)
    gaps = np.diff(keyed) if len(keyed) > 3 else np.ones(1)
    usual = np.abs(gaps - np.median(gaps)) < EVEN_SPACING + 3e-7 * abs(last)
    step = min(gaps[usual].mean(), 1.0) if usual.mean() > 0.9 else 1.0
    count = max(round((last - first) / step), int(last > first))
    return np.linspace(first, last, count + 1), clip.rate * (count / (last - first) if count else 1)


@contextmanager
def at_rest(armature: Any, parts: Sequence[Any], clips: Sequence[Clip]) -> Iterator[None]:
    """With none of `clips` playing, and the armature in its rest position."""
    with Changes() as changes:
        _stop(changes, armature, parts, clips)
        changes.set(armature.data, "pose_position", "REST")
        yield


@contextmanager
def playing(clip: Clip, armature: Any, parts: Sequence[Any], clips: Sequence[Clip]) -> Iterator[None]:
    """With `clip` playing alone, on the armature and on whichever of `parts` have keys in it."""
    with Changes() as changes:
        shares = {owner: _part_in(owner, clip.action, clip.name) for owner in _animated(parts)}
        _stop(changes, armature, parts, clips)
        changes.set(armature.data, "pose_position", "POSE")
        if compat.moves_bones(clip.action, armature):
            compat.play(armature.animation_data, clip.action, armature)
        for owner, (action, slot) in shares.items():
            if action:
                _assign(owner.animation_data, action, slot)
        yield


def matrices(targets: Mapping[K, Target], frames: Array, scene: Any) -> dict[K, Array]:
    """(T, 4, 4) where each target is in the world."""
    player = curves.Player(frames)
    found = {name: known for name, target in targets.items() if (known := player.world(target)) is not None}
    if left := [name for name in targets if name not in found]:
        sampled = finish(sampling.evaluate([targets[name] for name in left], frames, scene))
        found |= dict(zip(left, sampled.swapaxes(0, 1), strict=True))
    return {name: np.broadcast_to(each, (len(frames), 4, 4)) for name, each in found.items()}


def weights(shapes: Mapping[K, Any], frames: Array, scene: Any) -> dict[K, Array]:
    """(T,) the value of each shape key that is keyed or driven."""
    with Changes() as changes:
        gauges = {}
        for name, block in shapes.items():
            data, path = block.id_data.animation_data, block.path_from_id("value")
            if data and any(curve.data_path == path for curve in (*data.drivers, *compat.playing(data))):
                # An empty that a driver moves by the value can be sampled without evaluating the mesh.
                gauges[name] = Target(gauge := changes.made(bpy.data.objects.new(".IK-GAT", None)))
                driver: Any = gauge.driver_add("location", 0).driver
                driver.type, source = "SUM", driver.variables.new().targets[0]
                source.id_type, source.id, source.data_path = "KEY", block.id_data, path
        return {name: each[:, 0, 3] for name, each in matrices(gauges, frames, scene).items()} if gauges else {}


def _clip(name: str, action: Any, scene: Any) -> Clip:
    stamp = stamps.of(action)
    return Clip(name, action, (stamp and stamp.rate) or keys.rate(scene), bool(stamp and stamp.loop))


def _is_wanted(unused: Any, scene: Any) -> bool:
    """Not if a later bake took its place, or if it last played on a character that is in another scene."""
    owners: list[Any] = [bpy.data.objects.get(slot.name_display) for slot in getattr(unused, "slots", ())]
    if stamps.is_superseded(unused) or any(
        owner and owner.users_scene and scene not in owner.users_scene for owner in owners
    ):
        return False
    return unused.use_fake_user or stamps.of(unused) is None


def _users(owner: Any) -> list[tuple[Any, str]]:
    """Its animation data and its strips, where they have an action, each with its track's name."""
    data = owner.animation_data
    strips = [(strip, track.name) for track in data.nla_tracks for strip in track.strips] if data else []
    return [(user, name) for user, name in [(data, ""), *strips] if user and user.action]


def _held(owner: Any) -> list[Any]:
    return [user.action for user, _ in _users(owner)]


def _animated(parts: Sequence[Any]) -> list[Any]:
    """The objects and the sets of shape keys that have animation data."""
    owners = [*parts, *(each.data.shape_keys for each in parts if each.type == "MESH")]
    return [owner for owner in dict.fromkeys(owners) if owner and owner.animation_data]


def _part_in(owner: Any, action: Any, name: str) -> tuple[Any, Any]:
    """The action and slot that `owner` has in a clip. An importer shares the action, or gives its name to a track."""
    found = next((user for user, track in _users(owner) if user.action == action or track == name), None)
    return (found.action, getattr(found, "action_slot", None)) if found else (None, None)


def _assign(data: Any, action: Any, slot: Any) -> None:
    data.action = action
    if slot:
        data.action_slot = slot


def _stop(changes: Changes, armature: Any, parts: Sequence[Any], clips: Sequence[Clip]) -> None:
    """Take the clips off the character, and put what they moved back at rest. Parts keep any other animation."""
    if armature.animation_data is None:
        armature.animation_data_create()
        changes.callback(armature.animation_data_clear)
    for channel in rest.AT_REST:
        changes.callback(setattr, armature, channel, getattr(armature, channel)[:])
        armature.pose.bones.foreach_get(
            channel, values := np.empty(len(armature.pose.bones) * len(rest.AT_REST[channel]), np.float32)
        )
        changes.callback(armature.pose.bones.foreach_set, channel, values)
    data = armature.animation_data
    sounding = [data, *(strip for track in data.nla_tracks if not track.mute for strip in track.strips)]
    if (home := placement.basis_at_rest(armature, sounding)) is not None:
        armature.matrix_basis = home
    moved = {curve.data_path.rpartition(".")[0] for user in sounding for curve in compat.playing(user)}
    rest.reset(armature, [bone.name for bone in armature.pose.bones if bone.path_from_id() in moved])
    sharing = [owner for owner in _animated(parts) if any(_part_in(owner, c.action, c.name)[0] for c in clips)]
    for data in (owner.animation_data for owner in (armature, *sharing)):
        changes.callback(_assign, data, data.action, getattr(data, "action_slot", None))
        data.action = None
        for name, value in (("use_nla", False), ("action_influence", 1.0), ("action_blend_type", "REPLACE")):
            changes.set(data, name, value)
