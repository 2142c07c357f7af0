"""Standing a take on the floor, and holding planted feet still. Lengths are in leg lengths unless they say otherwise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import filters, rotation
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
_WOBBLE = 14.0
"""Radians by which a foot's turn is in doubt, for each metre of noise in the source."""
_HIPS_GIVE = 4.0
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


def lock(draft: Draft, contacts: Mapping[str, Array], fps: float, noise: float) -> None:
    """Hold the point on which each planted foot stands, and keep both feet above the floor.

    `noise` is the source's, in metres. Straight legs lift and lower the hips, and bent ones bend.
    """
    feet, targets, weights = [], [], []
    if not any(planted.any() for planted in contacts.values()):
        return
    for side in SIDES:
        foot, plants = _Foot.of(draft.body, side), _Plants(contacts[f"{side}_foot"], fps)
        ankle, weight = draft.position(foot.joint), np.zeros(len(draft))
        if len(plants.frames):
            ankle = ankle + _hold(draft, foot, plants, ankle, noise)
            weight = plants.released(np.ones((len(plants.frames), 1)))[:, 0]
        sunk = np.maximum(-foot.clearance(ankle, draft[foot.joint]), 0)
        ankle[:, 2] += sunk * ease(3 - sunk / (_LEDGE * draft.body.leg_length))
        feet.append(foot)
        targets.append(ankle)
        weights.append(weight)
    draft.hips[:, 2] += filters.blur(_lift(draft, feet, targets, weights), round(0.04 * fps))
    for foot, target in zip(feet, targets, strict=True):
        draft.reach(foot.limb, target, UP)


def _hold(draft: Draft, foot: _Foot, plants: _Plants, ankle: Array, noise: float) -> Array:
    """Steady a foot's turn, and give (T, 3) the shift that keeps it from slipping."""
    leg, ankle = draft.body.leg_length, ankle[plants.frames]
    speed = rotation.length(plants.steps(ankle)) * plants.fps / leg
    stillness = 1 / (0.1 + np.where(plants.is_first, np.roll(speed, -1), speed)) ** 2
    mean = plants.mean(draft[foot.joint][plants.frames].reshape(-1, 9), stillness).reshape(-1, 3, 3)
    usual = rotation.frame(mean[..., 0], mean[..., 1])
    if noise > 0:
        wobble = rotation.to_vector(usual @ rotation.inverse(draft[foot.joint][plants.frames]))
        doubtful = ease(1.5 - rotation.length(wobble) / (_WOBBLE * noise))
        draft.turn_from(foot.joint, rotation.from_vector(plants.released(wobble * doubtful[:, None])))
    turns = draft[foot.joint][plants.frames].astype(float)

    # A foot stands on its ball, unless its toes are up. The shift undoes the motion of that point of it.
    on_heel = ease((turns[:, 2] - usual[:, 2]) @ (foot.ball - foot.heel) / (0.02 * leg))
    pivot = foot.ball + np.outer(on_heel, foot.heel - foot.ball)
    turning = plants.steps(turns.reshape(-1, 9)).reshape(-1, 3, 3)
    slip = np.cumsum(plants.steps(ankle) + rotation.rotate(turning, pivot), axis=0)
    shift = plants.mean(slip, stillness) - slip
    height = plants.mean((foot.clearance(ankle + shift, turns))[:, None], stillness)[:, 0]
    shift[:, 2] -= height * ease(2 - np.abs(height) / (0.5 * _LEDGE * leg))
    taut = rotation.length(shift) / (_LEASH * leg)
    return plants.released(shift / ((1 + taut**4) ** 0.25)[:, None])


def _lift(draft: Draft, feet: list[_Foot], targets: list[Array], weights: list[Array]) -> Array:
    """(T,) the change in the hips' height that best spares the knees, by least squares."""
    pull, stiffness = np.zeros(len(draft)), np.full(len(draft), _HIPS_GIVE)
    for foot, target, weight in zip(feet, targets, weights, strict=True):
        hip = draft.position(draft.body.limbs[foot.limb, 0])
        slack = rotation.length(draft.position(foot.joint) - hip) - rotation.length(target - hip)
        steep = rotation.unit(hip - target)[:, 2]
        knee = weight / (np.sin(draft.bend(foot.limb) / 2) ** 2 + 0.02)
        pull += knee * steep * slack
        stiffness += knee * steep**2
    return pull / stiffness
