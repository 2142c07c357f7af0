"""Handles and pins, as the goals of a solve."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..ik.chain import Chain, Placed
from ..ik.problem import Goals, Problem

HANDLE_WEIGHT = 0.2
"""Weight of a dragged handle's goal. A pin's is 1."""


@dataclass(frozen=True)
class Targets:
    positions: Mapping[int, Array] = field(default_factory=dict)
    """(T, 3) by joint."""
    frames: Mapping[int, Array] = field(default_factory=dict)
    """(T, 3, 3) by joint."""
    moved: frozenset[int] = frozenset()
    """The joints that are handles. The others are pins."""

    def problem(self, chain: Chain, reference: Array) -> Problem:
        return Problem(chain, reference, self._goals(self.positions), self._goals(self.frames))

    def _goals(self, targets: Mapping[int, Array]) -> Goals:
        if not targets:
            return Goals()
        weights = [HANDLE_WEIGHT if joint in self.moved else 1.0 for joint in targets]
        return Goals(np.array(list(targets)), np.stack(list(targets.values()), 1), np.array(weights))

    def same_as(self, other: Targets) -> bool:
        pairs = (self.positions, other.positions), (self.frames, other.frames)
        return all(a.keys() == b.keys() and all(np.array_equal(a[joint], b[joint]) for joint in a) for a, b in pairs)

    def along(self, origin: Placed, take: Placed, shares: Array, stay: bool) -> Targets:
        """These targets on the one pose `origin`, put on the poses of `take` at `shares` (T,) of their strength."""
        positions, frames = {}, {}
        for joint, target in self.positions.items():
            base = take if stay and joint in self.moved else origin
            positions[joint] = take.positions[:, joint] + shares[:, None] * (target - base.positions[:, joint])
        for joint, target in self.frames.items():
            base = take if stay and joint in self.moved else origin
            change = rotation.to_vector(target @ rotation.inverse(base.frames[:, joint]))
            frames[joint] = rotation.from_vector(shares[:, None] * change) @ take.frames[:, joint]
        return replace(self, positions=positions, frames=frames)
