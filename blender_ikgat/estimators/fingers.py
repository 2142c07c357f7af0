"""Fingers: from a skeleton's rotations, from the 21 points of a hand, or in a set pose where the source has none."""

from __future__ import annotations

from functools import cache
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Landmarks
from ..core.roles import FINGERS, SIDES
from ..core.rotation import Array
from ..core.tracks import mean
from ..rigs import fingers

FINGER_LIMITS: Final = np.radians([[(-30, 95), (-30, 30)], [(-5, 110), (0, 0)], [(-10, 85), (0, 0)]])
THUMB_LIMITS: Final = np.radians([[(-45, 55), (-50, 50)], [(-20, 70), (-25, 25)], [(-25, 90), (-10, 10)]])
"""(3, 2, 2) for each joint from the base, the range of flexion and of spread."""
POSES: Final = {
    "relaxed": ((0, 10, 12), (14, 24, 12), (18, 30, 14), (22, 34, 15), (26, 36, 16)),
    "fist": ((22, 38, 55), (82, 98, 55), (85, 100, 55), (87, 100, 55), (88, 98, 55)),
}
"""Degrees of flexion at each joint, from the thumb to the little finger."""


def solve(landmarks: Landmarks) -> dict[str, Array]:
    """As `Pose.fingers`, for each finger that the source shows."""
    found: dict[str, Array] = {}
    tracks = {role: landmarks[role] for role in landmarks.roles}
    for side in SIDES:
        wrist = f"{side}_wrist"
        if f"{side}_fingers" in landmarks.observed and wrist in tracks:
            if (palm := fingers.palm(tracks, side, tracks[wrist])) is None:
                continue
            for finger in FINGERS:
                solver = _from_rotations if f"{side}_{finger}1" in landmarks.turns else _from_points
                found |= solver(landmarks, palm, side, finger)
    return found


def posed(name: str, side: str, frames: int) -> dict[str, Array]:
    """The same for one hand that holds one of `POSES`."""
    return {role: np.broadcast_to(frame, (frames, 3, 3)) for role, frame in _set_pose(name, side).items()}


@cache
def _set_pose(name: str, side: str) -> dict[str, Array]:
    found: dict[str, Array] = {}
    for finger, flexions in zip(FINGERS, np.radians(POSES[name]), strict=True):
        found |= fingers.local_frames(np.outer(flexions, (1, 0)), side, finger)
    return found


def _from_rotations(landmarks: Landmarks, palm: Array, side: str, finger: str) -> dict[str, Array]:
    hand, found = landmarks.turns[f"{side}_wrist"], {}
    before = hand @ rotation.nearest(mean(rotation.inverse(hand) @ palm))  # Knuckles can move on the hand's bone.
    for role in (role for number in (1, 2, 3) if (role := f"{side}_{finger}{number}") in landmarks.turns):
        found[role], before = rotation.inverse(before) @ landmarks.turns[role], landmarks.turns[role]
    return found


def _from_points(landmarks: Landmarks, palm: Array, side: str, finger: str) -> dict[str, Array]:
    roles = [role for number in (1, 2, 3, 4) if (role := f"{side}_{finger}{number}") in landmarks]
    if len(roles) < 3 or not roles[0].endswith("1") or not roles[2].endswith("3"):
        return {}
    angles = fingers.angles(np.diff(np.stack([landmarks[role] for role in roles], 1), axis=1) @ palm, side, finger)
    if np.isnan(angles).any((1, 2)).all():
        return {}
    if len(roles) < 4:  # With no tip to go by, the last joint follows the one before it, as its tendon makes it.
        angles = np.concatenate([angles, angles[:, 1:] * (2 / 3, 0)], 1)
    limits = THUMB_LIMITS if finger == "thumb" else FINGER_LIMITS
    return fingers.local_frames(np.clip(filters.bridged(angles), limits[..., 0], limits[..., 1]), side, finger)
