"""Turning bones further, for a character whose build needs it."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..motion import Pose
from ..roles import both
from ..rotation import Array
from ..skeleton import FORWARD, LEFT
from .draft import Draft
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
