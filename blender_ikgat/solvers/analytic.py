"""The geometric solve: rigid trunk and closed-form two-bone limbs."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..motion import Landmarks, Pose
from ..roles import JOINT_OF, SPINE
from ..skeleton import LEFT, UP, Body
from ..steps import Steps
from .settings import Solving


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    at = np.stack([landmarks[JOINT_OF[body.roles[j]]] for j in body.limbs.ravel()], 1).reshape(-1, 4, 3, 3)
    trunk, rest = at[:, :2, 0].mean(1) - at[:, 2:, 0].mean(1), rotation.frame(LEFT, UP).T
    hips, chest = (rotation.frame(at[:, i, 0] - at[:, i + 1, 0], trunk) @ rest for i in (2, 0))
    turns = np.repeat(chest[:, None], len(body.roles), 1)
    turns[:, [body.index(role) for role in ("hips", *SPINE[:-1]) if role in body]] = hips[:, None]
    for limb, (upper, lower, end) in enumerate(body.limbs):
        first, second = np.diff(at[:, limb], axis=1).swapaxes(0, 1)
        hinge = rotation.aim(hips if limb > 1 else chest, body.offsets[lower], first) @ body.frames[upper, :, 0]
        hinge = 0.1 * hinge + rotation.cross(rotation.unit(first), rotation.unit(second))
        turns[:, upper] = rotation.frame(hinge, first) @ body.frames[upper].T
        turns[:, lower] = rotation.aim(turns[:, upper], body.offsets[end], second)
        turns[:, [end, *(j for j, parent in enumerate(body.parents) if parent == end)]] = turns[:, lower, None]
    scale = body.leg_length / float(np.median(rotation.length(np.diff(at[:, 2:], axis=2)).sum(-1)))
    yield 1.0
    return Pose(body, turns, at[:, 2:, 0].mean(1) * scale - hips @ body.offsets[body.limbs[2:, 0]].mean(0), scale)
