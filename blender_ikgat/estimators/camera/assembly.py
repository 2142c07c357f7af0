"""From the camera network's answer to the landmarks of an adult who does what it says."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core.motion import Landmarks
from ...core.roles import JOINT_OF, both
from ...core.rotation import Array
from ...core.skeleton import default_body
from ...ik import spine
from ...network.camera import Answer
from ...network.graph import NODES
from .. import skeleton
from .inference import RATE

NOISE: Final = 0.05
"""Metres by which the result's points are in doubt, as foot locking is told."""

_BODY: Final = default_body()


def landmarks_of(answer: Answer) -> Landmarks:
    """Centred on the hips."""
    frames = dict(zip(NODES, answer.frames.swapaxes(0, 1), strict=True))
    turns = skeleton.turns_of(_BODY, frames)
    spine.lean(_BODY, turns, answer.line)
    joints = _BODY.positions(turns, np.zeros((len(turns), 3)))
    joints -= joints[:, _BODY.limbs[2:, 0]].mean(1, keepdims=True)
    return Landmarks(
        tuple(JOINT_OF[role] for role in _BODY.roles),
        joints.astype(np.float32),
        np.ones(joints.shape[:2], np.float32),
        RATE,
        turns={JOINT_OF[role]: track for role, track in frames.items()},
        noise=NOISE,
        kind="camera",
        doubt={JOINT_OF[role]: doubt for role, doubt in zip(NODES, answer.doubt.T, strict=True)},
    )


def leg_points(landmarks: Landmarks) -> Array:
    """(T, L) those below the hips."""
    return np.broadcast_to(np.isin(landmarks.roles, both("knee", "ankle", "toe")), landmarks.confidence.shape)
