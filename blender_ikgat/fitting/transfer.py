"""From the performer's body to a character's: the same bone-aligned frames, and travel in proportion to the legs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.motion import Pose
from ..core.performance import Performance
from ..core.roles import JOINT_OF
from ..core.skeleton import Body
from ..core.tracks import Tracks
from ..estimators.skeleton import times, turns_of
from ..ik import spine


def transfer(performance: Performance, body: Body) -> Pose:
    pose, own = performance.pose, performance.pose.body
    if own.is_like(body):
        return replace(pose, body=body)
    frames = {role: times(pose.turns[:, bone], own.frames[bone]) for bone, role in enumerate(own.roles)}
    turns = turns_of(body, frames, Tracks.of([JOINT_OF[role] for role in own.roles], own.rest[None]))
    if not performance.authored:
        starts = own.positions(pose.turns, np.zeros_like(pose.hips))[:, own.limbs[:, 0]]
        spine.lean(body, turns, starts[:, :2].sum(1) - starts[:, 2:].sum(1))
    scale = body.leg_length / own.leg_length
    centre = pose.hips + rotation.rotate(pose.turns[:, 0], own.offsets[own.limbs[2:, 0]].mean(0))
    hips = centre * scale - rotation.rotate(turns[:, 0], body.offsets[body.limbs[2:, 0]].mean(0))
    return replace(pose, body=body, turns=turns, hips=hips, scale=pose.scale * scale)
