"""IK-GAT: tracked 3D positions to bone rotations on any humanoid armature.

    import blender_ikgat as ikgat

    bake = ikgat.bake(ikgat.read("walk.trc"), ikgat.read_rig("hero.bvh"))
    ikgat.write_bvh("walk.bvh", bake.rig, bake.motion)

What is named here, in `blender_ikgat.posing` and in `blender_ikgat.live` is public. All else may change.
"""

from __future__ import annotations

from pathlib import Path

from .cleanup.settings import Cleaning
from .corrections import Correction
from .ensemble import bake_everyone
from .errors import IKGATError, ModelError, RigError, SourceError
from .files import export, read
from .formats.bvh import read as read_bvh
from .formats.bvh import write as write_bvh
from .formats.settings import Exporting
from .landmarks.settings import Reading
from .motion import Motion, Note, Points
from .pipeline import Bake, Settings, bake
from .retarget.settings import Retargeting
from .skeleton import Rig
from .solvers.settings import Solving
from .standard import export_smpl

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
    "export",
    "export_smpl",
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
