"""A tree of joints and its kinematics, for a batch of N poses at once.

A pose is one array of `values`, (N, J + 1, 3): each joint's swing and twist (see `limits`), then the root's travel.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .joint_limits import Limits, from_angles, to_angles

UNLOCKED = 0.02
"""Least bend of a hinge in a solve, in radians, so that it never locks straight. It shortens a leg by 0.05 mm."""


class Tree:
    """What the solvers look up about which joint hangs on which."""

    def __init__(self, parents: tuple[int, ...]) -> None:
        count = len(parents)
        self.parents = np.array(parents)
        self.moves = np.eye(count)
        """(J, J): row j marks joint j and all above it."""
        for joint, parent in enumerate(parents[1:], 1):
            self.moves[joint] += self.moves[parent]
        depths = self.moves.sum(1)
        self.levels = [np.flatnonzero(depths == depth) for depth in np.unique(depths)]
        """The joints by depth, the root first. Those of one level do not move each other."""
        self.leaps = [np.array([*parents, -1])]
        """Each joint's ancestor 1, 2, 4... levels up, so that a tree is posed in a few products. -1 is the world."""
        while (leap := self.leaps[-1][self.leaps[-1]]).max() >= 0:
            self.leaps.append(leap)


_tree = lru_cache(maxsize=16)(Tree)


class Placed(NamedTuple):
    """Where the joints are in the world."""

    frames: Array
    """(N, J, 3, 3)"""
    positions: Array
    """(N, J, 3)"""
    turned: Array
    """(N, J, 3, 3) each joint's own rotation from its centre."""

    def where(self, which: Array, other: Placed) -> Placed:
        """With the poses that `which` (N,) marks taken from `other`."""
        return Placed(*(choose(which, *pair) for pair in zip(other, self, strict=True)))


def choose(which: Array, first: Array, second: Array) -> Array:
    """Pose by pose, `first` where `which` (N,) holds and otherwise `second`."""
    if len(which) == 1:
        return first if which[0] else second
    return np.where(which.reshape(-1, *(1,) * (first.ndim - 1)), first, second)


@dataclass(frozen=True)
class Chain:
    """Joints of up to three degrees of freedom. Offsets and limits may have a leading axis, one for each pose."""

    parents: tuple[int, ...]
    """Parents come first. Joint 0 is the only root, and its parent, the world, is -1."""
    offsets: Array
    """(J, 3) from each joint's parent to it, in the parent's frame."""
    limits: Limits
    stiffness: Array
    """(J, 3) what turning about each axis costs, relative to 1 for a limb."""
    drift: float = 0.0
    """How readily the root travels: the inverse of the cost of a move as long as the chain. 0 fixes it."""

    @property
    def tree(self) -> Tree:
        return _tree(self.parents)

    @cached_property
    def size(self) -> float:
        """The length of the longest branch. Tolerances are shares of it, so any unit serves."""
        return float((rotation.length(self.offsets)[..., 1:] @ self.tree.moves.T[1:]).max(initial=0)) or 1.0

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest `values`."""
        travel = np.full((*self.limits.low.shape[:-2], 1, 3), np.inf if self.drift else 0.0)
        return np.concatenate([self.limits.low, -travel], -2), np.concatenate([self.limits.high, travel], -2)

    @cached_property
    def costs(self) -> Array:
        """(J + 1, 3) the weight of each of the `values`."""
        return np.concatenate([self.stiffness, np.full((1, 3), 1 / ((self.drift or 1) * self.size**2))])

    @cached_property
    def play(self) -> Array:
        """(J + 1, 3) the width of each value's range. Zero where it is too narrow to matter."""
        widths = (self.bounds[1] - self.bounds[0]).reshape(-1, *self.costs.shape).max(0)
        return np.where(widths > 1e-3, widths, 0)

    @cached_property
    def middle(self) -> Array:
        """The middle of each angle's range, or zero if it has no limits."""
        return (np.clip(self.bounds[0], -np.pi, np.pi) + np.clip(self.bounds[1], -np.pi, np.pi)) / 2

    @cached_property
    def hinges(self) -> Array:
        """(J,) the axis, 0 or 2, of each joint that swings about one alone, or nearly so. -1 for the others."""
        swings = self.play[:-1] > np.radians(25)
        return np.where((swings.sum(1) == 1) & ~swings[:, 1], swings.argmax(1), -1)

    @cached_property
    def bends(self) -> Array:
        """1 or -1 for the angle of each hinge that bends only that way from straight, and 0 for all other values."""
        hinged = np.append(self.hinges, -1)[:, None] == np.arange(3)
        return hinged * ((self.bounds[0] > -UNLOCKED) * 1.0 - (self.bounds[1] < UNLOCKED))

    @cached_property
    def unlocked(self) -> tuple[Array, Array]:
        """`bounds`, with those hinges kept just short of straight, where no gradient would lead them out again."""
        low, high = self.bounds
        return np.where(self.bends > 0, np.maximum(low, UNLOCKED), low), np.where(
            self.bends < 0, np.minimum(high, -UNLOCKED), high
        )

    def clip(self, values: Array) -> Array:
        return np.minimum(np.maximum(values, self.bounds[0]), self.bounds[1])

    @cached_property
    def _last(self) -> dict[bytes, Placed]:
        return {}

    def place(self, values: Array) -> Placed:
        """Forward kinematics. The last answer is kept: a solve begins, and is judged, where the one before ended."""
        if (key := values.tobytes()) not in self._last:
            self._last.clear()
            self._last[key] = self._place(values)
        return self._last[key]

    def _place(self, values: Array) -> Placed:
        turned = from_angles(values[:, :-1])
        world = np.zeros((*values.shape[:2], 4, 4))
        world[:, :-1, :3, :3] = self.limits.centres @ turned
        world[:, :-1, :3, 3] = self.offsets
        world[:, 0, :3, 3] += values[:, -1]
        world[:, :, 3, 3] = 1
        world[:, -1] = np.eye(4)
        for leap in self.tree.leaps:
            world = world.take(leap, 1) @ world
        return Placed(world[:, :-1, :3, :3], world[:, :-1, :3, 3], turned)

    def values_of(self, frames: Array, root: Array) -> Array:
        """The inverse of `place`, from the world frames (N, J, 3, 3) and the root's position (N, 3)."""
        above = frames[:, self.tree.parents]
        above[:, 0] = np.eye(3)
        angles = to_angles(rotation.inverse(above @ self.limits.centres) @ frames)
        return np.concatenate([angles, (root - self.offsets[..., 0, :])[:, None]], 1)


def axes(values: Array, placed: Placed) -> Array:
    """(N, J, 3, 3): row i is the world angular velocity of a joint whose angle i grows at unit rate."""
    x, z = values[:, :-1, 0], values[:, :-1, 2]
    squared = x * x + z * z + 1e-8
    swing = np.sqrt(squared)
    first, second = (1 - np.cos(swing)) / squared, (1 - np.sin(swing) / swing) / squared
    rates = np.empty(placed.turned.shape)
    rates[..., 0, 0], rates[..., 0, 1] = 1 - second * z * z, first * z
    rates[..., 2, 2], rates[..., 2, 1] = 1 - second * x * x, -first * x
    rates[..., 0, 2] = rates[..., 2, 0] = second * x * z
    rates[..., 1, :] = placed.turned[..., 1]
    return rates @ placed.turned @ rotation.inverse(placed.frames)
