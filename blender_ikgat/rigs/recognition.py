"""Finding the body in a rig: by names where they tell, by shape where they do not, and as the user says above both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..errors import RigError
from ..roles import BONES, LIMBS, REQUIRED_BONES
from ..skeleton import Rig
from . import by_name, names, trunk
from .tree import Tree


def recognise(rig: Rig, overrides: Mapping[str, str] | None = None) -> Rig:
    tree, parsed = Tree(rig.parents, rig.heads), [names.parse(name) for name in rig.names]
    roles = dict(rig.roles)
    if not roles:
        found = by_name.find(tree, parsed)
        if all(role in found for limb in LIMBS for role in limb):
            found = trunk.complete(tree, parsed, found)
        roles = {role: rig.names[found[role]] for role in BONES if role in found}
    roles = {role: name for role, name in (roles | dict(overrides or {})).items() if name}
    if missing := [role for role in REQUIRED_BONES if role not in roles]:
        raise RigError(f"No bone was found for {', '.join(missing)}. Use a humanoid, or assign those bones.")
    return replace(rig, roles=roles)
