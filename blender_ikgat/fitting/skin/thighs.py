"""Keeping thick thighs out of each other."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.roles import both
from ...core.rotation import Array
from ...ik.draft import Draft
from .shape import Shape

LEVELS: Final = np.array([0.6, 1.0])
"""Where the thighs are compared, as shares of the way to the knee."""
GIVE: Final = 0.015
"""How far they press into each other, as a share of the body's height."""
EASE_SECONDS: Final = 0.2


def part(draft: Draft, shape: Shape) -> None:
    """Swing the thighs apart as far as they must. Shins and feet go along, so do this before the feet are locked."""
    body, (thighs, shins, _) = draft.body, draft.body.limbs[2:].T
    bones = [draft.carried(thigh, body.offsets[shin]) for thigh, shin in zip(thighs, shins, strict=True)]
    between = draft.carried(0, np.subtract(*body.offsets[thighs])) + LEVELS[:, None, None] * (bones[0] - bones[1])
    overlap = np.maximum(_widths(shape)[:, None] - rotation.length(between), 0) / LEVELS[:, None]
    if not overlap.any():
        return
    push = rotation.unit((between * overlap[..., None]).sum(0)) * overlap.max(0)[:, None] / 2
    push = filters.blur(push, round(EASE_SECONDS * draft.fps))
    for thigh, bone, sign in zip(thighs, bones, (1, -1), strict=True):
        swing = rotation.cross(bone, sign * push) / rotation.dot(bone, bone)[:, None]
        draft[thigh] = rotation.from_vector(swing).astype(np.float32) @ draft[thigh]


@lru_cache(maxsize=8)
def _widths(shape: Shape) -> Array:
    """The least distance between the bones at each of `LEVELS`. What overlaps at rest, as a skirt does, still may."""
    body, reach = shape.body, np.zeros(len(LEVELS))
    at = body.rest[body.limbs[2:, 0]] + LEVELS[:, None, None] * body.offsets[body.limbs[2:, 1]]
    for leg, (role, inwards) in enumerate(zip(both("thigh"), (-1, 1), strict=True)):
        offsets = shape.points[shape.share(role) >= 0.4] - at[:, leg, None]
        level = np.abs(offsets[..., 2]) < 0.08 * body.leg_length
        reach += np.max(inwards * offsets[..., 0] * level, 1, initial=0)
    return np.minimum(reach, rotation.length(at[:, 0] - at[:, 1])) - GIVE * shape.height
