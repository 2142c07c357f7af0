"""How the performer bears on the floor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.motion import Pose
from ...core.proportions import ADULT_LEG
from ...core.roles import SIDES, both
from ...core.rotation import Array
from ...ik.draft import Draft
from .outlines import Heights

RESTING: Final = {
    "seat": (both("thigh"), 0.16, 0.26),
    "back": (both("upper_arm"), 0.2, 0.3),
    **{f"{side}_hand": ((f"{side}_hand",), 0.1, 0.18) for side in SIDES},
    **{f"{side}_knee": ((f"{side}_shin",), 0.1, 0.17) for side in SIDES},
    **{f"{side}_foot": ((f"{side}_foot",), 0.2, 0.35) for side in SIDES},
}
"""The joints that show whether a region of an adult rests on the floor: it does below the first height in metres,
and does not above the second."""
STAIR: Final = 0.06
"""A performer's foot that is twice this many metres under the floor stands on a lower level."""
ABOVE_STAIR: Final = 0.3
"""Unless the hips are less than this many metres above it, as when the performer lies."""
WRIST, HAND = 0.06, 0.18
"""The height of an adult's wrist when the palm is on the floor, and the length of the hand."""
STILL: Final = 0.12
"""Metres a second below which a hand or a knee that rests on the floor is planted there."""


@dataclass(frozen=True)
class Support:
    """How the performer bears on the floor. Each array is (T,)."""

    ground: Array
    """The floor's height for the character: 0, or less down a stair."""
    resting: dict[str, Array]
    """From 0 to 1, for each of `RESTING`."""
    slopes: tuple[Array, ...]
    """The steepest that each hand can point down without going through the floor, in radians."""
    planted: dict[str, Array]
    """For each hand and knee, whether it rests on the floor and does not move."""

    @classmethod
    def of(cls, performer: Pose, leg_length: float, on_floor: bool = True) -> Support:
        """For a character with this length of leg. Where the performer is not `on_floor`, nothing rests on it."""
        body, size, draft = performer.body, performer.body.leg_length / ADULT_LEG, Draft(performer)
        joints = np.where(on_floor, Heights(draft, {}).joints / np.float32(size), np.float32(1))
        heights = dict(zip(body.roles, joints, strict=True))
        feet = np.minimum(*(heights[role] for role in both("foot")))
        ground = np.minimum(feet - body.rest[body.limbs[2, 2], 2] / size, 0)
        ground *= ease(-ground / STAIR - 1) * ease((heights["hips"] - feet) / ABOVE_STAIR - 1)
        resting = {
            region: ease((clear + ground - sum(heights[role] for role in roles) / len(roles)) / (clear - touching))
            for region, (roles, touching, clear) in RESTING.items()
        }
        slopes = (np.arcsin(rotation.clip((heights[role] - ground - WRIST) / HAND, 0, 1)) for role in both("hand"))
        planted = {region: resting[region] == 1 for region in both("hand", "knee")}
        for region, flags in planted.items():
            if flags.any() and len(flags) > 1:
                velocity = np.gradient(draft.position(body.index(RESTING[region][0][0])), axis=0) * performer.fps
                flags &= rotation.length(velocity) < STILL * size
        return cls(ground * leg_length / ADULT_LEG, resting, tuple(slopes), planted)

    def __getitem__(self, frames: Array) -> Support:
        resting, planted = (
            {name: track[frames] for name, track in each.items()} for each in (self.resting, self.planted)
        )
        return Support(self.ground[frames], resting, tuple(slope[frames] for slope in self.slopes), planted)

    @property
    def down(self) -> Array:
        """How surely anything but the feet rests on the floor."""
        return np.max([weights for region, weights in self.resting.items() if not region.endswith("foot")], 0)
