"""From a rig's keys back to the pose of its body."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.motion import Motion, Pose
from ..core.skeleton import Rig
from .binding import Binding

_BLOCK = 512
"""Frames that are converted at once: few enough to stay in the processor's cache."""


def pose_of(rig: Rig, motion: Motion) -> Pose:
    """What `motion` makes the body of a recognised rig do."""
    binding = Binding(rig)
    turns, hips = np.empty((len(motion), len(binding.body.roles), 3, 3), np.float32), np.empty((len(motion), 3))
    for block in blocks(len(motion)):
        part = motion[block]
        turns[block], hips[block] = binding.pose(part.rotations, part.locations)
    if motion.carrier is not None:
        turns = motion.carrier[:, None, :3, :3].astype(np.float32) @ turns
        hips = rotation.rotate(motion.carrier[:, :3, :3], hips) + motion.carrier[:, :3, 3]
    return Pose(binding.body, turns, hips, fps=motion.fps, start=motion.start, contacts=motion.contacts)


def blocks(count: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]
