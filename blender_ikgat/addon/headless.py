"""Baking onto a character in a file, for the command. It takes over the Blender that it runs in."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from .. import pipeline, rigs, rotation
from ..errors import IKGATError, RigError
from ..formats import atomic, bvh
from ..motion import Motion, Points
from ..rigs.tree import Tree
from ..skeleton import Rig
from ..steps import finish
from .actions import keys, mannequin, output, rest
from .scene import armature as armatures


def bake_file(points: Points, rig_path: Path | None, out_path: Path, settings: pipeline.Settings) -> pipeline.Bake:
    """Make the character in `rig_path`, or else a mannequin, perform `points`, and save it as `out_path`."""
    with _quiet():
        if rig_path is None:
            _clear()
            character = mannequin.add(rigs.mannequin_for(pipeline.prepare(points, settings)), bpy.context)
        else:
            character = open_character(Path(rig_path), settings)
    bake = pipeline.bake(points, armatures.read(character), settings)
    bake = replace(bake, motion=armatures.finish(character, bake.rig, bake.motion, settings.retargeting))
    out_path = Path(out_path)
    if out_path.suffix.lower() == ".bvh":
        bvh.write(out_path, bake.rig, bake.motion)
        return bake
    _play(character, bake.rig, bake.motion, out_path.stem)
    with atomic.replacing(out_path) as draft, _quiet():
        _save(draft, out_path)
    return bake


def read_rig(path: Path, settings: pipeline.Settings) -> Rig:
    """The character in a file, as a bake would take it."""
    with _quiet():
        return armatures.read(open_character(Path(path), settings))


def open_character(path: Path, settings: pipeline.Settings) -> bpy.types.Object:
    """Load a file, without running any script in it, and give its main humanoid: one with a skin, if there is one."""
    try:
        _load(path)
    except RuntimeError as error:
        raise RigError(f"{path.name} cannot be opened: {_reason(error)}. Export the character again.") from error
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
    elif suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    elif suffix in (".bvh", ".xz"):
        _add_bones(bvh.read(path)[0], path.name.partition(".")[0])
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    bpy.context.view_layer.update()


def _add_bones(rig: Rig, name: str) -> None:
    """An armature with `rig`'s joints, each bone pointing at its first child."""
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


def _play(character: bpy.types.Object, rig: Rig, motion: Motion, name: str) -> None:
    """Key `motion` from frame 1 in a new action, and set the scene to play just that."""
    frames = 1.0 + np.arange(len(motion))
    channels = [*keys.channels(character, motion, frames), *keys.held(armatures.constants(character, rig, motion), 1)]
    output.activate(character, finish(keys.new_action(name, character, channels)))
    rest.reset(character, rest.carriers(rig, motion))
    character.data.pose_position = "POSE"
    scene = bpy.context.scene
    scene.render.fps = max(round(motion.fps), 1)
    scene.render.fps_base = scene.render.fps / motion.fps
    scene.frame_start, scene.frame_end = 1, len(motion)
    scene.frame_set(1)


def _save(draft: Path, out_path: Path) -> None:
    path, suffix = str(draft.resolve()), draft.suffix.lower()
    try:
        if suffix == ".blend":
            bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=True)
        elif suffix == ".fbx":
            bpy.ops.export_scene.fbx(
                filepath=path,
                add_leaf_bones=False,
                bake_anim_use_all_actions=False,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
                path_mode="COPY",
                embed_textures=True,
            )
        else:
            render = bpy.context.scene.render
            render.fps_base = 1 / render.fps_base  # The glTF exporter multiplies by it, where Blender divides.
            bpy.ops.export_scene.gltf(
                filepath=path, export_animation_mode="ACTIVE_ACTIONS", export_anim_slide_to_zero=True
            )
    except RuntimeError as error:
        raise IKGATError(f"{out_path} cannot be written: {_reason(error)}. Choose another place or format.") from error


def _reason(error: RuntimeError) -> str:
    """The line that matters in an operator's report, which may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").rstrip(". ") if lines else "Blender gave no reason"


@contextmanager
def _quiet() -> Iterator[None]:
    """Blender and its importers chatter, in part below Python's own streams."""
    streams = (sys.__stdout__, sys.__stderr__)
    saved = [os.dup(number) for number in (1, 2)]
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        try:
            for number, stream in enumerate(streams, 1):
                stream.flush()
                os.dup2(nowhere.fileno(), number)
            yield
        finally:
            for number, (stream, original) in enumerate(zip(streams, saved, strict=True), 1):
                stream.flush()
                os.dup2(original, number)
                os.close(original)
