"""Carrying one take on from another: meet at the best frames, match place and heading, and blend the gap away."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.skeleton import UP
from ..estimators import fingers
from . import feet, seams
from .root_motion import FLOOR, steadied

MOST_LOST_SECONDS: Final = 1.0
"""Most time that is cut from the two takes together. Neither loses more than half of its frames."""
LOSS_COST: Final = 0.1
"""Added to the gap between two frames' features for each second that is cut to reach them."""
UNSUPPORTED_COST: Final = 0.3
"""Added to that gap where no foot is planted in both frames."""
STANCE_COST: Final = 3.0
"""Weight of the difference in a foot's offset from the hips, if it is planted in both and so cannot make it up."""
BLEND_SECONDS: Final = (0.3, 0.6)
"""Time on either side of the seam over which the gap is spread: for like poses, and for bones a radian apart."""
STRIDE_SECONDS: Final = 0.5
"""Radius over which the hips' velocity is averaged, to match the direction of travel."""
SWING_SECONDS: Final = 0.2
"""Shortest lift in which a foot makes up the distance between its places in the two takes."""


def join(first: Pose, second: Pose) -> Pose:
    """Both are on one body and at one rate. The result begins as `first` does."""
    last, start = _meeting(first, second)
    second = _aligned(second, start, first, last)
    first, second = _with_fingers(first[: last + 1], second), _with_fingers(second[start:], first)
    body, local = first.body, [first.body.to_local(each.turns) for each in (first, second)]
    gap = rotation.distance(local[0][-1], local[1][0]).max()
    reach = float(np.interp(gap, (0, 1), BLEND_SECONDS)) * first.fps
    turns = body.to_world(_spliced_turns(local[0], local[1], reach))
    tracks = {role: _spliced_turns(track, second.fingers[role], reach) for role, track in first.fingers.items()}
    whole = replace(first, turns=turns, hips=_spliced(first.hips, second.hips, reach), fingers=tracks, root=None)
    return _with_feet(whole, first, second, reach)


def _meeting(first: Pose, second: Pose) -> tuple[int, int]:
    """The frame near the end of `first`, and that near the start of `second`, which are most alike."""
    most = int(MOST_LOST_SECONDS * first.fps)
    cuts, skips = (np.arange(min(most, (len(each) + 1) // 2) or 1) for each in (first, second))
    ending, opening = first[-2 * most - 1 :], second[: 2 * most + 1]
    gaps = rotation.length(seams.features(ending)[-1 - cuts, None] - seams.features(opening)[skips])
    shared = feet.planted(ending)[-1 - cuts, None] & feet.planted(opening)[skips]
    gaps += UNSUPPORTED_COST * ~shared.any(2)
    gaps += STANCE_COST * (shared * rotation.length(_stance(ending)[-1 - cuts, None] - _stance(opening)[skips])).sum(2)
    lost = cuts[:, None] + skips
    costs = np.where(lost < max(most, 1), gaps + LOSS_COST * lost / first.fps, np.inf)
    cut, skip = np.unravel_index(costs.argmin(), costs.shape)
    return len(first) - 1 - int(cut), int(skip)


def _stance(pose: Pose) -> Array:
    """(T, 2, 3) along the floor from the hips to each foot, in leg lengths, whatever the heading."""
    offsets = (feet.points(pose)[:, :, 1] - pose.hips[:, None]) * FLOOR / pose.body.leg_length
    return rotation.rotate(rotation.about(UP, -steadied(pose).heading)[:, None], offsets)


def _aligned(second: Pose, start: int, first: Pose, last: int) -> Pose:
    """`second`, turned and moved so that its frame `start` stands where the frame `last` of `first` does."""
    spin = rotation.about(UP, rotation.heading(_bearings(first, last).T @ _bearings(second, start)))
    ours, theirs = first[last : last + 1], second[start : start + 1]
    shift = (ours.hips[0] - spin @ theirs.hips[0]) * FLOOR
    if (planted := feet.planted(ours)[0] & feet.planted(theirs)[0]).any():
        here, there = feet.points(ours)[0, planted], feet.points(theirs)[0, planted] @ spin.T
        level = here[..., 2].min() - there[..., 2].min()
        shift = (here - there)[:, 1].mean(0) * FLOOR + level * UP * (abs(level) > feet.STAIR * first.body.leg_length)
    return replace(second, turns=spin.astype(np.float32) @ second.turns, hips=second.hips @ spin.T + shift)


def _bearings(pose: Pose, frame: int) -> Array:
    """(N, 3) the vectors that show a frame's heading: its hips' axes, its joints about them, and its travel."""
    radius = round(STRIDE_SECONDS * pose.fps)
    near, at = pose.hips[max(frame - radius, 0) : frame + radius + 1], seams.joints(pose[frame : frame + 1])[0]
    velocity = (near[-1] - near[0]) * pose.fps / max(len(near) - 1, 1) / pose.body.leg_length
    return np.vstack([pose.turns[frame, 0].T / 2, at - at[0], 2 * velocity]) * FLOOR


def _with_fingers(pose: Pose, other: Pose) -> Pose:
    """Relaxed, where only the other take has them."""
    relaxed = {role: track for side in SIDES for role, track in fingers.posed("relaxed", side, len(pose)).items()}
    return replace(pose, fingers={role: relaxed[role] for role in other.fingers} | dict(pose.fingers))


def _with_feet(whole: Pose, first: Pose, second: Pose, reach: float) -> Pose:
    """With each foot on its own path in the two takes, and never pushed into the ground between them."""
    body, joints, toes = whole.body, *feet.joints(whole.body).T
    before, after = feet.points(first), feet.points(second)
    planted = np.concatenate([feet.planted(first), feet.planted(second)[1:]])
    stepping = ~(feet.planted(first)[-1] & feet.planted(second)[0])
    balls, lifted = _balls(before[:, :, 1], after[:, :, 1], planted, stepping, whole.fps)
    balls[..., 2] = _spliced(before[:, :, 1, 2], after[:, :, 1, 2], reach)

    turns = _spliced_turns(first.turns[:, joints], second.turns[:, joints], reach)
    ankles = balls + body.rest[toes] * UP - rotation.rotate(turns, body.rest[toes] - body.rest[joints])
    ground = min(before[-1, ..., 2].min(), after[0, ..., 2].min())
    lowest = np.minimum(np.concatenate([before, after[1:]])[..., 2].min(2), ground)
    ankles[..., 2] += np.maximum(lowest - np.minimum(balls[..., 2], ankles[..., 2] - body.rest[joints, 2]), 0)
    whole = replace(whole, contacts=dict(zip(feet.FEET, (planted & ~lifted).T, strict=True)))
    return feet.placed(feet.within_reach(whole, ankles, ~lifted), ankles, turns)


def _balls(before: Array, after: Array, planted: Array, stepping: Array, fps: float) -> tuple[Array, Array]:
    """The balls of the feet (T, 2, 3), each of which crosses to the second take's path in its nearest lift (T, 2).

    A foot that is `stepping` (2,) at the seam is lifted there. One that never lifts stays on the first take's path.
    """
    frames, swing = np.abs(np.arange(1 - len(before), len(after))), max(round(SWING_SECONDS * fps), 1)
    lifted = np.column_stack([~track & ~filters.brief(~track, swing) for track in planted.T])
    lifted |= np.outer(frames <= swing, stepping)
    away = np.where(lifted, frames[:, None], len(frames)) / swing
    rates = np.exp(away.min(0) - away) * lifted * filters.ease(2 * filters.blur(lifted.astype(float), swing) - 1)
    crossed: Array = np.cumsum(rates, axis=0) / np.maximum(rates.sum(0), 1e-9)
    gap = after[0] - before[-1]
    rounded = np.multiply.outer(seams.kick(frames, swing), stepping[:, None] * _kink(before, after) / 2)
    return np.concatenate([before, after[1:] - gap]) + crossed[..., None] * gap - rounded, lifted


def _spliced(before: Array, after: Array, reach: float) -> Array:
    """Two tracks as one. The last frame of `before` and the first of `after` are the same moment."""
    offsets = _offsets(len(before), len(after), after[0] - before[-1], _kink(before, after), reach)
    return np.concatenate([before, after[1:]]) + offsets


def _kink(before: Array, after: Array) -> Array:
    """The jump in slope between them."""
    return np.diff(after[:2], axis=0).sum(0) - np.diff(before[-2:], axis=0).sum(0)


def _spliced_turns(before: Array, after: Array, reach: float) -> Array:
    """As `_spliced`, for rotations."""
    kink = seams.step(after[0], after[:2][-1]) - seams.step(before[-2:][0], before[-1])
    offsets = _offsets(len(before), len(after), seams.step(before[-1], after[0]), kink, reach)
    return (rotation.from_vector(offsets) @ np.concatenate([before, after[1:]])).astype(np.float32)


def _offsets(before: int, after: int, gap: Array, kink: Array, reach: float) -> Array:
    """What to add to two tracks of so many frames, so that they share the `gap` in value and the `kink` in slope."""
    frames = np.arange(1 - before, after, dtype=float)
    back, ahead = min(reach, before - 1), min(reach, after - 1)
    crossed: Array = filters.ease((frames + back) / max(back + ahead, 1)) - (frames > 0)
    rounded = seams.kick(np.abs(frames), min(back, ahead) / 2)
    return np.multiply.outer(crossed, gap) - np.multiply.outer(rounded, kink / 2)
