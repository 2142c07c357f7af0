"""Every test here starts in an empty scene at 30 frames a second, with the add-on registered."""

import bpy
import numpy as np
import pytest

import blender_ikgat
from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import keys
from blender_ikgat.addon.operators import base
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import Rig, default_body
from blender_ikgat.core.steps import finish
from tools import synthetic
from tools.plain_csv import write_csv


@pytest.fixture(scope="session", autouse=True)
def registered():
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()


@pytest.fixture(autouse=True)
def scene(registered):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    return bpy.context.scene


@pytest.fixture
def add_armature():
    """`add_armature(rig=None, name="Rig")`: an active armature object. By default its bones are named by role."""

    def add(rig=None, name="Rig"):
        if rig is None:
            body = default_body()
            rest = np.tile(np.eye(4), (len(body.roles), 1, 1))
            rest[:, :3, :3], rest[:, :3, 3] = body.frames, body.rest
            rig = Rig(body.roles, body.parents, rest)
        armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
        bpy.context.scene.collection.objects.link(armature)
        bpy.context.view_layer.objects.active = armature
        armature.select_set(True)
        bpy.ops.object.mode_set(mode="EDIT")
        for bone_name, parent, rest in zip(rig.names, rig.parents, rig.rest, strict=True):
            bone = armature.data.edit_bones.new(bone_name)
            bone.head, bone.tail = rest[:3, 3], rest[:3, 3] + 0.1 * rotation.unit(rest[:3, 1])
            bone.align_roll(rest[:3, 2])
            bone.parent = armature.data.edit_bones[rig.names[parent]] if parent >= 0 else None
            bone.use_inherit_rotation = bone_name not in rig.detached
        bpy.ops.object.mode_set(mode="OBJECT")
        return armature

    return add


@pytest.fixture
def add_empties():
    """`add_empties(points, name="Mocap")`: a collection keyed once a frame from 1, with the scene's range to match."""

    def add(points, name="Mocap"):
        collection, frames = bpy.data.collections.new(name), 1.0 + np.arange(len(points.times))
        bpy.context.scene.collection.children.link(collection)
        for point, track in zip(points.names, points.positions.swapaxes(0, 1), strict=True):
            empty = bpy.data.objects.new(point, None)
            collection.objects.link(empty)
            channels = [keys.Channel("location", "Take", frames, track)]
            if point in points.turns:
                empty.rotation_mode = "QUATERNION"
                turns = rotation.continuous(rotation.to_quaternion(points.turns[point]))
                channels.append(keys.Channel("rotation_quaternion", "Take", frames, turns))
            compat.assign(empty.animation_data_create(), finish(keys.new_action(point, empty, channels)))
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, len(frames)
        bpy.context.scene.frame_set(1)
        return collection

    return add


@pytest.fixture
def walk():
    """Points of a two-second walk."""
    return synthetic.points_of(synthetic.walk(2.0))


@pytest.fixture
def character(add_armature, add_empties, walk):
    """An active armature whose source is that walk, ready to bake."""
    armature = add_armature()
    armature.ikgat.source = add_empties(walk)
    return armature


@pytest.fixture
def drop(tmp_path):
    """`drop(name=seconds, ...)`: imports and bakes walks, and gives the character."""

    def run(**seconds):
        for number, (name, length) in enumerate(seconds.items()):
            write_csv(synthetic.points_of(synthetic.walk(length, heading=number)), tmp_path / f"{name}.csv")
        bpy.ops.ikgat.import_points(directory=str(tmp_path), files=[{"name": f"{n}.csv"} for n in seconds], bake=True)
        return base.character(bpy.context)

    return run


@pytest.fixture
def played():
    """`played(armature, frames=the scene's)`: (T, 4, 4) world matrices by bone name, as Blender plays them."""

    def play(armature, frames=None):
        scene, matrices = bpy.context.scene, []
        for frame in range(scene.frame_start, scene.frame_end + 1) if frames is None else frames:
            scene.frame_set(int(frame))
            matrices.append([armature.matrix_world @ bone.matrix for bone in armature.pose.bones])
        return dict(zip(armature.pose.bones.keys(), np.array(matrices).swapaxes(0, 1), strict=True))

    return play
