"""Random changes to a captured pose, for what the clips have too little of: other builds, gestures and crouches."""

from __future__ import annotations

from typing import Final

import numpy as np

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.filters import ease
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import NECK, SIDES, SPINE
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, Body
from blender_ikgat.estimators.vr.feet import ankle_to_ball
from blender_ikgat.ik import two_bone

FIDGETS: Final = {
    "chest": (8, 8, 10),
    "head": (20, 15, 35),
    "left_upper_arm": (22, 22, 22),
    "right_upper_arm": (22, 22, 22),
}
"""Largest standard deviation of the added rotation about each world axis, in degrees."""
FIDGET_SECONDS, HOLD_SECONDS = 1.2, 3.0
"""Time between the random keys of a gesture, and between those of a crouch."""
DEEPEST: Final = 0.76
"""Greatest drop of the hips in a crouch, in leg lengths."""
BRISK: Final = 1.0
"""Mean speed of the hips above which a clip is not made to crouch, in leg lengths a second."""
LEAN: Final = (0.4, 1.9)
"""Range of the trunk's lean, in radians for each leg length that the hips drop."""
HEEL_RISE, ON_TIPTOE = (0.3, 0.9), 0.6
"""Range of the feet's pitch in a deep crouch, in radians, and the share of crouches in which the heels rise."""


def rebuilt(pose: Pose, random: np.random.Generator) -> Pose:
    """The same rotations on a body of other proportions, over a floor that is a little off."""
    body = pose.body
    legs, trunk, neck, shoulders, arms = np.exp(random.normal(0, (0.06, 0.08, 0.25, 0.15, 0.08)))
    factors = {"shin": legs, "foot": legs, "upper_arm": shoulders, "forearm": arms, "hand": arms}
    factors |= dict.fromkeys(SPINE, trunk) | dict.fromkeys((*NECK[1:], "head"), neck)
    rest = body.rest.copy()
    for bone, role in enumerate(body.roles[1:], 1):
        part = role.removeprefix("left_").removeprefix("right_")
        rest[bone] = rest[body.parents[bone]] + factors.get(part, 1.0) * body.offsets[bone]
    rest[body.index("head"), 1] += random.normal(0, 0.015)
    ankle = body.rest[body.limbs[2:, 2], 2].mean()
    sole = random.uniform(0.04, 0.11) - ankle
    rest[:, 2] += sole + ankle - rest[body.limbs[2:, 2], 2].mean()
    pelvis = pose.hips + pose.turns[:, 0] @ body.offsets[body.limbs[2:, 0]].mean(0)
    hips = pose.hips + (legs - 1) * (pelvis - (0, 0, ankle)) + (0, 0, sole + random.normal(0, 0.015))
    moved = {side: (rest - body.rest)[body.index(f"{side}_hand")] for side in SIDES}
    knuckles = {role: at + moved[role.partition("_")[0]] for role, at in body.knuckles.items()}
    return Pose(Body(body.roles, rest, knuckles), pose.turns, hips)


def fidgeting(pose: Pose, fps: float, random: np.random.Generator) -> Pose:
    """With slow, aimless rotations of head, chest and arms, so that the network cannot know a clip by its gestures."""
    body, turns = pose.body, pose.turns.astype(np.float32)
    free = ease(pose.positions()[:, body.limbs[:2, 2], 2].min(1) / 0.2 - 1)  # A hand on the floor stays there.
    for role, degrees in FIDGETS.items():
        at = np.arange(len(pose)) / fps / FIDGET_SECONDS
        wander = (_through(random.normal(size=(int(at[-1]) + 2, 3)), at) + random.normal(size=3)) / np.sqrt(2)
        angles = np.radians(degrees) * random.random() * wander * (1 if role == "head" else free[:, None])
        _turn(body, turns, role, angles)
    return Pose(body, turns, pose.hips)


def crouching(pose: Pose, fps: float, random: np.random.Generator) -> Pose:
    """A performer who stands or strolls sinks over the same footprints, in balance, and stays there for a while."""
    body, leg, joints = pose.body, pose.body.leg_length, pose.positions()
    pace = rotation.length(np.diff(pose.hips, axis=0)).mean() * fps / leg
    if pace > BRISK or pose.hips[:, 2].min() < 0.85 * body.rest[0, 2] or pose.turns[:, 0, 2, 2].min() < 0.8:
        return pose
    depth = DEEPEST * ease(1.3 * _held(len(pose), fps, random))
    lean, facing = depth * random.uniform(*LEAN), rotation.about(UP, rotation.heading(pose.turns[:, 0]))
    turns, pitch = pose.turns.copy(), lean[:, None] * (facing @ LEFT)
    shares = {"hips": 0.75, "chest": 0.35, "head": -random.uniform(0.3, 1.1)}
    for role, share in (shares | {f"{side}_upper_arm": -random.uniform(0.7, 1.8) for side in SIDES}).items():
        _turn(body, turns, role, share * pitch)
    heel = random.uniform(*HEEL_RISE) * ease(depth / 0.4 - 0.5) * (random.random() < ON_TIPTOE)
    back = (0.27 * np.sin(lean) + 0.12 * depth) * random.uniform(0.7, 1.2) - 0.2 * heel
    hips = pose.hips - leg * (back[:, None] * (facing @ FORWARD) + np.outer(depth - 0.1 * heel, UP))

    thighs, shins, feet = body.limbs[2:].T
    below = [bone for foot in feet for bone in _below(body, foot)]
    turns[:, below] = pose.turns[:, below]
    turns[:, feet] = pose.turns[:, feet] @ rotation.about(LEFT, heel)[:, None]
    ankles = joints[:, feet] + rotation.rotate(pose.turns[:, feet] - turns[:, feet], ankle_to_ball(body))
    splay = (facing @ LEFT)[:, None] * random.random() * np.array([[1], [-1]])
    knees = pose.turns[:, feet] @ FORWARD + (facing @ FORWARD)[:, None] + UP + splay
    reaches = ankles - body.positions(turns, hips)[:, thighs]
    turns[:, thighs], turns[:, shins] = two_bone.bend_limb(body, slice(2, None), reaches, knees)
    return Pose(body, turns, hips)


def _held(frames: int, fps: float, random: np.random.Generator) -> Array:
    """(T,) from -1 to 1, mostly above 0: levels that are held, with a second or so between one and the next."""
    at = np.arange(frames) / fps / HOLD_SECONDS + random.random()
    levels = random.uniform(-0.4, 1, (int(at[-1]) + 2, 1))
    return _through(levels, at // 1 + np.minimum(at % 1 * random.uniform(1.5, 4), 0.999))[:, 0]


def _through(knots: Array, at: Array) -> Array:
    return filters.sampled(knots, at // 1 + ease(at % 1))


def _below(body: Body, top: int) -> list[int]:
    found = [top]
    for bone, parent in enumerate(body.parents):
        found += [bone] * (parent in found)
    return found


def _turn(body: Body, turns: Array, role: str, angles: Array) -> None:
    """In place, a bone and all below it by the rotation vectors `angles` (T, 3)."""
    bones = _below(body, body.index(role))
    turns[:, bones] = rotation.from_vector(angles).astype(turns.dtype)[:, None] @ turns[:, bones]
