"""From a solved `Pose` to the keys of a rig, and back."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..motion import Landmarks, Motion, Pose
from ..skeleton import Rig
from .binding import Binding
from .settings import Retargeting

BLOCK = 1024


def retarget(pose: Pose, landmarks: Landmarks, rig: Rig, settings: Retargeting | None = None) -> Motion:
    binding = Binding(rig)
    rotations = np.empty((len(binding.names), len(pose), 4), np.float32)
    locations = np.empty((len(binding.moved), len(pose), 3))
    for first in range(0, len(pose), BLOCK):
        block = slice(first, first + BLOCK)
        quaternions, offsets = binding.channels(pose.turns[block], pose.hips[block])
        rotations[:, block], locations[:, block] = quaternions.swapaxes(0, 1), offsets.swapaxes(0, 1)
    return Motion(
        dict(zip(binding.names, map(rotation.continuous, rotations), strict=True)),
        dict(zip(binding.moved, locations, strict=True)),
        landmarks.fps,
        landmarks.start,
    )


def pose_of(rig: Rig, motion: Motion) -> Pose:
    """What `motion` makes the body of a recognised rig do."""
    binding = Binding(rig)
    return Pose(binding.body, *binding.pose(motion.rotations, motion.locations))
