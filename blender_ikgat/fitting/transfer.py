"""From the performer's body to a character's: the same bone-aligned frames, and travel in proportion to the legs."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core.motion import Pose
from ..core.performance import Performance
from ..core.roles import JOINT_OF
from ..core.skeleton import Body
from ..core.tracks import Tracks
from ..estimators.skeleton import times, turns_of
from ..ik import spine
from ..ik.draft import Draft

BLOCK: Final = 4096
"""The number of frames that are converted at once."""


def transfer(performance: Performance, body: Body) -> Pose:
    pose, own = performance.pose, performance.pose.body
    if own.is_like(body):
        return replace(pose, body=body)
    scale, rest = body.leg_length / own.leg_length, Tracks.of([JOINT_OF[role] for role in own.roles], own.rest[None])
    theirs, ours = (each.offsets[each.limbs[2:, 0]].mean(0) for each in (own, body))
    turns, hips = np.empty((len(pose), len(body.roles), 3, 3), np.float32), np.empty((len(pose), 3))
    for block in (slice(first, first + BLOCK) for first in range(0, len(pose), BLOCK)):
        source = pose.turns[block]
        frames = {role: times(source[:, bone], own.frames[bone]) for bone, role in enumerate(own.roles)}
        turns[block] = turns_of(body, frames, rest)
        if not performance.authored:
            draft = Draft(Pose(own, source, np.zeros((len(source), 3))))
            left, right, *thighs = (draft.position(joint) for joint in own.limbs[:, 0])
            spine.lean(body, turns[block], left + right - sum(thighs))
        hips[block] = (pose.hips[block] + source[:, 0] @ theirs) * scale - turns[block, 0] @ ours
    return replace(pose, body=body, turns=turns, hips=hips, scale=pose.scale * scale)
