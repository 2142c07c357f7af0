"""Solves a whole take in blocks: the geometric solve, a solver's refinement of it, and the pose that they make."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core import rotation
from ...core.motion import Landmarks, Pose
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.steps import Steps
from ...core.tracks import Tracks, seen
from ...network.features import Estimate
from ...network.graph import HIPS
from . import performer, seams, shoulders
from .assembly import Assembler
from .estimate import Estimator

BLOCK_SECONDS = 17.0
"""Solved at once: little enough for the processor's cache, and for a progress bar to move."""
OVERLAP_SECONDS = 0.5


def solve(landmarks: Landmarks, body: Body, refine: Callable[[Estimate], Array]) -> Steps[Pose]:
    """`refine` gives better frames for an estimate. It may look up to `OVERLAP_SECONDS` each way."""
    who = performer.measure(landmarks.roles, landmarks.positions, body, performer.NOISE_LEFT * landmarks.noise)
    measured = landmarks.kind == "markers"
    estimator, assembler = Estimator(who), Assembler(who, body, measured)
    count, size, overlap = (
        len(landmarks),
        *(int(s * landmarks.fps / 8 + 1) * 8 for s in (BLOCK_SECONDS, OVERLAP_SECONDS)),
    )
    turns, hips = np.empty((count, len(body.roles), 3, 3), np.float32), np.empty((count, 3))
    for start in range(0, count, size):
        first, block = max(start - overlap, 0), slice(start, start + size)
        positions = landmarks.positions[first : block.stop + overlap]
        estimate = estimator(positions, landmarks.fps)
        kept = slice(start - first, block.stop - first)
        frames = refine(estimate)[kept]
        if measured:
            frames[:, HIPS] = _pelvis(Tracks.of(landmarks.roles, positions[kept]), frames[:, HIPS])
        turns[block], hips[block] = assembler(frames, positions[kept], estimate.centre[kept])
        yield min(block.stop / count, 1.0)

    shoulders.shrug(landmarks, body, turns, assembler.scale)
    there = seen(landmarks.positions)
    if not there.all():
        lost = ~who.holds(there)
        seams.bridge(turns, hips, lost)
        seams.fade(turns, there & ~lost[:, None], landmarks.fps)
    return Pose(body, turns, hips, assembler.scale)


def _pelvis(joints: Tracks, estimated: Array) -> Array:
    """The frames that the pelvis's own markers give, which place the hips and the lowest point of the spine."""
    measured = rotation.frame(joints.across("hip"), joints["spine"] - joints["pelvis"])
    return np.where(seen(joints.across("hip") + joints["spine"])[:, None, None], measured, estimated)
