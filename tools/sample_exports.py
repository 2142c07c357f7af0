"""Writes each kind of export into a folder, and where Blender shows the bones and meshes."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.addon import quiet
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.formats import vrma
from blender_ikgat.formats.bvh.hierarchy import Y_UP
from blender_ikgat.formats.settings import ENGINES
from tools import synthetic

FRAMES = (1, 14, 40)
FPS = 30


def character() -> Any:
    """A mannequin at half size, with a box that it holds by a constraint and whose shape key is animated."""
    armature = mannequin.add(rigs.mannequin_for(), bpy.context)
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(-0.8, 0, 1.4))
    box: Any = bpy.context.object
    box.name, hold = "Box", box.constraints.new("CHILD_OF")
    hold.target, hold.subtarget = armature, "RightHand"
    box.shape_key_add(name="Basis")
    (lid := box.shape_key_add(name="Lid")).data[1].co.z += 0.4
    for frame, lid.value in ((FRAMES[0], 0), (FRAMES[-1], 1)):
        lid.keyframe_insert("value", frame=frame)
    bpy.context.view_layer.update()
    armature.scale, bpy.context.view_layer.objects.active = (0.5,) * 3, armature
    bpy.context.view_layer.update()
    return armature


def shown(armature: Any, frame: int) -> dict[str, Any]:
    """In metres with Y up: each bone's head, and the corners of the box round each mesh."""
    bpy.context.scene.frame_set(frame)
    bones = {bone.name: np.array(armature.matrix_world @ bone.head) @ Y_UP for bone in armature.pose.bones}
    meshes = {}
    for each in (each for each in bpy.context.evaluated_depsgraph_get().objects if each.type == "MESH"):
        points = np.array([each.matrix_world @ vertex.co for vertex in each.data.vertices]) @ Y_UP
        meshes[each.name] = [points.min(0).tolist(), points.max(0).tolist()]
    return {"time": (frame - 1) / FPS, "bones": {name: at.tolist() for name, at in bones.items()}, "meshes": meshes}


def main(folder: Path) -> None:
    ikgat.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, operators = FPS, bpy.ops.ikgat
    walk = ikgat.bake(synthetic.points_of(synthetic.walk(2, heading=1)))
    ikgat.write_bvh(take := folder / "source" / "Walk.bvh", walk.rig, walk.motion)
    armature = character()
    operators.import_points(filepath=str(take), bake=False)
    armature.ikgat.retargeting.root_motion = "root"
    operators.bake()
    human = {vrma.HUMAN_BONES[role]: name for role, name in walk.rig.roles.items() if role in vrma.HUMAN_BONES}
    moments = [shown(armature, frame) for frame in FRAMES]
    (folder / "shown.json").write_text(json.dumps({"clip": "Walk", "humanBones": human, "moments": moments}))
    for armature.ikgat.exporting.engine in ENGINES:
        for suffix in ("glb", "fbx"):
            operators.export(filepath=str(folder / f"{armature.ikgat.exporting.engine}.{suffix}"))
    armature.ikgat.exporting.mesh = False
    for name in ("no_mesh.glb", "no_mesh.fbx", "walk.vrma"):
        operators.export(filepath=str(folder / name))


if __name__ == "__main__":
    with quiet.quietly():
        main(Path(sys.argv[1]).resolve())
    os._exit(0)  # Blender can hang on its way out.
