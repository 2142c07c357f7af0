"""Two-bone IK in closed form: a limb posed afresh from a pole, or a posed one adjusted by the least change."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import Body

LEAST_BEND: Final = 0.35
"""The share of its bend that a limb keeps under a soft reach, so that it never snaps straight."""
EXACT_SHARE: Final = 0.6
"""Of the length that it can then gain, the share over which it still reaches exactly."""
BEND_RATE: Final = np.radians(840)
"""Under a soft reach, the most bend for each limb length of shortening: ten degrees for a centimetre of leg."""


def bend_for(span: Array, squares: Array | float, lever: Array | float, soft_from: Array | None = None) -> Array:
    """The bend at which a limb is `span` long, or as near as it gets: span^2 = squares + lever cos(bend).

    Near straight, the smallest change of length takes a large change of angle. Given the bend that the limb has now
    as `soft_from`, the reach is soft: there it falls short instead.
    """
    if soft_from is None:
        return np.arccos(rotation.clip((span**2 - squares) / lever, -1, 1))
    now, longest = (np.sqrt(np.maximum(squares + lever * np.cos(each * soft_from), 0)) for each in (1, LEAST_BEND))
    change, room = span - now, longest - now + 1e-12
    eased = EXACT_SHARE + (1 - EXACT_SHARE) * np.tanh((change / room - EXACT_SHARE) / (1 - EXACT_SHARE))
    change = np.where(change > EXACT_SHARE * room, room * eased, change)
    bend = np.minimum(bend_for(np.maximum(now + change, 0), squares, lever), 0.9 * np.pi)
    most = BEND_RATE * np.abs(change) / np.sqrt(squares + lever)
    return rotation.clip(bend, soft_from - most, soft_from + most)


def spare(length: float, bend: Array) -> Array:
    """About how much longer a limb of this `length` can get before a soft reach begins to fall short."""
    half = np.maximum(bend, 0) / 2
    return EXACT_SHARE * length * (np.cos(LEAST_BEND * half) - np.cos(half))


def bones(reach: Array, first: Array | float, second: Array | float, goal: Array) -> tuple[Array, Array, Array]:
    """The directions of two bones of these lengths, and their hinge, each (..., 3).

    Their end comes to `reach` from their start, or as near as it can. The joint between them juts towards `goal`.
    """
    along = rotation.unit(reach)
    out = rotation.reject(goal, along)
    if rotation.length(out).min(initial=1) < 1e-3:
        out = out + 1e-9 * rotation.perpendicular(along)
    out = rotation.unit(out)
    bend = bend_for(rotation.length(reach), first**2 + second**2, 2 * first * second)
    rise = np.arctan2(second * np.sin(bend), first + second * np.cos(bend))
    upper, lower = (np.cos(angle)[..., None] * along + np.sin(angle)[..., None] * out for angle in (rise, rise - bend))
    return upper, lower, rotation.cross(out, along)


def adjust(hinge: Array, first: Array, second: Array, reach: Array, slack: Array | None = None) -> tuple[Array, Array]:
    """A soft reach for bones that are posed as `first` and `second` (T, 3): the limb's swing, and its hinge's flexion.

    It falls short along itself or, if it is given, along the unit vector `slack`.
    """
    lever = 2 * rotation.length(first[:1]) * rotation.length(rotation.reject(second, hinge)) + 1e-12
    squares = rotation.dot(first[:1], first[:1]) + rotation.dot(second[:1], second[:1])
    signed = rotation.angle_about(hinge, first, second)
    bend = np.maximum(np.where(signed < -np.pi / 2, np.pi, signed), 0)
    # A limb that is posed off its hinge is not quite as long as its bend says, so only the change of length counts.
    span = np.sqrt(np.maximum(squares + lever * np.cos(bend), 0)) + rotation.length(reach)
    flexion = rotation.about(hinge, bend_for(span - rotation.length(first + second), squares, lever, bend) - bend)
    reached = first + rotation.rotate(flexion, second)
    if slack is not None:
        slope, short = rotation.unit(reach) @ slack, rotation.length(reached) - rotation.length(reach)
        reach = reach + np.outer(short * slope / np.maximum(slope**2, 0.4), slack)
    return rotation.between(reached, reach), flexion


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
