"""Finding the body in a rig: by names where they tell, by shape where they do not, and as the user says above both."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...core import rotation
from ...core.errors import RigError
from ...core.roles import BONES, LIMBS, REQUIRED_BONES, SIDES, both, opposite
from ...core.skeleton import Rig
from .. import names
from ..names import Name
from ..stance import facing_of
from ..tree import Tree
from . import by_hierarchy, by_name, by_shape, digits

_LIMB_BONES = frozenset(role for limb in LIMBS for role in limb)
_STOOP = np.radians(50)


def recognise(rig: Rig, overrides: Mapping[str, str] | None = None) -> Rig:
    """`rig` with its roles filled in. `overrides` names a role's bone, or with "" leaves the role empty."""
    overrides = overrides or {}
    _check_choices(rig, overrides)
    if not np.isfinite(rig.rest).all() or not np.linalg.det(rig.rest).all():
        raise RigError("The armature has a scale of zero or a transform that is not a number. Reset its transform.")
    roles = detect(rig, overrides)
    if missing := [role for role in REQUIRED_BONES if role not in roles]:
        raise RigError(f"No bone was found for {', '.join(missing)}. Use a humanoid, or assign those bones by hand.")
    for first, second in (pair for limb in LIMBS for pair in pairwise(limb)):
        if np.allclose(rig.heads[rig.index(roles[first])], rig.heads[rig.index(roles[second])], rtol=0, atol=1e-7):
            raise RigError(f"{roles[first]!r} and {roles[second]!r} start at one point. Assign {second} another bone.")
    return replace(rig, roles=roles)


def detect(rig: Rig, overrides: Mapping[str, str] | None = None) -> dict[str, str]:
    """From each role that can be found to its bone. It never raises, so that a partial map can be shown."""
    chosen = {role: name for role, name in (overrides or {}).items() if name in rig.names or not name}
    roles = dict(rig.roles)
    if not roles and rig.names and np.isfinite(rig.rest).all():
        given = {role: rig.index(name) for role, name in chosen.items() if name and role in REQUIRED_BONES}
        roles = {role: rig.names[bone] for role, bone in _find(rig, given).items()}
    roles = {role: name for role, name in roles.items() if name not in chosen.values()} | chosen
    return {role: roles[role] for role in BONES if roles.get(role)}


def _check_choices(rig: Rig, overrides: Mapping[str, str]) -> None:
    taken: dict[str, str] = {}
    for role, name in overrides.items():
        if role not in BONES:
            raise RigError(f"{role!r} is no bone role: choose from {', '.join(BONES)}")
        if name and name not in rig.names:
            raise RigError(
                f"The bone {name!r}, assigned to {role}, is not in the armature. Assign another, or clear it."
            )
        if name and taken.setdefault(name, role) != role:
            raise RigError(f"The bone {name!r} is assigned to both {taken[name]} and {role}. Clear one of them.")


def _find(rig: Rig, given: dict[str, int]) -> dict[str, int]:
    tree, parsed = Tree(rig.parents, rig.heads), names.read(rig.names)
    found = _limbs(tree, parsed, given)
    if not found.keys() >= _LIMB_BONES:
        return found
    if _is_on_all_fours(tree, found):
        return {role: bone for role, bone in found.items() if role not in (*LIMBS[0], *LIMBS[1])} | given
    if all(parsed[found[role]].is_deform for role in _LIMB_BONES):
        tree, parsed = _deforming(tree, parsed)
        found = {role: bone for role, bone in found.items() if parsed[bone].is_deform} | given
    found = by_hierarchy.complete(tree, parsed, found)
    for side in SIDES:
        fingers = digits.find(tree, parsed, found[f"{side}_hand"])
        found |= {f"{side}_{part}": bone for part, bone in fingers.items() if bone not in found.values()}
    return found


def _limbs(tree: Tree, parsed: Sequence[Name], given: dict[str, int]) -> dict[str, int]:
    """The limbs that names tell, wherever the rig's build bears them out, and otherwise those that its shape does."""
    named = by_name.find(tree, parsed)
    if named.keys() >= _LIMB_BONES and not given and _is_mirrored(tree, named):
        named = {opposite(role): bone for role, bone in named.items()}
    found = named | given
    doubtful = [limb for limb in LIMBS if not _hangs_together(tree, found, limb)]
    if found.keys() >= _LIMB_BONES and _is_crossed(tree, found):
        doubtful = list(LIMBS)
    shaped = by_shape.find(tree, parsed) if doubtful else {}
    sure = {found[role] for limb in LIMBS if limb not in doubtful for role in limb}
    for limb in doubtful:
        if limb[0] in shaped and shaped[limb[0]] not in sure and not _coincide(tree, found, shaped, limb):
            found |= {role: shaped[role] for role in limb}
    return found | given


def _deforming(tree: Tree, parsed: Sequence[Name]) -> tuple[Tree, tuple[Name, ...]]:
    """The root and the deform bones alone. An export of a control rig keeps its controls, but they no longer work."""
    kept = [name.is_deform or name.could_be("root") for name in parsed]
    lineages = (tree.lineage(bone)[:-1] if is_kept else [] for bone, is_kept in enumerate(kept))
    parents = [next((bone for bone in reversed(lineage) if kept[bone]), -1) for lineage in lineages]
    readings = tuple(name if is_kept else names.BLANK for name, is_kept in zip(parsed, kept, strict=True))
    return Tree(parents, tree.heads), readings


def _is_on_all_fours(tree: Tree, found: Mapping[str, int]) -> bool:
    """Whether the trunk lies across all four limbs, so that what were taken for arms are forelegs."""
    parts = ("foot", "thigh", "hand", "upper_arm")
    feet, hips, hands, shoulders = (tree.heads[[found[role] for role in both(part)]].mean(0) for part in parts)
    return bool((rotation.angle_between(np.array([hips - feet, shoulders - hands]), shoulders - hips) > _STOOP).all())


def _hangs_together(tree: Tree, found: Mapping[str, int], limb: Sequence[str]) -> bool:
    return all(role in found for role in limb) and all(tree.is_above(found[a], found[b]) for a, b in pairwise(limb))


def _coincide(tree: Tree, first: Mapping[str, int], second: Mapping[str, int], limb: Sequence[str]) -> bool:
    near = 0.2 * tree.span(second[limb[0]], second[limb[1]])
    return all(role in first and tree.span(first[role], second[role]) < near for role in limb)


def _is_crossed(tree: Tree, found: Mapping[str, int]) -> bool:
    """Whether the left arm is over the right leg."""
    arms, legs = (np.subtract(*tree.heads[[found[role] for role in both(part)]]) for part in ("upper_arm", "thigh"))
    return bool(arms @ legs <= 0)


def _is_mirrored(tree: Tree, found: Mapping[str, int]) -> bool:
    """Whether the toes would point backwards: the sides are misnamed, or the object has a negative scale."""
    back = facing_of({role: tree.heads[bone] for role, bone in found.items()})[:, 1]
    foot = found["left_foot"]
    reach = (tree.heads[[foot, *tree.below(foot)]] - tree.heads[foot]) @ back
    return bool(reach.max() + reach.min() > 0.1 * rotation.length(tree.heads[found["left_thigh"]] - tree.heads[foot]))
