"""Takes on the skeletons that a format lays down: SMPL's neutral body, and the T pose of a VRM animation."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from . import pipeline, rigs
from .core.errors import IKGATError
from .core.motion import Points
from .core.skeleton import Rig, default_body
from .core.steps import Steps
from .formats import smpl, vrma
from .pipeline import Bake, Settings


def export_smpl(points: Points, path: str | Path, settings: Settings | None = None, model: str = "smpl") -> Bake:
    """Bake `points` onto the neutral body of `model`, "smpl" or "smplx", and write its parameters to `path`."""
    if model not in smpl.BETAS:
        raise IKGATError(f"{model!r} is no SMPL model: choose from {', '.join(smpl.BETAS)}")
    bake = pipeline.bake(points, smpl.rig_of(model), _for_another_rig(settings or Settings()))
    smpl.write(path, bake.rig, bake.motion, model)
    return bake


def export_vrma(points: Points, path: Path, settings: Settings, avatar: Rig | None, name: str) -> Steps[Bake]:
    body = rigs.body_of(rigs.recognise(avatar, settings.retargeting.bone_map)) if avatar else default_body()
    bake = yield from pipeline.bake_steps(points, rigs.in_t_pose(body), _for_another_rig(settings))
    vrma.write(path, bake.rig, bake.motion, name)
    return bake


def _for_another_rig(settings: Settings) -> Settings:
    """Without what was chosen for the user's own rig."""
    travel = "in_place" if settings.retargeting.root_motion == "in_place" else "hips"
    retargeting = replace(settings.retargeting, bone_map={}, root_motion=travel, from_character=False)
    return replace(settings, retargeting=retargeting)
