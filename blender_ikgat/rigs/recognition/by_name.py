"""Finding limbs and head by their names, checked against the hierarchy."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...core.roles import LIMBS
from ..names import Name
from ..tree import Tree

_LIMB_PARTS = ("upper_arm", "forearm", "thigh", "shin")
_CANDIDATES = 10
_BROKEN_LINK = 5.0
"""The cost of a limb bone that does not hang from the one before it, as in some exports of control rigs."""
_UNEVEN = 3.0
"""No limb has one bone this many times as long as the other."""


def find(tree: Tree, names: Sequence[Name]) -> dict[str, int]:
    """The bones of each limb that is named in full, and the head."""
    found: dict[str, int] = {}
    for limb in LIMBS:
        found.update(zip(limb, _limb(tree, names, limb), strict=False))
    if heads := _named(names, "", "head"):
        arms = [found[role] for role in ("left_upper_arm", "right_upper_arm") if role in found]
        found["head"] = min(heads, key=lambda head: (tree.fork(head, *arms) < 0, names[head].rank("head")))
    return found


def _named(names: Sequence[Name], side: str, part: str) -> list[int]:
    bones = [bone for bone, name in enumerate(names) if name.side == side and name.could_be(part)]
    return sorted(bones, key=lambda bone: names[bone].rank(part))[:_CANDIDATES]


def _passes_a_joint(tree: Tree, names: Sequence[Name], start: int, end: int) -> bool:
    """Whether a limb's bone of another name lies between the two, where only pieces of the first may."""
    others = (names[bone] for bone in tree.between(start, end) if tree.is_above(start, bone))
    own = (names[start].side, names[start].word)
    return any((name.side, name.word) != own and any(map(name.could_be, _LIMB_PARTS)) for name in others)


def _limb(tree: Tree, names: Sequence[Name], roles: Sequence[str]) -> tuple[int, ...]:
    side, parts = roles[0].partition("_")[0], [role.partition("_")[2] for role in roles]

    def cost(bones: tuple[int, ...]) -> float:
        upper, lower, end = bones
        first, second = tree.span(upper, lower), tree.span(lower, end)
        backwards = tree.is_above(lower, upper) or tree.is_above(end, lower)
        if backwards or len(set(bones)) < 3 or max(first, second) >= _UNEVEN * min(first, second):
            return np.inf
        if _passes_a_joint(tree, names, upper, lower) or _passes_a_joint(tree, names, lower, end):
            return np.inf
        broken = (not tree.is_above(upper, lower)) + (not tree.is_above(lower, end))
        # Of a bone in several pieces that share its name, the first is at the joint.
        pieces = sum(tree.parents[bone] >= 0 and names[tree.parents[bone]] == names[bone] for bone in bones)
        # A "shoulder" or a "hip" starts the limb only where nothing else does.
        inner = names[upper].could_be("clavicle") or names[upper].could_be("hips")
        return _BROKEN_LINK * broken + pieces + inner + sum(map(Name.rank, (names[bone] for bone in bones), parts))

    costs = {bones: cost(bones) for bones in product(*(_named(names, side, part) for part in parts))}
    return min((bones for bones in costs if costs[bones] < np.inf), key=costs.__getitem__, default=())
