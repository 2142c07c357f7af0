"""What the edits need to know of the feet: where they are, when they are planted, and how to put them elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.roles import both
from ..core.rotation import Array
from ..core.skeleton import UP, Body
from ..ik.draft import Draft

FEET: Final = both("foot")
STAIR: Final = 0.08
"""Least difference in height between two levels of the ground, in leg lengths."""
SINK_SECONDS: Final = 0.15
"""Radius of the moving average that smooths a lowering of the hips."""


def joints(body: Body) -> Array:
    """(2, 2) the ankle and the ball of each foot. With no toe bone, the ankle stands for both."""
    pairs = zip(FEET, both("toe"), strict=True)
    return np.array([[body.index(foot), body.index(toe if toe in body else foot)] for foot, toe in pairs])


def points(pose: Pose) -> Array:
    """(T, 2, 2, 3) where those joints are, lowered so that each is at height zero at rest."""
    return pose.positions()[:, joints(pose.body)] - pose.body.rest[joints(pose.body)] * UP


def planted(pose: Pose) -> Array:
    """(T, 2) whether each foot is."""
    return np.stack([pose.contacts.get(foot, np.zeros(len(pose), bool)) for foot in FEET], 1)


def first_level(pose: Pose) -> float:
    """The height of the ground on which a foot is first planted, or zero if none ever is."""
    frames, sides = np.nonzero(planted(pose))
    return float(points(pose[frames[0] : frames[0] + 1])[0, sides[0], :, 2].min()) if len(frames) else 0.0


def with_contacts(pose: Pose, given: Mapping[str, tuple[tuple[float, float], ...]]) -> Pose:
    """With the user's contact spans, in seconds, for each foot that has them."""
    contacts = dict(pose.contacts)
    for foot, spans in given.items():
        contacts[foot] = np.zeros(len(pose), bool)
        for span in spans:
            first, last = np.clip((np.array(span) - pose.start) * pose.fps, -1, len(pose)).round()
            contacts[foot][max(int(first), 0) : int(last) + 1] = True
    return replace(pose, contacts=contacts)


def placed(pose: Pose, ankles: Array, turns: Array) -> Pose:
    """With the legs bent to bring the feet to `ankles` (T, 2, 3), at the world rotations `turns` (T, 2, 3, 3)."""
    draft = Draft(pose)
    for side, foot in enumerate(pose.body.limbs[2:, 2]):
        for _ in range(2):  # A straight leg gives only a part of the way each time.
            draft.reach(2 + side, ankles[:, side], UP)
        draft.turn_from(foot, turns[:, side] @ rotation.inverse(draft[foot]))
    return draft.pose()


def within_reach(pose: Pose, ankles: Array, wanted: Array) -> Pose:
    """With the hips smoothly lowered for the legs to reach those of `ankles` (T, 2, 3) that are `wanted` (T, 2)."""
    draft, at, (thighs, _, ends) = Draft(pose), pose.positions(), pose.body.limbs[2:].T
    longest = rotation.length(at[:, thighs] - at[:, ends]) + np.stack([draft.stretch(limb) for limb in (2, 3)], 1)
    legs = at[:, thighs] - ankles
    excess = legs[..., 2] - np.sqrt(np.maximum(longest**2 - rotation.length(legs[..., :2]) ** 2, longest**2 / 4))
    radius = round(SINK_SECONDS * pose.fps)
    sink = np.pad((np.maximum(excess, 0) * wanted).max(1), radius, mode="edge")
    widened = sliding_window_view(sink, 2 * radius + 1).max(1)  # So that the blur does not wear its peaks down.
    return replace(pose, hips=pose.hips - np.outer(filters.blur(widened, radius), UP))
