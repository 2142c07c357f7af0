"""Standing a take on the floor, and holding planted feet still."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.performance import Performance
from ...core.rotation import Array
from ...core.skeleton import UP, Body
from ...core.tracks import quantile, sample
from ...estimators.bodies import performer_body
from ...ik.draft import Draft
from ...rigs.stance import ANKLE_HEIGHT
from . import hips, slip, tilt
from .foot import LEDGE, Foot
from .spans import ContactSpans

UPRIGHT_SHIN: Final = 0.4
"""The cosine of a shin's tilt, beyond which its foot lies on the floor and does not stand on it."""
SQUAT: Final = 0.6
"""Least distance from hip to ankle, in leg lengths, at which a planted heel is taken to be on the floor."""
SEATED: Final = 0.45
"""Least height of the hip above the ankle, in leg lengths. The feet of one who lies do not show the floor."""
PLATFORM: Final = 0.3
"""A level that is this many leg lengths above both zero and the lowest foot is a box's top, and not the floor."""
WOBBLE: Final = 11.0
"""Expected error of a foot's rotation, in radians for each metre of noise in the source."""
SAME_BUILD: Final = 0.01
"""Largest difference in thigh, shin or hip width, in leg lengths, between two bodies of one build."""
FLOOR_SAMPLE: Final = 600
"""The most frames from which the floor's height is found."""


def stand(draft: Draft) -> None:
    """Raise or lower the whole take, so that planted feet are as high as they rest."""
    body, level = draft.body, _floor(draft)
    draft.hips[:, 2] -= ANKLE_HEIGHT * body.leg_length - body.rest[body.limbs[2, 2], 2] if level is None else level


def lock(draft: Draft, performance: Performance, user_locked: Collection[str]) -> None:
    """After `stand`: hold the point on which each planted foot stands, and keep both feet above the floor.

    Feet in `user_locked` are held exactly. No other is touched where an exact source has the legs that made it.
    """
    feet, contacts, landmarks = Foot.both(draft.body), draft.pose().contacts, performance.landmarks
    own = performance.measured and _has_legs_of(draft.body, performance)
    if performance.exact and own:
        feet = [foot for foot in feet if foot.role in user_locked]
    if not any(contacts[foot.role].any() for foot in feet if foot.role in contacts):
        return
    spans = [ContactSpans(contacts[foot.role], draft.fps) for foot in feet]
    footings = [
        tilt.steady(draft, foot, each, WOBBLE * landmarks.noise, flatten=not own) if each.planted.any() else None
        for foot, each in zip(feet, spans, strict=True)
    ]
    draft.hips[:, 2] -= _floor(draft) or 0.0  # Feet that were laid flat stand a little differently.
    goals = []
    for foot, each, footing in zip(feet, spans, footings, strict=True):
        exact = own and foot.role not in user_locked
        allowed = (
            slip.tolerance(draft.position(foot.joint) / draft.pose().scale, landmarks, foot.side) if exact else 0.0
        )
        if not own:
            tilt.raise_tip(draft, foot.joint, foot.ball, foot.ball_height, 2 * tilt.FLAT)
        goals.append(_goal(draft, foot, each, footing, allowed * draft.body.leg_length))
    weights = [each.released(np.ones((max(len(each.frames), 1), 1)))[:, 0] for each in spans]
    draft.hips[:, 2] += hips.lift(draft, feet, goals, weights, draft.fps)
    for foot, goal in zip(feet, goals, strict=True):
        draft.reach(foot.limb, goal, UP)
        if (toe := f"{foot.side}_toe") in draft.body and not own:
            tilt.raise_tip(draft, draft.body.index(toe), foot.ball * (0.5, 0.5, 0), foot.ball_height, tilt.TOE_BEND)


def _has_legs_of(body: Body, performance: Performance) -> bool:
    """Whether `body` has the performer's, at any size. Only then does a tilt mean the same in its feet as in theirs."""
    landmarks, solved_on = performance.landmarks, performance.pose.body
    performer = performer_body(landmarks) if solved_on.is_like(body) else solved_on
    return bool(np.allclose(_legs(body), _legs(performer), rtol=0, atol=SAME_BUILD + 0.5 * landmarks.noise))


def _legs(body: Body) -> Array:
    """Thighs, shins and the hips' width, in leg lengths."""
    width = np.subtract(*body.rest[body.limbs[2:, 0]])
    return rotation.length(np.vstack([*body.offsets[body.limbs[2:, 1:]], width])) / body.leg_length


def _goal(draft: Draft, foot: Foot, spans: ContactSpans, footing: tilt.Footing | None, allowed: float) -> Array:
    """(T, 3) where an ankle belongs. A foot that is far below the floor has gone down a stair, and is left there."""
    ankle = draft.position(foot.joint)
    if footing:
        ankle = ankle + spans.released(slip.undo(draft, foot, spans, footing, allowed))
    sunk = np.maximum(-foot.clearance(ankle, draft[foot.joint]) - allowed, 0)
    return ankle + np.outer(sunk * ease(3 - sunk / (LEDGE * draft.body.leg_length)), UP)


def _floor(draft: Draft) -> float | None:
    """The height of the lowest level on which the character stands, if it ever does."""
    frames, contacts = sample(len(draft), FLOOR_SAMPLE), draft.pose().contacts
    body, draft, planted = draft.body, draft.part(frames), [np.zeros(0)]
    lowest = min(draft.position(ankle)[:, 2].min() for ankle in body.limbs[2:, 2])
    for foot in (foot for foot in Foot.both(body) if foot.role in contacts):
        stands = contacts[foot.role][frames] & (draft[body.parents[foot.joint]][:, 2, 2] > UPRIGHT_SHIN)
        ankle = draft.position(foot.joint)
        leg = (draft.position(body.limbs[foot.limb, 0]) - ankle) / body.leg_length
        stands &= (rotation.length(leg) > SQUAT) & (leg[:, 2] > SEATED)
        planted.append(foot.clearance(ankle, draft[foot.joint])[stands])
    if not len(heights := np.sort(np.concatenate(planted))):
        return None
    level = float(quantile(heights[heights <= quantile(heights, 0.1) + LEDGE * body.leg_length]))
    return level if min(level, level - lowest) < PLATFORM * body.leg_length else None
