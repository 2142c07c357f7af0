"""From landmarks to a pose. Every solver is a module here with one function, `solve`, shaped like the one below."""

from __future__ import annotations

from importlib import import_module

from ..motion import Landmarks, Pose
from ..skeleton import Body
from ..steps import Steps
from .settings import Solving


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    """Pose `body` as `landmarks` move, with the solver that the settings name."""
    name = "vr" if {"head", "left_wrist", "right_wrist"} <= landmarks.turns.keys() else settings.solver
    package = "" if name in ("ikgat", "analytic", "vr") else ".iterative"
    return import_module(f"{package}.{name}", __package__).solve(landmarks, body, settings)
