"""A generated walk with known rotations, for trying the add-on with no capture at hand."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from blender_ikgat.core import proportions, rotation
from blender_ikgat.core.motion import Landmarks, Points, Pose
from blender_ikgat.core.roles import JOINT_OF
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, Body, default_body
from blender_ikgat.grounding import contacts
from blender_ikgat.ik import two_bone

STRIDE_SECONDS = 1.1
STRIDE_LEGS = 1.4
"""The length of a stride of two steps, in leg lengths."""
STANCE = 0.6
"""The share of a stride for which a foot is planted."""


def walk(
    seconds: float = 4.0, fps: float = 30.0, body: Body | None = None, heading: float = 0.0, stride: float = STRIDE_LEGS
) -> Pose:
    """A straight walk whose planted feet stand exactly still. `heading` turns it from -Y, in radians."""
    body = body or default_body()
    strides = np.arange(round(seconds * fps)) / fps / STRIDE_SECONDS
    sway = np.cos(2 * np.pi * strides)
    turns = np.tile(np.eye(3), (len(strides), len(body.roles), 1, 1))
    turns[:, 0] = rotation.about(UP, -0.08 * sway)
    turns[:, body.index("chest")] = rotation.about(UP, 0.06 * sway)
    bounce = -0.085 - 0.015 * np.cos(4 * np.pi * strides)
    hips = body.rest[0] + body.leg_length * (np.outer(stride * strides, FORWARD) + np.outer(bounce, UP))
    joints = body.positions(turns, hips)

    for (upper, lower, end), side in zip(body.limbs[:2], (1, -1), strict=True):
        swing = -0.35 * side * sway
        hinge = rotation.frame(-LEFT, 0.15 * side * LEFT - UP)
        for bone, flexion in ((upper, swing), (lower, 1.5 * swing + 0.6), (end, 1.5 * swing + 0.6)):
            turns[:, bone] = hinge @ rotation.about(LEFT, flexion) @ body.frames[bone].T
    for limb, lag in ((2, 0.0), (3, 0.5)):
        upper, lower, end = body.limbs[limb]
        ankle = body.rest[end] + body.leg_length * _step(strides, lag, stride)
        turns[:, upper], turns[:, lower] = two_bone.bend_limb(body, limb, ankle - joints[:, upper], FORWARD)

    turn = rotation.about(UP, heading)
    return Pose(body, turn @ turns, hips @ turn.T, fps=fps)


def _step(strides: Array, lag: float, stride: float) -> Array:
    """A foot's offset from its rest, in leg lengths."""
    whole, part = np.divmod(strides - lag, 1)
    flight = (1 - np.cos(np.pi * np.clip((part - STANCE) / (1 - STANCE), 0, 1))) / 2
    ahead = stride * (whole + lag + flight + STANCE / 2)
    return np.outer(ahead, FORWARD) + np.outer(0.48 * flight * (1 - flight), UP)


def landmarks_of(pose: Pose, fps: float = 30.0) -> Landmarks:
    """The joints of `pose`, as an exact tracker would see them."""
    joints = pose.positions()
    landmarks = Landmarks.of({JOINT_OF[role]: joints[:, index] for index, role in enumerate(pose.body.roles)}, fps)
    return replace(landmarks, contacts=contacts.find(landmarks, proportions.size(landmarks)))


def points_of(pose: Pose, fps: float = 30.0) -> Points:
    """The same as points named after their roles."""
    landmarks = landmarks_of(pose, fps)
    return Points(landmarks.roles, landmarks.positions, np.arange(len(pose)) / fps, unit=1.0, up="+z")
