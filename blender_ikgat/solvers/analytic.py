"""The `analytic` solver: the geometric solve as it stands, with no network."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..motion import Landmarks, Pose
from ..network.features import Estimate
from ..rotation import Array
from ..skeleton import Body
from ..steps import Steps
from . import performer
from .assemble import Assembler
from .estimate import Estimator
from .settings import Solving

BLOCK = 1024
"""Frames solved at once: few enough for the cache, and for a progress bar to move."""
OVERLAP_SECONDS = 0.5
NOISE_LEFT = 0.45
"""About how much of a take's jitter is left after smoothing."""

Refine = Callable[[Estimate], Array]
"""Gives better frames for an estimate."""


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    return solve_with(landmarks, body, lambda estimate: estimate.frames)


def solve_with(landmarks: Landmarks, body: Body, refine: Refine) -> Steps[Pose]:
    who = performer.measure(landmarks.roles, landmarks.positions, body, NOISE_LEFT * landmarks.noise)
    estimator, assembler = Estimator(who), Assembler(who, body)
    count, overlap = len(landmarks), round(OVERLAP_SECONDS * landmarks.fps)
    turns, hips = np.empty((count, len(body.roles), 3, 3), np.float32), np.empty((count, 3))
    for start in range(0, count, BLOCK):
        first, block = max(start - overlap, 0), slice(start, start + BLOCK)
        positions = landmarks.positions[first : block.stop + overlap]
        estimate = estimator(positions)
        frames = refine(estimate)
        kept = slice(start - first, block.stop - first)
        turns[block], hips[block] = assembler(frames[kept], positions[kept], estimate.centre[kept])
        yield min(block.stop / count, 1.0)
    return Pose(body, turns, hips, assembler.scale)
