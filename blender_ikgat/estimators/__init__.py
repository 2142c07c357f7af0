"""From landmarks to a pose. Every solver is a module here with one function, `solve`, shaped like the one below."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module

from ..core.motion import Landmarks, Pose
from ..core.skeleton import Body
from ..core.steps import Steps
from ..ik import speed_limit
from . import fingers
from .settings import Solving


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    """Pose `body` as `landmarks` move, with the solver that their kind calls for, or else the settings name."""
    pose = yield from import_module(_module(landmarks, settings), __package__).solve(landmarks, body, settings)
    if not landmarks.turns:
        speed_limit.apply(pose.turns, speed_limit.HUMAN / landmarks.fps)
    tracks = {"contacts": landmarks.contacts, "fingers": fingers.solve(landmarks)}
    return replace(pose, fps=landmarks.fps, start=landmarks.start, **tracks)


def _module(landmarks: Landmarks, settings: Solving) -> str:
    if landmarks.kind == "trackers":
        return ".vr"
    if landmarks.turns:
        return ".skeleton"
    if "trunk" not in landmarks.observed:
        return ".hands"
    return {"ikgat": ".points", "analytic": ".points.analytic"}.get(settings.solver, ".points.classical")
