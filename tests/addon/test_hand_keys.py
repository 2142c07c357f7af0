"""Keys that the user sets in a baked action outlast every later bake."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion

from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import baked_keys, hand_keys
from blender_ikgat.core import rotation

from .scenes import heads, keyed_range, reopen

FRAMES = range(1, 61)


def key_arm(armature, frame, bone="RightArm"):
    bpy.context.scene.frame_set(frame)
    armature.pose.bones[bone].rotation_quaternion @= Quaternion((1, 0, 0), 1)
    armature.pose.bones[bone].keyframe_insert("rotation_quaternion")


def arm_curves(armature):
    return [curve for curve in compat.playing(armature.animation_data) if '"RightArm"' in curve.data_path]


def set_key(armature):
    key_arm(armature, 20)


def thin_out(armature):
    key_arm(armature, 20)
    for curve in arm_curves(armature):
        for key in reversed(curve.keyframe_points):
            key.interpolation = "BEZIER" if 10 <= key.co.x <= 30 else key.interpolation
            if 10 < key.co.x < 30 and key.co.x != 20:
                curve.keyframe_points.remove(key)


def drag_handle(armature):
    key = arm_curves(armature)[1].keyframe_points[1]
    key.interpolation, key.handle_right_type = "BEZIER", "FREE"
    key.handle_right.y += 0.5


def own_curve(armature):
    for frame, armature.pose.bones["RightHand"].location.x in ((5, 0), (20, 0.2)):
        armature.pose.bones["RightHand"].keyframe_insert("location", frame=frame)


def modifier(armature):
    arm_curves(armature)[1].modifiers.new("NOISE")


def delete_curves(armature):
    for curve in arm_curves(armature):
        compat.remove_curve(armature.animation_data.action, curve)
    armature.pose.bones["RightArm"].rotation_quaternion = (1, 0, 0, 0)


@pytest.mark.parametrize("reduce", [False, True])
@pytest.mark.parametrize("edit", [set_key, thin_out, drag_handle, own_curve, modifier, delete_curves])
def test_an_edit_outlasts_a_correction_a_bake_and_saving(drop, tmp_path, edit, reduce):
    armature = drop(Amble=2)
    armature.ikgat.output.reduce, armature.ikgat.output.destination = reduce, "replace"
    bpy.ops.ikgat.bake()
    assert not hand_keys.exist(armature.animation_data.action, armature)
    edit(armature)
    armature.animation_data.action.update_tag()
    wanted, other = (heads(armature, bone, FRAMES) for bone in ("RightHand", "LeftHand"))
    assert hand_keys.exist(armature.animation_data.action, armature)
    bpy.ops.ikgat.add_correction(role="left_hand", frame=50, offset=(0, 0, 0.1))
    assert (heads(armature, "LeftHand", [50]) - other[49])[0, 2] == pytest.approx(0.1, abs=0.02)
    armature = reopen(tmp_path / "a.blend")
    bpy.ops.ikgat.remove_correction(index=0)
    assert heads(armature, "RightHand", FRAMES) == pytest.approx(wanted, abs=0.01 if reduce else 1e-4)
    assert bpy.data.actions.keys() == ["Amble"]


@pytest.mark.parametrize(
    ("change", "frame"), [("render.fps = 60", 41), ("retargeting.speed = 2", 11), ("output.use_start = True", 121)]
)
def test_a_key_stays_on_its_moment_of_the_source(drop, scene, change, frame):
    key_arm(armature := drop(Amble=2), 21)
    wanted, armature.ikgat.output.start = heads(armature, "RightHand", [21]), 101
    group, name, value = change.replace(" = ", ".").split(".")
    setattr(getattr(scene if group == "render" else armature.ikgat, group), name, value == "True" or int(value))
    bpy.ops.ikgat.bake()
    assert heads(armature, "RightHand", [frame]) == pytest.approx(wanted, abs=0.02)


def test_a_key_that_a_trim_leaves_out_comes_back_with_its_frames(drop):
    key_arm(armature := drop(Amble=2), 20)
    own_curve(armature)
    wanted, output = heads(armature, "RightHand", FRAMES), armature.ikgat.output
    for output.use_range, output.frame_start, keyed in (
        (True, 31, (31, 60)),
        (True, 20, (20, 60)),
        (False, 1, (1, 60)),
    ):
        bpy.ops.ikgat.bake()
        assert keyed_range(armature) == keyed
    assert heads(armature, "RightHand", FRAMES) == pytest.approx(wanted, abs=1e-4)


def test_a_key_outlasts_a_bake_that_gives_its_quaternion_the_other_sign(drop):
    armature = drop(Amble=2)
    for curve in arm_curves(armature):
        baked_keys.write(curve, baked_keys.read(curve) * [1, -1, 1, -1, 1, -1, *[1] * 8])
    baked_keys.record(armature.animation_data.action, armature)
    key_arm(armature, 20)
    wanted = heads(armature, "RightHand", FRAMES)
    bpy.ops.ikgat.bake()
    assert heads(armature, "RightHand", FRAMES) == pytest.approx(wanted, abs=1e-4)


def test_keys_go_with_a_duplicate_survive_deleting_the_take_and_can_be_cleared(drop):
    plain = heads(armature := drop(Amble=2), "RightHand", [20])
    key_arm(armature, 20)
    bpy.ops.ikgat.duplicate_take()
    bpy.ops.ikgat.bake()
    assert rotation.length(heads(armature, "RightHand", [20]) - plain) > 0.2
    bpy.ops.ikgat.clear_hand_keys()
    assert heads(armature, "RightHand", [20]) == pytest.approx(plain, abs=1e-5)
    armature.ikgat.active_take = 0
    bpy.ops.ikgat.delete_take()
    assert bpy.data.actions["Amble"].use_fake_user


def test_a_key_on_rigifys_ik_hand_and_its_switch_outlast_a_trim(drop, scene):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    (rig := bpy.data.objects["rig"]).ikgat.retargeting.rigify_ik = True
    plain, bones = heads(drop(Amble=1), "DEF-hand.R", [20]), rig.pose.bones
    bones["upper_arm_parent.R"]["IK_FK"] = 0.0
    bones["upper_arm_parent.R"].keyframe_insert('["IK_FK"]', frame=1)
    bones["hand_ik.R"].matrix = Matrix.Translation((0, 0, 0.2)) @ bones["hand_ik.R"].matrix
    bones["hand_ik.R"].keyframe_insert("location")
    rig.ikgat.output.use_range, rig.ikgat.output.frame_start = True, 10
    bpy.ops.ikgat.bake()
    assert heads(rig, "DEF-hand.R", [20]) - plain == pytest.approx(np.array([[0, 0, 0.2]]), abs=0.01)


def test_keys_in_both_takes_are_in_their_join(drop, scene):
    def bend(frame):
        scene.frame_set(frame)
        return np.array(armature.pose.bones["RightArm"].rotation_quaternion)

    armature, wanted = drop(Amble=2, Stride=2), []
    for armature.ikgat.active_take, frame in ((0, 10), (1, 50)):
        key_arm(armature, frame)
        wanted.append(bend(frame))
    bpy.ops.ikgat.join_takes(first=0, second=1)
    assert np.array([bend(10), bend(scene.frame_end - 10)]) == pytest.approx(np.array(wanted), abs=0.02)
