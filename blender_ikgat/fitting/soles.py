"""Keeps the skin of the feet out of the floor, however large the boots."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.skeleton import UP
from ..ik.draft import Draft

DEEPEST: Final = 0.35
"""A foot whose ankle is this many leg lengths below where it rests has gone down a stair, and is left there."""


def keep_above_floor(pose: Pose, soles: dict[str, Array]) -> Pose:
    """`soles` has, for the bones of the feet, the outermost points of their skin (N, 3) on the body at rest."""
    body, draft = pose.body, Draft(pose)

    def depth(side: str) -> Array:
        lowest = np.full(len(pose), np.inf)
        for role in (role for role in (f"{side}_foot", f"{side}_toe") if role in soles and role in body):
            bone = body.index(role)
            heights = draft[bone][:, 2] @ (soles[role] - body.rest[bone]).T
            lowest = np.minimum(lowest, draft.position(bone)[:, 2] + heights.min(1))
        foot = body.index(f"{side}_foot")
        sunk = (body.rest[foot, 2] - draft.position(foot)[:, 2]) / (DEEPEST * body.leg_length)
        return np.maximum(-lowest, 0) * filters.ease(4 - 4 * sunk)

    for limb, side in enumerate(SIDES, 2):
        if (lift := depth(side)).any():
            ankle = draft.position(body.limbs[limb, 2])
            draft.reach(limb, ankle + np.outer(lift, UP), rotation.unit(UP))
    draft.hips[:, 2] += np.maximum(*map(depth, SIDES))  # What a straight knee could not bend for at once.
    return draft.pose()
