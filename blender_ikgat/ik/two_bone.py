"""Two-bone IK in closed form."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import Body


def bones(reach: Array, first: Array | float, second: Array | float, goal: Array) -> tuple[Array, Array, Array]:
    """The directions of two bones of these lengths, and their hinge, each (..., 3).

    Their end comes to `reach` from their start, or as near as it can. The joint between them juts towards `goal`.
    """
    span = rotation.clip(rotation.length(reach), np.abs(first - second) + 1e-9, first + second)
    along = rotation.unit(reach)
    out = rotation.reject(goal, along)
    if rotation.length(out).min(initial=1) < 1e-3:
        out = out + 1e-9 * rotation.perpendicular(along)
    out = rotation.unit(out)
    cosine = rotation.clip((first**2 + span**2 - second**2) / (2 * first * span), -1, 1)[..., None]
    upper = cosine * along + np.sqrt(1 - cosine**2) * out
    lower = rotation.unit(span[..., None] * along - np.asarray(first)[..., None] * upper)
    return upper, lower, rotation.cross(out, along)


def bend_limb(body: Body, limb: int | slice, reach: Array, goal: Array) -> tuple[Array, Array]:
    """The same as the turns (..., 3, 3) of the upper and lower bone of `body.limbs[limb]`."""
    upper, lower, end = body.limbs[limb].T
    upper_length, lower_length = rotation.length(body.offsets[[lower, end]])
    first, second, hinge = bones(reach + 1e-9 * body.offsets[lower], upper_length, lower_length, goal)
    rests = rotation.inverse(body.frames[[upper, lower]])
    frames = rotation.frame(hinge, np.array([first, second]))
    return frames[0] @ rests[0], frames[1] @ rests[1]


def bend_goal(body: Body, limb: int, turns: Array) -> Array:
    """The direction in which the elbow or knee juts under `turns` (..., J, 3, 3), even when the limb is straight."""
    upper, lower, _ = body.limbs[limb]
    backs = [rotation.rotate(turns[..., bone, :, :], body.frames[bone, :, 2]) for bone in (upper, lower)]
    return -rotation.unit(backs[0] + backs[1])
