"""A character for a user who has none: an armature and its skin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bmesh
import bpy
import numpy as np

from ... import rigs
from ...core.rotation import Array
from ...core.skeleton import Rig, default_body
from ..scene import skin
from . import shapes

_MATERIALS = {"Skin": (0.8, 0.72, 0.6, 1), "Stripe": (0.9, 0.25, 0.04, 1), "Joint": (0.06, 0.07, 0.09, 1)}
"""In the order of `shapes.SKIN`, `STRIPE` and `JOINT`."""


def add(rig: Rig, context: bpy.types.Context) -> bpy.types.Object:
    """An armature for a rig from `rigs.mannequin`, skinned, and alone selected."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in context.view_layer.objects.selected[:]:
        other.select_set(False)
    armature = bpy.data.objects.new("Mannequin", bpy.data.armatures.new("Mannequin"))
    armature.data.display_type, armature.data[skin.PLAIN] = "STICK", True
    context.scene.collection.objects.link(armature)
    context.view_layer.objects.active = armature
    armature.select_set(True)
    at = {role: rig.heads[rig.index(name)] for role, name in rig.roles.items()}
    tips = {role: _tip(rig, rig.index(name)) for role, name in rig.roles.items()}
    bpy.ops.object.mode_set(mode="EDIT")
    role_of = {name: role for role, name in rig.roles.items()}
    for name, parent, rest in zip(rig.names, rig.parents, rig.rest, strict=True):
        if name in role_of:  # The others only mark where these end.
            bone = armature.data.edit_bones.new(name)
            bone.head, bone.tail = at[role_of[name]], tips[role_of[name]]
            bone.align_roll(rest[:3, 2])
            bone.parent = armature.data.edit_bones[rig.names[parent]] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    size = rigs.body_of(rig).leg_length / default_body().leg_length
    body = _skinned(list(shapes.skin(at, tips, size)), rig)
    body.parent = body.modifiers.new("Armature", "ARMATURE").object = armature
    context.scene.collection.objects.link(body)
    return armature


def remove(armature: bpy.types.Object) -> None:
    """Undo `add`."""
    bpy.data.batch_remove([part for each in (armature, *armature.children) for part in (each, each.data)])
    bpy.data.batch_remove([each for each in bpy.data.materials if each.name.startswith("IK-GAT ") and not each.users])


def _tip(rig: Rig, bone: int) -> Array:
    """As far along the bone's own Y as its furthest child."""
    along = rig.rest[bone, :3, 1]
    reach = (rig.heads[np.equal(rig.parents, bone)] - rig.heads[bone]) @ along
    return rig.heads[bone] + along * reach.max(initial=0.02)


def _skinned(tubes: list[shapes.Tube], rig: Rig) -> bpy.types.Object:
    body: Any = bpy.data.objects.new("Mannequin Body", bpy.data.meshes.new("Mannequin Body"))
    groups = {role: body.vertex_groups.new(name=name).index for role, name in rig.roles.items()}
    for name, colour in _MATERIALS.items():
        body.data.materials.append(_material(name, colour))
    mesh = bmesh.new()
    deform: Any = mesh.verts.layers.deform.new()
    for tube in tubes:
        rings: Any = [[mesh.verts.new(point) for point in ring] for ring in tube.rings]
        for role, weights in tube.weights.items():
            for ring, weight in zip(rings, np.broadcast_to(weights, len(rings)), strict=True):
                for vertex in ring if weight else ():
                    vertex[deform][groups[role]] = weight
        for (row, column), material in np.ndenumerate(tube.materials):
            below, above, onward = rings[row], rings[row + 1], (column + 1) % shapes.AROUND
            face = mesh.faces.new((below[column], above[column], above[onward], below[onward]))
            face.material_index, face.smooth = int(material), True
        for end in (rings[0], rings[-1]):
            bmesh.ops.pointmerge(mesh, verts=end, merge_co=end[0].co)
    mesh.to_mesh(body.data)
    mesh.free()
    return body


def _material(name: str, colour: Sequence[float]) -> bpy.types.Material:
    """One of the add-on's plain materials, made on first use."""
    found: Any = bpy.data.materials.get((f"IK-GAT {name}", None))
    if found is None:
        found = bpy.data.materials.new(f"IK-GAT {name}")
        found.diffuse_color, found.roughness = colour, 0.6
        if found.node_tree:
            shader = next(node for node in found.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
            shader.inputs["Base Color"].default_value = colour
    return found
