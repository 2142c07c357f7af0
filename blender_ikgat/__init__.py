"""IK-GAT: tracked 3D positions to bone rotations on any humanoid armature.

    import blender_ikgat as ikgat

    bake = ikgat.bake(ikgat.read("walk.trc"), ikgat.read_rig("hero.bvh"))
    ikgat.write_bvh("walk.bvh", bake.rig, bake.motion)

What is named here, in `blender_ikgat.posing` and in `blender_ikgat.live` is public. All else may change.
"""

from __future__ import annotations

from pathlib import Path

from .core.corrections import Correction
from .core.errors import IKGATError, ModelError, RigError, SourceError
from .core.motion import Motion, Note, Points
from .core.skeleton import Rig
from .edits.settings import Retargeting
from .estimators.points.cleanup.settings import Cleaning
from .estimators.settings import Solving
from .files import export, export_smpl, joint_angles, read
from .formats.bvh import read as read_bvh
from .formats.bvh import write as write_bvh
from .formats.settings import Exporting
from .joining import bake_joined
from .landmarks.settings import Reading
from .pipeline import Bake, Settings, bake, bake_everyone

__all__ = [
    "Bake",
    "Cleaning",
    "Correction",
    "Exporting",
    "IKGATError",
    "ModelError",
    "Motion",
    "Note",
    "Points",
    "Reading",
    "Retargeting",
    "Rig",
    "RigError",
    "Settings",
    "Solving",
    "SourceError",
    "bake",
    "bake_everyone",
    "bake_joined",
    "export",
    "export_smpl",
    "joint_angles",
    "read",
    "read_bvh",
    "read_rig",
    "register",
    "unregister",
    "write_bvh",
]


def read_rig(path: str | Path) -> Rig:
    """The skeleton of a BVH file."""
    return read_bvh(path)[0]


def register() -> None:
    """Enable the add-on. Until then the package does not need Blender."""
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
