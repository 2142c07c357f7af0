"""The solver for one or two hands with no body: each wrist turns away from where it usually points."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.motion import Landmarks, Pose
from ..core.roles import SIDES
from ..core.skeleton import Body
from ..core.steps import Steps
from ..core.tracks import held
from .settings import Solving


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    turns = np.tile(np.eye(3, dtype=np.float32), (len(landmarks), len(body.roles), 1, 1))
    for side in (side for side in SIDES if f"{side}_fingers" in landmarks.observed):
        frames, hand = rotation.from_6d(held(rotation.to_6d(frames_of(landmarks, side)))), body.index(f"{side}_hand")
        turns[:, hand] = body.frames[hand] @ rotation.nearest(frames.sum(0)).T @ frames @ body.frames[hand].T
        yield 0.5
    return Pose(body, turns, np.tile(body.rest[0], (len(landmarks), 1)))


def frames_of(landmarks: Landmarks, side: str) -> rotation.Array:
    """(T, 3, 3) a hand's bone-aligned frame, from its wrist and knuckles."""
    wrist, index, pinky = (landmarks[f"{side}_{part}"] for part in ("wrist", "index1", "pinky1"))
    along = (index + pinky) / 2 - wrist
    return rotation.frame(rotation.cross(along, index - pinky), along)
