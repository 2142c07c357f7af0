"""Edits for a character's build and props: bone offsets, grips and the scale of its travel."""

from __future__ import annotations

from dataclasses import replace

from ..core.motion import Pose
from ..core.roles import SIDES
from ..core.rotation import Array
from ..estimators import fingers
from . import offsets, root_motion
from .settings import Retargeting


def adapt(pose: Pose, settings: Retargeting) -> Pose:
    """`pose` is on the character's body, and not yet fitted to its floor or skin."""
    pose = _with_grips(offsets.add(pose, settings), settings)
    return root_motion.rescale(pose, settings.travel_scale) if settings.travel_scale else pose


def _with_grips(pose: Pose, settings: Retargeting) -> Pose:
    """A hand's own grip comes first, then its tracked fingers, and then the pose of untracked hands."""
    if not settings.fingers:
        return replace(pose, fingers={})
    found: dict[str, Array] = {}
    for side, grip in zip(SIDES, (settings.left_grip, settings.right_grip), strict=True):
        tracked = {role: track for role, track in pose.fingers.items() if role.startswith(side)}
        if grip == "same" and tracked:
            found |= tracked
        elif (name := settings.hand_pose if grip == "same" else grip) != "keep":
            found |= fingers.posed(name, side, len(pose))
    return replace(pose, fingers=found)
