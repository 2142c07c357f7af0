"""A character's file as an avatar, read through Blender."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from blender_ikgat import pipeline, rigs
from blender_ikgat.addon import headless
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.rotation import Array
from blender_ikgat.rigs.stance import Stance

from .avatars import TEXELS, Avatar


def read(path: Path) -> Avatar:
    armature = headless.open_character(path, pipeline.Settings())
    rig = rigs.recognise(armatures.read(armature))
    body, stance = rigs.body_of(rig), Stance.of(rig)
    bones = {rig.roles[role]: index for index, role in enumerate(body.roles)}
    meshes = [each for each in bpy.data.objects if each.type == "MESH" and each.find_armature() == armature]
    if not meshes:
        raise IKGATError(f"{path.name} has no skin to film. Use a character whose mesh is bound to its armature.")
    parts, textures, count = [], list[Array](), 0
    for mesh in meshes:
        data: Any = mesh.data
        matrix, faces = np.array(mesh.matrix_world), data.loop_triangles
        places = stance.to_body(_values(data.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3])
        uvs = _values(data.uv_layers[0].data, "uv", 2) if data.uv_layers else np.zeros((len(data.loops), 2))
        uvs = uvs[_values(faces, "loops", 3, np.int32)] * (1, -1)
        triangles, materials = _values(faces, "vertices", 3, np.int32), _values(faces, "material_index", 1, np.int32)
        parts.append((places, _weights(mesh, armature, bones), triangles + count, uvs, materials[:, 0] + len(textures)))
        textures += [_texture(material) for material in data.materials or [None]]
        count += len(places)
    places, weights, triangles, uvs, materials = map(np.concatenate, zip(*parts, strict=True))
    normals, corners = np.zeros_like(places), places[triangles]
    np.add.at(normals, triangles, rotation.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None])
    return Avatar(body, places, rotation.unit(normals), weights, triangles, uvs, materials, np.stack(textures))


def _values(items: Any, name: str, width: int, dtype: type = np.float32) -> Array:
    values: Array = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def _weights(mesh: Any, armature: Any, bones: dict[str, int]) -> Array:
    """(V, J). A finger's, a twist bone's or a hair's weight goes to the nearest body bone above it."""
    columns = {}
    for group in mesh.vertex_groups:
        if bone := armature.data.bones.get(group.name):
            columns[group.index] = next((bones[b.name] for b in (bone, *bone.parent_recursive) if b.name in bones), 0)
    weights = np.zeros((len(mesh.data.vertices), len(bones)))
    weights[:, 0] = 1e-6
    for row, vertex in zip(weights, mesh.data.vertices, strict=True):
        for each in vertex.groups:
            if each.group in columns:
                row[columns[each.group]] += each.weight
    return weights / weights.sum(1, keepdims=True)


def _texture(material: Any) -> Array:
    """The material's first colour image, or else its plain colour."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    images = (node.image for node in nodes if node.type == "TEX_IMAGE" and node.image and node.image.size[0])
    if image := next((each for each in images if not each.colorspace_settings.is_data), None):
        image.scale(TEXELS, TEXELS)
        colours = np.array(image.pixels[:]).reshape(TEXELS, TEXELS, -1)[::-1, :, :3]
    else:
        colours = np.full((TEXELS, TEXELS, 3), material.diffuse_color[:3] if material else 0.7) ** (1 / 2.2)
    return (255 * colours.clip(0, 1)).astype(np.uint8)
