"""The twist that IK-GAT expects of a pose, which handles alone say nothing about."""

from __future__ import annotations

import numpy as np

from ..roles import JOINT_OF
from ..rotation import Array
from ..solvers.ikgat import FrameSolver
from ..solvers.settings import Solving
from .figure import Figure

LARGEST = np.radians(45)
"""The network advises: it does not wring a pose that the user has made."""


class NaturalTwist:
    """Adds the change in the network's twist since the starting pose, so that grabbing a handle moves nothing."""

    def __init__(self, figure: Figure, settings: Solving) -> None:
        body = figure.binding.body
        self._figure, self._network = figure, FrameSolver(body, [JOINT_OF[role] for role in body.roles], settings)
        self._open = (figure.chain.play[:-1, 1] > 0) & (np.arange(len(body.roles)) > 0)
        # A bent elbow or knee shows the twist above it, so there the network would only repeat the solver.
        self._open[body.limbs[:, :2]] = False
        self._at_start = self._expected(figure.start)

    def _expected(self, values: Array) -> Array:
        chain = self._figure.chain
        positions = chain.place(values).positions
        for _ in range(2):  # Seen twice, long apart, the pose is one at rest, whatever path the mouse took to it.
            turns = self._network.step(positions[0], seconds=10).turns
        return chain.values_of(turns @ self._figure.rest, positions[:, 0])[:, :-1, 1]

    def __call__(self, values: Array) -> Array:
        change = (self._expected(values) - self._at_start + np.pi) % (2 * np.pi) - np.pi
        twisted = values.copy()
        twisted[:, :-1, 1] += self._open * np.clip(change, -LARGEST, LARGEST)
        return self._figure.chain.clip(twisted)
