"""What a finished drag leaves in the action: auto-keys, or a correction that fades over the take."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...core.errors import IKGATError
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...posing import Poser
from .. import compat
from ..actions import keys
from . import channels


def auto_key(context: Any, changed: Iterable[tuple[Any, str]]) -> None:
    """Key these channels of these bones, if and as the user's auto-keying settings say."""
    tools = context.scene.tool_settings
    if not tools.use_keyframe_insert_auto:
        return
    wanted = {
        "INSERTKEY_REPLACE": tools.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_AVAILABLE": context.preferences.edit.use_keyframe_insert_available,
        "INSERTKEY_CYCLE_AWARE": tools.use_keyframe_cycle_aware,
    }
    options = {option for option, on in wanted.items() if on}
    for bone, channel in changed:
        curves = compat.playing(bone.id_data.animation_data)
        keyed = any(curve.data_path == path(bone, channel) for curve in curves)
        if keyed or not options & {"INSERTKEY_REPLACE", "INSERTKEY_AVAILABLE"}:
            bone.keyframe_insert(channel, group=bone.name, options=options, keytype=tools.keyframe_type)


def key_pose(armature: Any, names: Iterable[str]) -> None:
    """Key these bones as they stand, and any switch that Rigify needs to show them."""
    for bone in map(armature.pose.bones.get, names):
        for channel in (keys.rotation_property(bone), *(() if bone.bone.use_connect else ("location",))):
            bone.keyframe_insert(channel, group=bone.name)
    for bone in armature.pose.bones:
        if "IK_FK" in bone:
            bone.keyframe_insert('["IK_FK"]', group=bone.name)


def path(bone: Any, channel: str) -> str:
    return bone.path_from_id() + ("" if channel.startswith("[") else ".") + channel


def check_correctable(armature: Any) -> None:
    if not compat.playing(armature.animation_data):
        raise IKGATError(
            f"'{armature.name}' plays no action to correct. Bake one, tweak its NLA strip, or turn Correct Take off."
        )
    if armature.animation_data.action.library:
        raise IKGATError(f"The action '{armature.animation_data.action.name}' is linked. Make it local to correct it.")


def correct(armature: Any, rig: Rig, poser: Poser, frame: int) -> None:
    """Fade the poser's last solve into the action. The pose must be as it was before that solve."""
    settings, data = armature.ikgat_posing, armature.animation_data
    frame = action_frame(armature, frame)
    start, end = data.action.curve_frame_range
    # One untouched frame either side holds the take as it was. Nothing is keyed beyond the take's ends.
    first = max(frame - settings.before - settings.fade - 1, min(int(np.floor(start)), frame))
    last = min(frame + settings.after + settings.fade + 1, max(int(np.ceil(end)), frame))
    if start == end:
        first, last = frame - settings.before - settings.fade - 1, frame + settings.after + settings.fade + 1
    frames, curves = np.arange(first, last + 1), curves_of(armature)
    sample = sampler(armature, frames)
    whole = max(frame - settings.before, first) - first, min(frame + settings.after, last) - first
    take = poser.correct(channels.read(armature, rig, sample), *whole, settings.fade, settings.stay)
    changes = [(*each, sample(*each[:2])) for each in channels.values(armature, take, sample)]
    for bone, channel, new, old in changes:
        if np.abs(new - old).max() > 1e-5:
            for index, values in enumerate(new.T):
                if (path(bone, channel), index) not in curves:
                    bone.keyframe_insert(channel, index=index, frame=bpy.context.scene.frame_current, group=bone.name)
                    curves = curves_of(armature)
                _splice(curves[path(bone, channel), index], frames, values)


def action_frame(armature: Any, frame: int) -> int:
    """The action's own frame for one of the scene. They differ while an NLA strip is tweaked."""
    return round(armature.animation_data.nla_tweak_strip_time_to_scene(frame, invert=True))


def sampler(armature: Any, frames: Array) -> channels.Sampler:
    """Reads channels as the action plays them on its `frames`, or as they stand where it has no curve."""
    curves = curves_of(armature)

    def sample(bone: Any, channel: str) -> Array:
        values = np.repeat(channels.now(bone, channel), len(frames), 0)
        for index in range(values.shape[1]):
            if (curve := curves.get((path(bone, channel), index))) and not curve.mute:
                values[:, index] = [curve.evaluate(each) for each in frames.tolist()]
        return values

    return sample


def curves_of(armature: Any) -> dict[tuple[str, int], Any]:
    return {(curve.data_path, curve.array_index): curve for curve in compat.playing(armature.animation_data)}


def _splice(curve: Any, frames: Array, values: Array) -> None:
    """Key `values` on `frames`, so that every other frame plays as before."""
    points, times = curve.keyframe_points, keys.read(curve)[:, 0]
    below, above = int(np.searchsorted(times, frames[0], "right")) - 1, int(np.searchsorted(times, frames[-1]))
    # A curved span that the range cuts would change its shape, so what is left of it is keyed as it is.
    kept: list[int] = []
    if below >= 0 and points[below].interpolation != "LINEAR" and below + 1 < len(points):
        kept += range(int(np.floor(times[below])) + 1, frames[0])
    if 0 < above < len(points) and points[above - 1].interpolation != "LINEAR":
        kept += range(frames[-1] + 1, int(np.ceil(times[above])))
    wanted = [*((each, curve.evaluate(each)) for each in kept), *zip(frames.tolist(), values.tolist(), strict=True)]
    for index in {below, above}.intersection(range(len(points))):
        points[index].handle_left_type = points[index].handle_right_type = "FREE"
    if 0 <= below < len(points) - 1:
        points[below].interpolation = "LINEAR"
    for index in reversed(range(below + 1, above)):
        points.remove(points[index], fast=True)
    for frame, value in wanted:
        if above < len(times) and frame == times[above]:  # What follows that key is not ours to straighten.
            points.insert(frame, value, options={"FAST"})
        else:
            points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
    curve.update()
