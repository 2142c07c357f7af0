"""Standing a take on the floor, and holding planted feet still. The constants' lengths are in leg lengths."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import filters, rotation
from ..filters import ease
from ..motion import Landmarks
from ..rigs.stance import ANKLE_HEIGHT
from ..roles import JOINT_OF, SIDES, both
from ..rotation import Array
from ..skeleton import FORWARD, UP, Body
from .contact_spans import Plants
from .draft import Draft

_LEDGE = 0.08
"""A foot planted further than this from the floor stands on something else."""
_LEASH = 0.2
"""The furthest that a foot is held from where the take has it."""
_SOLE = 0.007
"""A foot this little above the floor is on it."""
_ROLL = 0.02
"""A foot whose heel or ball has risen by this much stands on the other."""
_TILT = np.radians(12)
"""A planted foot that is tilted by less than this is flat, and one tilted by twice as much is not."""
_TOE_BEND = np.radians(60)
_OWN = 0.03
"""The performer's own skeleton has each bone of its legs within this share of the measured length."""
_EXACT = 0.0025
"""A character's foot that keeps this many metres near to the performer's does as the performer's did."""
_PLAY = 0.025
"""Real feet give by this much as they bear weight. That is left in a foot that does as the performer's did."""
_WOBBLE = 11.0
"""Radians by which a foot's turn is in doubt, for each metre of noise in the source."""
_HIPS_SECONDS = 0.1
"""Over which the hips rise and sink."""
_HIPS_GIVE = 12.0
"""The hips' reluctance to rise and sink for a leg. That of a knee is 2 at a right angle, and 50 when straight."""


@dataclass(frozen=True)
class _Foot:
    """The two points on which a foot rolls, from the ankle at rest, and their heights at rest."""

    limb: int
    joint: int
    heel: Array
    ball: Array
    ball_height: float

    @classmethod
    def of(cls, body: Body, side: str) -> _Foot:
        joint = body.index(f"{side}_foot")
        height = body.rest[joint, 2]
        toe = f"{side}_toe"
        ball = body.offsets[body.index(toe)] if toe in body else 0.15 * body.leg_length * FORWARD - height * UP
        return cls(2 + SIDES.index(side), joint, ball * (-0.3, -0.3, 0) - height * UP, ball, height + ball[2])

    def clearance(self, ankle: Array, turns: Array) -> Array:
        """(T,) how far the lower of heel and ball is above where it rests."""
        return ankle[:, 2] + np.minimum(turns[:, 2] @ self.heel, turns[:, 2] @ self.ball - self.ball_height)


def stand(draft: Draft, contacts: Mapping[str, Array]) -> None:
    """Raise or lower the whole take, so that planted feet are as high as they rest."""
    body, feet = draft.body, [_Foot.of(draft.body, side) for side in SIDES]
    heights = np.concatenate(
        [
            foot.clearance(draft.position(foot.joint), draft[foot.joint])[contacts[f"{side}_foot"]]
            for side, foot in zip(SIDES, feet, strict=True)
        ]
    )
    if len(heights):
        draft.hips[:, 2] -= np.median(heights[heights <= np.percentile(heights, 10) + _LEDGE * body.leg_length])
    else:
        draft.hips[:, 2] += body.rest[feet[0].joint, 2] - ANKLE_HEIGHT * body.leg_length


def lock(
    draft: Draft, contacts: Mapping[str, Array], landmarks: Landmarks, scale: float, firm: Collection[str]
) -> None:
    """`stand`, and hold the point on which each planted foot stands, and keep both feet above the floor.

    Straight legs lift and lower the hips, and bent ones bend. The feet in `firm` have no play: their contacts
    are the user's own.
    """
    if not any(planted.any() for planted in contacts.values()):
        stand(draft, contacts)
        return
    leg, feet = draft.body.leg_length, [_Foot.of(draft.body, side) for side in SIDES]
    both_plants = [Plants(contacts[role], landmarks.fps) for role in both("foot")]
    is_own = _is_own(draft.body, landmarks)
    stances = [
        _steady(draft, foot, plants, _WOBBLE * landmarks.noise, not is_own) if plants.planted.any() else None
        for foot, plants in zip(feet, both_plants, strict=True)
    ]
    stand(draft, contacts)
    targets, weights = [], []
    for side, foot, plants, stance in zip(SIDES, feet, both_plants, stances, strict=True):
        ankle, weight = draft.position(foot.joint), np.zeros(len(draft))
        play = 0.0
        if not is_own:
            _tip_up(draft, foot.joint, foot.ball, foot.ball_height, 2 * _TILT)
        elif f"{side}_foot" not in firm:
            play = _PLAY * leg * _fidelity(ankle / scale, landmarks, side)
        if stance is not None:
            ankle = ankle + plants.released(_shift(draft, foot, plants, *stance, play))
            weight = plants.released(np.ones((len(plants.frames), 1)))[:, 0]
        sunk = np.maximum(-foot.clearance(ankle, draft[foot.joint]) - play, 0)
        ankle[:, 2] += sunk * ease(3 - sunk / (_LEDGE * leg))
        targets.append(ankle)
        weights.append(weight)
    draft.hips[:, 2] += _lift(draft, feet, targets, weights, round(_HIPS_SECONDS * landmarks.fps))
    for toe, foot, target in zip(both("toe"), feet, targets, strict=True):
        draft.reach(foot.limb, target, UP)
        if toe in draft.body and not is_own:
            _tip_up(draft, draft.body.index(toe), foot.ball * (0.5, 0.5, 0), foot.ball_height, _TOE_BEND)


def _fidelity(ankle: Array, landmarks: Landmarks, side: str) -> float:
    """1 where the source is exact and the character's foot goes just where the performer's went, and else 0."""
    apart = ankle - landmarks[f"{side}_ankle"] if f"{side}_ankle" in landmarks else np.zeros((0, 3))
    apart = apart[np.isfinite(apart[:, 0])]
    if not len(apart):
        return 0.0
    doubt = rotation.length(apart - apart.mean(0)).mean() + landmarks.noise
    return float(ease(2 - doubt / _EXACT))


def _is_own(body: Body, landmarks: Landmarks) -> bool:
    """Whether `body` is the performer's own skeleton. Only then does a tilt mean the same in its feet as in theirs."""
    legs = [[f"{side}_{part}" for part in ("thigh", "shin", "foot", "toe")] for side in SIDES]
    for pair in (both("thigh"), *pairwise(legs[0]), *pairwise(legs[1])):
        if all(role in body and JOINT_OF[role] in landmarks for role in pair):
            ours = rotation.length(np.subtract(*body.rest[[body.index(role) for role in pair]]))
            theirs = rotation.length(np.subtract(*(landmarks[JOINT_OF[role]] for role in pair)))
            if (theirs > 0).any() and abs(np.median(theirs[theirs > 0]) - ours) > _OWN * ours + 0.4 * landmarks.noise:
                return False
    return True


def _steady(draft: Draft, foot: _Foot, plants: Plants, doubt: float, flatten: bool) -> tuple[Array, Array]:
    """Give a foot its plant's usual turn wherever it strays by less than `doubt` radians.

    Returns weights (N,) that favour the calm middle of a plant over the roll at its ends, and that turn (N, 3, 3).
    """
    steps = plants.steps(draft.position(foot.joint)[plants.frames])
    speed = rotation.length(steps) * plants.fps / draft.body.leg_length
    stillness = 1 / (0.1 + np.where(plants.is_first, np.roll(speed, -1), speed)) ** 2
    turns = draft[foot.joint][plants.frames]
    mean = plants.mean(turns.reshape(-1, 9), stillness).reshape(-1, 3, 3)
    usual = rotation.frame(mean[..., 0], mean[..., 1])
    change = np.eye(3)
    if doubt > 1e-3:
        wobble = rotation.to_vector(usual @ rotation.inverse(turns))
        change = rotation.from_vector(wobble * ease(1.5 - rotation.length(wobble) / doubt)[:, None])
    if flatten:
        level = _levelling(usual[..., 2], _TILT)
        usual, change = level @ usual, level @ change
        change = _levelling(rotation.rotate(change, turns[..., 2]), _TILT / 2) @ change
    if change.ndim > 2:
        draft.turn_from(foot.joint, rotation.from_vector(plants.released(rotation.to_vector(change))))
    return stillness, usual


def _levelling(normals: Array, within: float) -> Array:
    """The turns that lay soles flat where they tilt by less than `within`, and leave those that tilt twice as much."""
    tilt = rotation.angle_between(normals, UP)
    return rotation.about(rotation.unit(rotation.cross(normals, UP)), tilt * ease(2 - tilt / within))


def _tip_up(draft: Draft, joint: int, tip: Array, rest_height: float, most: float) -> None:
    """Raise a foot's or a toe's `tip` by up to `most` radians, where it would be under the height at which it rests.

    Lifting the whole foot for it would stand the character on tiptoe.
    """
    room, size = draft.position(joint)[:, 2] - rest_height, rotation.length(tip)
    steepest = np.arcsin(np.clip(np.maximum(room, -tip[2]) / size, -1, 1))
    excess = np.clip(np.arcsin(np.clip(-draft.carried(joint, tip)[:, 2] / size, -1, 1)) - steepest, 0, most)
    # A foot that kneels or lies, or has gone down a stair, points as it will.
    excess *= ease(4 * draft[joint][:, 2, 2]) * ease(3 + room / (_LEDGE * draft.body.leg_length))
    draft[joint] = draft[joint] @ rotation.about(rotation.unit(rotation.cross(tip, UP)), excess)


def _shift(draft: Draft, foot: _Foot, plants: Plants, stillness: Array, usual: Array, play: float) -> Array:
    """(N, 3) what undoes the slip of the point on which a foot stands, and sets it on the floor."""
    leg, ankle = draft.body.leg_length, draft.position(foot.joint)[plants.frames]
    turns = draft[foot.joint][plants.frames].astype(float)
    toes_up = (turns[:, 2] - usual[:, 2]) @ (foot.ball - foot.heel) / (_ROLL * leg)
    pivot = foot.ball + np.outer(ease(toes_up), foot.heel - foot.ball)
    slips = plants.steps(ankle) + rotation.rotate(plants.steps(turns.reshape(-1, 9)).reshape(-1, 3, 3), pivot)
    slips[:, 2] *= ease(1.5 - np.abs(toes_up))  # A foot that rolls on over its toes does lift its ball.
    slip = np.cumsum(slips, axis=0)
    shift: Array = plants.mean(slip, stillness) - slip
    height = plants.mean(foot.clearance(ankle + shift, turns)[:, None], stillness)[:, 0]
    drop = (height - np.clip(height, 0, _SOLE * leg)) * ease(2 - 2 * np.abs(height) / (_LEDGE * leg))
    if play:
        slide = np.sqrt(plants.mean(rotation.dot(shift, shift)[:, None], stillness))
        shift, drop = shift * ease(4.5 * slide / play - 1), drop * ease(np.abs(drop) / play - 1)
    shift[:, 2] -= drop
    return shift / ((1 + (rotation.length(shift) / (_LEASH * leg)) ** 4) ** 0.25)[:, None]


def _lift(draft: Draft, feet: list[_Foot], targets: list[Array], weights: list[Array], radius: int) -> Array:
    """(T,) the smooth change in the hips' height that best spares the knees, and keeps planted feet in reach."""
    pull, stiffness, ceilings = np.zeros(len(draft)), np.full(len(draft), _HIPS_GIVE), []
    for foot, target, weight in zip(feet, targets, weights, strict=True):
        hip = draft.position(draft.body.limbs[foot.limb, 0])
        slack = rotation.length(draft.position(foot.joint) - hip) - rotation.length(target - hip)
        steep = rotation.unit(hip - target)[:, 2]
        knee = weight / (np.sin(draft.bend(foot.limb) / 2) ** 2 + 0.02)
        pull += knee * steep * slack
        stiffness += knee * steep**2
        spare = slack + draft.stretch(foot.limb) + _SOLE * draft.body.leg_length
        ceilings.append(np.where((weight >= 1) & (steep > 0.5), spare / np.maximum(steep, 0.5), np.inf))
    lift = filters.blur(pull / stiffness, radius)
    # Widened first, so that blurring does not wear it down.
    sink = np.pad(np.maximum(lift - np.minimum(*ceilings), 0), radius, mode="edge")
    return lift - filters.blur(sliding_window_view(sink, 2 * radius + 1).max(1), radius)
