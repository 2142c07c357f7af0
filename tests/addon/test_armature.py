import csv

import bpy
import numpy as np
import pytest

from blender_ikgat import pipeline, rigs
from blender_ikgat.addon import headless
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.edits.settings import Retargeting
from tests.rigs.builds import build, placed, scrambled
from tests.rigs.takes import retargeted
from tools import synthetic


def bake(armature, source):
    armature.ikgat.source = source
    bpy.context.view_layer.objects.active = armature
    assert bpy.ops.ikgat.bake() == {"FINISHED"}


def warnings(armature):
    bpy.context.view_layer.update()
    rig = rigs.recognise(armatures.read(armature))
    motion = retargeted(synthetic.walk(0.2, body=rigs.body_of(rig)), rig, hand_pose="keep")
    return " ".join(note.text for note in armatures.finish(armature, rig, motion, Retargeting()).notes)


def test_a_turned_scaled_and_parented_armature_moves_as_an_applied_copy_does(add_armature, add_empties, walk, played):
    rig, source = build("mixamo", droop=40)[0], add_empties(walk)
    holder = bpy.data.objects.new("Holder", None)
    bpy.context.scene.collection.objects.link(holder)
    holder.location, holder.rotation_euler.z = (1, 2, 0), np.radians(30)
    applied, imported = (
        add_armature(placed(rig, (0, 0, 30), shift=(1, 2, 0))),
        add_armature(placed(rig, (-90, 0, 0), 100)),
    )
    imported.parent, imported.rotation_euler.x, imported.scale = holder, np.pi / 2, (0.01,) * 3
    bpy.context.view_layer.update()
    before = armatures.read(imported).rest
    for armature in (applied, imported):
        bake(armature, source)
    one, other = played(applied), played(imported)
    assert max(np.abs(one[name][:, :3, 3] - other[name][:, :3, 3]).max() for name in rig.names) < 0.001
    assert np.array_equal(armatures.read(imported).rest, before)


@pytest.mark.parametrize("kind", ["biped", "mmd", "smpl"])
def test_blender_plays_odd_bones_as_they_were_baked(add_armature, add_empties, walk, played, kind):
    rig, roles = build(kind)
    armature = add_armature(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for role in ("head", "left_upper_arm", "right_foot"):
        bones[roles[role]].use_inherit_rotation = False
    bones[roles["hips"]].use_local_location = False
    if kind == "smpl":
        bones[roles["root"]].tail = bones[roles["hips"]].head
        bones[roles["hips"]].use_connect, bones[roles["root"]].use_local_location = True, False
    bpy.ops.object.mode_set(mode="OBJECT")
    bake(armature, add_empties(walk))
    expected = pipeline.bake(walk, armatures.read(armature))
    pose, matrices = rigs.pose_of(expected.rig, expected.motion), played(armature)
    joints = np.stack([matrices[roles[role]][:, :3, 3] for role in pose.body.roles], 1)
    assert np.abs(joints - pose.positions()).max() < 0.001


def test_constraints_and_drivers_that_defeat_a_bake_are_named(add_armature):
    armature, target = add_armature(build("mixamo")[0]), bpy.data.objects.new("Target", None)
    bones = armature.pose.bones

    def constrain(bone, kind, name, **values):
        constraint = bones[f"mixamorig:{bone}"].constraints.new(kind)
        for key, value in {"name": name, "target": target, **values}.items():
            setattr(constraint, key, value)

    constrain("Head", "DAMPED_TRACK", "Off", enabled=False)
    constrain("Neck", "DAMPED_TRACK", "Faded", influence=0)
    constrain("LeftHandIndex3", "IK", "Fingertip", chain_count=3)
    assert not warnings(armature)
    constrain("Head", "DAMPED_TRACK", "Look")
    constrain("LeftToe_End", "IK", "Leg IK", chain_count=4)
    bones["mixamorig:Spine"].driver_add("rotation_quaternion", 1)
    armature.constraints.new("COPY_LOCATION").target = target
    said = warnings(armature)
    for phrase in ("'Look' on the bone 'mixamorig:Head'", "'Leg IK'", "driver on rotation_quaternion", "on the object"):
        assert phrase in said


def test_twist_bones_that_the_rig_turns_itself_are_left_to_it(add_armature):
    armature = add_armature(build("unreal5")[0])
    armature.pose.bones["lowerarm_twist_01_l"].driver_add("rotation_quaternion", 2)
    keyed = rigs.Binding(rigs.recognise(armatures.read(armature))).names
    assert "lowerarm_twist_01_l" not in keyed
    assert "lowerarm_twist_01_r" in keyed
    assert not warnings(armature)


def test_uneven_scale_is_warned_of(add_armature):
    armature = add_armature()
    armature.scale.z = 1.3
    assert "scaled unevenly" in warnings(armature)


def test_each_sample_gets_its_known_map_and_the_same_with_random_names(shared):
    for row in csv.DictReader((shared / "samples/rigs.tsv").read_text().splitlines(), delimiter="\t"):
        rig = armatures.read(headless.open_character(shared / "samples/rigs" / row["file"], pipeline.Settings()))
        roles = rigs.recognise(rig).roles
        assert {role: roles[role] for role in row if role in roles} == {role: row[role] for role in list(row)[3:18]}
        nameless, names = scrambled(rig)
        assert {role: names[name] for role, name in rigs.recognise(nameless).roles.items()} == roles
