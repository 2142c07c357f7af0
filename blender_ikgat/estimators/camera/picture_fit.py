"""Fits the network's body to the picture, with perspective, at the source's own rate.

The network knows depth and twist, but softens quick moves. The image landmarks see well across the line of sight. So
each line of the body is measured in the picture at the depth that the network gives it, and turned towards that.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.proportions import ADULT_LEG
from ...core.roles import LIMB_JOINTS, SIDES
from ...core.rotation import Array
from ...network.camera import Answer
from ...network.graph import CHEST, ENDS, HIPS, LOWERS, TRUNK, UPPERS
from ...network.view import POINTS

RESTING_GAIN, MOVING_GAIN = 0.2, 1.0
"""The share of its gap from the picture that a line closes. At rest the gap is mostly the tracker's own error."""
LIFTED_GAIN: Final = 0.15
"""The share of its gap from the tracker's own 3D points that a line closes, in depth too."""
LOST: Final = np.radians(37)
"""The network's doubt at which the picture's weight halves: the tracker has then most likely lost the limb."""
OUTLIER: Final = 0.7
"""The gap, in lengths of its line, at which the picture's weight halves. Swapped sides give the hips a gap of two."""
QUICK: Final = 2.0
"""The speed in the picture, in radians a second, at which a line's gain is halfway between those two."""
SLOW_SECONDS: Final = 0.13
"""Smoothing time of the gap at rest."""
SHARPENING, SHARPEN_SECONDS = 1.15, 0.17
"""Unsharp mask that gives a quick move back what was lost to running the network at 15 frames a second."""
FOOT_SPEED, FOOT_JITTER = 0.13, 0.06
"""Leg lengths a second: the speed in the picture that leaves a contact's odds as they are, and a floor under it."""

_FEET: Final = np.array([[POINTS.index(f"{side}_{part}") for part in ("ankle", "heel")] for side in SIDES])
_JOINTS: Final = [POINTS.index(role) for role in LIMB_JOINTS]
_LINES: Final = [
    *(f"{side}_{start}>{side}_{end}" for start, end in (("shoulder", "elbow"), ("hip", "knee")) for side in SIDES),
    *(f"{side}_{start}>{side}_{end}" for start, end in (("elbow", "wrist"), ("knee", "ankle")) for side in SIDES),
    "right_hip>left_hip",
    "right_shoulder>left_shoulder",
    "hip>shoulder",
]
"""The limbs in the order of the network's nodes, and then the trunk. A part with no side is the middle of both."""
_NODES: Final = [*range(UPPERS.start, LOWERS.stop), HIPS, CHEST, CHEST]
_TWINS: Final = [1, 0, 3, 2, 5, 4, 7, 6, 8, 9, 10]


def _weights(point: str) -> Array:
    chosen = np.array([role.endswith(point) for role in LIMB_JOINTS], np.float32)
    return chosen / chosen.sum()


_TO_LINES: Final = np.array([_weights(end) - _weights(start) for start, end in (line.split(">") for line in _LINES)])
_ENDS: Final = np.abs(_TO_LINES) / 2
_HANDS: Final = slice(ENDS.start, ENDS.start + 2)


def fit(answer: Answer, body: Landmarks, rays: Array, place: Array, confidence: Array, fps: float) -> Answer:
    """`body` does as `answer` says, at `place`. `rays` (T, P, 3), in its axes, and `confidence` are of `POINTS`."""
    joints = np.stack([body[role] for role in LIMB_JOINTS], 1) / np.float32(ADULT_LEG)
    rays, confidence = rays[:, _JOINTS], confidence[:, _JOINTS]
    missing = np.isnan(rays[..., :1])
    placed = joints + place[:, None].astype(np.float32)
    rays = np.where(missing, rotation.unit(placed), rays).astype(np.float32)
    weights = _line_weights(confidence * ~missing[..., 0])
    lines, sight = _TO_LINES @ joints, rotation.unit(_ENDS @ rays)
    lengths = rotation.length(lines)[..., None]
    flat = rotation.reject(lines, sight) / lengths
    measured = rotation.reject(_TO_LINES @ (rays * rotation.dot(placed, rays)[..., None]), sight) / lengths
    measured /= _proportions(measured, flat, weights)

    gaps, lines = measured - flat, lines / lengths
    weights = _without_outliers(weights, gaps)
    gaps = gaps / np.maximum(rotation.length(gaps)[..., None] / OUTLIER, 1)
    moving = _share_moving(measured, fps, QUICK)
    slow = filters.fit_curve(gaps, weights + 1e-3, (SLOW_SECONDS * fps) ** 2)
    quick = filters.blur(gaps, round(fps / 30))
    closed = RESTING_GAIN * quick + moving * (MOVING_GAIN - RESTING_GAIN) * (quick - slow / 2)
    trust = weights / (1 + (answer.doubt[:, _NODES, None] / LOST) ** 4)
    detail = lines - filters.blur(lines, round(SHARPEN_SECONDS * fps))
    fitted = lines + trust * closed + SHARPENING * _share_moving(lines, fps, QUICK / 2) * detail
    return _swung(answer, rotation.between(lines, fitted).astype(np.float32))


def towards(answer: Answer, body: Landmarks, points: Array, confidence: Array, fps: float) -> Answer:
    """Turned a little towards `points` (T, P, 3): for a tracker that the network does not know, or with no picture."""
    lines = rotation.unit(_TO_LINES @ np.stack([body[role] for role in LIMB_JOINTS], 1))
    gaps = rotation.unit(_TO_LINES @ rotation.known(points[:, _JOINTS])) - lines
    weights = _line_weights(confidence[:, _JOINTS] * np.isfinite(points[:, _JOINTS, 0]))
    closed = LIFTED_GAIN * filters.blur(_without_outliers(weights, gaps) * gaps, round(SLOW_SECONDS * fps))
    return _swung(answer, rotation.between(lines, lines + closed).astype(np.float32))


def foot_speeds(answer: Answer, rays: Array, fps: float) -> Array:
    """(T, 2) across the picture, in leg lengths a second. `rays` (T, P, 3) are to `POINTS`."""
    if len(rays) < 2:
        return np.full((len(rays), 2), np.nan)
    steps = np.gradient(filters.blur(rays[:, _FEET].mean(2), round(fps / 30)), axis=0)
    return rotation.length(steps) * fps * rotation.length(answer.place)[:, None]


def with_footing(answer: Answer, speeds: Array, trust: Array) -> Answer:
    """With each contact's odds divided by the foot's speed across the picture, where `trust` (T, P) allows."""
    factor = np.nan_to_num(((speeds + FOOT_JITTER) / FOOT_SPEED).clip(0.15, 7), nan=1) ** trust[:, _FEET[:, 0]]
    return replace(answer, contacts=answer.contacts / (answer.contacts + (1 - answer.contacts) * factor))


def _line_weights(confidence: Array) -> Array:
    """(T, L, 1) the product of the confidences at each line's ends."""
    return (np.exp(np.log(confidence + 1e-6) @ _ENDS.T) ** 2)[..., None]


def _without_outliers(weights: Array, gaps: Array) -> Array:
    """`weights` (T, L, 1), halved for a line whose gap is `OUTLIER` and near zero for a wider one."""
    return weights / (1 + (rotation.length(gaps)[..., None] / OUTLIER) ** 4)


def _proportions(measured: Array, flat: Array, weights: Array) -> Array:
    """(L, 1) each line's length in the picture over the body's: the performer's build, and the tracker's habits."""
    theirs, ours = ((weights * each * flat).sum((0, 2)) + 1e-3 for each in (measured, flat))
    return ((theirs + theirs[_TWINS]) / (ours + ours[_TWINS])).clip(0.5, 2)[:, None]


def _share_moving(lines: Array, fps: float, speed: float) -> Array:
    """(T, L, 1) from 0 for a line at rest, through a half at `speed`, towards 1."""
    steps = np.gradient(filters.blur(lines, round(fps / 30)), axis=0) if len(lines) > 1 else 0 * lines
    squares = filters.blur(rotation.dot(steps, steps)[..., None], round(fps / 10)) * fps**2  # A kick stops at its top.
    return squares / (squares + speed**2)


def _swung(answer: Answer, swings: Array) -> Answer:
    """With the bones turned as their lines are, by `swings` (T, L, 3, 3). The hands go with the forearms."""
    frames = answer.frames.copy()
    for nodes, lines in ((slice(UPPERS.start, LOWERS.stop), slice(8)), (TRUNK, slice(8, 10)), (_HANDS, slice(4, 6))):
        frames[:, nodes] = swings[:, lines] @ frames[:, nodes]
    return replace(answer, frames=frames, line=rotation.rotate(swings[:, -1], answer.line))
