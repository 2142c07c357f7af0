"""Closed forms that several solvers share."""

from __future__ import annotations

import numpy as np

from .. import rotation
from ..rotation import Array
from ..skeleton import Body


def bend_limb(body: Body, limb: int, reach: Array, goal: Array) -> tuple[Array, Array]:
    """Two-bone IK: the turns (..., 3, 3) of the upper and lower bone of `body.limbs[limb]`.

    The limb's end comes to `reach` from its start, or as near as it can. The elbow or knee juts towards the
    direction `goal`, and bends about its own hinge.
    """
    upper, lower, end = body.limbs[limb]
    first, second = rotation.length(body.offsets[[lower, end]])
    span = np.clip(rotation.length(reach), abs(first - second) + 1e-9, first + second)
    along = rotation.unit(reach + 1e-12 * body.offsets[lower])
    out = rotation.unit(rotation.reject(goal, along) + 1e-9 * rotation.perpendicular(along))
    cosine = np.clip((first**2 + span**2 - second**2) / (2 * first * span), -1, 1)[..., None]
    bone = cosine * along + np.sqrt(1 - cosine**2) * out
    hinge = rotation.cross(out, along)
    return (
        rotation.frame(hinge, bone) @ body.frames[upper].T,
        rotation.frame(hinge, span[..., None] * along - first * bone) @ body.frames[lower].T,
    )


def bend_goal(body: Body, limb: int, turns: Array) -> Array:
    """The direction in which the elbow or knee juts under `turns` (..., J, 3, 3), even when the limb is straight."""
    upper, lower, _ = body.limbs[limb]
    backs = [rotation.rotate(turns[..., bone, :, :], body.frames[bone, :, 2]) for bone in (upper, lower)]
    return -rotation.unit(backs[0] + backs[1])
