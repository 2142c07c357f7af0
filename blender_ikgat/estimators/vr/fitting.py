"""From trackers on a user to the joints of an avatar of another size and build."""

from __future__ import annotations

import numpy as np

from ...core import rotation
from ...core.rotation import Array
from ...core.skeleton import Body, default_body
from .calibrating import STATURE
from .calibration import Calibration
from .tracking import BONE_OF, TRACKERS, Tracking, head_height, standing, t_pose

STANDING_PERCENTILE = 95
"""Percentile of the head's heights that is taken as the standing height."""
USUAL_HEAD_HEIGHTS = 0.9, 2.1
"""Range of plausible standing head heights, in metres. Outside it, an adult's is assumed."""
ADULT_HEAD_HEIGHTS = 1.3, 1.8
"""Range of adult head heights, in metres. A head that stays below it is taken to crouch or sit."""
MISMATCH = 1.08
"""Ratio of heights above which a taller user is scaled. It is squared for a shorter one, whose knees may be bent."""


def needed_scale(body: Body, head_heights: Array) -> float:
    """1 if the user is about the body's size, and else the body's size over theirs."""
    own, (usual, top) = head_height(body), np.nan_to_num(np.nanpercentile(head_heights, [50, STANDING_PERCENTILE]))
    if usual < own * MISMATCH and top > own / MISMATCH**2:
        return 1.0
    crouching = top < min(own, ADULT_HEAD_HEIGHTS[0])
    return own / float(np.clip(own, *ADULT_HEAD_HEIGHTS)) if crouching else estimated_scale(body, head_heights)


def estimated_scale(body: Body, head_heights: Array) -> float:
    """The body's size over that of a user whose head was at these heights."""
    heights = head_heights[np.isfinite(head_heights)]
    top = float(np.percentile(heights, STANDING_PERCENTILE)) if len(heights) else 0.0
    if not USUAL_HEAD_HEIGHTS[0] < top < USUAL_HEAD_HEIGHTS[1]:
        top = head_height(default_body())
    return head_height(body) / top


class Fitting:
    """Takes a calibrated user's trackers to the joints of `body`.

    Travel and reach share one `scale`. Heights are stretched piece by piece, so that the user's ankles, hips,
    shoulders and head come to the avatar's: one who stands straight makes any avatar stand straight.
    """

    def __init__(self, body: Body, calibration: Calibration) -> None:
        rest, mounts = standing(body), calibration.mounts
        wrists = np.array([mounts["left_wrist"].joint, mounts["right_wrist"].joint])
        head = float(mounts["head"].joint[2])
        spans = np.ptp(rest[body.limbs[:2, 2], 0]) / np.ptp(wrists[:, 0])
        self.scale = float(spans if calibration.fit == "arm_span" else head_height(body) / head)

        usual = default_body()
        ankle = usual.rest[usual.index("left_foot"), 2] * calibration.height / STATURE
        shoulder = np.clip(wrists[:, 2].mean(), 0.87 * head, 0.93 * head)
        levels = rest[body.limbs, 2].reshape(2, 2, 3).mean(1)
        self._user = np.array([0, ankle, ankle + calibration.leg_length, shoulder, head])
        self._avatar = np.maximum.accumulate([0, levels[1, 2], levels[1, 0], levels[0, 0], head_height(body)])

        count = len(TRACKERS)
        self._offsets, self._rests = np.zeros((count, 3)), np.zeros((count, 3))
        self._turns = np.tile(np.eye(3), (count, 1, 1))
        for role, mount in mounts.items():
            index, bone = TRACKERS.index(role), body.index(BONE_OF[role])
            self._offsets[index], self._turns[index] = mount.offset, mount.turn.T @ t_pose(body).turns[0, bone]
            if not role.endswith(
                ("wrist", "elbow")
            ):  # Arms keep the user's reach. The rest fall on the avatar's joints.
                place = rest[bone] - rest[body.index("head")] * (1, 1, 0)
                self._rests[index] = (place - self._stretched(mount.joint)) @ mount.turn
        self._worn = np.array([role in mounts for role in TRACKERS])

    def __call__(self, tracking: Tracking) -> Tracking:
        """Trackers that the calibration does not know are left out."""
        joints = self._stretched(tracking.positions + rotation.rotate(tracking.turns, self._offsets))
        joints += rotation.rotate(tracking.turns, self._rests)
        joints[:, ~self._worn] = np.nan
        return Tracking(tracking.times, joints, tracking.turns @ self._turns)

    def _stretched(self, points: Array) -> Array:
        heights, result = points[..., 2], points * self.scale
        beyond = heights - np.clip(heights, 0, self._user[-1])
        result[..., 2] = np.interp(heights, self._user, self._avatar) + self.scale * beyond
        return result
