"""Lays down a lying body that the network has tipped towards upright, so that it hangs on its feet."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.rotation import Array
from ...core.skeleton import UP
from ...core.tracks import Tracks
from ...grounding import floor, mass
from ...network.camera import Answer
from .terrain import STANDING

STEEPEST: Final = np.radians(40)
"""Greatest slope of a trunk that may be lying."""
HEAD_DOWN: Final = np.radians(10)
"""The most by which a trunk is tipped past level. One that would go further lies on a bench."""
OVERHANG: Final = 0.4
"""Metres along the floor from the lowest point to the centre of mass, beyond which a body cannot be in balance."""
SECONDS: Final = 0.8
"""A body that is out of balance for less than this is falling or diving."""


def laid_down(answer: Answer, body: Landmarks, legs: Array, fps: float) -> Answer:
    """Tipped about its lowest point until something beyond its centre of mass is as low. `legs` (T,) are in view."""
    tracks, heights = Tracks.of(body.roles, body.positions), floor.soles(body, 1.0)
    away = (body.positions - body.positions[np.arange(len(body)), heights.argmin(1), None])[..., :2]
    overhang = (mass.centre(tracks) - body.positions[:, 0])[:, :2] + away[:, 0]
    trunk, reach = rotation.unit(tracks.shoulders() - tracks.hips()), np.hypot(*overhang.T)
    slope = np.arcsin(trunk[:, 2].clip(-1, 1))
    hangs = legs & (slope < STEEPEST) & (reach > OVERHANG) & ((trunk[:, :2] * overhang).sum(1) > 0)
    hangs &= ~filters.brief(hangs, SECONDS * fps) & (hangs.sum() > SECONDS * fps)
    if not hangs.any():
        return answer
    along = overhang / (reach[:, None] + 1e-9)
    distances = (away * along[:, None]).sum(-1)
    rises = np.arctan2(heights - heights.min(1, keepdims=True), distances)
    angles = np.minimum(np.where(distances > reach[:, None], rises, np.inf).min(1), slope + HEAD_DOWN).clip(0)
    vectors = rotation.cross(UP, np.pad(along, ((0, 0), (0, 1)))) * (angles * hangs)[:, None]
    # The same error tips one who sits up, and nothing shows it then.
    shown = (slope < STEEPEST) | (heights.min(1) < -STANDING)
    vectors = filters.fit_curve(vectors, shown[:, None] + 1e-4, (SECONDS * fps / 5) ** 2)
    tips = rotation.from_vector(vectors).astype(np.float32)
    return replace(answer, frames=tips[:, None] @ answer.frames, line=rotation.rotate(tips, answer.line))
