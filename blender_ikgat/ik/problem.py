"""What an iterative solver is asked: a chain, goals for some of its joints, and how far a pose misses them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .chain import UNLOCKED, Chain, Placed, choose

LEVER = 0.2
"""Weight of an orientation's residual: a radian counts as this share of the chain's size."""
REACHED = 1e-3
"""Tolerance within which a goal counts as met, as a share of the chain's size."""
BENT = 0.12
"""Bend, in radians, that a straight hinge is given before a solve, so that it folds the right way."""


@dataclass(frozen=True)
class Goals:
    """Positions (N, K, 3) or frames (N, K, 3, 3) for K joints."""

    joints: Array = field(default_factory=lambda: np.zeros(0, int))
    targets: Array = field(default_factory=lambda: np.zeros((1, 0, 3)))
    weights: Array = field(default_factory=lambda: np.zeros(0))
    """(K,) or (N, K), at most 1. Where not all goals can be met, the lighter give way. Zero leaves one out."""


@dataclass(frozen=True)
class Problem:
    chain: Chain
    reference: Array
    """The values to stay near, where the goals leave a choice."""
    positions: Goals = field(default_factory=Goals)
    frames: Goals = field(default_factory=Goals)
    tolerance: float = 1e-4
    """The miss, as a share of the chain's size, at which a solver stops."""
    steps: int = 60
    """The most steps or sweeps that it takes."""

    @cached_property
    def joints(self) -> Array:
        """(G,) the joint of each goal: positions, then frames."""
        return np.concatenate([self.positions.joints, self.frames.joints])

    @cached_property
    def weights(self) -> Array:
        """(N, G)"""
        count, both = len(self.reference), (self.positions, self.frames)
        return np.concatenate([np.broadcast_to(goals.weights, (count, len(goals.joints))) for goals in both], 1)

    @cached_property
    def _scales(self) -> Array:
        """(N, G, 1) from metres and radians to weighted shares of the chain's size."""
        placing = np.arange(len(self.joints)) < len(self.positions.joints)
        return (self.weights * np.where(placing, 1 / self.chain.size, LEVER))[..., None]

    @cached_property
    def free(self) -> Array:
        """The indices of the flattened values that may change, and that move a goal."""
        moving = np.append(self.chain.tree.moves[self.joints].any(0), True)
        return np.flatnonzero(moving[:, None] & (self.chain.play > 0))

    def residual(self, placed: Placed) -> Array:
        """(N, G, 3) from each goal to its joint, weighted."""
        apart = placed.positions[:, self.positions.joints] - self.positions.targets
        if len(self.frames.joints):
            apart = np.concatenate([apart, self._misorientation(placed)], 1)
        return apart * self._scales

    def _misorientation(self, placed: Placed) -> Array:
        return rotation.to_vector(placed.frames[:, self.frames.joints] @ rotation.inverse(self.frames.targets))

    def misses(self, residual: Array) -> Array:
        """(N, G) how far each goal is missed, as a share of the chain's size."""
        return rotation.length(residual) / (self.weights + 1e-30)

    def met(self, residual: Array) -> Array:
        """(N,) whether every goal is within the tolerance."""
        return (self.misses(residual) < self.tolerance).all(1)

    def jacobian(self, placed: Placed, axes: Array) -> Array:
        """(N, F, 3 G) how the flattened residual changes with each of the `free` values."""
        count, placing = len(self.chain.parents), len(self.positions.joints)
        rates = np.zeros((len(axes), count + 1, 3, len(self.joints), 3))
        arms = placed.positions[:, None, self.positions.joints] - placed.positions[:, :, None]
        rates[:, :-1, :, :placing] = rotation.cross(axes[:, :, :, None], arms[:, :, None])
        rates[:, -1, :, :placing] = np.eye(3)[:, None]
        if len(self.frames.joints):
            rates[:, :-1, :, placing:] = _log_rate(self._misorientation(placed)[:, None, None], axes[:, :, :, None])
        rates = rates.reshape(len(axes), 3 * count + 3, -1, 3)[:, self.free] * self._influence
        return rates.reshape(len(axes), len(self.free), -1)

    @cached_property
    def _influence(self) -> Array:
        """(N, F, G, 1) each goal's scale where a value moves it, and zero elsewhere."""
        moves = np.vstack([self.chain.tree.moves[self.joints].T, np.ones(len(self.joints))])
        return moves[self.free // 3, :, None] * self._scales[:, None]

    def heaviest(self, reference: Array) -> Problem:
        """With only the goals of full weight, to be met by the least change from `reference`."""
        positions, frames = (replace(each, weights=np.floor(each.weights)) for each in (self.positions, self.frames))
        return replace(self, reference=reference, positions=positions, frames=frames)

    def take(self, values: Array) -> Array:
        """(N, F) the free ones of `values`."""
        return values.reshape(-1, self.chain.costs.size)[:, self.free]

    def stepped(self, values: Array, step: Array) -> Array:
        """`values` with `step` (N, F) added to the free ones, within the limits."""
        moved = values.reshape(len(values), -1).copy()
        moved[:, self.free] += step
        low, high = self.chain.unlocked
        return np.minimum(np.maximum(moved.reshape(values.shape), low), high)

    def capped(self, step: Array, longest: float) -> Array:
        """`step` (N, F), shortened until no angle passes `longest` radians, nor travel that share of the size."""
        units = np.where(self.free < 3 * len(self.chain.parents), 1, self.chain.size)
        return step / np.maximum(np.abs(step / units).max(1, keepdims=True) / longest, 1)

    def room(self, values: Array) -> tuple[Array, Array]:
        """(N, F) the lowest and the highest step that the limits allow."""
        low, high = self.chain.unlocked
        return self.take(low - values), self.take(high - values)


Method = Callable[[Problem, Array], Array]
"""A solver: from the values to start at, to values within the limits that meet the goals, or come closest."""


def _log_rate(vector: Array, velocity: Array) -> Array:
    """How a rotation vector changes when its rotation turns further at the angular `velocity`."""
    half = rotation.length(vector)[..., None] / 2 + 1e-4
    across = rotation.cross(vector, velocity)
    return velocity - across / 2 + (1 - half / np.tan(half)) / (4 * half**2) * rotation.cross(vector, across)


def squared(residual: Array) -> Array:
    """(N,) the sum of squares."""
    return np.einsum("ngi,ngi->n", residual, residual)


def repeat(problem: Problem, start: Array, sweep: Callable[[Array, Placed], Array]) -> Array:
    """The best pose from repeated sweeps. A sweep need not improve on the last, so the last may not be it."""
    values = best = start
    placed = problem.chain.place(values)
    residual = problem.residual(placed)
    least, done = squared(residual), problem.met(residual)
    idle = np.zeros(len(start), int)
    for _ in range(problem.steps):
        if (done | (idle >= 3)).all():
            break
        values, last = sweep(values, placed), squared(residual)
        placed = problem.chain.place(values)
        residual = problem.residual(placed)
        better = ~done & (squared(residual) < least)
        idle = np.where(squared(residual) < 0.99 * last, 0, idle + 1)
        best, least = choose(better, values, best), np.where(better, squared(residual), least)
        done |= better & problem.met(residual)
    return best


def reach(problem: Problem, start: Array, method: Method) -> Array:
    """`method`, helped past what stops any local search.

    A straight limb cannot tell which way to fold, so hinges start slightly bent. After a long way a joint may have
    run into the wrong limit, and a straight chain may not have moved at all, so a miss is then tried from afresh.
    """
    chain, start = problem.chain, problem.chain.clip(start)
    if not len(problem.free) or not len(problem.joints):
        return start
    before = problem.residual(chain.place(start))
    straight = (np.abs(start) < UNLOCKED / 2) & (np.append(chain.hinges, -1)[:, None] == np.arange(3))
    bent = start
    if straight.any():
        bend = problem.take(straight * np.where(chain.middle < 0, -BENT, BENT))
        bent = choose(problem.met(before), start, problem.stepped(start, bend))
    values = method(problem, bent)
    residual = problem.residual(chain.place(values))
    if not (missed := (problem.misses(residual) > REACHED / 2).any(1)).any():
        return values
    worse = missed & (squared(residual) > (1 - 1e-4) * squared(before))
    values, residual = choose(worse, start, values), choose(worse, before, residual)
    moved = np.abs(values - start)[:, :-1].max((1, 2))
    if (doubtful := missed & ((moved > 0.8) | (np.abs(values - problem.reference).max((1, 2)) < 1e-3))).any():
        again = method(problem, choose(doubtful, _afresh(problem), values))
        # Only a clear gain is worth leaving the pose that follows on from the start.
        return choose(doubtful & (squared(problem.residual(chain.place(again))) < squared(residual) / 2), again, values)
    return values


def _afresh(problem: Problem) -> Array:
    """The reference, with hinges swung well towards the middle of their range, and other joints a little."""
    bend = np.where(problem.reference > problem.chain.middle, -1.0, 1.0)
    bend[:, :-1] *= np.where(problem.chain.hinges >= 0, 1.2, 0.3)[:, None]
    bend[:, :-1, 1] = bend[:, -1] = 0
    return problem.stepped(problem.reference, problem.take(bend))
