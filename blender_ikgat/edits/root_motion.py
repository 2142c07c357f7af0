"""Where a take goes: its path over the floor and the way that it faces, and what carries them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose, Root
from ..core.rotation import Array
from ..core.skeleton import UP
from ..rigs.stance import Stance

SWAY_SECONDS: Final = 0.5
"""Radius of the moving average that separates travel from the hips' sway."""
LAG_SECONDS: Final = 0.3
"""Time constant with which the root's heading follows the hips' in live mode."""
WALKING: Final = 0.4
"""Least speed of a walk, in leg lengths a second. A turn at a lower speed is a spin, not a curve in the path."""
ASKEW: Final = np.radians(15)
"""Greatest angle between a loop's travel and an axis of its root that is taken to be unintended."""
FLOOR: Final = np.array([1.0, 1.0, 0.0])

Follow = Callable[[Pose], Root]
"""A filter that tells travel from sway."""


def steadied(pose: Pose) -> Root:
    """The filter for a whole take. Its path starts and ends exactly under the hips."""
    radius = min(round(SWAY_SECONDS * pose.fps), len(pose) - 1)
    heading = np.unwrap(rotation.heading(filters.blur(pose.turns[:, 0, :2, :2], radius)))
    return Root(heading, filters.blur_within(pose.hips * FLOOR, radius))


def first(pose: Pose) -> Root:
    """The first frame of `steadied`."""
    root = steadied(pose[: round(SWAY_SECONDS * pose.fps) + 1])
    return Root(root.heading[:1], root.path[:1])


def cyclic(pose: Pose) -> Root:
    """The filter for a loop: one heading and one pace, so that the root repeats too.

    A cycle that goes nearly straight ahead, back or sideways gets the heading in which it does so exactly.
    """
    heading, travel = rotation.heading(pose.turns[:, 0].sum(0)), (pose.hips[-1] - pose.hips[0]) * FLOOR
    askew = (np.arctan2(travel[1], travel[0]) - heading + np.pi / 4) % (np.pi / 2) - np.pi / 4
    if abs(askew) < ASKEW and rotation.length(travel) > WALKING * pose.body.leg_length * len(pose) / pose.fps:
        heading += askew
    return Root(np.full(len(pose), heading, float), np.linspace(pose.hips[0], pose.hips[-1], len(pose)) * FLOOR)


class Lagging:
    """The filter for one frame after another."""

    def __init__(self) -> None:
        self._direction = 0j

    def __call__(self, pose: Pose) -> Root:
        share = -math.expm1(-1 / pose.fps / LAG_SECONDS)
        self._direction += (np.exp(1j * rotation.heading(pose.turns[0, 0])) - self._direction) * share
        return Root(np.angle([self._direction]), pose.hips * FLOOR)


def start_at(pose: Pose, stance: Stance, start: Root | None = None) -> Pose:
    """From where the character stands and faces. `start` is where the take begins, if not in its first frame."""
    start = start or first(pose)
    spin = rotation.about(UP, rotation.heading(stance.facing) - start.heading[0])
    hips = (pose.hips - start.path[0]) @ spin.T + stance.origin * FLOOR
    return replace(pose, turns=spin.astype(pose.turns.dtype) @ pose.turns, hips=hips)


def carry(pose: Pose, stance: Stance, mode: str, follow: Follow = steadied) -> Pose:
    """With the travel where `mode`, the setting, wants it: on the "hips", on the "root", or nowhere."""
    if mode == "hips":
        return pose
    root = follow(pose)
    if mode == "root":
        return replace(pose, root=root)
    return _relaid(pose, root, -_curve(pose, root), stance.origin * FLOOR)


def _curve(pose: Pose, root: Root) -> Array:
    """(T,) how far the performer has turned by following a curve, which turns both the hips and the path.

    So a spin on the way, a step to the side, or a tracker's false start is no part of it.
    """
    steps = np.diff(root.path, axis=0, prepend=root.path[:1])
    steps[0] = steps[min(1, len(steps) - 1)]
    walking = filters.ease(rotation.length(steps) * pose.fps / (WALKING * pose.body.leg_length))
    course = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    turned = [np.cumsum(np.diff(angles, prepend=angles[0]) * walking) for angles in (root.heading, course)]
    return np.median([*turned, np.zeros(len(pose))], 0)


def rescale(pose: Pose, scale: float) -> Pose:
    """With its path at `scale` times the performer's, whatever the character's size."""
    return replace(pose, hips=pose.hips + (scale / pose.scale - 1) * steadied(pose).path)


def straighten(pose: Pose) -> Pose:
    """As far along one line as the take goes along its curve, and facing as it starts."""
    root = steadied(pose)
    back = root.heading[0] - root.heading
    steps = rotation.rotate(rotation.about(UP, back[1:]), np.diff(root.path, axis=0))
    along = rotation.unit(steps.sum(0))
    return _relaid(pose, root, back, root.path[0] + np.outer(np.cumsum(np.pad(steps @ along, (1, 0))), along))


def _relaid(pose: Pose, root: Root, angles: Array, path: Array) -> Pose:
    """Each frame turned by its angle about its place on `root`'s path, and moved onto another path."""
    spin = rotation.about(UP, angles)
    turns = spin.astype(pose.turns.dtype)[:, None] @ pose.turns
    return replace(pose, turns=turns, hips=rotation.rotate(spin, pose.hips - root.path) + path)
