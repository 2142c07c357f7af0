"""The performer's own body, as a take shows it."""

from __future__ import annotations

import numpy as np

from .. import rigs
from ..core import proportions, rotation
from ..core.motion import Landmarks
from ..core.roles import BODY_TREE, JOINT_OF, REQUIRED_BONES, both
from ..core.skeleton import UP, Body, default_body
from ..core.tracks import quantile, sample


def performer_body(landmarks: Landmarks) -> Body:
    """In a T pose. Landmarks that bring their bones' frames give each bone's offset, and others only its length."""
    if any(JOINT_OF[role] not in landmarks.turns for role in REQUIRED_BONES):
        return rigs.body_of(rigs.mannequin_for(landmarks))
    adult, frames = default_body(), sample(len(landmarks), 30)
    roles = tuple(role for role in BODY_TREE if JOINT_OF[role] in landmarks.turns)
    rest, size = np.zeros((len(roles), 3)), proportions.size(landmarks)
    for bone, parent in enumerate(Body(roles, rest).parents[1:], 1):
        start, end = JOINT_OF[roles[parent]], JOINT_OF[roles[bone]]
        along = (landmarks[end] - landmarks[start])[frames]
        offset = quantile(rotation.rotate(rotation.inverse(landmarks.turns[start][frames]), along))
        offset = adult.frames[adult.index(roles[parent]) if roles[parent] in adult else 0] @ offset
        usual = adult.offsets[adult.index(roles[bone])] if roles[bone] in adult else np.zeros(3)
        rest[bone] = rest[parent] + (offset if np.isfinite(offset).all() else size * usual)
    ankles = rest[[roles.index(role) for role in both("foot")], 2].mean()
    return Body(roles, rest + (size * adult.rest[adult.index("left_foot"), 2] - ankles) * UP)
