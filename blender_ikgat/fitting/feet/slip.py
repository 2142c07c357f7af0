"""How far a planted foot slips, and how much of that was the performer's own. Lengths are in leg lengths."""

from __future__ import annotations

from itertools import pairwise
from typing import Final

import numpy as np

from ...core import proportions, rotation
from ...core.filters import ease
from ...core.motion import Landmarks
from ...core.roles import JOINT_OF, SIDES, both
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.tracks import Tracks
from ...ik.draft import Draft
from .foot import LEDGE, SOLE, Foot
from .spans import ContactSpans
from .tilt import Footing

LEASH: Final = 0.25
"""The furthest that a foot is held from where the take has it."""
ROLL: Final = 0.02
"""A foot whose heel or ball has risen by this much stands on the other."""
GIVE: Final = 0.025
"""Real feet slip by this much as they bear weight."""
SAME_LENGTH: Final = 0.03
"""The performer's own skeleton has each bone of its legs within this share of the measured length."""
SAME_PATH: Final = 0.0025
"""A character's foot that keeps this many metres near to the performer's does as the performer's did."""


def is_own(body: Body, landmarks: Landmarks) -> bool:
    """Whether `body` is the performer's own skeleton. Only then does a tilt mean the same in its feet as in theirs."""
    tracks, legs = (
        Tracks.sampled(landmarks),
        [[f"{s}_{part}" for part in ("thigh", "shin", "foot", "toe")] for s in SIDES],
    )
    for pair in (both("thigh"), *pairwise(legs[0]), *pairwise(legs[1])):
        if all(role in body for role in pair):
            ours = rotation.length(np.subtract(*body.rest[[body.index(role) for role in pair]]))
            theirs = proportions.span(tracks[JOINT_OF[pair[0]]], tracks[JOINT_OF[pair[1]]], 0.0)
            if abs(theirs - ours) > SAME_LENGTH * ours + 0.4 * landmarks.noise:
                return False
    return True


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
