"""Turning bones further, for a character whose build needs it."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.motion import Pose
from ..core.roles import both
from ..core.rotation import Array
from ..core.skeleton import FORWARD, LEFT
from ..ik.draft import Draft
from .settings import Retargeting


def add(pose: Pose, settings: Retargeting) -> Pose:
    """All that hangs from a bone turns with it."""
    body, draft = pose.body, Draft(pose)

    def turn(role: str, further: Array, within: str) -> None:
        frame = draft[body.index(within)]
        draft.turn_from(body.index(role), frame @ further @ rotation.inverse(frame))

    if settings.arm_spacing:
        for arm, sign in zip(both("upper_arm"), (1, -1), strict=True):
            turn(arm, rotation.about(FORWARD, sign * np.radians(settings.arm_spacing)), "chest")
    if settings.head_pitch:
        turn("head", rotation.about(LEFT, -np.radians(settings.head_pitch)), "head")
    for role in body.roles:
        if role in settings.offsets:
            turn(role, rotation.from_euler(np.radians(settings.offsets[role]), "XYZ"), role)
    return draft.pose()
