"""Deform bones that an export has cut off from the body, such as a face that only constraints held to the head."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..core.roles import LIMBS, NECK, SPINE
from ..core.rotation import Array
from ..core.skeleton import Body, Rig
from . import names
from .tree import Tree

ON_JOINT = 0.03
"""In leg lengths."""
_IK = re.compile(r"(?i)(?<![a-z])ik(?![a-z])")


def find(rig: Rig, tree: Tree, body: Body, heights: Array) -> Iterator[tuple[int, int]]:
    """Each such bone, with the joint of the trunk that it is to ride on. `heights` are the bones' above the floor."""
    parsed = names.read(rig.names)
    if not parsed[rig.index(rig.roles["hips"])].is_deform:
        return
    carried = {rig.index(name) for role, name in rig.roles.items() if role != "root"}
    holding = {bone for each in carried for bone in tree.lineage(each)}
    trunk = [role for role in ("hips", *SPINE, *NECK, "head") if role in body]
    for bone, parent in enumerate(rig.parents):
        if parent in carried:
            carried.add(bone)
        elif parsed[bone].is_deform and bone not in holding and heights[bone] > body.rest[0, 2] / 2:
            carried.add(bone)
            below = [role for role in trunk if body.rest[body.index(role), 2] < heights[bone] + 0.02 * body.leg_length]
            role = below[-1] if below else "hips"
            yield bone, body.index("head" if role in NECK else role)


def ik_targets(rig: Rig, tree: Tree, body: Body) -> Iterator[tuple[int, int]]:
    """The same for bones such as Unreal's ik_hand_l, which rest on a hand or a foot and are meant to stay on it."""
    taken = {above for name in rig.roles.values() for above in tree.lineage(rig.index(name))}
    ends = [(rig.index(rig.roles[limb[2]]), body.index(limb[2])) for limb in LIMBS]
    for bone, name in enumerate(rig.names):
        if _IK.search(name) and bone not in taken and name not in rig.connected:
            end, joint = min(ends, key=lambda each: tree.span(bone, each[0]))
            if tree.span(bone, end) < ON_JOINT * body.leg_length and not tree.is_above(end, bone):
                yield bone, joint
