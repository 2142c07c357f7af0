"""A rig in some poses as a `Chain`, and the way back from the chain's values to the rig's channels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.errors import RigError
from ..core.motion import Motion
from ..core.rotation import Array
from ..ik.chain import Chain

Range = tuple[float, float] | None


@dataclass(frozen=True)
class Joint:
    """A bone's own IK settings, about its X, Y (twist) and Z axes, from rest."""

    limits: tuple[Range, Range, Range] = (None, None, None)
    """The lowest and highest angle in radians. (0, 0) locks an axis. None leaves it human, or free outside a body."""
    stiffness: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """From 0 to 0.99, as in Blender."""

    def __post_init__(self) -> None:
        if len(self.limits) != 3 or not all(each is None or each[0] <= each[1] for each in self.limits):
            raise RigError(f"{self.limits} are no joint limits: give (low, high) or None for each of X, Y and Z.")
        if len(self.stiffness) != 3 or not all(0 <= each < 1 for each in self.stiffness):
            raise RigError(f"{self.stiffness} is no stiffness: give a number from 0 to 0.99 for each of X, Y and Z.")

    @property
    def costs(self) -> Array:
        """(3,) the factor on the cost of turning about each axis."""
        return 1 / (1 - np.array(self.stiffness)) ** 2

    def override(self, low: Array, high: Array) -> None:
        """Write the limits that it has into `low` and `high` (..., 3)."""
        for axis, limit in enumerate(self.limits):
            if limit is not None:
                low[..., axis], high[..., axis] = limit


class Puppet(ABC):
    chain: Chain
    """In the world, with a leading axis for the poses."""
    start: Array
    """(T, J + 1, 3) the values of those poses."""
    handles: Mapping[str, int]
    """The joint of each handle, by the name of its bone."""
    own_axes: Array
    """(J, 3, 3) a joint's frame times this is its bone's own."""

    @abstractmethod
    def motion(self, values: Array) -> Motion:
        """The channels of the bones that the chain has, when it takes `values`."""

    @abstractmethod
    def in_poses(self, motion: Motion) -> Puppet:
        """The same rig in other poses."""


def channels_of(motion: Motion, name: str) -> tuple[Array, Array]:
    """A bone's quaternions (T, 4) and locations (T, 3), at rest where `motion` does not key them."""
    at_rest = np.tile((1.0, 0, 0, 0), (len(motion), 1)), np.zeros((len(motion), 3))
    return motion.rotations.get(name, at_rest[0]), motion.locations.get(name, at_rest[1])
