"""Closing a cycle into a loop, whose last frame is its first, one cycle on."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Landmarks, Pose
from ..core.performance import Performance
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import Tracks
from . import seams
from .root_motion import FLOOR

SEAM_SECONDS: Final = 0.3
"""Time on either side of the seam over which its velocities are matched."""
SAME: Final = 0.002
"""Tolerance, in metres, within which the ends of a source agree if it is a loop already."""
LEVEL: Final = 0.05
"""The same for their heights."""
SWAY: Final = 0.15
"""Greatest travel, in leg lengths, of a cycle that is meant to stay in place."""


def is_loop(landmarks: Landmarks) -> bool:
    """Whether it ends in the pose in which it starts, and on the same level: closing a climb would flatten it."""
    ends = landmarks.positions[[0, -1]]
    hips = Tracks.of(landmarks.roles, ends).hips()
    apart = rotation.length(ends[1] - hips[1] - ends[0] + hips[0])
    level = abs(hips[1, 2] - hips[0, 2]) < LEVEL
    return len(landmarks) > 2 and bool(level and np.isfinite(apart).any() and np.nanmax(apart) < SAME)


def close(pose: Pose, speeds: bool = False) -> Pose:
    """With the gap between its ends spread over the whole take. Its travel goes on."""
    if len(pose) < 4:
        return pose
    reach = min(SEAM_SECONDS * pose.fps, (len(pose) - 1) / 2) if speeds else 0.0
    turns = _closed(pose.body.to_local(pose.turns.astype(float)), reach)
    gap, steps = (pose.hips[0] - pose.hips[-1]) * UP, np.diff(pose.hips, axis=0)
    hips = pose.hips + _bridge(len(pose), gap, steps[0] - steps[-1], reach)
    # A set grip is one frame repeated, and is closed as it is.
    fingers = {role: _closed(track, reach) if track.strides[0] else track for role, track in pose.fingers.items()}
    return replace(pose, turns=pose.body.to_world(turns).astype(np.float32), hips=hips, fingers=fingers)


def without_drift(pose: Pose) -> Pose:
    """With its net turn and any slight drift taken out, so that cycle after cycle goes in a line or stays put."""
    turn = rotation.heading(pose.turns[-1, 0] @ pose.turns[0, 0].T)
    spin = rotation.about(UP, turn * np.linspace(0.5, -0.5, len(pose)))
    steps = rotation.rotate(spin, np.diff(pose.hips, axis=0, prepend=pose.hips[:1]))
    if rotation.length(drift := steps.sum(0) * FLOOR) < SWAY * pose.body.leg_length:
        steps[1:] -= drift / (len(pose) - 1)
    return replace(pose, turns=spin.astype(np.float32)[:, None] @ pose.turns, hips=pose.hips[0] + steps.cumsum(0))


def extended(cycle: Performance, margin: int) -> Performance:
    """A cycle, played on for `margin` frames before its start and after its end: at most once more."""
    pose = cycle.pose
    laps = np.repeat([-1, 0, 1], [margin, len(cycle), margin])
    rows = np.arange(-margin, len(cycle) + margin) - laps * (len(cycle) - 1)
    longer = cycle.retimed(
        lambda track: track[rows], lambda track: track[rows], pose.fps, pose.start - margin / pose.fps
    )
    travel = np.outer(laps, pose.hips[-1] - pose.hips[0])
    pose = replace(longer.pose, hips=longer.pose.hips + travel)
    return replace(longer, pose=pose, landmarks=longer.landmarks.moved(shift=travel / pose.scale))


def _closed(turns: Array, reach: float) -> Array:
    kink = seams.step(turns[0], turns[1]) - seams.step(turns[-2], turns[-1])
    return rotation.from_vector(_bridge(len(turns), seams.step(turns[-1], turns[0]), kink, reach)) @ turns


def _bridge(count: int, gap: Array, kink: Array, reach: float) -> Array:
    """(count, ...) what to add to a track so that its end gains `gap`, and the two ends share `kink` a frame."""
    frames = np.arange(count, dtype=float)
    bump = seams.kick(frames, reach)
    return np.multiply.outer(frames / (count - 1), gap) - np.multiply.outer(bump + bump[::-1], kink / 2)
