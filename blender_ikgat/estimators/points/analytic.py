"""The `analytic` solver: the geometric solve within human joint limits, with no network."""

from __future__ import annotations

from ...core.motion import Landmarks, Pose
from ...core.skeleton import Body
from ...core.steps import Steps
from ...ik import joint_limits
from ..settings import Solving
from . import take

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
