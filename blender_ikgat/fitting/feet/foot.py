"""A foot as the two points on which it rolls, and what counts as being on the floor. Lengths are in leg lengths."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from ...core.roles import SIDES
from ...core.rotation import Array
from ...core.skeleton import FORWARD, UP, Body

LEDGE: Final = 0.08
"""A foot planted further than this from the floor stands on something else."""
SOLE: Final = 0.007
"""A foot this little above the floor is on it."""
BALL_AHEAD: Final = 0.15
"""Distance of the ball ahead of the ankle, in a foot with no toe bone."""
HEEL_BEHIND: Final = 0.3
"""Distance of the heel behind the ankle, as a share of the ball's distance ahead."""


@dataclass(frozen=True)
class Foot:
    side: str
    limb: int
    joint: int
    heel: Array
    """From the ankle at rest, as `ball` is."""
    ball: Array
    ball_height: float

    @classmethod
    def both(cls, body: Body) -> list[Foot]:
        feet = []
        for limb, side in enumerate(SIDES, 2):
            joint, toe = body.index(f"{side}_foot"), f"{side}_toe"
            down = -body.rest[joint, 2] * UP
            ball = body.offsets[body.index(toe)] if toe in body else BALL_AHEAD * body.leg_length * FORWARD + down
            feet.append(cls(side, limb, joint, ball * (-HEEL_BEHIND, -HEEL_BEHIND, 0) + down, ball, ball[2] - down[2]))
        return feet

    @property
    def role(self) -> str:
        return f"{self.side}_foot"

    def clearance(self, ankle: Array, turns: Array) -> Array:
        """(T,) how far the lower of heel and ball is above where it rests."""
        return ankle[:, 2] + np.minimum(turns[:, 2] @ self.heel, turns[:, 2] @ self.ball - self.ball_height)
