import bpy
import numpy as np
import pytest

from blender_ikgat.addon import compat
from blender_ikgat.addon.posing.drag import Drag
from blender_ikgat.addon.posing.handles import Handles
from blender_ikgat.core.skeleton import Rig
from tests.rigs.builds import build

BY = (-0.3, -0.3, -0.1)


def at(armature, name):
    bpy.context.view_layer.update()
    found = Handles(armature)
    return np.array(found.position(found.roles.get(name, name)))


def matrices(armature):
    bpy.context.view_layer.update()
    return np.array([bone.matrix for bone in armature.pose.bones])


@pytest.fixture
def robot(add_armature):
    rest = np.tile(np.eye(4), (4, 1, 1))
    rest[:, 1, 3] = 0.1 * np.arange(4)
    return add_armature(Rig(("a", "b", 'c "]', "d"), (-1, 0, 1, 2), rest))


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("kind", ["unreal5", "biped"])
def test_a_handle_goes_where_it_is_dragged_and_the_feet_stay(add_armature, kind, mode):
    armature = add_armature(build(kind, droop=20)[0])
    armature.rotation_euler.z, armature.location, armature.scale = 0.3, (1, 2, 3), (1.5, 1.5, 1.5)
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    armature.pose.bones[0].scale, armature.pose.bones[0].location = (1.2, 1.2, 1.2), (0.1, 0.2, 0.3)
    hand, foot = at(armature, "left_hand"), at(armature, "left_foot")
    for _ in range(2):
        assert bpy.ops.ikgat.pose(bone="left_hand", offset=BY) == {"FINISHED"}
    assert np.allclose(at(armature, "left_hand"), hand + 2 * np.array(BY), atol=2e-3)
    assert np.allclose(at(armature, "left_foot"), foot, atol=2e-3)
    assert armature.animation_data is None


def test_pins_are_set_and_cleared(add_armature):
    armature = add_armature()
    bpy.ops.ikgat.pin(bone="left_hand")
    hand, foot = at(armature, "left_hand"), at(armature, "left_foot")
    bpy.ops.ikgat.pose(bone="hips", offset=(0.1, 0, -0.2))
    assert np.allclose(at(armature, "left_hand"), hand, atol=1e-3)
    bpy.ops.ikgat.pin(pinned=False)
    bpy.ops.ikgat.pose(bone="hips", offset=(0, 0, 1))
    assert np.allclose(at(armature, "left_foot"), np.add(foot, (0, 0, 1)), atol=0.01)


def test_a_handle_is_turned_about_the_worlds_axes(add_armature):
    armature = add_armature()
    before = armature.pose.bones["head"].matrix.to_quaternion()
    bpy.ops.ikgat.pose(bone="head", turn=(0, 0, 0.7))
    bpy.context.view_layer.update()
    turned = armature.pose.bones["head"].matrix.to_quaternion() @ before.inverted()
    assert np.allclose(turned.to_euler(), (0, 0, 0.7), atol=5e-3)


def test_cancelling_restores_the_pose_and_clears_the_marks(add_armature):
    armature = add_armature()
    bpy.ops.ikgat.pose(bone="left_hand", offset=BY)
    before, drag = matrices(armature), Drag(armature, "head")
    drag.move((0, 0, 5), (0, 0, 0))
    assert Handles(armature).missed("head").z > 6
    drag.cancel()
    assert np.array_equal(matrices(armature), before) and Handles(armature).missed("head") is None


def test_auto_keying_keeps_the_pose_and_replace_adds_no_key(add_armature, scene):
    armature = add_armature()
    scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = True
    bpy.ops.ikgat.pose(bone="left_hand", offset=(-0.05, 0, 0))
    assert not compat.playing(armature.animation_data)
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    bpy.ops.ikgat.pose(bone="left_hand", offset=BY)
    keyed = matrices(armature)
    scene.tool_settings.auto_keying_mode = "REPLACE_KEYS"
    scene.frame_set(10)
    bpy.ops.ikgat.pose(bone="left_hand", offset=(0, 0, 0.05))
    assert {key.co.x for curve in compat.playing(armature.animation_data) for key in curve.keyframe_points} == {1}
    scene.frame_set(1)
    name = armature.pose.bones.find("left_hand")
    assert np.allclose(matrices(armature)[name], keyed[name], atol=0.01)


@pytest.mark.parametrize("solver", ["optimise", "jacobian", "ccd", "fabrik", "analytic"])
def test_any_chain_is_posed_within_its_bones_ik_limits(robot, solver):
    robot.ikgat_posing.solver, base = solver, robot.pose.bones["a"]
    base.lock_ik_y = base.lock_ik_z = base.use_ik_limit_x = True
    base.ik_min_x, base.ik_max_x, base.rotation_mode = 0, 0.1, "XYZ"
    assert Handles(robot).shown() == list(robot.pose.bones.keys())
    bpy.ops.ikgat.pose(bone="d", offset=(0.1, -0.2, 0.15))
    assert np.allclose(at(robot, "d"), (0.1, 0.2, 0.15), atol=1e-3)
    assert -1e-6 < base.rotation_euler.x < 0.1 + 1e-6 and np.allclose(base.rotation_euler[1:], 0, atol=1e-6)


def test_a_selected_finger_has_a_handle_that_leaves_the_body_alone(add_armature):
    armature = add_armature(build("mixamo")[0])
    tip = Handles(armature).roles["left_index3"]
    for bone in armature.pose.bones:
        compat.select(bone, bone.name == tip)
    assert tip in Handles(armature).shown()
    hand, start = at(armature, "left_hand"), at(armature, tip)
    bpy.ops.ikgat.pose(bone=tip, offset=(-0.04, 0, -0.04))
    assert np.allclose(at(armature, tip), np.add(start, (-0.04, 0, -0.04)), atol=1e-3)
    assert np.array_equal(at(armature, "left_hand"), hand)


@pytest.mark.parametrize("sparse", [False, True], ids=["baked", "sparse bezier"])
@pytest.mark.parametrize("frame", [2, 30])
def test_a_correction_fades_into_the_action_and_leaves_the_rest(character, played, scene, sparse, frame):
    character.pose.bones["left_upper_arm"].rotation_mode = "YZX"
    bpy.ops.ikgat.bake()
    for curve in compat.playing(character.animation_data) if sparse else ():
        for key in reversed(curve.keyframe_points):
            key.interpolation = "BEZIER"
            if key.co.x % 7 != 1:
                curve.keyframe_points.remove(key, fast=True)
        curve.auto_smoothing = "CONT_ACCEL"
        curve.update()
    before, settings = played(character, range(-5, 70)), character.ikgat_posing
    settings.correct, settings.after, settings.fade = True, 3, 5
    scene.frame_set(frame)
    bpy.ops.ikgat.pose(bone="left_hand", offset=(0, -0.1, 0.2))
    after, now = played(character, range(-5, 70)), frame + 5
    change = (after["left_hand"] - before["left_hand"])[:, :3, 3]
    assert np.allclose(change[now : now + 4], (0, -0.1, 0.2), atol=1e-3)
    assert change[now + 6, 2] == pytest.approx(0.1, abs=2e-3)
    assert np.allclose(after["left_foot"], before["left_foot"], atol=1e-3)
    outside = np.r_[: (now - 5) * (frame > 6), now + 9 : 75]
    assert all(np.allclose(after[name][outside], before[name][outside], atol=1e-4) for name in before)


def test_a_rigify_rig_left_in_ik_is_posed_by_its_fk_controls(scene):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]

    def head(name):
        bpy.context.view_layer.update()
        return np.array(rig.pose.bones[name].head)

    hand, foot, drag = head("DEF-hand.L"), head("DEF-foot.L"), Drag(rig, "left_hand")
    drag.move(BY, (0, 0, 0))
    drag.cancel()
    assert rig.pose.bones["upper_arm_parent.L"]["IK_FK"] == 0
    bpy.ops.ikgat.pose(bone="left_hand", offset=(-0.3, -0.6, 0))
    assert np.allclose(head("DEF-hand.L"), np.add(hand, (-0.3, -0.6, 0)), atol=3e-3)
    assert np.allclose(head("DEF-foot.L"), foot, atol=3e-3)
    bpy.ops.preferences.addon_disable(module="rigify")


def test_what_cannot_be_posed_is_refused_and_unchanged(add_armature):
    armature = add_armature()
    before = matrices(armature)
    with pytest.raises(RuntimeError, match="no handle on 'wing'"):
        bpy.ops.ikgat.pose(bone="wing", offset=BY)
    with pytest.raises(RuntimeError, match="no bone or role called 'wing'"):
        bpy.ops.ikgat.pin(bone="wing")
    armature.ikgat_posing.correct = True
    with pytest.raises(RuntimeError, match="plays no action"):
        bpy.ops.ikgat.pose(bone="head", offset=BY)
    assert np.array_equal(matrices(armature), before)


def test_what_was_placed_stays_until_it_is_let_go(add_armature):
    armature = add_armature()
    bpy.ops.ikgat.pose(bone="hips", offset=(0, 0.4, -0.45))
    seat = at(armature, "hips")
    bpy.ops.ikgat.pose(bone="left_hand", offset=(-0.4, -0.8, 0))
    assert np.allclose(at(armature, "hips"), seat, atol=2e-3)
    bpy.ops.ikgat.pin(bone="hips", pinned=False)
    bpy.ops.ikgat.pose(bone="left_hand", offset=(0, -0.4, 0))
    assert not np.allclose(at(armature, "hips"), seat, atol=0.02)


def test_a_pose_is_keyed_with_nothing_selected(add_armature, scene):
    armature = add_armature()
    bpy.ops.ikgat.pose(bone="left_hand", offset=BY)
    wanted = matrices(armature)
    bpy.ops.ikgat.key_pose()
    bpy.ops.ikgat.pose(bone="hips", offset=BY)
    scene.frame_set(2)
    assert np.allclose(matrices(armature), wanted, atol=1e-5)


def test_a_drag_on_a_baked_take_is_kept_as_a_correction(character, scene):
    bpy.ops.ikgat.bake()
    scene.frame_set(20)
    wanted = at(character, "left_hand") + np.array([0, 0, 0.2])
    bpy.ops.ikgat.pose(bone="left_hand", offset=(0, 0, 0.2))
    bpy.ops.ikgat.bake()
    scene.frame_set(20)
    assert len(character.ikgat.corrections) == 1 and np.allclose(at(character, "left_hand"), wanted, atol=3e-3)


def test_x_mirror_moves_the_twin(add_armature):
    armature = add_armature()
    armature.pose.use_mirror_x = True
    bpy.ops.ikgat.pose(bone="left_hand", offset=BY)
    assert np.allclose(at(armature, "right_hand"), at(armature, "left_hand") * (-1, 1, 1), atol=1e-3)
    assert Handles(armature).title("left_hand") == "Left Hand"


def played_at(armature, name, frames):
    return np.array([bpy.context.scene.frame_set(frame) or at(armature, name) for frame in frames])


@pytest.mark.parametrize(("mode", "auto"), [("QUATERNION", False), ("ZXY", False), ("QUATERNION", True)])
def test_pinned_feet_hold_between_keyed_poses_however_those_change(add_armature, mode, auto):
    armature, scene = add_armature(), bpy.context.scene
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    feet = {name: at(armature, name) for name in ("left_foot", "right_toe")}
    bpy.ops.ikgat.key_pose()
    scene.tool_settings.use_keyframe_insert_auto, hips = auto, {}
    for frame, offset in ((13, (0, 0.2, -0.4)), (25, (0.1, -0.2, 0.25)), (13, (-0.1, 0, 0.1)), (7, (0.1, 0, -0.05))):
        scene.frame_set(frame)
        bpy.ops.ikgat.pose(bone="hips", offset=offset)
        hips[frame] = at(armature, "hips")
        auto or bpy.ops.ikgat.key_pose()
        for name, place in feet.items():
            assert np.abs(played_at(armature, name, range(1, 26)) - place).max() < 0.005
    assert np.allclose(played_at(armature, "hips", hips), list(hips.values()), atol=1e-4)
    curves = compat.playing(armature.animation_data)
    assert {key.co.x for curve in curves for key in curve.keyframe_points if key.type != "GENERATED"} == {1, 7, 13, 25}


def test_a_foot_that_steps_between_two_poses_is_left_to_its_curves(add_armature):
    armature = add_armature()
    bpy.ops.ikgat.key_pose()
    bpy.context.scene.frame_set(11)
    bpy.ops.ikgat.pose(bone="left_foot", offset=(0, -0.3, 0.3))
    bpy.ops.ikgat.key_pose()
    assert (np.diff(played_at(armature, "left_foot", range(1, 12))[:, 1]) < 0).all()
    thigh = armature.pose.bones[Handles(armature).roles["left_thigh"]].path_from_id()
    assert {len(c.keyframe_points) for c in compat.playing(armature.animation_data) if thigh in c.data_path} == {2}
