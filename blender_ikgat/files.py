"""Any source from a file, and any takes into one: the readers and writers of `formats`, and those that need Blender."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from . import formats, pipeline, rigs, video
from .core.errors import IKGATError, RigError
from .core.motion import Points
from .core.rotation import Array
from .core.skeleton import Rig, default_body
from .core.steps import Steps, finish
from .formats import angles, smpl, vrma
from .pipeline import Bake, Settings
from .rigs import t_pose

BLENDER_OUTPUTS = (".blend", ".fbx", ".glb")
"""These hold any number of takes."""
OUTPUTS = (".bvh", ".npz", ".csv", ".vrma", *BLENDER_OUTPUTS)

SOURCES = (*video.SUFFIXES, *formats.SUFFIXES)
"""Of the files that can be nothing but a take."""

Take = tuple[Points, Settings]


def read(path: str | Path, clip: str = "") -> Points:
    """The source in a file of any format. `clip` names one of several animations in an FBX, GLB or .blend file."""
    return finish(read_steps(Path(path), clip))


def read_steps(path: Path, clip: str = "") -> Steps[Points]:
    """`read`, a step at a time. Only a video takes any."""
    if video.is_video(path):
        return (yield from video.read_steps(path))
    if path.suffix.lower() not in formats.SCENES:
        return formats.read(path)
    check_blender()
    from .addon.scene import clips

    return clips.read(path, clip)


def export(
    takes: Mapping[str, Points], path: str | Path, character: str | Path | None = None, settings: Settings | None = None
) -> dict[str, Bake]:
    """Bake `takes` onto the character in a file, or a mannequin, and write one file with a clip of each name."""
    own = {name: (points, settings or Settings()) for name, points in takes.items()}
    return finish(export_steps(own, Path(path), Path(character) if character else None))


def export_steps(
    takes: Mapping[str, Take], path: Path, character: Path | None, model: str = "smpl"
) -> Steps[dict[str, Bake]]:
    """`export`, a step at a time, with settings for each take. `model` is for an .npz file."""
    check_output(path, character, len(takes))
    suffix = path.suffix.lower()
    if suffix in BLENDER_OUTPUTS:
        return (yield from headless().export(takes, character, path))
    ((name, (points, settings)),) = takes.items()
    if suffix == ".npz":
        return {name: export_smpl(points, path, settings, model)}
    if suffix == ".csv":
        bake = yield from pipeline.bake_steps(points, None, settings.for_another_rig())
        angles.write(path, bake.performance)
        return {name: bake}
    rig = read_rig(character, settings) if character else None
    if suffix == ".vrma":
        return {name: (yield from _export_vrma(points, path, settings, rig, name))}
    bake = yield from pipeline.bake_steps(points, rig and replace(rig, has_object=False), settings)
    formats.bvh.write(path, bake.rig, bake.motion)
    return {name: bake}


def export_smpl(points: Points, path: str | Path, settings: Settings | None = None, model: str = "smpl") -> Bake:
    """Bake `points` onto the neutral body of `model`, "smpl" or "smplx", and write its parameters to `path`."""
    if model not in smpl.BETAS:
        raise IKGATError(f"{model!r} is no SMPL model: choose from {', '.join(smpl.BETAS)}")
    bake = pipeline.bake(points, smpl.rig_of(model), (settings or Settings()).for_another_rig())
    smpl.write(path, bake.rig, bake.motion, model)
    return bake


def joint_angles(points: Points, settings: Settings | None = None) -> dict[str, Array]:
    """The performer's own, in degrees, by the columns of OpenSim's Rajagopal model. A .csv output holds the same."""
    return angles.table(pipeline.bake(points, None, (settings or Settings()).for_another_rig()).performance)


def _export_vrma(points: Points, path: Path, settings: Settings, avatar: Rig | None, name: str) -> Steps[Bake]:
    """Baked on a mannequin of the avatar's build, which faces the front whichever way the avatar does."""
    body = rigs.body_of(rigs.recognise(avatar, settings.retargeting.bone_map)) if avatar else default_body()
    bake = yield from pipeline.bake_steps(
        points, rigs.rig_of(t_pose.of(body), fingers=True), settings.for_another_rig()
    )
    rig, played = bake.rig, bake.motion.play(bake.rig)
    bones = {role: rig.index(bone) for role, bone in rig.roles.items()}
    moves = {role: played[:, bone] @ np.linalg.inv(rig.rest[bone]) for role, bone in bones.items()}
    vrma.write(path, *t_pose.normalised(rig, moves), bake.motion.fps, name)
    return bake


def read_rig(path: Path, settings: Settings) -> Rig:
    check_rig(path)
    return formats.bvh.read(path)[0] if is_bvh(path) else headless().read_rig(path, settings)


def is_bvh(path: Path) -> bool:
    return path.name.lower().endswith((".bvh", ".bvh.xz"))


def check_output(path: Path, character: Path | None, takes: int = 1) -> None:
    """Refuse, before any work, what could not succeed."""
    suffix = path.suffix.lower()
    if suffix not in OUTPUTS and not is_bvh(path):
        raise IKGATError(f"{path.name} is of no known kind of output. Use {', '.join(OUTPUTS)}, or a folder.")
    if takes != 1 and (suffix not in BLENDER_OUTPUTS or not takes):
        raise IKGATError(f"{takes} takes cannot go into {path.name}. Use {', '.join(BLENDER_OUTPUTS)}, or a folder.")
    if character:
        check_rig(character)
    if character and suffix == ".npz":
        raise IKGATError("An .npz output holds SMPL's own skeleton. Leave out the rig.")
    if character and suffix == ".csv":
        raise IKGATError("A .csv output holds the performer's own joint angles. Leave out the rig.")
    if suffix in BLENDER_OUTPUTS or (character and not is_bvh(character)):
        check_blender()
    formats.atomic.check(path)


def check_rig(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
        raise RigError(f"{path}: There is no such file.")
    if not is_bvh(path) and path.suffix.lower() not in formats.SCENES:
        raise RigError(f"{path.name} is of no known kind of rig. Use .bvh, {', '.join(formats.SCENES)}.")


def check_blender() -> None:
    if "bpy" not in sys.modules and find_spec("bpy") is None:
        raise IKGATError("FBX, GLB and .blend files need Blender as a module. Run pip install bpy.")


def headless() -> ModuleType:
    """The part of the add-on that opens and saves characters."""
    check_blender()
    from .addon import headless

    return headless
