"""Finding a hand's fingers: by their names where they have any, and otherwise by how they lie."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core import rotation
from ...core.roles import FINGERS
from .. import vocabulary
from ..names import Name
from ..tree import Tree


def is_hand(tree: Tree, bone: int) -> bool:
    """Whether three or more chains fan out from `bone`."""
    return sum(bool(tree.children[child]) for child in tree.children[bone]) >= 3


def find(tree: Tree, names: Sequence[Name], hand: int) -> dict[str, int]:
    """From "index1" and the like to a bone."""
    chains = [chain for chain in (_joints(tree, names, hand, chain) for chain in _chains(tree, names, hand)) if chain]
    fingers = {}
    for finger in FINGERS:  # A control rig has each finger several times over.
        if named := [chain for chain in chains if names[chain[0]].could_be(finger)]:
            fingers[finger] = min(named, key=lambda chain: (-len(chain), names[chain[0]].rank(finger)))
    placed = _by_place(tree, hand, [chain for chain in chains if len(chain) > 1])
    fingers = placed if len(placed) > len(fingers) and fingers.keys() <= {"thumb"} else fingers
    return {f"{finger}{number}": bone for finger, chain in fingers.items() for number, bone in enumerate(chain, 1)}


def _chains(tree: Tree, names: Sequence[Name], hand: int) -> list[list[int]]:
    """Each line of bones that runs to a tip without a fork."""
    bones = [bone for bone in tree.below(hand) if not names[bone].is_helper]
    children = {bone: [child for child in tree.children[bone] if child in bones] for bone in bones}
    chains = [[bone] for bone in bones if not children[bone]]
    for chain in chains:
        while len(children.get(tree.parents[chain[0]], ())) == 1:
            chain.insert(0, tree.parents[chain[0]])
    return chains


def _joints(tree: Tree, names: Sequence[Name], hand: int, chain: list[int]) -> list[int]:
    """A finger's three bones, without the palm's bone before them or the mark of the tip after."""
    chain = [bone for bone in chain if not names[bone].is_tip]
    if len(chain) > 3:
        in_palm = tree.span(chain[0], chain[1]) > max(tree.span(hand, chain[0]), 1.3 * tree.span(chain[1], chain[2]))
        if len(chain) > 4 or in_palm or names[chain[0]].others & vocabulary.PALM:
            chain = chain[1:]
    return chain[:3]


def _by_place(tree: Tree, hand: int, chains: list[list[int]]) -> dict[str, list[int]]:
    """The thumb starts nearest the wrist, and the others follow in a row from its side."""
    if not 2 <= len(chains) <= len(FINGERS):
        return {}
    thumb = min(chains, key=lambda chain: tree.span(hand, chain[0]))
    others = [chain for chain in chains if chain is not thumb]
    knuckles = tree.heads[[chain[0] for chain in others]]
    along = rotation.unit(knuckles.mean(0) - tree.heads[hand])
    row = np.linalg.svd(rotation.reject(knuckles - knuckles.mean(0), along))[2][0]
    order = np.argsort(knuckles @ row * np.sign((knuckles.mean(0) - tree.heads[thumb[-1]]) @ row))
    return dict(zip(FINGERS, [thumb, *(others[index] for index in order)], strict=False))
