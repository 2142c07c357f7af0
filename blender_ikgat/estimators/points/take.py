"""Solves a whole take in blocks: the geometric solve, a solver's refinement of it, and the pose that they make."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core.motion import Landmarks, Pose
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.steps import Steps
from ...network.features import Estimate
from . import performer, seams
from .assembly import Assembler
from .estimate import Estimator

BLOCK_SECONDS = 17.0
"""Solved at once: little enough for the processor's cache, and for a progress bar to move."""
OVERLAP_SECONDS = 0.5


def solve(landmarks: Landmarks, body: Body, refine: Callable[[Estimate], Array]) -> Steps[Pose]:
    """`refine` gives better frames for an estimate. It may look up to `OVERLAP_SECONDS` each way."""
    who = performer.measure(landmarks.roles, landmarks.positions, body, performer.NOISE_LEFT * landmarks.noise)
    estimator, assembler = Estimator(who), Assembler(who, body)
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
        turns[block], hips[block] = assembler(refine(estimate)[kept], positions[kept], estimate.centre[kept])
        yield min(block.stop / count, 1.0)

    seen = np.isfinite(landmarks.positions[..., 0])
    if not seen.all():
        lost = ~who.holds(seen)
        seams.bridge(turns, hips, lost)
        seams.fade(turns, seen & ~lost[:, None], landmarks.fps)
    return Pose(body, turns, hips, assembler.scale)
