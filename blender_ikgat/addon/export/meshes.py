"""The meshes that an export holds: with their modifiers applied, and with their weights and shape keys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from .temporary import Changes


def of(changes: Changes, objects: Sequence[Any], scene: Any) -> dict[Any, Any]:
    """A new mesh for each object, in its own space and not deformed by an armature."""
    found = {}
    with Changes() as scratch:
        stage = scratch.made(bpy.data.scenes.new(".IK-GAT"))
        stage.frame_current = scene.frame_current
        for each in objects:
            copy = scratch.made(each.copy())
            copy.animation_data_clear()
            copy.hide_viewport = False
            for modifier in [m for m in copy.modifiers if m.type == "ARMATURE" or not m.show_viewport]:
                copy.modifiers.remove(modifier)
            found[each] = changes.made(_applied(copy, stage) if copy.modifiers or copy.type != "MESH" else _plain(copy))
    return found


def transform(mesh: Any, matrix: Any) -> None:
    mesh.transform(matrix, shape_keys=True)
    if matrix.is_negative:
        mesh.flip_normals()


def _plain(source: Any) -> Any:
    mesh = source.data.copy()
    for number, slot in enumerate(source.material_slots):
        mesh.materials[number] = slot.material
    if mesh.shape_keys:
        mesh.shape_keys.animation_data_clear()
    return mesh


def _applied(source: Any, stage: Any) -> Any:
    """Blender drops shape keys when it applies modifiers, so each shape is taken through them in turn."""
    blocks = source.data.shape_keys.key_blocks if source.type == "MESH" and source.data.shape_keys else []
    stage.collection.objects.link(source)

    def evaluated(shape: int) -> Any:
        source.show_only_shape_key, source.active_shape_key_index = True, shape
        source.update_tag(refresh={"DATA"})
        stage.view_layers[0].update()
        return source.evaluated_get(stage.view_layers[0].depsgraph)

    shapes = [_vertices(evaluated(number).data) for number in range(len(blocks))]
    if len({len(shape) for shape in shapes}) > 1:  # The modifiers give each shape other vertices, as Decimate may.
        return _plain(source)
    basis = evaluated(0)
    mesh = bpy.data.meshes.new_from_object(
        basis, preserve_all_data_layers=True, depsgraph=stage.view_layers[0].depsgraph
    )
    if shapes:
        source.data = mesh
        for block, shape in zip(blocks, shapes, strict=True):
            added = source.shape_key_add(name=block.name, from_mix=False)
            added.data.foreach_set("co", shape)
            added.slider_min, added.slider_max, added.value = block.slider_min, block.slider_max, block.value
    return mesh


def _vertices(mesh: Any) -> Any:
    mesh.vertices.foreach_get("co", places := np.empty(3 * len(mesh.vertices), np.float32))
    return places
