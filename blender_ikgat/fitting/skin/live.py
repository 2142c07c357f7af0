"""The fit to the skin in live mode."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from ...core.motion import Pose
from ...core.rotation import Array
from ...core.skeleton import Body, default_body
from ...edits.settings import Retargeting
from ...ik.draft import Draft
from ...rigs import Binding
from .fit import Fit
from .shape import Shape, shape_of

RELAXATION_SECONDS: Final = 0.15
"""The time constant with which an arm gives up a correction that it no longer needs."""


class Follower:
    """Fits each frame by it and by earlier ones alone. The performer is taken for an average adult."""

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


def _above(role: str, adult: Body, body: Body) -> int:
    """The nearest bone above a role that `body` has."""
    parent = adult.roles[adult.parents[adult.index(role)]]
    return body.index(parent) if parent in body else _above(parent, adult, body)
