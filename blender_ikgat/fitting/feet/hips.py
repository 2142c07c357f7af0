"""The hips' part in reaching the feet: straight legs lift and lower them, where bent legs bend."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core import filters, rotation
from ...core.rotation import Array
from ...ik.draft import Draft
from .foot import SOLE, Foot

SECONDS: Final = 0.1
"""Radius of the moving average over the change in the hips' height."""
STIFFNESS, STRAIGHT_KNEE = 12.0, 50.0
"""Weights against moving the hips and against bending a straight knee. A knee at a right angle weighs 2."""
STEEP: Final = 0.5
"""Least upward share of a leg's direction at which lowering the hips helps it reach."""


def lift(draft: Draft, feet: Sequence[Foot], goals: Sequence[Array], weights: Sequence[Array], fps: float) -> Array:
    """(T,) the smooth change in the hips' height that best spares the knees, and keeps planted feet in reach."""
    pull, stiffness, ceilings, radius = np.zeros(len(draft)), np.full(len(draft), STIFFNESS), [], round(SECONDS * fps)
    for foot, goal, weight in zip(feet, goals, weights, strict=True):
        hip = draft.position(draft.body.limbs[foot.limb, 0])
        slack = rotation.length(draft.position(foot.joint) - hip) - rotation.length(goal - hip)
        steep = rotation.unit(hip - goal)[:, 2]
        knee = weight / (np.sin(draft.bend(foot.limb) / 2) ** 2 + 1 / STRAIGHT_KNEE)
        pull += knee * steep * slack
        stiffness += knee * steep**2
        spare = slack + draft.stretch(foot.limb) + SOLE * draft.body.leg_length
        ceilings.append(np.where((weight >= 1) & (steep > STEEP), spare / np.maximum(steep, STEEP), np.inf))
    change = filters.blur(pull / stiffness, radius)
    sink = np.pad(np.maximum(change - np.min(ceilings, 0), 0), radius, mode="edge")
    widened = sliding_window_view(sink, 2 * radius + 1).max(1)  # So that blurring does not wear it down.
    return change - filters.blur(widened, radius)
