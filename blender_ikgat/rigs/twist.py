"""Twist bones: finding them by where they lie along a limb, and how much of the limb's twist each carries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..core import rotation
from ..core.roles import LIMBS
from ..core.rotation import Array
from ..core.skeleton import Rig
from . import names
from .tree import Tree

_OFF_AXIS = 0.12
"""The furthest that a twist bone lies from its limb's axis, in lengths of that bone."""
_STEADY = 0.35
"""The cosine of half the joint's angle below which twist fades out: at a half turn it has no value."""


@dataclass(frozen=True)
class Twist:
    """A bone that turns as `role` does, and then about `axis` by `share` of the twist at the start of `joint`."""

    bone: int
    role: str
    joint: str
    share: float
    axis: Array
    """In the world at rest."""


def find(rig: Rig, tree: Tree, bones: Mapping[str, int], forearm_share: float) -> Iterator[Twist]:
    """Upper arms and thighs shed their own twist towards the trunk. Forearms and shins take on that of their ends."""
    for upper, lower, end in LIMBS:
        for role, child, joint, lag in ((upper, lower, upper, 1.0), (lower, end, end, 0.0)):
            found = list(_along(rig, tree, bones[role], bones[child], sheds=bool(lag)))
            if forearm_share and not found and role.endswith("forearm"):
                found = [(bones[role], forearm_share, rotation.unit(tree.heads[bones[end]] - tree.heads[bones[role]]))]
            yield from (Twist(bone, role, joint, carried - lag, axis) for bone, carried, axis in found)


def _along(rig: Rig, tree: Tree, first: int, last: int, sheds: bool) -> Iterator[tuple[int, float, Array]]:
    """The bones that lie along a segment: the share of the way along that each stands for, and its axis."""
    size, parsed = tree.span(first, last), names.read(rig.names)
    axis = (tree.heads[last] - tree.heads[first]) / size
    offsets = (tree.heads - tree.heads[first]) / size
    way = offsets @ axis
    pieces = [first, *tree.between(first, last)] if tree.is_above(first, last) else [first]
    for piece, following in zip(pieces, [*pieces[1:], last], strict=True):
        # The piece at the hinge does not twist. The others turn about the line to the next joint, which so stays put.
        at_hinge = following == last if sheds else piece == first
        if not at_hinge and tree.span(piece, following) > 0.05 * size:
            own = rotation.unit(tree.heads[following] - tree.heads[piece])
            yield piece, float(np.clip((way[piece] + way[following]) / 2, 0, 1)), own
    beyond = {*pieces, last, *tree.below(last), *map(rig.index, rig.roles.values())}
    for bone in tree.below(first):
        inside = -0.05 < way[bone] < 1.05 if parsed[bone].is_twist else 0.2 < way[bone] < 0.85
        on_axis = rotation.length(rotation.reject(offsets[bone], axis)) < _OFF_AXIS
        if bone not in beyond and inside and on_axis and not parsed[bone].is_helper:
            yield bone, float(np.clip(way[bone], 0.2 if sheds else 0, 0.85)), axis


def angles(relative: Array, axes: Array) -> Array:
    """The twist of each rotation about its axis. It is continuous in the rotation, so it needs no history."""
    quaternions = rotation.to_quaternion(relative)
    steady = np.minimum(quaternions[..., 0] / _STEADY, 1)
    twist = 2 * np.arctan2(rotation.dot(quaternions[..., 1:], axes), quaternions[..., 0])
    return twist * steady * (2 - steady)
