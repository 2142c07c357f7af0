"""Slows a foot that may be planted. Foot locking holds only those that most likely are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.roles import both
from ..core.rotation import Array
from ..ik.draft import Draft

DAMPING, MOST_DAMPING = 5.0, 0.6
"""The share of its velocity that an ankle loses, for each unit of the probability that it is planted, and at most."""
SECONDS: Final = 0.3
"""The time in which the ankle returns to its estimated path."""


def damped(pose: Pose, probabilities: Mapping[str, Array]) -> Pose:
    draft = Draft(pose)
    for limb, foot in enumerate(both("foot"), 2):
        ankle, planted = draft.position(pose.body.index(foot)), probabilities[foot][:, None]
        kept = 1 - np.minimum(DAMPING * rotation.known(planted[1:] + planted[:-1]) / 2, MOST_DAMPING)
        stiffness = (SECONDS * pose.fps) ** 2 * np.isfinite(planted[1:])
        draft.reach(limb, filters.fit_curve(ankle, np.ones_like(ankle), stiffness, np.diff(ankle, axis=0) * kept))
    return draft.pose()
