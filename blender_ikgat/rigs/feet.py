"""Standing a take on the floor, and holding planted feet still. The constants' lengths are in leg lengths."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import filters, rotation
from ..motion import Landmarks
from ..roles import SIDES
from ..rotation import Array
from ..skeleton import FORWARD, UP, Body
from .draft import Draft, ease
from .stance import ANKLE_HEIGHT

RELEASE_SECONDS = 0.2
"""Over which a foot is led into a plant, and out of it."""
_LEDGE = 0.08
"""A foot planted further than this from the floor stands on something else."""
_LEASH = 0.2
"""The furthest that a foot is held from where the take has it."""
_SOLE = 0.007
"""A foot this little above the floor is on it."""
_ROLL = 0.02
"""A foot whose heel or ball has risen by this much stands on the other."""
_EXACT = 0.003
"""A character's foot that keeps this near to the performer's does as the performer's did."""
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


@dataclass(frozen=True)
class _Plants:
    """The runs of frames in which a foot is planted. Values come and go for those frames alone."""

    planted: Array
    fps: float

    @cached_property
    def frames(self) -> Array:
        return np.flatnonzero(self.planted)

    @cached_property
    def is_first(self) -> Array:
        return np.diff(self.frames, prepend=-2) > 1

    def mean(self, values: Array, weights: Array) -> Array:
        """(N, C) in each frame, the weighted mean over its plant."""
        starts = np.flatnonzero(self.is_first)
        means = np.add.reduceat(values * weights[:, None], starts) / np.add.reduceat(weights, starts)[:, None]
        return means[np.cumsum(self.is_first) - 1]

    def steps(self, values: Array) -> Array:
        """(N, C) the change since the frame before, within each plant."""
        return np.diff(values, axis=0, prepend=values[:1]) * ~self.is_first[:, None]

    def released(self, values: Array) -> Array:
        """(T, C) `values` in the plants, fading to zero on either side, or across to the next plant if that is near."""
        now = np.arange(len(self.planted))
        before = np.cumsum(self.planted) - 1
        after = before + ~self.planted
        frames = np.concatenate([self.frames, [np.inf, -np.inf]])
        fade = np.clip(frames[after] - frames[before], 1, max(RELEASE_SECONDS * self.fps, 1))
        behind, ahead = ease(1 - (now - frames[before]) / fade), ease(1 - (frames[after] - now) / fade) * ~self.planted
        return behind[:, None] * values.take(before, 0, mode="clip") + ahead[:, None] * values.take(
            after, 0, mode="clip"
        )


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
    """Hold the point on which each planted foot stands, and keep both feet above the floor.

    Straight legs lift and lower the hips, and bent ones bend. The feet in `firm` have no play: their contacts
    are the user's own.
    """
    if not any(planted.any() for planted in contacts.values()):
        return
    leg, feet = draft.body.leg_length, [_Foot.of(draft.body, side) for side in SIDES]
    targets, weights = [], []
    for side, foot in zip(SIDES, feet, strict=True):
        plants, ankle = _Plants(contacts[f"{side}_foot"], landmarks.fps), draft.position(foot.joint)
        play = 0 if f"{side}_foot" in firm else _PLAY * leg * _fidelity(ankle / scale, landmarks, side, leg / scale)
        weight = np.zeros(len(draft))
        if len(plants.frames):
            stillness = _stillness(plants, ankle[plants.frames] / leg)
            usual = _steady(draft, foot, plants, stillness, _WOBBLE * landmarks.noise)
            ankle = ankle + plants.released(_shift(draft, foot, plants, stillness, usual, play))
            weight = plants.released(np.ones((len(plants.frames), 1)))[:, 0]
        sunk = np.maximum(-foot.clearance(ankle, draft[foot.joint]) - play, 0)
        ankle[:, 2] += sunk * ease(3 - sunk / (_LEDGE * leg))
        targets.append(ankle)
        weights.append(weight)
    draft.hips[:, 2] += _lift(draft, feet, targets, weights, round(_HIPS_SECONDS * landmarks.fps))
    for foot, target in zip(feet, targets, strict=True):
        draft.reach(foot.limb, target, UP)


def _fidelity(ankle: Array, landmarks: Landmarks, side: str, leg: float) -> float:
    """1 where the source is exact and the character's foot goes just where the performer's went, and else 0."""
    apart = ankle - landmarks[f"{side}_ankle"] if f"{side}_ankle" in landmarks else np.zeros((0, 3))
    apart = apart[np.isfinite(apart[:, 0])]
    if not len(apart):
        return 0.0
    doubt = rotation.length(apart - apart.mean(0)).mean() + landmarks.noise
    return float(ease(2 - doubt / (_EXACT * leg)))


def _stillness(plants: _Plants, ankle: Array) -> Array:
    """(N,) weights that favour the calm middle of a plant over the roll at its ends."""
    speed = rotation.length(plants.steps(ankle)) * plants.fps
    return 1 / (0.1 + np.where(plants.is_first, np.roll(speed, -1), speed)) ** 2


def _steady(draft: Draft, foot: _Foot, plants: _Plants, stillness: Array, doubt: float) -> Array:
    """(N, 3, 3) each plant's usual turn. The foot is given it wherever it strays by less than `doubt` radians."""
    turns = draft[foot.joint][plants.frames]
    mean = plants.mean(turns.reshape(-1, 9), stillness).reshape(-1, 3, 3)
    usual = rotation.frame(mean[..., 0], mean[..., 1])
    if doubt > 1e-3:
        wobble = rotation.to_vector(usual @ rotation.inverse(turns))
        wobble *= ease(1.5 - rotation.length(wobble) / doubt)[:, None]
        draft.turn_from(foot.joint, rotation.from_vector(plants.released(wobble)))
    return usual


def _shift(draft: Draft, foot: _Foot, plants: _Plants, stillness: Array, usual: Array, play: float) -> Array:
    """(N, 3) what undoes the slip of the point on which a foot stands, and sets it on the floor."""
    leg, ankle = draft.body.leg_length, draft.position(foot.joint)[plants.frames]
    turns = draft[foot.joint][plants.frames].astype(float)
    toes_up = (turns[:, 2] - usual[:, 2]) @ (foot.ball - foot.heel) / (_ROLL * leg)
    pivot = foot.ball + np.outer(ease(toes_up), foot.heel - foot.ball)
    slips = plants.steps(ankle) + rotation.rotate(plants.steps(turns.reshape(-1, 9)).reshape(-1, 3, 3), pivot)
    slips[:, 2] *= ease(1.5 - np.abs(toes_up))  # A foot that rolls on over its toes does lift its ball.
    slip = np.cumsum(slips, axis=0)
    shift = plants.mean(slip, stillness) - slip
    height = plants.mean(foot.clearance(ankle + shift, turns)[:, None], stillness)[:, 0]
    drop = (height - np.clip(height, 0, _SOLE * leg)) * ease(2 - 2 * np.abs(height) / (_LEDGE * leg))
    if play:
        slide = np.sqrt(plants.mean(rotation.dot(shift, shift)[:, None], stillness))
        shift, drop = shift * ease(4.5 * slide / play - 1), drop * ease(np.abs(drop) / play - 1)
    shift[:, 2] -= drop
    return shift / ((1 + (rotation.length(shift) / (_LEASH * leg)) ** 4) ** 0.25)[:, None]


def _lift(draft: Draft, feet: list[_Foot], targets: list[Array], weights: list[Array], radius: int) -> Array:
    """(T,) the smooth change in the hips' height that best spares the knees, and leaves no planted foot out of reach."""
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
