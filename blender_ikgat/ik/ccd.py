"""Cyclic coordinate descent: from the tips to the root, each angle in turn brings the goals below it closest."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .chain import Placed, axes
from .joint_limits import from_angles
from .problem import LEVER, Problem, repeat

LONGEST_STEP = 0.35
"""Largest rotation of a joint in one sweep, in radians. Without a cap the first joints curl the chain."""
SHADOW = 0.05
"""Factor on a goal's weight for the joints above another goal, which already places them."""


class _Descent:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.chain, self.placing = problem, problem.chain, len(problem.positions.joints)
        self.moves = moves = self.chain.tree.moves[problem.joints]
        above = moves[:, problem.positions.joints] * (problem.joints[:, None] != problem.positions.joints)
        above = above * (problem.weights[:, None, : self.placing] > 0)
        between = above @ (moves - np.eye(moves.shape[1])[problem.joints])[: self.placing]
        self.weights = rotation.inverse(moves * SHADOW**between * problem.weights[..., None] ** 2)
        """(N, J, G) what each goal weighs for each joint."""
        self.hauls = (~above.any(-1) * problem.weights**2)[:, : self.placing, None]
        """(N, K, 1) and what each position weighs for the root's travel, which only the topmost goals steer."""
        turning = moves.any(0) & self.chain.play[:-1].any(1)
        self.levels = [level[turning[level]] for level in reversed(self.chain.tree.levels) if turning[level].any()]

    def sweep(self, values: Array, placed: Placed) -> Array:
        """No joint moves those above it, so their places hold for the whole sweep. Only the ends are carried."""
        problem, placing = self.problem, self.placing
        values, rates = values.copy(), axes(values, placed)
        ends, frames = placed.positions[:, problem.positions.joints], placed.frames[:, problem.frames.joints]
        for level in self.levels:
            pivots, before = placed.positions[:, level], placed.frames[:, level]
            self._turn(values, level, rates[:, level], self._moment(level, pivots[:, :, None], ends, frames))
            after = before @ rotation.inverse(placed.turned[:, level]) @ from_angles(values[:, level])
            carried, carrier = self.moves[:, level].any(1), self.moves[:, level].argmax(1)
            turns = np.where(carried[:, None, None], (after @ rotation.inverse(before))[:, carrier], np.eye(3))
            pivots = pivots[:, carrier[:placing]]
            ends, frames = pivots + rotation.rotate(turns[:, :placing], ends - pivots), turns[:, placing:] @ frames
        if self.chain.drift:
            values[:, -1] += (self.hauls * (problem.positions.targets - ends)).sum(1) / (self.hauls.sum(1) + 1e-30)
        return values

    def _moment(self, level: Array, pivots: Array, ends: Array, frames: Array) -> Array:
        """(N, L, 3, 3) for each joint, the weighted sum of where its goals are times where their joints are."""
        weights = self.weights[:, level] / (self.weights[:, level].max(-1, keepdims=True) + 1e-30)
        wanted = (self.problem.positions.targets[:, None] - pivots) * weights[..., : self.placing, None]
        moment = rotation.inverse(wanted) @ (ends[:, None] - pivots) / self.chain.size**2
        if frames.size:
            errors = self.problem.frames.targets @ rotation.inverse(frames)
            moment += LEVER**2 / 2 * np.einsum("njg,ngab->njab", weights[..., self.placing :], errors)
        return moment

    def _turn(self, values: Array, level: Array, rates: Array, moment: Array) -> None:
        """Set the level's angles, one axis after another, each in closed form. A stiff joint goes part of the way."""
        chain, (low, high) = self.chain, self.chain.bounds
        for axis in (0, 2, 1):
            if chain.play[level, axis].any():
                rate, old = rates[:, :, axis], values[:, level, axis]
                about = rotation.unit(rate)
                sine = rotation.dot(about, (moment - rotation.inverse(moment))[..., (2, 0, 1), (1, 2, 0)])
                cosine = np.einsum("...ii", moment) - rotation.dot(about, rotation.rotate(moment, about))
                turn = np.clip(np.arctan2(sine, cosine + 1e-4), -LONGEST_STEP, LONGEST_STEP)
                turn /= np.maximum(chain.stiffness[level, axis], 1) ** 0.25
                values[:, level, axis] = new = np.clip(old + turn, low[..., level, axis], high[..., level, axis])
                moment = moment @ rotation.from_vector(rate * (old - new)[..., None])


def method(problem: Problem, start: Array) -> Array:
    return repeat(problem, start, _Descent(problem).sweep)
