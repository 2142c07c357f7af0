"""The steps of the fit, in their order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, wording
from ...core.corrections import LIMB_BONES, Correction
from ...core.motion import Note, Pose
from ...core.roles import SIDES
from ...core.rotation import Array
from ...edits.settings import Retargeting
from ...ik.draft import Draft
from . import arms, floor, thighs, touches
from .outlines import Heights
from .shape import Shape
from .support import Support

RATE: Final = 15.0
"""Frames a second in which the arms are solved. Their corrections are interpolated in between."""
STEPS: Final = 5
RELAXATION: Final = 0.85
"""The share of its correction that an arm keeps from one step to the next, before it is pushed out again."""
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
        pose, performer = draft.part(frames).pose(), Draft(self._performer).part(frames).pose()
        found = touches.find(replace(performer, fps=draft.fps / self._stride), pose, self._shape, self._parts)
        problem = arms.Arms(pose, self._shape, found, self._support.ground[frames])
        angles = _solved(problem, len(frames)) if guess is None else problem.improve(guess.T.reshape(6, -1))
        return angles.reshape(6, 2, -1).T, problem.depths.reshape(2, -1).T


def after_move(before: Pose, after: Pose, move: Correction, shape: Shape) -> Pose:
    """`after`, with the arms that `move` does not place swung out of whatever it has pushed them into."""
    free = [arm for arm, side in enumerate(SIDES) if {move.role, *move.pins}.isdisjoint(LIMB_BONES[f"{side}_arm"])]
    frames = np.flatnonzero((before.turns != after.turns).any((1, 2, 3)) | (before.hips != after.hips).any(1))
    if not free or not len(frames) or not len(shape.solids.names):
        return after
    draft = Draft(after)
    was, part = Draft(before).part(frames), draft.part(frames)
    ground = np.minimum(Heights(was, shape.outlines).joints.min(0), 0)
    problems = (arms.Arms(each.pose(), shape, touches.none(len(frames)), ground) for each in (was, part))
    # Flesh that gave before would be pushed out a little further, so only the difference counts.
    angles = np.diff([_solved(problem, len(frames)) for problem in problems], axis=0)[0]
    for arm in free:
        arms.apply(part, arm, angles[:, arm].T)
    draft.merge(frames, part)
    return draft.pose()


def _solved(problem: arms.Arms, count: int) -> Array:
    """(6, 2, F). Each step starts from the mean of neighbouring frames, so arms swing out early, and smoothly."""
    angles = np.zeros((6, 2, count), np.float32)
    for _ in range(STEPS):
        angles = problem.improve(RELAXATION * _smoothed(angles).reshape(6, -1)).reshape(angles.shape)
    return (angles + 3 * _smoothed(angles)) / 4


def _smoothed(tracks: Array) -> Array:
    """Along the last axis."""
    padded = np.concatenate([tracks[..., :1], tracks, tracks[..., -1:]], -1)
    return (padded[..., :-2] + tracks + padded[..., 2:]) / 3
