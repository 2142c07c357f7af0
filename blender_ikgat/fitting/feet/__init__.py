"""Standing a take on the floor, and holding planted feet still."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Final

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.motion import Pose
from ...core.performance import Performance
from ...core.rotation import Array
from ...core.skeleton import UP
from ...ik.draft import Draft
from ...rigs.stance import ANKLE_HEIGHT
from . import hips, slip, tilt
from .foot import LEDGE, Foot
from .spans import ContactSpans

UPRIGHT_SHIN: Final = 0.4
"""The cosine of a shin's tilt, beyond which its foot lies on the floor and does not stand on it."""
SQUAT: Final = 0.6
"""With hip and ankle nearer than so many leg lengths, the heel may be off the floor."""
WOBBLE: Final = 11.0
"""Radians by which a foot's turn is in doubt, for each metre of noise in the source."""


def stand(pose: Pose) -> Pose:
    """Raise or lower the whole take, so that planted feet are as high as they rest."""
    return replace(pose, hips=pose.hips - _floor(Draft(pose), pose.contacts) * UP)


def lock(pose: Pose, performance: Performance, user_locked: Collection[str] = ()) -> Pose:
    """`stand`, hold the point on which each planted foot stands, and keep both feet above the floor.

    Feet in `user_locked` are held exactly, with no slip allowed.
    """
    if not any(planted.any() for planted in pose.contacts.values()):
        return stand(pose)
    draft, feet, landmarks = Draft(pose), Foot.both(pose.body), performance.landmarks
    own = performance.measured and slip.is_own(pose.body, landmarks)
    spans = [ContactSpans(pose.contacts[foot.role], pose.fps) for foot in feet]
    footings = [
        tilt.steady(draft, foot, each, WOBBLE * landmarks.noise, flatten=not own) if each.planted.any() else None
        for foot, each in zip(feet, spans, strict=True)
    ]
    draft.hips[:, 2] -= _floor(draft, pose.contacts)
    goals = []
    for foot, each, footing in zip(feet, spans, footings, strict=True):
        exact = own and foot.role not in user_locked
        allowed = slip.tolerance(draft.position(foot.joint) / pose.scale, landmarks, foot.side) if exact else 0.0
        if not own:
            tilt.raise_tip(draft, foot.joint, foot.ball, foot.ball_height, 2 * tilt.FLAT)
        goals.append(_goal(draft, foot, each, footing, allowed * pose.body.leg_length))
    weights = [each.released(np.ones((max(len(each.frames), 1), 1)))[:, 0] for each in spans]
    draft.hips[:, 2] += hips.lift(draft, feet, goals, weights, pose.fps)
    for foot, goal in zip(feet, goals, strict=True):
        draft.reach(foot.limb, goal, UP)
        if (toe := f"{foot.side}_toe") in pose.body and not own:
            tilt.raise_tip(draft, pose.body.index(toe), foot.ball * (0.5, 0.5, 0), foot.ball_height, tilt.TOE_BEND)
    return draft.pose()


def _goal(draft: Draft, foot: Foot, spans: ContactSpans, footing: tilt.Footing | None, allowed: float) -> Array:
    """(T, 3) where an ankle belongs. A foot that is far below the floor has gone down a stair, and is left there."""
    ankle = draft.position(foot.joint)
    if footing:
        ankle = ankle + spans.released(slip.undo(draft, foot, spans, footing, allowed))
    sunk = np.maximum(-foot.clearance(ankle, draft[foot.joint]) - allowed, 0)
    return ankle + np.outer(sunk * ease(3 - sunk / (LEDGE * draft.body.leg_length)), UP)


def _floor(draft: Draft, contacts: Mapping[str, Array]) -> float:
    """The height of the lowest level on which feet are planted."""
    body, feet = draft.body, Foot.both(draft.body)
    planted = []
    for foot in (foot for foot in feet if foot.role in contacts):
        stands = contacts[foot.role] & (draft[body.parents[foot.joint]][:, 2, 2] > UPRIGHT_SHIN)
        reach = draft.position(foot.joint) - draft.position(body.limbs[foot.limb, 0])
        stands &= rotation.length(reach) > SQUAT * body.leg_length
        planted.append(foot.clearance(draft.position(foot.joint), draft[foot.joint])[stands])
    if not len(heights := np.concatenate([np.zeros(0), *planted])):
        return float(ANKLE_HEIGHT * body.leg_length - body.rest[feet[0].joint, 2])
    return float(np.median(heights[heights <= np.percentile(heights, 10) + LEDGE * body.leg_length]))
