"""A character and its clips as one file. The scene is left as it was.

Blender's exporters write only the model, from a stand-in at rest. The clips are sampled from the character itself,
and added to that file as arrays.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import bpy
import numpy as np

from ...core.errors import IKGATError
from ...core.skeleton import Rig
from ...formats import animation, atomic, fbx, glb, validation, vrma
from ...formats.settings import Exporting
from ...rigs import t_pose
from ..actions.take_list import Clip
from ..scene import rigify
from ..scene.sampling import Target
from . import clips, members, model, skeleton

_GODOT_LOOP: Final = re.compile(r"[-_$](loop|cycle)[\d\s_]*$", re.IGNORECASE)
"""Godot loops a clip whose name ends so, and drops that ending."""


def write(armature: Any, hips: str, takes: Sequence[Clip], path: Path, settings: Exporting) -> int:
    """A GLB or FBX file with `takes` and the character's other clips. `hips` names that bone. Returns their number."""
    scene, is_fbx = bpy.context.scene, path.suffix.lower() == ".fbx"
    parts = members.of(armature, scene) if settings.mesh else []
    listed = _named([*takes, *clips.others(armature, parts, takes, scene)], settings.engine)
    bones = skeleton.of(armature, hips, with_root=settings.engine == "unreal")
    names = members.stand_in_names([armature, *parts])
    targets = {name: Target(each) for each, name in names.items() if not members.is_skinned(each, armature)}
    targets |= {name: Target(armature, name if name in armature.pose.bones else "") for name in bones}
    shapes = {(names[each], block.name): block for each in parts for block in members.shape_keys(each)}
    fps = max(clips.timing(clip)[1] for clip in listed)

    with atomic.replacing(path) as draft:
        with clips.at_rest(armature, parts, listed):
            rest = clips.matrices(targets, np.array([scene.frame_current]), scene)
            rest = {name: matrices[0].astype(float) for name, matrices in rest.items()}
            model.write(draft, armature, bones, names, settings.engine, fps)
        file = fbx.Model.read(draft) if is_fbx else glb.Model.read(draft)
        if settings.engine == "unreal":  # The root bone carries the object's motion.
            del targets[names[armature]]
        sampled = []
        for clip in listed:
            frames, rate = clips.timing(clip)
            with clips.playing(clip, armature, parts, listed):
                played, weights = clips.matrices(targets, frames, scene), clips.weights(shapes, frames, scene)
            keys = animation.keys(file.nodes, file.to_file, rest, played, model.metres(scene))
            sampled.append(animation.Clip(clip.name, np.arange(len(frames)) / rate, keys, weights))
        file.add(sampled, bones)
        file.rename(model.names_in_file(armature, names, settings.engine, scene))
        file.save(draft)
    return len(listed)


def write_vrma(armature: Any, rig: Rig, clip: Clip, path: Path) -> None:
    """One clip as the armature plays it, for any VRM avatar."""
    scene, (frames, fps) = bpy.context.scene, clips.timing(clip)
    targets = {role: Target(armature, _posed_by(name, armature)) for role, name in rig.roles.items()}
    with clips.at_rest(armature, [], [clip]):
        rest = clips.matrices(targets | {"": Target(armature, rig.names[0])}, frames[:1], scene)
    with clips.playing(clip, armature, [], [clip]):
        played = clips.matrices(targets, frames, scene)
    to_rig = rig.rest[0] @ np.linalg.inv(rest[""][0])
    moves = {role: to_rig @ played[role] @ np.linalg.inv(to_rig @ rest[role][0]) for role in targets}
    vrma.write(path, *t_pose.normalised(rig, moves), fps, clip.name)


def _posed_by(control: str, armature: Any) -> str:
    """The bone that shows a Rigify limb's pose, whether it is in FK or IK."""
    original = "ORG-" + control.replace("_fk", "")
    return original if rigify.is_generated(armature) and original in armature.pose.bones else control


def _named(listed: Sequence[Clip], engine: str) -> list[Clip]:
    if not listed:
        raise IKGATError("The character has no clip to export. Bake a take first.")
    names = validation.distinct([clip.name for clip in listed])
    return [
        clip._replace(name=name + "-loop" * (engine == "godot" and clip.loop and not _GODOT_LOOP.search(name)))
        for clip, name in zip(listed, names, strict=True)
    ]
