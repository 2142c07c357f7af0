"""Finding the limbs by shape alone: two mirrored pairs of chains that are built like legs and like arms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np

from ...core import rotation
from ...core.roles import LIMBS
from ...core.rotation import Array
from ...core.skeleton import UP
from ..names import Name
from ..tree import Tree
from . import digits

_SHORTLIST = 12
_SHORTEST = 0.03
"""The least length of a limb's bone, in sizes of the rig."""
_LOPSIDED = 0.3
"""The furthest that a joint lies from its twin's mirror image, in lengths of the limb."""
_SAMPLE = 400
_MOST_PIECES, _DEEPEST = 12, 40
"""The most bones from a limb's start to its end, and from the top of the hierarchy. Longer chains are tails."""


@dataclass(frozen=True)
class _Limb:
    """Three joints down one line of the hierarchy, in sizes of the rig from its mirror plane."""

    bones: tuple[int, int, int]
    joints: Array
    beyond: Array
    """(N, 3) the last joint and all that hang from it."""
    flaws: float
    """How far its bones are from straight, whichever limb it is."""
    is_handed: bool

    @property
    def lengths(self) -> Array:
        return rotation.length(np.diff(self.joints, axis=0))


_Pair = tuple[_Limb, _Limb]


def find(tree: Tree, names: Sequence[Name]) -> dict[str, int]:
    """The bones of both legs and both arms, of the legs alone, or of nothing."""
    if len(tree.heads) < 6 or not (size := np.ptp(tree.heads, axis=0).max()):
        return {}
    heads = (tree.heads - np.median(tree.heads, axis=0)) / size
    across = _mirror_normal(heads)
    tree = Tree(tree.parents, heads - np.median(heads @ across) * across)
    sides = [list(_limbs(tree, names, sign * across)) for sign in (1, -1)]
    ups = [
        rotation.unit(rotation.reject(axis, across))
        for axis in (UP, *np.eye(3)[:2], *-np.eye(3))
        if abs(axis @ across) < 0.7
    ]
    bodies = [_body(sides, across, up) for up in ups]
    whole = [(pairs, up) for pairs, up in zip(bodies, ups, strict=True) if len(pairs) == 2]
    pairs, up = whole[0] if whole else (bodies[0], ups[0])
    if pairs and _faces_back(pairs, names, rotation.cross(across, up)):
        pairs = [pair[::-1] for pair in pairs]
    limbs = [limb for pair in pairs for limb in pair]
    roles = (*LIMBS[2:], *LIMBS[:2])
    return {
        role: bone
        for three, limb in zip(roles, limbs, strict=False)
        for role, bone in zip(three, limb.bones, strict=True)
    }


def _mirror_normal(heads: Array) -> Array:
    """Of the world's axes and the rig's principal ones, that across which most bones have a twin."""
    heads = heads[:: 1 + len(heads) // _SAMPLE]

    def twins(normal: Array) -> float:
        out = heads @ normal - np.median(heads @ normal)
        apart = rotation.length((heads - 2 * np.outer(out, normal))[:, None] - heads).min(1)
        return float((np.minimum(np.abs(out), 0.1) * np.exp(-((apart / 0.03) ** 2)))[np.abs(out) > 0.02].sum())

    return max((*np.eye(3), *np.linalg.eigh(np.cov(heads.T))[1].T), key=twins)


def _limbs(tree: Tree, names: Sequence[Name], outwards: Array) -> Iterator[_Limb]:
    """Every chain on one side that could be a limb."""
    usable = (tree.heads @ outwards > 0.012) & np.array([not name.is_helper for name in names])
    for end in np.flatnonzero(usable).tolist():
        above = tree.lineage(end)[-1 - _MOST_PIECES : -1]
        line = [bone for bone in above if usable[bone] and tree.span(bone, end) > _SHORTEST]
        if len(line) < 2 or len(tree.lineage(end)) > _DEEPEST:
            continue
        beyond, is_handed = tree.heads[[end, *tree.below(end)]], digits.is_hand(tree, end)
        for upper, lower in combinations(line, 2):
            first, second = tree.span(upper, lower), tree.span(lower, end)
            if first > _SHORTEST and 0.33 < second / first < 2.2:
                bones = (upper, lower, end)
                yield _Limb(bones, tree.heads[list(bones)], beyond, _flaws(tree, bones), is_handed)


def _flaws(tree: Tree, bones: tuple[int, int, int]) -> float:
    """The joints that a limb passes over must be those of pieces of a bone, which lie along it."""
    flaws = 0.0 if tree.children[bones[-1]] else 0.25
    for start, end in pairwise(bones):
        along = tree.heads[end] - tree.heads[start]
        for piece in tree.between(start, end):
            offset = tree.heads[piece] - tree.heads[start]
            off_line = rotation.length(rotation.reject(offset, rotation.unit(along))) / rotation.length(along)
            # Of several bones at one joint, the last is the limb's and the others only steer it.
            steered = start == bones[0] and rotation.length(offset) < 1e-3
            flaws += 0.03 + 4 * float(off_line) + 0.1 * float(steered) + digits.is_hand(tree, piece)
    return flaws


def _body(sides: list[list[_Limb]], across: Array, up: Array) -> list[_Pair]:
    """The best legs, and then the best arms above them, as far as there are any."""
    floor = min((float((limb.beyond @ up).min()) for side in sides for limb in side), default=0.0)
    legs = _best_pair(sides, across, lambda limb: _leg_cost(limb, up, floor))
    if legs is None:
        return []
    hips, leg = (legs[0].joints[0] + legs[1].joints[0]) / 2, float(legs[0].lengths.sum())
    arms = _best_pair(sides, across, lambda limb: _arm_cost(limb, across, up, hips, leg))
    return [legs] if arms is None else [legs, arms]


def _best_pair(sides: list[list[_Limb]], across: Array, cost: Callable[[_Limb], float]) -> _Pair | None:
    shortlists = [
        sorted(((cost(limb), limb) for limb in side), key=lambda each: each[0])[:_SHORTLIST] for side in sides
    ]
    best, least = None, np.inf
    for (first, one), (second, other) in product(*shortlists):
        mirrored = other.joints - 2 * np.outer(other.joints @ across, across)
        lopsided = float(rotation.length(one.joints - mirrored).max() / one.lengths.sum())
        if lopsided < _LOPSIDED and first + second + 3 * lopsided < least:
            best, least = (one, other), first + second + 3 * lopsided
    return best


def _build_cost(limb: _Limb, usual_ratio: float) -> float:
    """A limb is long, fairly straight, and has its middle joint near its middle."""
    first, second = limb.lengths
    bend = rotation.angle_between(*np.diff(limb.joints, axis=0))
    return limb.flaws + 2 * np.log(second / first / usual_ratio) ** 2 + 0.3 * bend**2 - np.log(first + second)


def _leg_cost(limb: _Limb, up: Array, floor: float) -> float:
    length, (hip, _, ankle), sole = limb.lengths.sum(), limb.joints @ up, (limb.beyond @ up).min()
    if hip - ankle < 0.7 * length or sole - floor > 0.5 * length:
        return np.inf
    lean = rotation.angle_between(limb.joints[1] - limb.joints[2], up)
    unlike = 4 * (sole - floor) / length + (ankle - sole > 0.4 * length) + 1.5 * lean**2
    return _build_cost(limb, 0.97) - np.log(length) + unlike


def _arm_cost(limb: _Limb, across: Array, up: Array, hips: Array, leg: float) -> float:
    length, shoulder = limb.lengths.sum(), limb.joints[0] - hips
    height, behind = shoulder @ up, abs(shoulder @ rotation.cross(across, up))
    if height < 0.25 * leg or behind > 0.8 * height or length < 0.25 * leg:
        return np.inf
    out = np.abs(limb.joints @ across) / length
    reaches = np.sort(rotation.length(limb.beyond - limb.joints[-1])) / length
    hand = reaches[len(reaches) * 2 // 3 - (len(reaches) > 2)]  # Not the furthest, which may be a staff's.
    # Hair and wings are longer than arms, but have no fingers, trail on, hang straight down or start behind the trunk.
    unlike = 3 * max(hand - 0.6, 0) + 2 * behind / height + 5 * max(0.15 - out[0], 0) - 0.5 * (out[2] - out[0])
    return _build_cost(limb, 0.85) + unlike - limb.is_handed


def _faces_back(pairs: list[_Pair], names: Sequence[Name], ahead: Array) -> bool:
    """Toes point ahead. Failing those, names tell the sides, or knees and elbows by their bend, or custom: -Y."""
    legs, first_side = pairs[0], [bone for pair in pairs for bone in pair[0].bones]
    reach = [(leg.beyond - leg.joints[-1]) @ ahead / leg.lengths.sum() for leg in legs]
    toes = sum(each.max() + each.min() for each in reach)
    named = np.mean([{"left": 1, "right": -1}.get(names[bone].side, 0) for bone in first_side])
    bends = [
        (limb.joints[1] - limb.joints[::2].mean(0)) @ ahead / limb.lengths.sum() for pair in pairs for limb in pair
    ]
    return bool(toes + 0.1 * named + 0.5 * (sum(bends[:2]) - 0.3 * sum(bends[2:])) - 0.01 * ahead[1] < 0)
