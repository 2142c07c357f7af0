"""Reading a character's skin from the meshes that its armature deforms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Final

import bpy
import numpy as np

from ...core import rotation
from ...core.rotation import Array
from ...core.skeleton import Rig
from ...fitting.skin import sampling
from ...rigs.stance import Stance

PLAIN: Final = "ikgat_mannequin"
"""A custom property of the add-on's own mannequin."""
DENSE: Final = 20_000
"""Subdivision is ignored on a mesh with more vertices than this, whose shape it hardly changes."""
_SUBDIVIDING: Final = {"SUBSURF", "MULTIRES"}
_SHAPING: Final = {"MIRROR", "ARRAY", "SOLIDIFY", "SKIN", "NODES", "LATTICE", *_SUBDIVIDING}
"""The modifiers that make the body's shape. Masks, which hide it under clothes, and simulations are left out."""
_KEPT: Final = 8
"""The number of characters whose measurements are cached."""
_CHECKED: Final = 64
"""The number of vertices of each mesh whose weights show whether a cached measurement still holds."""

_measured: dict[int, Rig] = {}


def with_soles(armature: Any, rig: Rig, world: Array) -> Rig:
    """A recognised `rig` with its skin and its soles. `world` is the armature's matrix at rest."""
    meshes = [each for each in bpy.data.objects if each.type == "MESH" and _is_deformed(each, armature)]
    meshes = [each for each in meshes if not each.hide_render] or meshes
    meshes = [each for each in meshes if not sampling.is_loose(each.name)] or meshes
    if not meshes:
        return rig
    matrices = [world @ np.array(armature.matrix_world.inverted_safe() @ each.matrix_world) for each in meshes]
    key = hash((rig.rest.tobytes(), *rig.roles.items(), *map(_fingerprint, meshes, matrices)))
    if key not in _measured:
        with _shaped(meshes) as shaped:
            _measured[key] = _measure(armature, rig, world, shaped, matrices)
        if len(_measured) > _KEPT:
            del _measured[next(iter(_measured))]
    return replace(rig, soles=_measured[key].soles, skin=_measured[key].skin)


def _is_deformed(mesh: Any, armature: Any) -> bool:
    bound = any(each.type == "ARMATURE" and each.object == armature for each in mesh.modifiers)
    bound |= mesh.parent == armature and mesh.parent_type == "ARMATURE"
    return bool(bound and mesh.users_scene and mesh.vertex_groups and mesh.data.vertices)


def _fingerprint(mesh: Any, matrix: Array) -> tuple:
    """What changes when a mesh is edited, moved, renamed, painted or given a modifier."""
    vertices = mesh.data.vertices
    checked = range(0, len(vertices), len(vertices) // _CHECKED + 1)
    return (
        _vertices(mesh.data).tobytes(),
        (matrix.round(4) + 0).tobytes(),
        *mesh.vertex_groups.keys(),
        *(each.type for each in _modifiers(mesh)),
        *(each.value for each in _shape_keys(mesh)),
        *((each.group, each.weight) for vertex in checked for each in vertices[vertex].groups),
    )


def _modifiers(mesh: Any) -> list[Any]:
    ignored = _SUBDIVIDING if len(mesh.data.vertices) > DENSE else set()
    return [each for each in mesh.modifiers if each.type in _SHAPING - ignored and each.show_viewport]


def _shape_keys(mesh: Any) -> list[Any]:
    """Those that shape the body: none, if they are animated."""
    keys = mesh.data.shape_keys
    still = keys and not (keys.animation_data and keys.animation_data.action)
    return [each for each in keys.key_blocks[1:] if each.value and not each.mute] if still else []


@contextmanager
def _shaped(meshes: Sequence[Any]) -> Iterator[list[Any]]:
    """The meshes at rest with their modifiers and shape keys applied, by way of copies in a scene of their own."""
    copies = {mesh: mesh.copy() for mesh in meshes if _modifiers(mesh) or _shape_keys(mesh)}
    if not copies:
        yield list(meshes)
        return
    scene: Any = bpy.data.scenes.new("IK-GAT Skin")
    try:
        for mesh, copy in copies.items():
            kept = {each.name for each in _modifiers(mesh)}
            for modifier in copy.modifiers[:]:
                if modifier.name not in kept:
                    copy.modifiers.remove(modifier)
                elif modifier.type in _SUBDIVIDING:
                    modifier.levels = min(modifier.levels, 1 if len(mesh.data.vertices) > DENSE / 10 else 2)
            copy.hide_viewport = False
            scene.collection.objects.link(copy)
        scene.view_layers[0].update()
        graph = scene.view_layers[0].depsgraph
        yield [copies[mesh].evaluated_get(graph) if mesh in copies else mesh for mesh in meshes]
    finally:
        bpy.data.batch_remove([*copies.values(), scene])


def _measure(armature: Any, rig: Rig, world: Array, meshes: Sequence[Any], matrices: Sequence[Array]) -> Rig:
    """Blender gives weights one vertex at a time, so only an even sample of the vertices is read."""
    places = [_vertices(mesh.data) @ at[:3, :3].T + at[:3, 3] for mesh, at in zip(meshes, matrices, strict=True)]
    roles = _roles(armature, rig, world)
    known = list(dict.fromkeys(roles.values()))
    points, first, rows = np.concatenate(places), 0, []
    chosen = sampling.thinned(points, rig)
    for mesh, own in zip(meshes, places, strict=True):
        columns = [known.index(roles[name]) if name in roles else -1 for name in mesh.vertex_groups.keys()]  # noqa: SIM118
        vertices = mesh.data.vertices
        for vertex in (chosen[(chosen >= first) & (chosen < first + len(own))] - first).tolist():
            rows.append(row := [0.0] * (len(known) + 1))  # The last column is for groups that are no bone's.
            for each in vertices[vertex].groups:
                row[columns[each.group] if each.group < len(columns) else -1] += each.weight
        first += len(own)
    weights = dict(zip(known, np.reshape(rows, (len(chosen), len(known) + 1)).T, strict=False))
    return sampling.skinned(rig, points[chosen], weights, stand_in=bool(armature.data.get(PLAIN)))


def _vertices(data: Any) -> Array:
    coordinates = np.empty(3 * len(data.vertices), np.float32)
    if len(coordinates):
        data.attributes["position"].data.foreach_get("vector", coordinates)
    return coordinates.reshape(-1, 3)


def _roles(armature: Any, rig: Rig, world: Array) -> dict[str, str]:
    """The role that each deforming bone moves with, or "" for a bone of hair, a cape or a prop."""
    role_of = {name: "" if role == "root" else role for role, name in rig.roles.items()}
    found: dict[Any, str | None] = {None: None}
    for bone in armature.data.bones:  # Parents come first.
        above = found[bone.parent] if bone.parent and bone.parent.name != rig.roles.get("root") else None
        if bone.name in role_of:
            found[bone] = role_of[bone.name]
        elif above == "" or sampling.is_loose(bone.name):
            found[bone] = ""
        else:  # On a control rig, constraints move the deforming bones, and their parents say nothing.
            found[bone] = above if bone.name in rig.names and not armature.pose.bones[bone.name].constraints else None
    deforming = [bone for bone in armature.data.bones if bone.use_deform]
    if lost := [bone for bone in deforming if found[bone] is None]:
        ends = np.array([(bone.head_local, bone.tail_local) for bone in lost])
        ends = Stance.of(rig).to_body(rotation.rotate(world[:3, :3], ends) + world[:3, 3])
        found |= zip(lost, sampling.nearest_roles(rig, ends), strict=True)
    return {bone.name: found[bone] or "" for bone in deforming}
