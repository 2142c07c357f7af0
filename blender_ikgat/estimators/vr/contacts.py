"""Which feet of a solved pose are planted, by each frame and earlier ones alone."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Pose
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import Body
from .feet import ankle_to_ball
from .tracking import head_height

PLANTED_SPEED: Final = 0.16
"""Highest speed of the ankle or the ball of a planted foot, in head heights a second."""
PLANTED_HEIGHT: Final = 0.03
"""Greatest rise of that point above its rest height, in head heights."""
WINDOW_SECONDS: Final = 1 / 30
"""Speed is measured over this time, so that jitter counts the same at any frame rate."""


class Contacts:
    """One rule for tracked and untracked feet: a foot is planted while it is low and still."""

    def __init__(self, body: Body) -> None:
        self._feet, self._balls, self._size = body.limbs[2:, 2], ankle_to_ball(body), head_height(body)
        self._rest_heights = body.rest[self._feet, 2] + np.outer((0, 1), self._balls[:, 2])
        self._times, self._points = np.zeros(0), np.zeros((0, 2, 2, 3))

    def advance(self, times: Array, pose: Pose) -> dict[str, Array]:
        """As `Pose.contacts`, for the next frames."""
        ankles = pose.positions()[:, self._feet]
        points = np.stack([ankles, ankles + rotation.rotate(pose.turns[:, self._feet], self._balls)], 1)
        known_times, known = np.concatenate([self._times, times]), np.concatenate([self._points, points])
        before = np.interp(times - WINDOW_SECONDS, known_times, np.arange(len(known)))
        still = rotation.length(points - filters.sampled(known, before)) < PLANTED_SPEED * self._size * WINDOW_SECONDS
        low = points[..., 2] - self._rest_heights < PLANTED_HEIGHT * self._size
        self._times, self._points = known_times[int(before[-1]) :], known[int(before[-1]) :]
        return dict(zip(both("foot"), (still & low).any(1).T, strict=True))
