"""Forward and backward reaching: pull the joints in from the goals, then lay the bones out again from the root."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from .chain import Placed
from .joint_limits import from_angles, to_angles
from .problem import Problem, repeat

INERTIA = 0.05
"""Weight of a bone's present orientation beside its aim. It decides the twist where positions do not."""
STIFF_INERTIA = 0.1
"""Added to `INERTIA` for each unit of a joint's stiffness above a limb's."""
LONGEST_STEP = 0.3
"""Largest rotation of a joint in one sweep, in radians, so that a far goal does not fling the chain about."""


class _Passes:
    def __init__(self, problem: Problem, start: Array) -> None:
        self.problem, self.chain, self.start = problem, problem.chain, start
        tree, goals = self.chain.tree, problem.positions
        count, placing = len(tree.parents), len(goals.joints)
        self.own = np.zeros((len(start), count))
        """(N, J) the weight of each joint's own goal."""
        self.own[:, goals.joints] = problem.weights[:, :placing]
        self.pull = (self.own[:, :, None] * tree.moves).max(1)
        """(N, J) the weight of the heaviest goal at or below each joint."""
        self.children = (tree.parents == np.arange(count)[:, None]) * self.pull[:, None]
        """(N, J, J) the pull of each joint's children on it."""
        self.offsets = np.broadcast_to(self.chain.offsets, (len(start), count, 3))
        self.lengths = rotation.length(self.offsets)
        self.stiffness = np.sqrt(np.maximum(self.chain.stiffness.mean(1), 1))
        self.oriented = np.zeros((len(start), count, 3, 3))
        if len(problem.frames.joints):
            self.oriented[:, problem.frames.joints] = problem.frames.targets * problem.weights[:, placing:, None, None]

    def sweep(self, values: Array, placed: Placed) -> Array:
        if values is self.start:  # Shortest arcs gather twist along a path, so none is inherited from the last pose.
            values, balls = values.copy(), self.chain.play.all(1)
            balls[0], balls[-1] = self.chain.play[0].all() and not self.chain.drift, False
            values[:, balls, 1] = self.chain.clip(self.problem.reference)[:, balls, 1]
            placed = self.chain.place(values)
        wanted = self._inwards(placed.positions)
        rolls = self._fold_hinges(wanted, placed)
        return self._outwards(values, wanted, rolls + self._swivels(placed) + self.oriented)

    def _inwards(self, positions: Array) -> Array:
        """Where the goals draw each joint. A sub-base, where branches meet, goes to the centre of their wishes."""
        wanted, wishes, parents = positions.copy(), np.zeros_like(positions), self.chain.tree.parents
        wanted[:, self.problem.positions.joints] = self.problem.positions.targets
        wanted = np.where(self.own[..., None] > 0, wanted, positions)
        for level in reversed(self.chain.tree.levels):
            pulls, above = self.children[:, level], parents[level]
            total = pulls.sum(-1, keepdims=True)
            drawn = (total > 0) & (self.own[:, level, None] == 0)
            wanted[:, level] = here = np.where(drawn, pulls @ wishes / (total + 1e-30), wanted[:, level])
            # A stiff bone turns only part of the way, and so hands more of the pull on to the next.
            bone = positions[:, above] - positions[:, level]
            bone += (wanted[:, above] - here - bone) / self.stiffness[above, None]
            wishes[:, level] = here + self.lengths[:, level, None] * rotation.unit(bone)
        return wanted

    def _fold_hinges(self, wanted: Array, placed: Placed) -> Array:
        """Swing each one-way hinge in `wanted` back to the side to which it bends, unless its own goal holds it.

        Returns the moments (N, J, 3, 3) that roll the bone above each until it bends in the plane of its three joints.
        """
        parents, rolls = self.chain.tree.parents, np.zeros(placed.frames.shape)
        ends = np.flatnonzero((parents > 0) & (self.chain.hinges[parents] >= 0))
        hinges, uppers = parents[ends], parents[parents[ends]]
        ways = self.chain.bends[..., hinges, :].sum(-1, keepdims=True)
        axis = rotation.rotate(placed.frames[:, hinges], np.eye(3)[self.chain.hinges[hinges]])
        first, along = wanted[:, hinges] - wanted[:, uppers], rotation.unit(wanted[:, ends] - wanted[:, uppers])
        out = rotation.reject(first, along)
        jut = rotation.unit(rotation.cross(along, axis)) * rotation.length(out)[..., None]
        folded = (self.own[:, hinges, None] == 0) & (self.pull[:, ends, None] > 0)
        wanted[:, hinges] += folded * (ways * jut - np.abs(ways) * out)
        first, second = wanted[:, hinges] - wanted[:, uppers], wanted[:, ends] - wanted[:, hinges]
        plane = rotation.cross(rotation.unit(first), rotation.unit(second)) * (self.pull[:, ends, None] > 0)
        side = np.where(rotation.dot(plane, axis) < 0, -1, 1)[..., None]
        plane *= rotation.length(plane)[..., None] * side * (side * ways >= 0)  # Nearly straight, it shows no plane.
        rolls[:, uppers] = (
            plane[..., None] * rotation.rotate(rotation.inverse(placed.frames[:, uppers]), axis)[..., None, :]
        )
        return rolls

    def _swivels(self, placed: Placed) -> Array:
        """The moments that turn a joint that only twists, such as a robot's base, towards the goals. It cannot aim."""
        moments, goals, play = np.zeros(placed.frames.shape), self.problem.positions, self.chain.play[:-1]
        for joint in np.flatnonzero((play[:, 1] > 0) & ~play[:, ::2].any(1)):
            frame, pivot = placed.frames[:, joint], placed.positions[:, joint, None]
            ends = (placed.positions[:, goals.joints] - pivot) @ frame * (1, 0, 1)
            weights = self.own[:, goals.joints, None] * self.chain.tree.moves[goals.joints, joint, None]
            wanted = rotation.reject(goals.targets - pivot, frame[:, None, :, 1]) * weights
            moments[:, joint] = rotation.inverse(wanted) @ ends / self.chain.size**2
        return moments

    def _outwards(self, values: Array, wanted: Array, moments: Array) -> Array:
        """The values, within the limits, that aim each bone at where its children are wanted."""
        chain, parents, values, (low, high) = self.chain, self.chain.tree.parents, values.copy(), self.chain.bounds
        if chain.drift:
            values[:, -1] = wanted[:, 0] - self.offsets[:, 0]
        inertia = from_angles(values[:, :-1]) * (INERTIA + STIFF_INERTIA * (self.stiffness - 1))[:, None, None]
        spans = self.children @ self.lengths[..., None] ** 2 + 1e-4 * chain.size**2
        frames, positions = np.tile(np.eye(3), (*values.shape[:2], 1, 1)), np.zeros_like(values)
        positions[:, -1] = values[:, -1]
        for level in chain.tree.levels:
            above = frames[:, parents[level]]
            positions[:, level] = positions[:, parents[level]] + rotation.rotate(above, self.offsets[:, level])
            centre = above @ chain.limits.centres[..., level, :, :]
            aims = (wanted[:, None] - positions[:, level, None]) * self.children[:, level, :, None]
            moment = rotation.inverse(aims) @ self.offsets[:, None] / spans[:, level, None] + moments[:, level]
            angles = to_angles(rotation.nearest(rotation.inverse(centre) @ moment + inertia[:, level]))
            angles = values[:, level] + np.clip(angles - values[:, level], -LONGEST_STEP, LONGEST_STEP)
            values[:, level] = np.clip(angles, low[..., level, :], high[..., level, :])
            frames[:, level] = centre @ from_angles(values[:, level])
        return values


def method(problem: Problem, start: Array) -> Array:
    return repeat(problem, start, _Passes(problem, start).sweep)
