"""How a planted foot is turned: steady, flat, and with its toes out of the floor."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.rotation import Array
from ...core.skeleton import UP
from ...ik.draft import Draft
from .foot import LEDGE, Foot
from .spans import ContactSpans

FLAT: Final = np.radians(12)
"""A planted foot that is tilted by less than this is flat, and one tilted by twice as much is not."""
TOE_BEND: Final = np.radians(60)
CALM_SPEED: Final = 0.1
"""Ankle speed, in leg lengths a second, at which a frame's weight falls to a quarter."""


class Footing(NamedTuple):
    """How a foot usually stands in each of its contact spans, for the N frames of those spans."""

    stillness: Array
    """(N,) weights that favour the calm middle of a span over the roll at its ends."""
    turns: Array
    """(N, 3, 3)"""


def steady(draft: Draft, foot: Foot, spans: ContactSpans, doubt: float, flatten: bool) -> Footing:
    """Give a foot its span's usual rotation wherever it strays by less than `doubt` radians."""
    steps = spans.steps(draft.position(foot.joint)[spans.frames])
    speed = rotation.length(steps) * spans.fps / draft.body.leg_length
    stillness = 1 / (CALM_SPEED + np.where(spans.is_first, np.roll(speed, -1), speed)) ** 2
    turns = draft[foot.joint][spans.frames]
    mean = spans.mean(turns.reshape(-1, 9), stillness).reshape(-1, 3, 3)
    usual, change = rotation.frame(mean[..., 0], mean[..., 1]), np.eye(3)
    if doubt > 1e-3:
        wobble = rotation.to_vector(usual @ rotation.inverse(turns))
        change = rotation.from_vector(wobble * ease(1.5 - rotation.length(wobble) / doubt)[:, None])
    if flatten:
        level = _levelling(usual[..., 2], FLAT)
        usual, change = level @ usual, level @ change
        change = _levelling(rotation.rotate(change, turns[..., 2]), FLAT / 2) @ change
    if change.ndim > 2:
        draft.turn_from(foot.joint, rotation.from_vector(spans.released(rotation.to_vector(change))))
    return Footing(stillness, usual)


def raise_tip(draft: Draft, joint: int, tip: Array, rest_height: float, most: float) -> None:
    """Raise a foot's or a toe's `tip` by up to `most` radians, where it would be under the height at which it rests.

    Lifting the whole foot for it would stand the character on tiptoe.
    """
    room, size = draft.position(joint)[:, 2] - rest_height, rotation.length(tip)
    steepest = np.arcsin(np.clip(np.maximum(room, -tip[2]) / size, -1, 1))
    excess = np.clip(np.arcsin(np.clip(-draft.carried(joint, tip)[:, 2] / size, -1, 1)) - steepest, 0, most)
    sole_down = ease(4 * draft[joint][:, 2, 2])  # A foot that kneels or lies points as it will.
    on_this_floor = ease(3 + room / (LEDGE * draft.body.leg_length))  # So does one that has gone down a stair.
    raised = rotation.about(rotation.unit(rotation.cross(tip, UP)), excess * sole_down * on_this_floor)
    draft[joint] = draft[joint] @ raised


def _levelling(normals: Array, within: float) -> Array:
    """Rotations that lay soles flat where they tilt by less than `within`, and leave those at twice as much."""
    tilt = rotation.angle_between(normals, UP)
    return rotation.about(rotation.unit(rotation.cross(normals, UP)), tilt * ease(2 - tilt / within))
