"""Where two moments of motion are made to meet, in a loop or a join: how alike they are, and how to hide the gap."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.rotation import Array
from ..core.skeleton import UP
from . import root_motion

LOOKAHEAD_SECONDS: Final = 0.15
"""Weight of velocity in a pose's features: it counts as the distance covered in this time."""


def joints(pose: Pose) -> Array:
    """(T, 10, 3) hips, elbows, wrists, knees, ankles and head, in leg lengths."""
    body = pose.body
    return pose.positions()[:, [0, *body.limbs[:, 1:].ravel(), body.index("head")]] / body.leg_length


def features(pose: Pose) -> Array:
    """(T, F) the positions and velocities of `joints`, whatever the performer's place and heading."""
    ahead, at = rotation.about(UP, -root_motion.steadied(pose).heading)[:, None], joints(pose)
    speeds = np.gradient(at, axis=0) * pose.fps * LOOKAHEAD_SECONDS if len(pose) > 1 else 0 * at
    parts = rotation.rotate(ahead, np.concatenate([at - at[:, :1] * root_motion.FLOOR, speeds], 1))
    return filters.blur(parts.reshape(len(pose), -1), round(pose.fps / 30))


def kick(frames: Array, reach: float) -> Array:
    """A curve that leaves zero at frame 0 with slope 1, and is level at zero again from frame `reach` on."""
    return frames * np.maximum(1 - frames / reach, 0) ** 2 if reach else 0 * frames


def step(before: Array, after: Array) -> Array:
    """The rotation vector that takes one rotation to another, about their parent's axes."""
    return rotation.to_vector(after @ rotation.inverse(before))
