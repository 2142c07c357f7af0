"""Export from Pose mode while looking through the camera: the window and the scene must be as they were.

$CHARACTER may name a glTF file to export in place of the mannequin.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

import bpy

from blender_ikgat.formats import glb
from tools import synthetic
from tools.plain_csv import write_csv
from tools.window.driver import Waits, Window


def script(window: Window) -> Waits:
    operators, space = bpy.ops.ikgat, window.view.spaces.active
    with tempfile.TemporaryDirectory() as scratch:
        write_csv(synthetic.points_of(synthetic.walk(2)), take := Path(scratch, "Walk.csv"))
        with window.in_view():
            bpy.ops.object.camera_add(location=(0, -7, 1), rotation=(1.57, 0, 0))
            bpy.context.scene.camera = bpy.context.object
            if os.environ.get("CHARACTER"):
                bpy.ops.import_scene.gltf(filepath=os.environ["CHARACTER"], disable_bone_shape=True)
            operators.import_points(filepath=str(take), bake=True)
            bpy.ops.object.mode_set(mode="POSE")
        space.region_3d.view_perspective = "CAMERA"
        bpy.context.scene.frame_set(20)
        yield 0.5
        before = _state(window)
        for suffix in ("glb", "fbx", "vrma"):
            with window.in_view():
                operators.export(filepath=f"{scratch}/hero.{suffix}")
            yield 0.3
            assert _state(window) == before, f"the {suffix} export leaves all as it was"
        assert glb.Model.read(Path(scratch, "hero.glb")).document["animations"][0]["name"] == "Walk"
    yield from window.screenshot("export")


def _state(window: Window) -> Any:
    space, armature = window.view.spaces.active, window.window.view_layer.objects.active
    view = window.window.scene, window.window.scene.frame_current, space.camera, space.region_3d.view_perspective
    blocks = [getattr(bpy.data, kind).keys() for kind in ("objects", "meshes", "scenes", "armatures", "shape_keys")]
    return view, blocks, armature, armature.mode, [bone.matrix.copy() for bone in armature.pose.bones]
