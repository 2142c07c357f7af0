"""Any source from a file, and any takes into one: the readers and writers of `formats`, and those that need Blender."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from . import formats, pipeline, standard
from .core.errors import IKGATError, RigError
from .core.motion import Points
from .core.skeleton import Rig
from .core.steps import Steps, finish
from .pipeline import Bake, Settings

BLENDER_OUTPUTS = (".blend", ".fbx", ".glb")
"""These hold any number of takes."""
OUTPUTS = (".bvh", ".npz", ".vrma", *BLENDER_OUTPUTS)

Take = tuple[Points, Settings]


def read(path: str | Path, clip: str = "") -> Points:
    """The source in a file of any format. `clip` names one of several animations in an FBX, GLB or .blend file."""
    if Path(path).suffix.lower() not in formats.SCENES:
        return formats.read(path)
    check_blender()
    from .addon.scene import clips

    return clips.read(Path(path), clip)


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
        return {name: standard.export_smpl(points, path, settings, model)}
    rig = read_rig(character, settings) if character else None
    if suffix == ".vrma":
        return {name: (yield from standard.export_vrma(points, path, settings, rig, name))}
    bake = yield from pipeline.bake_steps(points, rig and replace(rig, has_object=False), settings)
    formats.bvh.write(path, bake.rig, bake.motion)
    return {name: bake}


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
