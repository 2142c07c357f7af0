"""Whether an armature's two maps allow a bake, and filling them in from saved ones."""

from __future__ import annotations

from collections.abc import Mapping

import bpy

from ...core import roles
from ...core.errors import RigError, SourceError
from .. import baking
from . import captured, skeletons, sources
from .sampling import Target

FEWEST_POINTS = 3


def obstacle(armature: bpy.types.Object, source: sources.Source) -> str:
    """Why Bake is greyed out, or "". Only what can be told without reading the take."""
    few = f"'{source.name}' has too few points for a body. Choose another source, or assign more under Points."
    return (
        baking.hindrance(armature)
        or skeletons.of(armature).fault
        or source.fault
        or (few if len(source.names) < FEWEST_POINTS else "")
    )


def assign_bones(armature: bpy.types.Object, bone_map: Mapping[str, str]) -> None:
    """Make `bone_map` the user's choices. Roles that it lacks go back to the automatic match."""
    if missing := [name for name in bone_map.values() if name and name not in armature.data.bones]:
        raise RigError(f"'{armature.name}' has no bone {_some(missing)}. Load a map that was saved from a rig like it.")
    for role in roles.BONES:
        choice = getattr(armature.ikgat.bones, role)
        choice.use, choice.bone = bone_map.get(role) != "", bone_map.get(role, "")


def assign_points(armature: bpy.types.Object, point_map: Mapping[str, str]) -> None:
    """The same for points. A name is looked for in the source, and then among all objects."""
    other = sources.performer(armature.ikgat)
    known = {each.name: Target(each) for each in bpy.data.objects} | sources.of(armature).targets
    known |= {bone.name: Target(other, bone.name) for bone in other.pose.bones} if other else {}
    stored = captured.load(armature.ikgat.source)
    known |= {name: Target(None, name) for name in stored.names} if stored else {}
    if missing := [name for name in point_map.values() if name and name not in known]:
        raise SourceError(f"The source has no point {_some(missing)}. Load a map that was saved from a take like it.")
    for role in roles.LANDMARKS:
        choice, name = getattr(armature.ikgat.points, role), point_map.get(role)
        owner, choice.bone = known[name] if name else (None, "")
        choice.use, choice.object = name != "", None if owner == other else owner


def _some(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:4]) + (f" or {len(names) - 4} more" if len(names) > 4 else "")
