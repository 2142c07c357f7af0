"""HumanML3D's 263 features a frame, back to the 22 joints that they were made from."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.errors import SourceError
from ..core.rotation import Array

FEATURES = 263
JOINTS = 22
RATE = 20.0

_TURN, _TRAVEL, _HEIGHT = 0, slice(1, 3), 3
_JOINTS = slice(4, 4 + 3 * (JOINTS - 1))
_ROTATIONS = slice(_JOINTS.stop, _JOINTS.stop + 6 * (JOINTS - 1))


def decode(features: Array) -> Array:
    """(..., T, 22, 3) in metres with Y up, from (..., T, 263).

    The root's turn and travel are steps to the next frame, the turn as half its angle. The other joints are
    relative to the root's heading and to its place on the floor.
    """
    features, frames = features.astype(float), features.shape[:-1]
    axes = rotation.length(features[..., _ROTATIONS].reshape(-1, 3))
    if np.median(np.abs(axes - 1)) > 0.2:
        raise SourceError("Its HumanML3D features are normalised. Multiply by the data set's Std.npy and add Mean.npy.")
    half_turns = np.cumsum(features[..., _TURN], -1) - features[..., _TURN]
    heading = rotation.about(np.array([0.0, 1, 0]), -2 * half_turns)
    steps = np.zeros((*frames, 3))
    steps[..., 1:, ::2] = features[..., :-1, _TRAVEL]
    joints = np.zeros((*frames, JOINTS, 3))
    joints[..., 0, 1] = features[..., _HEIGHT]
    joints[..., 1:, :] = features[..., _JOINTS].reshape(*frames, -1, 3)
    travel = np.cumsum(rotation.rotate(heading, steps), -2)
    return joints @ rotation.inverse(heading) + travel[..., None, :]
