"""Baking onto a character in a file, for the command. It takes over the Blender that it runs in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from .. import pipeline, rigs
from ..core import rotation
from ..core.errors import IKGATError, RigError, SourceError
from ..core.motion import Points
from ..core.skeleton import Rig
from ..core.steps import Steps, between, finish
from ..formats import atomic, bvh
from ..rigs.tree import Tree
from . import compat, quiet
from . import export as exporter
from .actions import clip, keys, mannequin, nla, output, rest
from .actions.take_list import Clip
from .scene import armature as armatures
from .scene import clips


def export(
    takes: Mapping[str, tuple[Points, pipeline.Settings]], rig_path: Path | None, out_path: Path
) -> Steps[dict[str, pipeline.Bake]]:
    """Make the character in `rig_path`, or else a mannequin, perform each take, and save it with a clip for each."""
    points, first = next(iter(takes.values()))
    landmarks = None if rig_path else (yield from between(0, 0, pipeline.prepare(points, first)))
    with quiet.quietly():
        if rig_path is None:
            _clear()
            character = mannequin.add(rigs.mannequin_for(landmarks), bpy.context)
        else:
            character = open_character(rig_path, first)
    bakes: dict[str, pipeline.Bake] = {}
    rig, motions = armatures.for_baking(character, first.retargeting.bone_map), {}
    for number, (name, (points, settings)) in enumerate(takes.items()):
        try:
            steps = pipeline.bake_steps(points, rig, settings)
            bake = yield from between(number / len(takes), (number + 1) / len(takes), steps)
        except SourceError as error:
            raise SourceError(f"{name}: {error}" if len(takes) > 1 else str(error)) from error
        motions[name] = armatures.finish(character, bake.rig, bake.motion, settings.retargeting)
        bakes[name] = replace(bake, motion=replace(bake.motion, notes=motions[name].notes))
    is_scene = out_path.suffix.lower() == ".blend"
    if is_scene and not (bpy.data.filepath and bpy.data.actions):  # A .blend with animation in it keeps its rate.
        _set_rate(max(motion.fps for motion in motions.values()))
    made, posed = [], rest.animated(character)
    for name, motion in motions.items():
        # A scene plays all at one rate. A clip for an engine keeps its own.
        rate, loop = keys.rate(bpy.context.scene) if is_scene else motion.fps, takes[name][1].retargeting.loop
        frames = 1 + np.arange(len(motion)) * round(rate / motion.fps, 6)
        action, bones = finish(clip.new(name, character, rig, replace(motion, fps=rate), frames, loop=loop))
        made.append(Clip(name, action, rate, loop))
        posed.update(bones)
    rest.reset(character, posed)
    if is_scene:
        _save(character, made, out_path)
    else:
        exporter.write(character, rig.roles["hips"], made, out_path, first.exporting)
    return bakes


def read_rig(path: Path, settings: pipeline.Settings) -> Rig:
    """The character in a file, as a bake would take it."""
    with quiet.quietly():
        return armatures.for_baking(open_character(Path(path), settings), settings.retargeting.bone_map)


def open_character(path: Path, settings: pipeline.Settings) -> bpy.types.Object:
    """Load a file, without running any script in it, and give its main humanoid: one with a skin, if there is one."""
    try:
        _load(path)
    except RuntimeError as error:
        raise RigError(f"{path.name} cannot be opened: {quiet.reason(error)}. Export the character again.") from error
    objects = list(bpy.context.scene.objects)
    skinned = [each.find_armature() for each in objects if each.type == "MESH"]
    candidates = [each for each in objects if each.type == "ARMATURE" and not each.library]
    if not candidates:
        raise RigError(f"{path.name} holds no armature that can be keyed. Use a rigged character, local or overridden.")
    refusals = []
    for candidate in sorted(candidates, key=lambda each: (each not in skinned, -len(each.data.bones))):
        try:
            rigs.recognise(armatures.read(candidate), settings.retargeting.bone_map)
        except RigError as refusal:
            refusals.append(refusal)
        else:
            return candidate
    raise RigError(f"{path.name}: {refusals[0]}")


def _clear() -> None:
    if not bpy.app.background:
        raise IKGATError("Baking from file to file would close the file that is open. Use the Bake button here.")
    bpy.ops.wm.read_homefile(use_empty=True)


def _load(path: Path) -> None:
    _clear()
    suffix = path.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=False)
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
    elif suffix in (".bvh", ".xz"):
        _add_bones(bvh.read(path)[0], path.name.partition(".")[0])
    else:
        clips.load(path)
    bpy.context.view_layer.update()


def _add_bones(rig: Rig, name: str) -> None:
    """An armature with `rig`'s joints, each bone pointing at its first child."""
    if not all(bone.isprintable() for bone in rig.names):
        raise RigError(f"{name}: Its bones' names are not in UTF-8, as Blender needs them. Save it in that encoding.")
    armature, tree = bpy.data.objects.new(name, bpy.data.armatures.new(name)), Tree(rig.parents, rig.heads)
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(each) for each in rig.names]
    for bone, head, parent, children in zip(bones, rig.heads, rig.parents, tree.children, strict=True):
        tails = [tail for tail in rig.heads[children] if rotation.length(tail - head) > 1e-3]
        bone.head, bone.tail = head, tails[0] if tails else np.add(head, (0, 0, 0.02))
        bone.parent = bones[parent] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")


def _set_rate(fps: float) -> None:
    """Of the scene. The actions that are there already keep their length in seconds."""
    scene = bpy.context.scene
    stretch = fps / keys.rate(scene)
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps
    for action in (each for each in bpy.data.actions if not each.library and abs(stretch - 1) > 1e-6):
        for curve in compat.curves(action):
            for handle in ("co", "handle_left", "handle_right"):
                pairs = np.empty((len(curve.keyframe_points), 2), np.float32)
                curve.keyframe_points.foreach_get(handle, pairs.ravel())
                curve.keyframe_points.foreach_set(handle, (pairs * (stretch, 1)).astype(np.float32).ravel())


def _save(character: bpy.types.Object, made: Sequence[Clip], path: Path) -> None:
    """With the last clip playing, and each on a muted track, so that the character keeps them all."""
    output.activate(character, made[-1].action)
    for each in made:
        compat.assign(nla.add(character.animation_data, each.action), each.action)
        track = character.animation_data.nla_tracks[-1]
        track.name, track.mute = nla.STASH, True
    character.data.pose_position, scene = "POSE", bpy.context.scene
    scene.frame_start, scene.frame_end = 1, round(made[-1].action.frame_range[1])
    scene.frame_set(1)
    with atomic.replacing(path) as draft, quiet.quietly():
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)
            # Blender reports no write that fails part-way.
            with bpy.data.libraries.load(str(draft)):  # type: ignore[func-returns-value]
                pass
        except (RuntimeError, OSError) as error:
            raise IKGATError(f"{path} cannot be written whole. Free some space, or choose another place.") from error
