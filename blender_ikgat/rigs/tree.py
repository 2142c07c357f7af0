"""Questions about a rig's hierarchy, asked by bone index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.rotation import Array


@dataclass(frozen=True, eq=False)
class Tree:
    parents: Sequence[int]
    heads: Array
    """(B, 3) where the bones start, in the world."""

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parents]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    def lineage(self, bone: int) -> list[int]:
        """From the top of the hierarchy down to `bone`."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = self.parents[bone]
        return line[::-1]

    def is_above(self, upper: int, lower: int) -> bool:
        return upper in self.lineage(lower)[:-1]

    def between(self, upper: int, lower: int) -> list[int]:
        """The bones above `lower` that are neither `upper` nor above it, from the top down."""
        shared = self.lineage(upper)
        return [bone for bone in self.lineage(lower)[:-1] if bone not in shared]

    def fork(self, *bones: int) -> int:
        """The lowest bone that is, or is above, each of `bones`. -1 if there is none."""
        shared = [level[0] for level in zip(*map(self.lineage, bones), strict=False) if len(set(level)) == 1]
        return shared[-1] if shared else -1

    def below(self, bone: int) -> list[int]:
        """Every descendant, parents first."""
        found = list(self.children[bone])
        for each in found:
            found.extend(self.children[each])
        return found

    def span(self, first: int, second: int) -> float:
        return float(np.linalg.norm(self.heads[first] - self.heads[second]))
