"""The skin on the floor: what rests on it in the performance rests on it here, and nothing is under it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.filters import ease
from ...core.roles import SIDES, both
from ...core.rotation import Array
from ...core.skeleton import FORWARD, UP
from ...ik.draft import Draft
from ..feet.spans import ContactSpans
from .outlines import REGIONS, Heights
from .shape import FOREARM, TRUNK, Shape
from .support import Support

NOD, PITCH = np.radians([35, 35])
"""The most by which the head is raised off the floor, and by which the trunk is raised or lowered about the hips."""
TRAIL: Final = np.radians(65)
"""The most by which a kneeling leg's foot is pointed."""
LEG_DROP: Final = 0.2
"""The most by which a foot is lowered from raised hips, in leg lengths. Very short legs stick out."""
LEASH: Final = 0.1
"""The furthest that a planted hand is held from where the take has it, as a share of the body's height."""
ROUNDS: Final = 3
"""Of setting the seat down and tipping the trunk. Each makes up for what the one step did to the other."""
EASE_SECONDS: Final = 0.1
_ABOVE_FEET: Final = tuple(region for region in REGIONS if not region.endswith("foot"))


def near(draft: Draft, shape: Shape, support: Support) -> Array:
    """The frames in which more than the feet come near the floor, with a margin in which to ease in and out."""
    flags = (support.down > 0) | (np.minimum(*support.slopes) < np.pi / 2)
    flags |= Heights(draft, shape.outlines, support.ground).depth(*_ABOVE_FEET) > 0
    return np.flatnonzero(
        filters.blur(flags * 1.0, 2 * round(EASE_SECONDS * draft.fps)) > 1e-6 if flags.any() else flags
    )


def within(
    frames: Array, step: Callable[[Draft, Shape, Support], None], draft: Draft, shape: Shape, support: Support
) -> None:
    """Take one of the steps below in those frames alone."""
    if len(frames):
        step(part := draft.part(frames), shape, support[frames])
        draft.merge(frames, part)


def settle(part: Draft, shape: Shape, support: Support) -> None:
    """Set the trunk down on the seat, the back, the knees or the hands."""
    body, radius = part.body, round(EASE_SECONDS * part.fps)
    ankles = [part.position(foot)[:, 2] for foot in body.limbs[2:, 2]]
    for arm, hand in enumerate(both("hand")):
        _lay_hand(part, arm, support.slopes[arm], support.resting[hand], 2 * radius)
    for _ in range(ROUNDS):
        _seat(part, shape, support, radius)
        _pitch(part, shape, support, radius)
    for leg, side in enumerate(SIDES, 2):
        _trail_foot(part, shape, leg, support.resting[f"{side}_knee"], support.ground, 2 * radius)
    heights = Heights(part, shape.outlines, support.ground)
    for leg, (foot, was) in enumerate(zip(both("foot"), ankles, strict=True), 2):  # A foot on the floor stays there.
        ankle = part.position(body.limbs[leg, 2])
        rise = np.minimum(np.minimum(ankle[:, 2] - was, np.maximum(heights[foot], 0)), LEG_DROP * body.leg_length)
        part.reach(leg, ankle - np.outer(rise * support.resting[foot], UP))


def rest_hands(part: Draft, shape: Shape, support: Support) -> None:
    """Lift the hands out of the floor, lower those that rest on it, and hold those that are planted."""
    hands = part.body.limbs[:2, 2]
    for arm, (centres, radii) in enumerate(zip(*shape.spheres, strict=True)):  # A longer hand must lie flatter.
        room = part.position(hands[arm])[:, 2] - support.ground - radii[FOREARM:].max()
        slope = np.arcsin(rotation.clip(room / rotation.length(centres[-1]), 0, 1))
        _lay_hand(part, arm, slope, np.zeros(len(part)), round(EASE_SECONDS * part.fps))
    heights = Heights(part, shape.outlines, support.ground)
    for arm, hand in enumerate(both("hand")):
        gap = heights[hand] * np.where(heights[hand] > 0, support.resting[hand], 1)
        wrist, spans = part.position(hands[arm]), ContactSpans(support.planted[hand], part.fps)
        if len(spans.frames):
            slip = (wrist[spans.frames] - spans.mean(wrist[spans.frames], np.ones(len(spans.frames)))) * (1, 1, 0)
            wrist = wrist - spans.released(slip / np.hypot(1, rotation.length(slip) / (LEASH * shape.height))[:, None])
        part.reach(arm, wrist - np.outer(gap, UP))


def clear(part: Draft, shape: Shape, support: Support) -> None:
    """Lift out of the floor what is still in it."""
    body, heights = part.body, Heights(part, shape.outlines, support.ground)
    for limb, region in enumerate((*both("elbow"), *both("knee"))):
        upper, lower, _ = body.limbs[limb]
        bone = part.carried(upper, body.offsets[lower])
        part[upper] = _raising(bone, heights.depth(region), NOD) @ part[upper]
    heights = Heights(part, shape.outlines, support.ground)
    for (_, shin, foot), side in zip(
        body.limbs[2:], SIDES, strict=True
    ):  # A kneeling leg lifts its foot from the knee.
        lift = heights.depth(f"{side}_foot") * support.resting[f"{side}_knee"]
        part.turn_from(shin, _raising(part.carried(shin, body.offsets[foot]), lift, NOD))
    heights = Heights(part, shape.outlines, support.ground)
    for limb, region in enumerate((*both("hand"), *both("foot"))):
        part.reach(limb, part.position(body.limbs[limb, 2]) + np.outer(heights.depth(region), UP), UP)
    heights = Heights(part, shape.outlines, support.ground)
    lowest = np.min([heights[region] for region in REGIONS], 0)
    part.hips[:, 2] -= lowest * np.where(lowest > 0, support.down, 1)


def clear_soles(draft: Draft, shape: Shape, ground: Array) -> None:
    """Keep the feet out of the floor, however large the boots."""
    heights = Heights(draft, shape.outlines, ground)
    depths = [heights.depth(foot) for foot in both("foot")]
    if len(frames := np.flatnonzero(np.maximum(*depths) > 0.0005 * shape.height)):
        part, short = draft.part(frames), []
        for leg, depth in enumerate(depths, 2):
            goal = part.position(foot := part.body.limbs[leg, 2]) + np.outer(depth[frames], UP)
            part.reach(leg, goal, UP)
            short.append(goal[:, 2] - part.position(foot)[:, 2])
        part.hips[:, 2] += np.maximum(np.maximum(*short), 0)  # What a straight knee could not bend for at once.
        draft.merge(frames, part)


def _lay_hand(draft: Draft, arm: int, steepest: Array, resting: Array, radius: int) -> None:
    """Bend the wrist until the hand points down no more steeply than this. One that bears weight has its palm down."""
    shoulder, _, hand = draft.body.limbs[arm]
    palm, along = (draft.carried(hand, axis) for axis in draft.body.frames[hand, :, :2].T * [[1 - 2 * arm], [1]])
    excess = np.maximum(np.arcsin(rotation.clip(-along[:, 2], -1, 1)) - steepest, 0)
    level = rotation.unit((along + 0.5 * palm * along[:, 2:]) * (1, 1, 0))
    turn = rotation.from_vector(filters.blur(rotation.unit(rotation.cross(along, level)) * excess[:, None], radius))
    if resting.any():
        palm, along = rotation.rotate(turn, palm), rotation.rotate(turn, along)
        roll = rotation.angle_about(along, palm, -UP)
        roll *= resting * _upright(draft, shoulder, hand) * ease((np.pi - np.abs(roll)) / (np.pi / 3))
        turn = rotation.about(along, filters.blur(roll, radius)) @ turn
    draft.turn_from(hand, turn)


def _trail_foot(draft: Draft, shape: Shape, leg: int, kneeling: Array, ground: Array, radius: int) -> None:
    """Point the foot of a kneeling leg backwards, where it is too long to stand on its toes."""
    body, (_, shin, foot) = draft.body, draft.body.limbs[leg]
    tip = shape.foot_length * body.frames[foot, :, 1]
    toes, back = draft.carried(foot, tip), rotation.unit(draft.carried(shin, body.offsets[foot]) * (1, 1, 0))
    room = np.arcsin(
        rotation.clip((draft.position(foot)[:, 2] - ground - body.rest[foot, 2] / 3) / rotation.length(tip), 0, 1)
    )
    axis = rotation.cross(back, UP)
    excess = rotation.clip(rotation.angle_about(axis, toes, back) - room, 0, TRAIL) * ease((np.pi / 2 - room) / 0.5)
    level = ease((0.6 - draft[shin][:, 2, 2]) / 0.3) * ease(-2 * draft[shin][:, 2] @ FORWARD)
    draft.turn_from(foot, rotation.from_vector(filters.blur(axis * (excess * kneeling * level)[:, None], radius)))


def _upright(draft: Draft, start: int, end: int) -> Array:
    """(T,) from 0 to 1: how steeply one joint stands over another, so that it can bear weight through it."""
    return ease((rotation.unit(draft.position(start) - draft.position(end))[:, 2] - 0.4) / 0.35)


def _seat(draft: Draft, shape: Shape, support: Support, radius: int) -> None:
    """Raise or lower the hips, until the seat or a knee that bears weight is on the floor."""
    heights = Heights(draft, shape.outlines, support.ground)
    gap, resting = heights["seat"], support.resting["seat"]
    for (thigh, shin, _), knee in zip(draft.body.limbs[2:], both("knee"), strict=True):
        bears = _upright(draft, thigh, shin)
        gap = gap + bears * np.minimum(heights[knee] - gap, 0)
        resting = np.maximum(resting, bears * support.resting[knee])
    draft.hips[:, 2] -= filters.blur(gap * np.where(gap > 0, resting, 1), radius)


def _pitch(draft: Draft, shape: Shape, support: Support, radius: int) -> None:
    """Tip a level trunk about the hips, until the back, the head or a hand that bears weight is on the floor."""
    body, heights = draft.body, Heights(draft, shape.outlines, support.ground)
    head, starts = body.index("head"), [draft.position(joint) for joint in body.limbs[:, 0]]
    skull = draft.carried(head, shape.solids.centres[shape.solids.names == "head"].sum(0))
    draft.turn_from(head, _raising(skull, filters.blur(heights.depth("head"), radius), NOD / ROUNDS))
    heights, pivot = Heights(draft, shape.outlines, support.ground), (starts[2] + starts[3]) / 2
    trunk = (starts[0] + starts[1]) / 2 - pivot
    nearer = rotation.length(trunk) / (rotation.length(trunk) + rotation.length(skull))
    gap, resting = np.minimum(heights["back"], heights["head"] * nearer), support.resting["back"]
    for (upper, _, wrist), hand in zip(body.limbs[:2], both("hand"), strict=True):
        bears = _upright(draft, upper, wrist)
        gap = gap + bears * np.minimum(heights[hand] - gap, 0)
        resting = np.maximum(resting, bears * support.resting[hand])
    turn = _raising(trunk, filters.blur(-gap * np.where(gap > 0, resting, 1), radius), PITCH / ROUNDS)
    for joint in (body.index(role) for role in (*TRUNK, "head") if role in body):
        draft[joint] = turn @ draft[joint]
    draft.hips[:] = pivot + rotation.rotate(turn, draft.hips - pivot)


def _raising(levers: Array, lift: Array, most: float) -> Array:
    """The rotations, of at most `most`, that raise the ends of `levers` by `lift`. A steep one can do little."""
    axes, size = rotation.cross(levers, UP), rotation.length(levers) + 1e-9
    level = rotation.length(axes) / size
    angles = rotation.clip(lift / (size * np.maximum(level, 0.3)), -most, most) * ease((level - 0.3) / 0.4)
    return rotation.about(rotation.unit(axes), angles).astype(np.float32)
