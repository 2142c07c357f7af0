"""How far a planted foot slips, and how much of that was the performer's own. Lengths are in leg lengths."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.motion import Landmarks
from ...core.rotation import Array
from ...ik.draft import Draft
from .foot import LEDGE, SOLE, Foot
from .spans import ContactSpans
from .tilt import Footing

LEASH: Final = 0.25
"""Largest correction of a planted foot's position."""
ROLL: Final = 0.02
"""Rise of the heel or the ball at which the other becomes the pivot."""
GIVE: Final = 0.025
"""Slip of a real foot as it takes weight, which an exact source keeps."""
SAME_PATH: Final = 0.0025
"""Mean distance in metres within which the character's ankle counts as following the performer's exactly."""


def tolerance(ankle: Array, landmarks: Landmarks, side: str) -> float:
    """The slip to leave: `GIVE` where the source is exact and `ankle` (T, 3) goes just where the performer's went."""
    apart = ankle - landmarks[f"{side}_ankle"] if f"{side}_ankle" in landmarks else np.zeros((0, 3))
    apart = apart[np.isfinite(apart[:, 0])]
    if not len(apart):
        return 0.0
    doubt = rotation.length(apart - apart.mean(0)).mean() + landmarks.noise
    return GIVE * float(ease(2 - doubt / SAME_PATH))


def undo(draft: Draft, foot: Foot, spans: ContactSpans, footing: Footing, allowed: float) -> Array:
    """(N, 3) the shift that holds the point on which a foot stands, and sets it on the floor.

    A span in which it slips by much less than `allowed` metres is left as it is.
    """
    leg, ankle = draft.body.leg_length, draft.position(foot.joint)[spans.frames]
    turns = draft[foot.joint][spans.frames].astype(float)
    toes_up = (turns[:, 2] - footing.turns[:, 2]) @ (foot.ball - foot.heel) / (ROLL * leg)
    pivot = foot.ball + np.outer(ease(toes_up), foot.heel - foot.ball)
    slips = spans.steps(ankle) + rotation.rotate(spans.steps(turns.reshape(-1, 9)).reshape(-1, 3, 3), pivot)
    slips[:, 2] *= ease(1.5 - np.abs(toes_up))  # A foot that rolls on over its toes does lift its ball.
    slip = np.cumsum(slips, axis=0)
    shift: Array = spans.mean(slip, footing.stillness) - slip
    height = spans.mean(foot.clearance(ankle + shift, turns)[:, None], footing.stillness)[:, 0]
    drop = (height - np.clip(height, 0, SOLE * leg)) * ease(2 - 2 * np.abs(height) / (LEDGE * leg))
    if allowed:
        slide = np.sqrt(spans.mean(rotation.dot(shift, shift)[:, None], footing.stillness))
        shift, drop = shift * ease(4.5 * slide / allowed - 1), drop * ease(np.abs(drop) / allowed - 1)
    shift[:, 2] -= drop
    return shift / ((1 + (rotation.length(shift) / (LEASH * leg)) ** 4) ** 0.25)[:, None]
