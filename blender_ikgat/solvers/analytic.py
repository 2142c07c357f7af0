"""The `analytic` solver: the geometric solve within human joint limits, with no network."""

from __future__ import annotations

from ..motion import Landmarks, Pose
from ..skeleton import Body
from ..steps import Steps
from . import joint_limits
from .ikgat import take
from .settings import Solving

_BLOCK = 2048


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    pose = yield from unlimited(landmarks, body)
    for start in range(0, len(pose), _BLOCK):
        turns = pose.turns[start : start + _BLOCK]
        turns[:] = joint_limits.clamp(body, turns)
    return pose


def unlimited(landmarks: Landmarks, body: Body) -> Steps[Pose]:
    """Every limb exactly along its points."""
    return take.solve(landmarks, body, lambda estimate: estimate.frames)
