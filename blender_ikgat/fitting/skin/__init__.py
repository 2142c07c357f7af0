"""The fit to a character's skin: limbs out of the body, hands on what they touch, and the body on the floor."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, wording
from ...core.motion import Note, Pose
from ...core.roles import SIDES
from ...core.rotation import Array
from ...core.skeleton import Body, default_body
from ...edits.settings import Retargeting
from ...ik.draft import Draft
from ...rigs import Binding
from . import arms, floor, sampling, thighs, touches
from .shape import Shape
from .support import Support

RATE: Final = 15.0
"""Frames a second in which the arms are solved. Their corrections are interpolated in between."""
STEPS: Final = 5
RELAXATION: Final = 0.85
"""The share of its correction that an arm keeps from one step to the next, before it is pushed out again."""
RELAXATION_SECONDS: Final = 0.15
"""Live, the time constant with which an arm gives up a correction that it no longer needs."""
BLOCK, OVERLAP = 800, 8
"""The number of solved frames that are taken at once, and of those on either side that hide the seams."""
BURIED: Final = 0.04
"""An arm that stays this share of the body's height deeper than it may is reported."""
SHORTEST_NOTE_SECONDS: Final = 0.15


class Fit:
    """Of one take. `performer` is the same frames on the performer's body, whose height is unknown without `legs`."""

    def __init__(self, shape: Shape, performer: Pose, settings: Retargeting, legs: bool = True) -> None:
        self._shape, self._performer = shape, performer
        self._parts = touches.ALWAYS + touches.ON_REQUEST * settings.keep_contacts
        self._support = Support.of(performer, shape.body.leg_length, legs)
        self._stride = max(round(performer.fps / RATE), 1)
        self._down = np.zeros(0, int)
        self._buried = np.zeros((len(performer), 2), bool)

    def settle(self, draft: Draft) -> None:
        """The part that comes before the feet are locked: the thighs, and the trunk on the floor."""
        thighs.part(draft, self._shape)
        self._down = floor.near(draft, self._shape, self._support)
        floor.within(self._down, floor.settle, draft, self._shape, self._support)

    def finish(self, draft: Draft, guess: Array | None = None) -> Array:
        """The rest. It gives the arms' angles (F, 2, 6), and takes only one step from a `guess` at them."""
        floor.within(self._down, floor.rest_hands, draft, self._shape, self._support)
        stride, count = self._stride, len(draft)
        frames = np.minimum(np.arange(0, count + stride - 1, stride), count - 1)
        angles, depths = np.zeros((len(frames), 2, 6), np.float32), np.zeros((len(frames), 2), np.float32)
        for first in range(0, len(frames) if len(self._shape.solids.names) else 0, BLOCK):
            lead, own = min(first, OVERLAP), slice(first, first + BLOCK)
            solved = self._solve(draft, frames[first - lead : own.stop + OVERLAP], guess)
            angles[own], depths[own] = (each[lead : lead + BLOCK] for each in solved)
        between = np.interp(np.arange(count), frames, np.arange(len(frames)))
        for arm in np.flatnonzero(angles.any((0, 2))):
            arms.apply(draft, arm, filters.blur(filters.sampled(angles[:, arm], between), stride // 2))
        self._buried = depths[between.round().astype(int)] > BURIED * self._shape.height
        floor.within(self._down, floor.clear, draft, self._shape, self._support)
        self.clear_soles(draft)
        return angles

    def clear_soles(self, draft: Draft) -> None:
        floor.clear_soles(draft, self._shape, self._support.ground)

    def notes(self, pose: Pose) -> Iterator[Note]:
        for side, buried in zip(SIDES, self._buried.T, strict=True):
            if (buried := buried & ~filters.brief(buried, SHORTEST_NOTE_SECONDS * pose.fps)).any():
                text = f"{side.title()} arm: could not be kept out of the body in {wording.frames(buried)}."
                yield Note("warning", text, wording.spans(pose, buried), "fit_skin", f"{side} arm in the body")

    def _solve(self, draft: Draft, frames: Array, guess: Array | None) -> tuple[Array, Array]:
        """Each step starts from the mean of neighbouring frames, so the arms swing out ahead of need, and smoothly."""
        pose, performer = draft.part(frames).pose(), Draft(self._performer).part(frames).pose()
        found = touches.find(replace(performer, fps=draft.fps / self._stride), pose, self._shape, self._parts)
        problem = arms.Arms(pose, self._shape, found, self._support.ground[frames])
        angles = np.zeros((6, 2, len(frames)), np.float32) if guess is None else guess.T
        for _ in range(STEPS if guess is None else 1):
            start = RELAXATION * _smoothed(angles) if guess is None else angles
            angles = problem.improve(start.reshape(6, -1)).reshape(angles.shape)
        return (angles + 3 * _smoothed(angles)).T / 4, problem.depths.reshape(2, -1).T


class Follower:
    """The fit for one frame after another, by that frame and earlier ones alone."""

    def __init__(self, binding: Binding, settings: Retargeting) -> None:
        self._binding, self._settings = binding, settings
        self._shape: Shape | None = None
        self._angles: Array | None = None
        self._adult, body = default_body(), binding.body
        self._bones = [
            body.index(role) if role in body else _above(role, self._adult, body) for role in self._adult.roles
        ]
        self._change = (body.frames[self._bones] @ self._adult.frames.swapaxes(1, 2)).astype(np.float32)

    def __call__(self, pose: Pose, legs: bool = True) -> Pose:
        """`pose` is one frame on the character, whose `fps` is one over the time since the last."""
        if not (self._settings.fit_skin or self._settings.keep_contacts):
            return pose
        self._shape = self._shape or shape_of(self._binding, pose, self._settings)
        if self._shape is None:
            return pose
        turns, draft = pose.turns[:, self._bones] @ self._change, Draft(pose)
        centre = sum(draft.position(thigh) for thigh in pose.body.limbs[2:, 0]) / 2
        hips = centre * self._adult.leg_length / pose.body.leg_length
        hips -= turns[:, 0] @ self._adult.offsets[self._adult.limbs[2:, 0]].mean(0)
        fit = Fit(self._shape, Pose(self._adult, turns, hips), self._settings, legs)
        fit.settle(draft)
        kept = math.exp(-1 / pose.fps / RELAXATION_SECONDS)
        self._angles = fit.finish(draft, None if self._angles is None else kept * self._angles)
        return draft.pose()


def shape_of(binding: Binding, pose: Pose, settings: Retargeting, measured: bool = False) -> Shape | None:
    """The character's own. A bare rig has none, and the mannequin's is not held against `measured` joints.

    Both are fitted all the same if the user asks to keep the contacts.
    """
    skin = binding.rig.skin
    if settings.keep_contacts:
        skin = skin or sampling.mannequin(binding.body)
    elif skin and skin.stand_in and measured:
        return None
    return Shape.of(skin, binding, pose.fingers) if skin else None


def _above(role: str, adult: Body, body: Body) -> int:
    """The nearest bone above a role that `body` has."""
    parent = adult.roles[adult.parents[adult.index(role)]]
    return body.index(parent) if parent in body else _above(parent, adult, body)


def _smoothed(tracks: Array) -> Array:
    """Along the last axis."""
    padded = np.concatenate([tracks[..., :1], tracks, tracks[..., -1:]], -1)
    return (padded[..., :-2] + tracks + padded[..., 2:]) / 3
