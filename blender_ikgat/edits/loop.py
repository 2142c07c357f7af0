"""Loops: finding the best cycle in a take, and closing its seam. A loop's last frame is its first, one cycle on."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Landmarks, Note, Pose
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import Tracks
from . import root_motion

SHORTEST, LONGEST = 0.7, 3.0
"""Of a cycle, in seconds."""
SPEED_SECONDS: Final = 0.15
"""A difference in speed counts as the distance that it makes in this time."""
SEAM_SECONDS: Final = 0.3
"""On either side of the seam, over which its speeds are matched."""
SAME: Final = 0.002
"""Metres within which the ends of a source agree if it is a loop already."""
STEP: Final = 0.02
"""Leg lengths that are added to any seam, so that of two good cycles the livelier wins."""


def is_loop(landmarks: Landmarks) -> bool:
    ends = landmarks.positions[[0, -1]]
    ends = ends - Tracks.of(landmarks.roles, ends).hips()[:, None]
    apart = rotation.length(ends[1] - ends[0])
    return len(landmarks) > 2 and bool(np.isfinite(apart).any() and np.nanmax(apart) < SAME)


def cut(pose: Pose) -> Pose:
    """The cycle whose ends are most alike, for how much happens between them, closed in pose and in speed."""
    shapes, best = _shapes(pose), (np.inf, 0, len(pose) - 1)
    totals, squares = (np.cumsum(np.pad(each, ((1, 0), (0, 0))), axis=0) for each in (shapes, shapes**2))
    squares = squares.sum(1)
    for length in range(int(np.ceil(SHORTEST * pose.fps)), min(int(LONGEST * pose.fps), len(pose) - 1) + 1):
        sums = totals[length:-1] - totals[: -length - 1]
        variance = (squares[length:-1] - squares[: -length - 1]) / length - rotation.dot(sums, sums) / length**2
        costs = (rotation.length(shapes[length:] - shapes[:-length]) + STEP) / np.sqrt(np.maximum(variance, 1e-8))
        best = min(best, (float(costs.min()), int(costs.argmin()), length))
    _, first, length = best
    cycle = close(pose[first : first + length + 1], speeds=True)
    return cycle.noted(Note("assumed", f"The loop is frames {first + 1} to {first + length + 1}.", code="loop"))


def close(pose: Pose, speeds: bool = False) -> Pose:
    """With the difference between its ends spread over the whole take. Its travel goes on."""
    if len(pose) < 4:
        return pose
    reach = min(SEAM_SECONDS * pose.fps, (len(pose) - 1) / 2) if speeds else 0.0
    turns = _closed(pose.body.to_local(pose.turns.astype(float)), reach)
    hips = pose.hips + _bridge(len(pose), (pose.hips[0] - pose.hips[-1]) * UP, _kink(np.diff(pose.hips, axis=0)), reach)
    fingers = {role: _closed(frames, reach) for role, frames in pose.fingers.items()}
    return replace(pose, turns=pose.body.to_world(turns).astype(np.float32), hips=hips, fingers=fingers)


def _shapes(pose: Pose) -> Array:
    """(T, F) the joints and their speeds, whichever way the performer faces, and how fast they turn."""
    root = root_motion.steadied(pose)
    ahead = rotation.about(UP, -root.heading)[:, None]
    joints = pose.positions()[:, [0, *pose.body.limbs[:, 1:].ravel(), pose.body.index("head")]] / pose.body.leg_length
    speeds = np.gradient(joints, axis=0) * pose.fps * SPEED_SECONDS if len(pose) > 1 else 0 * joints
    parts = rotation.rotate(ahead, np.concatenate([joints - joints[:, :1] * root_motion.FLOOR, speeds], 1))
    return filters.blur(parts.reshape(len(pose), -1), round(pose.fps / 30))


def _closed(turns: Array, reach: float) -> Array:
    steps = rotation.to_vector(turns[[1, -1]] @ rotation.inverse(turns[[0, -2]]))
    gap = rotation.to_vector(turns[0] @ rotation.inverse(turns[-1]))
    return rotation.from_vector(_bridge(len(turns), gap, _kink(steps), reach)) @ turns


def _kink(steps: Array) -> Array:
    return steps[0] - steps[-1]


def _bridge(count: int, gap: Array, kink: Array, reach: float) -> Array:
    """(count, ...) what to add to a track so that its end gains `gap`, and the two ends share `kink` a frame."""
    frames = np.arange(count, dtype=float)
    bump = frames * np.maximum(1 - frames / reach, 0) ** 2 if reach else 0 * frames
    return np.multiply.outer(frames / (count - 1), gap) - np.multiply.outer(bump + bump[::-1], kink / 2)
