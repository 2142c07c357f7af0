"""The twist that IK-GAT expects of head, hands and feet, which no handle's position says anything about."""

from __future__ import annotations

import numpy as np

from ..core.roles import JOINT_OF, both
from ..core.rotation import Array
from ..estimators.points import FrameSolver
from ..estimators.settings import Solving
from ..ik.problem import Problem
from .humanoid import Figure

ENDS = ("head", *both("hand", "foot"))
FASTEST = np.radians(4)
"""Largest change of twist between two solves of a drag. The network's answer can jump for a straight limb."""


class NaturalTwist:
    """Adds the change in the network's twist since the starting pose, so that grabbing a handle moves nothing."""

    def __init__(self, figure: Figure, settings: Solving) -> None:
        body = figure.binding.body
        self._figure, self._network = figure, FrameSolver(body, [JOINT_OF[role] for role in body.roles], settings)
        self._ends = np.array([body.index(role) for role in ENDS])
        self._at_start = self._expected(figure.start)
        self._last: Array | None = None

    def _expected(self, values: Array) -> Array:
        chain = self._figure.chain
        positions = chain.place(values).positions
        turns = self._network.step(positions[0], seconds=1).turns
        return chain.values_of(turns @ self._figure.rest, positions[:, 0])[:, self._ends, 1]

    def __call__(self, problem: Problem, values: Array) -> Array:
        """`values` with that twist on each end that can take it without moving a goal."""
        if self._last is None:  # The network also looks at the pose before, which is to be no leap away.
            self._expected(values)
        change = np.sin(self._expected(values) - self._at_start)
        self._last = change if self._last is None else np.clip(change, self._last - FASTEST, self._last + FASTEST)
        tree = problem.chain.tree
        bound = tree.moves[[*problem.frames.joints, *np.maximum(tree.parents[problem.positions.joints], 0)]].any(0)
        twisted = values.copy()
        twisted[:, self._ends, 1] += self._last * ~bound[self._ends]
        return problem.chain.clip(twisted)
