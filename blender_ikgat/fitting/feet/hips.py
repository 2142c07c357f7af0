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
"""Over which the hips rise and sink."""
STIFFNESS, STRAIGHT_KNEE = 12.0, 50.0
"""The hips' reluctance to rise and sink for a leg, and a straight knee's to bend. At a right angle a knee's is 2."""
STEEP: Final = 0.5
"""A leg whose direction has less than this upwards cannot be reached by lowering the hips."""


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
    sink = np.pad(np.maximum(change - np.minimum(*ceilings), 0), radius, mode="edge")
    widened = sliding_window_view(sink, 2 * radius + 1).max(1)  # So that blurring does not wear it down.
    return change - filters.blur(widened, radius)
