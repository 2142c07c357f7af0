"""A picture of a baked character at several frames, side by side. It renders with no screen."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterable
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Vector
from PIL import Image


def strip(
    armature: bpy.types.Object,
    frames: Iterable[int],
    path: Path,
    heading: float = 50,
    size: tuple[int, int] = (240, 400),
    headroom: float = 0.0,
) -> None:
    """The camera follows `armature`, from `heading` degrees to the left of -Y. It stays in the scene, with a floor."""
    scene = bpy.context.scene
    camera = scene.camera = scene.camera or stage(scene)
    camera.rotation_euler = Euler((math.radians(80), 0, math.radians(heading)))
    scene.render.resolution_x, scene.render.resolution_y = size
    height = headroom + max((armature.matrix_world @ bone.tail_local).z for bone in armature.data.bones)
    tiles = []
    with tempfile.TemporaryDirectory() as scratch:
        for frame in frames:
            scene.frame_set(frame)
            x, y, _ = _middle(armature)
            camera.location = Vector((x, y, height / 2)) + camera.rotation_euler.to_matrix() @ Vector(
                (0, 0, 3 * height)
            )
            tiles.append(rendered(frame, Path(scratch)))
    Image.fromarray(np.hstack(tiles)).save(path, optimize=True)


def _middle(armature: bpy.types.Object) -> np.ndarray:
    """Of the box round its meshes, as they are posed."""
    meshes = (each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in armature.children_recursive)
    corners = np.array([m.matrix_world @ Vector(c) for m in meshes if m.type == "MESH" for c in m.bound_box])
    return (corners.min(0) + corners.max(0)) / 2


def rendered(frame: int, scratch: Path) -> np.ndarray:
    bpy.context.scene.frame_set(frame)
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(scratch / "tile.png"))
    return np.array(Image.open(scratch / "tile.png").convert("RGB"))


def stage(scene: bpy.types.Scene) -> bpy.types.Object:
    """Adds a floor and a camera, and returns that."""
    scene.render.engine = "BLENDER_WORKBENCH"  # type: ignore[assignment]
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    scene.render.dither_intensity, scene.view_settings.exposure = 0, 1.0
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.color = (0.16, 0.18, 0.22)
    floor = bpy.data.objects.new("Floor", _chequer())
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.lens = 88
    for each in (floor, camera):
        scene.collection.objects.link(each)
    return camera


def _chequer() -> bpy.types.Mesh:
    """Squares of half a metre, against which a sliding or floating foot shows."""
    mesh, squares = bpy.data.meshes.new("Floor"), np.mgrid[-30:30, -30:30].reshape(2, -1).T
    corners = np.pad(squares[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)], ((0, 0), (0, 0), (0, 1))) / 2
    mesh.from_pydata(corners.reshape(-1, 3).tolist(), [], np.arange(4 * len(squares)).reshape(-1, 4).tolist())
    mesh.polygons.foreach_set("material_index", (squares.sum(1) % 2).tolist())
    for shade in (0.5, 0.6):
        mesh.materials.append(bpy.data.materials.new("Floor"))
        mesh.materials[-1].diffuse_color = (shade, 1.05 * shade, 1.15 * shade, 1)
    return mesh
