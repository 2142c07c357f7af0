"""The soles of a character's feet, by its mesh."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any, Final

import numpy as np

from ... import rigs
from ...core import rotation
from ...core.roles import SIDES
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...rigs.stance import Stance

PLAIN: Final = "ikgat_mannequin"
"""A custom property of an armature whose skin is rigid, and just where its bones say."""
_STEPS = np.linspace(-1, 1, 5)
_DIRECTIONS: Final = rotation.unit(np.stack(np.meshgrid(_STEPS, _STEPS, (-1, -0.3)), -1).reshape(-1, 3))


def with_soles(armature: Any, rig: Rig, world: Array) -> Rig:
    """A recognised `rig`, with the outermost points of its feet. `world` is the armature's matrix at rest."""
    meshes = [each for each in armature.children_recursive if each.type == "MESH" and each.find_armature() == armature]
    if armature.data.get(PLAIN) or not meshes:
        return rig
    stance, body, soles = Stance.of(rig), rigs.body_of(rig), defaultdict(list)
    ankles = body.rest[body.limbs[2:, 2]]
    for mesh in meshes:
        places = _vertices(mesh, world @ np.array(armature.matrix_world.inverted_safe() @ mesh.matrix_world))
        local = stance.to_body(places)
        nearer = rotation.length(local[:, None, :2] - ankles[:, :2]).argmin(1)
        for number, side in enumerate(SIDES):
            below = np.flatnonzero((nearer == number) & (local[:, 2] < ankles[number, 2]))
            for vertex in np.unique(below[(local[below] @ _DIRECTIONS.T).argmax(0)]) if len(below) else ():
                if bone := _carrier(armature, mesh, int(vertex), rig, side):
                    soles[bone].append(places[vertex])
    return replace(rig, soles={bone: np.array(points) for bone, points in soles.items()})


def _vertices(mesh: Any, matrix: Array) -> Array:
    coordinates = np.empty(3 * len(mesh.data.vertices), np.float32)
    mesh.data.vertices.foreach_get("co", coordinates)
    return coordinates.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def _carrier(armature: Any, mesh: Any, vertex: int, rig: Rig, side: str) -> str:
    """The foot's or the toe's bone, whichever moves a vertex most. Empty for a hem or a prop that hangs as low."""
    weights = [(each.weight, mesh.vertex_groups[each.group].name) for each in mesh.data.vertices[vertex].groups]
    _, name = max(((weight, name) for weight, name in weights if name in armature.data.bones), default=(0, ""))
    lineage = [name, *(bone.name for bone in armature.data.bones[name].parent_recursive)] if name else []
    feet = {
        rig.roles[role].replace("_fk", ""): rig.roles[role]
        for role in (f"{side}_foot", f"{side}_toe")
        if role in rig.roles
    }
    return next((feet[each] for bone in lineage for each in (bone, bone.removeprefix("DEF-")) if each in feet), "")
