"""The VR prior's input and output, shared by the solver and by training.

Both are seen from the floor under the head, turned to the head's heading and measured in the body's head heights,
with orientations as bone-aligned frames. So they mean the same on every body, wherever it stands.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core import filters, rotation
from ...core.roles import LIMBS, both, opposite
from ...core.rotation import Array
from ...core.skeleton import LEFT, UP, Body
from .tracking import BONE_OF, ESSENTIAL, TRACKERS, Tracking, head_height, standing

VERSION = "2"
LAGS = np.array([1, 2.5, 4.5, 7, 10, 14, 19, 25, 33]) / 30
"""The moments, in seconds before now, at which the network sees head and hands."""
LEADS = np.array([2, 5, 9, 14, 20, 28, 40, 60]) / 30
"""The same after now. A bake knows them, and live mode leaves them at zero."""
ORIENTED = 7
"""The first so many of `TRACKERS` show the network their orientation. The rest are worn too many ways."""

NOW, PAST, FUTURE, BUILD = 11, 9 * len(LAGS) + 1, 9 * len(LEADS) + 1, 8
"""Input widths: of each tracker now, of the past and future of head and hands, and of the body's proportions."""
INPUTS = len(TRACKERS) * NOW + len(ESSENTIAL) * (PAST + FUTURE) + BUILD

FRAMES = ("hips", "spine", "chest", "neck", *both("hand"), *both("foot"))
POINTS, HINGES = 13, 4
VECTORS = POINTS + HINGES + 2 * len(FRAMES)
OUTPUTS = 3 * VECTORS + 2

_TRUNK_FRAME = rotation.frame(LEFT, UP)
_FLOOR = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True)
class Guess:
    """A pose as the prior gives it, in the world: near to a body's, but with no bone lengths kept."""

    pelvis: Array
    """(T, 3) midway between the hip joints."""
    limbs: Array
    """(T, 4, 3, 3) the three joints of each of `roles.LIMBS`."""
    hinges: Array
    """(T, 4, 3) the axes of elbows and knees, shorter where the prior is unsure."""
    turns: Array
    """(T, F, 3, 3) of the bones in `FRAMES`."""
    contacts: Array
    """(T, 2) the chance that each foot is planted."""


@dataclass(frozen=True)
class _Build:
    size: float
    proportions: Array
    tracker_frames: Array
    output_frames: Array
    points: Array
    """(POINTS, 3) where a guess's points stand in a T pose, from the floor under the head."""


@lru_cache(maxsize=8)
def _build(body: Body) -> _Build:
    size = head_height(body)
    at = (standing(body) - standing(body)[body.index("head")] * _FLOOR) / size
    shoulder, elbow, wrist, hip, _, ankle = np.abs(at[body.limbs]).reshape(2, 2, 3, 3).mean(1).reshape(6, 3)
    pelvis = at[body.limbs[2:, 0]].mean(0)
    proportions = [shoulder[0], shoulder[2], elbow[0], wrist[0], hip[0], hip[2], ankle[2], pelvis[1]]
    return _Build(
        size,
        np.array(proportions),
        body.frames[[body.index(BONE_OF[role]) for role in TRACKERS]],
        np.array([body.frames[body.index(role)] if role in body else _TRUNK_FRAME for role in FRAMES]),
        np.vstack([pelvis, *at[body.limbs]]),
    )


def _view(tracking: Tracking) -> tuple[Array, Array]:
    """The origin (T, 1, 3) and axes (T, 3, 3) from which the network looks."""
    return tracking.positions[:, :1] * _FLOOR, rotation.about(UP, rotation.heading(tracking.turns[:, 0]))


class Future:
    """Head and hands over a whole take, with their gaps bridged."""

    def __init__(self, body: Body, take: Tracking) -> None:
        vectors = _vectors(body, take, len(ESSENTIAL))
        self.times, self.vectors = take.times, np.nan_to_num(filters.bridged(vectors.reshape(len(take), -1, 3)))
        self.vectors = self.vectors.reshape(vectors.shape)
        self.end = take.times[-1:]
        """When the take ends. Training gives each of its examples an end of its own."""

    def after(self, times: Array) -> tuple[Array, Array]:
        """(N, 3, L, 3, 3) what comes at `LEADS` after `times`, and (N, 3) from 1 to 2 for how much is known."""
        known = 1 + rotation.clip((self.end - times) / LEADS[-1], 0, 1)
        moments = np.repeat(np.minimum(times[:, None] + LEADS, self.end[:, None])[:, None], len(ESSENTIAL), 1)
        return _recall(self.times, self.vectors, moments), np.repeat(known[:, None], len(ESSENTIAL), 1)


def _vectors(body: Body, tracking: Tracking, count: int) -> Array:
    """(T, count, 3, 3) the position and two axes of the first so many trackers."""
    build = _build(body)
    aligned = rotation.inverse(tracking.turns[:, :count] @ build.tracker_frames[:count, :, :2])
    return np.concatenate([tracking.positions[:, :count, None] / build.size, aligned], 2)


def encode(body: Body, tracking: Tracking, frames: Array, since: Array, future: Future | None = None) -> Array:
    """(N, INPUTS) for `frames` of `tracking`, of which it reads no later frame.

    `since` (N, 3) is the time from which each of head and hands has been seen without a break.
    """
    build, now = _build(body), tracking[frames]
    origin, axes = _view(now)
    vectors = rotation.known(_vectors(body, tracking, len(ESSENTIAL)))
    seen, turned = now.seen[..., None], now.turned[..., None]
    turned[:, ORIENTED:] = False

    present = rotation.known(_vectors(body, now, len(TRACKERS)))
    past = _recall(tracking.times, vectors, np.maximum(now.times[:, None, None] - LAGS, since[..., None]))

    def from_now(other: Array, extent: Array) -> Array:
        changes = (other - present[:, : len(ESSENTIAL), None]).reshape(len(now), -1, 3) @ axes
        whole = np.concatenate([changes.reshape(*extent.shape, -1), extent[..., None]], -1)
        return (whole * turned[:, : len(ESSENTIAL)]).reshape(len(now), -1)

    past = from_now(past, np.minimum((now.times[:, None] - since) / LAGS[-1], 1))
    coming = from_now(*future.after(now.times)) if future else np.zeros((len(now), len(ESSENTIAL) * FUTURE))

    present[:, :, 0] -= origin / build.size
    present = (present.reshape(len(now), -1, 3) @ axes).reshape(len(now), -1, 9)
    present = np.concatenate([present[..., :3] * seen, seen, present[..., 3:] * turned, turned], -1)
    parts = present.reshape(len(now), -1), past, coming, np.tile(build.proportions, (len(now), 1))
    return np.concatenate(parts, -1, dtype=np.float32)


def _recall(times: Array, vectors: Array, moments: Array) -> Array:
    """Each tracker's `vectors` at its own `moments` (N, 3, L), between frames if need be."""
    place = np.interp(moments, times, np.arange(len(times)))
    before, tracker = place.astype(int), np.arange(moments.shape[1])[:, None]
    first, second = vectors[before, tracker], vectors[np.minimum(before + 1, len(times) - 1), tracker]
    return first + (second - first) * (place - before)[..., None, None]


def to_world(body: Body, tracking: Tracking, output: Array) -> Array:
    """(T, VECTORS, 3) the vectors of the network's `output` for the frames of `tracking`."""
    build, (origin, axes) = _build(body), _view(tracking)
    vectors = output[:, :-2].reshape(-1, VECTORS, 3).astype(float)
    vectors[:, :POINTS] = (vectors[:, :POINTS] + build.points) * build.size
    vectors = vectors @ rotation.inverse(axes)
    vectors[:, :POINTS] += origin
    return vectors


def decode(body: Body, vectors: Array, logits: Array) -> Guess:
    """From `to_world`'s vectors and the last two outputs."""
    points, hinges, frames = vectors[:, :POINTS], vectors[:, POINTS : POINTS + HINGES], vectors[:, POINTS + HINGES :]
    turns = rotation.from_6d(frames.reshape(-1, len(FRAMES), 6)) @ rotation.inverse(_build(body).output_frames)
    return Guess(points[:, 0], points[:, 1:].reshape(-1, 4, 3, 3), hinges, turns, (1 + np.tanh(logits / 2)) / 2)


def label(body: Body, tracking: Tracking, truth: Guess) -> Array:
    """The output that stands for `truth`, but with the contacts as chances."""
    build, (origin, axes) = _build(body), _view(tracking)
    points = np.concatenate([truth.pelvis[:, None], truth.limbs.reshape(len(tracking), -1, 3)], 1)
    frames = rotation.to_6d(truth.turns @ build.output_frames).reshape(len(tracking), -1, 3)
    vectors = np.concatenate([(points - origin) / build.size, truth.hinges, frames], 1) @ axes
    vectors[:, :POINTS] -= build.points
    return np.concatenate([vectors.reshape(len(tracking), -1), truth.contacts], -1, dtype=np.float32)


def _mirror(*blocks: tuple[Sequence[str], Sequence[float]]) -> tuple[Array, Array]:
    """For blocks of the same signs for each of some roles: the order and the signs that exchange left and right."""
    order: list[int] = []
    for roles, signs in blocks:
        starts = [len(order) + len(signs) * roles.index(opposite(role)) for role in roles]
        order += [start + step for start in starts for step in range(len(signs))]
    return np.array(order), np.concatenate([np.tile(signs, len(roles)) for roles, signs in blocks]).astype(np.float32)


_POINT, _AXIS = (-1, 1, 1), (1, -1, -1)
MIRRORED_INPUT = _mirror(
    (TRACKERS, (*_POINT, 1, *_AXIS, *_POINT, 1)),
    (ESSENTIAL, (*(*_POINT, *_AXIS, *_POINT) * len(LAGS), 1)),
    (ESSENTIAL, (*(*_POINT, *_AXIS, *_POINT) * len(LEADS), 1)),
    (["build"], (1,) * BUILD),
)
MIRRORED_OUTPUT = _mirror(
    (["pelvis", *(role for limb in LIMBS for role in limb)], _POINT),
    ([limb[0] for limb in LIMBS], _AXIS),
    (FRAMES, (*_AXIS, *_POINT)),
    (both("foot"), (1,)),
)
