"""Keeping the hands' contacts on a body of another build: with each other, the thighs, the trunk and the head."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core import rotation
from ..core.filters import ease
from ..core.motion import Landmarks, Pose
from ..core.roles import JOINT_OF, SIDES, both, opposite
from ..core.rotation import Array
from ..ik.draft import Draft

_TOUCHING, _CLEAR = 0.25, 0.45
"""A wrist this near to a part of the body keeps its place there, and one this far does not. In leg lengths."""
_SEGMENTS = (
    *(((upper,), (lower,)) for upper, lower in zip(both("thigh", "shin"), both("shin", "foot"), strict=True)),
    (both("thigh"), both("upper_arm")),
)
"""What a hand can rest on: lines from the middle of some joints to the middle of others."""


def keep_contacts(pose: Pose, landmarks: Landmarks) -> Pose:
    """Bend the arms so that hands near the body, or near each other, are as near on the character."""
    if not all(JOINT_OF[role] in landmarks for role in both("hand", "upper_arm", "thigh")):
        return pose
    draft, scale = Draft(pose), pose.scale
    body, leg, girth = draft.body, draft.body.leg_length / scale, _girth(draft, landmarks, scale)
    wrists = [landmarks[f"{side}_wrist"] for side in SIDES]
    targets = [_beside_body(draft, landmarks, side, leg, girth) for side in SIDES]

    apart = wrists[0] - wrists[1]
    together = _nearness(rotation.length(apart) / leg)[:, None]
    halves = [sign * np.nan_to_num(apart) * girth / 2 for sign in (1, -1)]
    middle = (targets[0] + targets[1]) / 2
    shoulders = [draft.position(arm) for arm in body.limbs[:2, 0]]
    spans = 0.98 * rotation.length(body.offsets[body.limbs[:2, 1:]]).sum(1)
    for arm in (0, 1) * 3:  # Short arms meet nearer to the body.
        reach = middle + halves[arm] - shoulders[arm]
        middle -= rotation.unit(reach) * np.maximum(rotation.length(reach) - spans[arm], 0)[:, None]
    for arm, (target, half) in enumerate(zip(targets, halves, strict=True)):
        draft.reach(arm, target + together * (middle + half - target))
    return draft.pose()


def _nearness(distance: Array) -> Array:
    return ease(np.nan_to_num((_CLEAR - distance) / (_CLEAR - _TOUCHING)))


def _girth(draft: Draft, landmarks: Landmarks, scale: float) -> float:
    """How much wider the character is than the performer, across hips and shoulders."""
    ours = theirs = np.zeros(1)
    for left, right in (both("thigh"), both("upper_arm")):
        ours = ours + rotation.length(np.subtract(*draft.body.rest[[draft.body.index(left), draft.body.index(right)]]))
        theirs = theirs + rotation.length(landmarks[JOINT_OF[left]] - landmarks[JOINT_OF[right]])
    seen = theirs[theirs > 0]
    return float(ours[0] / np.median(seen)) if len(seen) else scale


def _beside_body(draft: Draft, landmarks: Landmarks, side: str, leg: float, girth: float) -> Array:
    """(T, 3) where a wrist belongs: by the parts that it is near, the nearest above all, or else where it is."""
    wrist, now = landmarks[f"{side}_wrist"], draft.position(draft.body.index(f"{side}_hand"))
    pull, total, nearness = np.zeros_like(now), np.full(len(now), 1e-12), np.zeros(len(now))
    for theirs, ours in _nearest_points(draft, landmarks, side):
        distance = rotation.length(wrist - theirs) / leg
        near = _nearness(distance)
        weight = near / (np.nan_to_num(distance) + 0.02) ** 4
        pull += weight[:, None] * np.nan_to_num(ours + girth * (wrist - theirs) - now)
        total, nearness = total + weight, np.maximum(nearness, near)
    return now + (nearness / total)[:, None] * pull


def _nearest_points(draft: Draft, landmarks: Landmarks, side: str) -> Iterator[tuple[Array, Array]]:
    """For each part of the body, its point nearest to a wrist: on the performer, and on the character."""
    other_arm = ((opposite(f"{side}_upper_arm"),), (opposite(f"{side}_forearm"),))
    for ends in (*_SEGMENTS, other_arm, (("head",), ("head",))):
        if all(JOINT_OF[role] in landmarks for roles in ends for role in roles):
            start, end = (np.mean([landmarks[JOINT_OF[role]] for role in roles], 0) for roles in ends)
            first, last = (np.mean([draft.position(draft.body.index(role)) for role in roles], 0) for roles in ends)
            along = end - start
            way = rotation.dot(landmarks[f"{side}_wrist"] - start, along) / (rotation.dot(along, along) + 1e-12)
            way = np.clip(way, 0, 1)[:, None]
            yield start + way * along, first + way * (last - first)
