"""The animation in an FBX, glTF or .blend file, as `Points`. The open file is left as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import formats
from ...core import wording
from ...core.errors import SourceError
from ...core.motion import Note, Points
from ...core.rotation import Array
from ...core.steps import finish
from ...formats import size_limits, validation
from .. import compat, quiet
from ..actions import keys, rest
from . import fbx, skeletons, sources

FEWEST_EMPTIES = 6
DENSE = 0.9
"""Least share of evenly spaced steps that have a key, for a clip to count as sampled at that step."""


def read(path: Path, clip: str = "") -> Points:
    """A file of any known format. `clip` names an animation, where the file has several."""
    if path.suffix.lower() not in formats.SCENES:
        return formats.read(path)
    with formats.source.reading(path), _opened(path) as (scene, actions):
        armatures = sorted((each for each in scene.objects if each.type == "ARMATURE"), key=_rank)
        if armatures:
            return _of_armature(armatures[0], scene, actions, clip)
        moving = [each for each in scene.objects if each.type == "EMPTY" and compat.playing(each.animation_data)]
        if len(moving) < FEWEST_EMPTIES:
            raise SourceError("It holds no skeleton and no moving points. Choose a file with an animation in it.")
        source = sources.of_collection(scene.collection)
        return _sampled(source, compat.playing(moving[0].animation_data), scene)


def load(path: Path) -> None:
    """Add what an FBX or glTF file holds to the current scene. Raises Blender's `RuntimeError`."""
    if path.suffix.lower() == ".fbx":
        with fbx.nulls_as_bones():
            bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)


def title(action: bpy.types.Action, armature: bpy.types.Object) -> str:
    """Without the object's and the layer's names, which the FBX importer adds."""
    return next((word for word in action.name.split("|") if word not in (armature.name, "Armature")), action.name)


def _rank(armature: bpy.types.Object) -> tuple[bool, bool, int]:
    return bool(skeletons.of(armature).fault), armature.animation_data is None, -len(armature.data.bones)


def _of_armature(armature: Any, scene: Any, actions: list[bpy.types.Action], clip: str) -> Points:
    data = armature.animation_data or armature.animation_data_create()
    own = {title(action, armature): action for action in actions if compat.moves_bones(action, armature)}
    if not own:
        raise SourceError("Its skeleton has no animation. Choose a file with a clip in it, or use this one as the rig.")
    named = [name for name in own if clip.casefold() in (name.casefold(), name.rpartition(".")[0].casefold())]
    if clip and not named:
        raise SourceError(f"It has no clip {clip!r}. Choose from {', '.join(own)}.")
    moving = [name for name, action in own.items() if np.ptp(action.frame_range[:]) > 1] or list(own)
    chosen = named[0] if clip else next((name for name in moving if own[name] == data.action), moving[0])
    if own[chosen] != data.action:
        rest.reset(armature, rest.animated(armature))
        compat.play(data, own[chosen], armature)
    data.use_nla, armature.data.pose_position = False, "POSE"
    points = _sampled(sources.of_armature(armature), compat.playing(data), scene)
    points = validation.without_reference_pose(points) if points.rest else points
    if len(own) == 1 or clip:
        return points
    others = wording.listed([name for name in own if name != chosen])
    text = f"The file has {len(own)} clips, and {chosen!r} was read. The others are {others}."
    return replace(points, notes=(*points.notes, Note("assumed", text, code="clip")))


def _sampled(source: sources.Source, curves: list[bpy.types.FCurve], scene: Any) -> Points:
    frames = _frames(keys.read(max(curves, key=lambda curve: len(curve.keyframe_points)))[:, 0], curves)
    size_limits.check(len(frames), len(source.targets))
    points = finish(source.read(frames, scene))
    return replace(points, times=points.times - points.times[0], up=None if points.rest is None else points.up)


def _frames(keyed: Array, curves: list[bpy.types.FCurve]) -> Array:
    """Those of the clip's own samples if it has a key at nearly every one, and else whole frames."""
    first, last = min(curve.range()[0] for curve in curves), max(curve.range()[1] for curve in curves)
    steps = np.diff(keyed)
    step = float(np.median(steps)) if len(steps) > 2 else 1.0
    step = step if 0 < step < 3 and len(steps) * step > DENSE * (last - first) else 1.0
    if step != 1:  # Key times are rounded, so the mean is the more exact.
        step = float(steps[np.abs(steps - step) < 0.1 * step].mean(dtype=float))
    return first + step * np.arange(round((last - first) / step) + 1)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, list[bpy.types.Action]]]:
    """A scene with the file's objects, and its actions. All that was added is removed afterwards."""
    before, window = set(_everything()), bpy.context.window or bpy.context.window_manager.windows[0]
    usual = window.scene
    try:
        with quiet.quietly():
            scene = _appended(path) if path.suffix.lower() == ".blend" else _imported(path, window)
        added = set(_everything()) - before
        for holder in (data for each in added if (data := getattr(each, "animation_data", None))):
            for curve in [
                c for c in holder.drivers if c.driver.type == "SCRIPTED" and not c.driver.is_simple_expression
            ]:
                holder.drivers.remove(curve)  # Its expression would be run as Python.
        scene.frame_set(scene.frame_start)
        yield scene, [action for action in bpy.data.actions if action in added]
    except (RuntimeError, OSError, ValueError) as error:
        raise SourceError(f"It cannot be opened: {quiet.reason(error)}. Export it again.") from error
    finally:
        window.scene = usual
        bpy.data.batch_remove(set(_everything()) - before)


def _imported(path: Path, window: Any) -> Any:
    window.scene = scene = bpy.data.scenes.new(".IK-GAT")
    scene.render.fps = 30
    with bpy.context.temp_override(window=window):
        load(path)
    return scene


def _appended(path: Path) -> Any:
    with bpy.data.libraries.load(str(path.resolve())) as (offered, wanted):  # type: ignore[func-returns-value]
        wanted.scenes, wanted.actions = offered.scenes, offered.actions
    if not wanted.scenes:
        raise SourceError("It holds no scene. Save the character in one.")
    return max(wanted.scenes, key=lambda scene: sum(len(each.pose.bones) for each in scene.objects if each.pose))


def _everything() -> Iterator[Any]:
    kinds = (each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION")
    return (block for kind in kinds if kind != "shape_keys" for block in getattr(bpy.data, kind))
