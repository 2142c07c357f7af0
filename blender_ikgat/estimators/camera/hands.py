"""A hand tracker's points, which show a hand far better than the body's tracker does."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.roles import HAND_POINTS, SIDES
from ...core.rotation import Array
from ...ik import speed_limit
from ..hands import frames_of

BODY_WEIGHT: Final = 0.002
"""Weight of the network's hand beside a tracked one's. It takes over in a gap of more than about a second."""
WRIST_SECONDS, FINGER_SECONDS = 0.035, 0.06
"""Smoothing times."""
FASTEST: Final = np.radians(800)
"""Speed limit of a hand, in radians a second."""


def attached(found: Landmarks, source: Landmarks, to_level: Array) -> Landmarks:
    """`to_level` (T, 3, 3) leads from the source's axes to those of `found`. In a gap, fingers keep their curl."""
    for side in (side for side in SIDES if f"{side}_fingers" in source.observed):
        wrist, roles = f"{side}_wrist", [role for point in HAND_POINTS if (role := f"{side}_{point}") in source]
        tracked, forearm = frames_of(source, side), found.turns[f"{side}_elbow"]
        shape = np.stack([source[role] - source[wrist] for role in roles], 1) @ tracked
        there = np.isfinite(shape).all((1, 2))
        if not there.any():
            continue
        weights = (there * source.confidence[:, source.roles.index(roles[0])] ** 2)[:, None]
        ours, theirs = (
            rotation.known(rotation.to_6d(rotation.inverse(forearm) @ frames))
            for frames in (found.turns[wrist], to_level @ tracked)
        )
        mixed = (weights * theirs + BODY_WEIGHT * ours) / (weights + BODY_WEIGHT)
        frames = forearm @ rotation.from_6d(
            filters.fit_curve(mixed, weights + BODY_WEIGHT, (WRIST_SECONDS * source.fps) ** 2)
        )
        speed_limit.apply(frames[:, None], FASTEST / source.fps)
        shape = filters.fit_curve(rotation.known(shape), weights[..., None] + 1e-9, (FINGER_SECONDS * source.fps) ** 2)
        points = (shape @ rotation.inverse(frames) + found[wrist][:, None]).astype(np.float32)
        found = replace(
            found,
            roles=(*found.roles, *roles),
            positions=np.concatenate([found.positions, points], 1),
            confidence=np.concatenate([found.confidence, np.ones(points.shape[:2], np.float32)], 1),
            turns={**found.turns, wrist: frames.astype(np.float32)},
        )
    return found
