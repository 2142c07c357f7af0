"""IK-GAT."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..motion import Landmarks, Pose
from ..rotation import Array
from ..skeleton import Body
from ..steps import finish
from .analytic import solve
from .settings import Solving


class FrameSolver:
    def __init__(self, body: Body, roles: Sequence[str], settings: Solving | None = None) -> None:
        self.body, self.roles = body, tuple(roles)

    def step(self, positions: Array) -> Pose:
        return finish(
            solve(Landmarks(self.roles, positions[None], np.ones((1, len(self.roles))), 30), self.body, Solving())
        )
