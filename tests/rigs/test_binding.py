from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Motion
from blender_ikgat.core.skeleton import LEFT, UP
from tests.rigs.builds import BUILDS, LOOSE, build, placed
from tests.rigs.takes import contorted, heads, still, turn_of


def keyed(binding, pose):
    quaternions, offsets = binding.channels(pose.turns, pose.hips)
    channels = ((binding.names, quaternions), (binding.moved, offsets))
    return Motion(*(dict(zip(names, values.swapaxes(0, 1), strict=True)) for names, values in channels), 30)


def assert_plays(rig, seed=0):
    binding = rigs.Binding(rig)
    pose = contorted(binding.body, seed=seed)
    motion = keyed(binding, pose)
    played = heads(rig, motion)
    joints = np.stack([played[role] for role in pose.body.roles], 1)
    assert np.allclose(joints, pose.positions() + binding.stance.floor * UP, atol=1e-6)
    back = rigs.pose_of(rig, motion)
    assert np.allclose(back.turns, pose.turns, atol=1e-6)
    assert np.allclose(back.hips, pose.hips, atol=1e-6)


@pytest.mark.parametrize("kind", [*BUILDS, *LOOSE])
def test_every_structure_puts_every_joint_where_the_pose_has_it(kind):
    assert_plays(rigs.recognise(build(kind, droop=45)[0]))


@given(
    st.tuples(*[st.floats(-180, 180)] * 3),
    st.sampled_from([0.01, 1, 30, -1]),
    st.tuples(*[st.floats(-9, 9)] * 3),
    st.integers(0, 99),
)
def test_so_does_any_object_transform_and_any_roll(turn, scale, shift, seed):
    assert_plays(rigs.recognise(placed(build("biped", seed=seed)[0], turn, scale, shift)), seed)


def test_so_do_bones_that_do_not_inherit_rotation():
    rig = rigs.recognise(build("daz")[0])
    assert_plays(replace(rig, detached=frozenset(["head", "lShldrBend", "rFoot", "pelvis", "lForearmTwist"])))


def test_hips_that_are_connected_travel_by_the_bone_above():
    rig = replace(rigs.recognise(build("smpl")[0]), connected=frozenset(["m_avg_Pelvis"]))
    assert rigs.Binding(rig).moved == ("m_avg_root",)
    assert_plays(rig)


def test_deform_bones_that_an_export_cut_off_ride_on_the_body():
    rig = rigs.recognise(build("rigify_export")[0])
    binding = rigs.Binding(rig)
    world = keyed(binding, contorted(binding.body)).play(rig) @ np.linalg.inv(rig.rest)
    for rider, carrier in (("DEF-jaw", "head"), ("DEF-breast.R", "chest")):
        assert np.allclose(world[:, rig.index(rider)], world[:, rig.index(rig.roles[carrier])], atol=1e-6)


def test_a_plain_rig_gets_no_location_but_the_hips():
    assert rigs.Binding(rigs.recognise(build("mixamo")[0])).moved == ("mixamorig:Hips",)


def test_one_frame_needs_no_leading_axis():
    binding = rigs.Binding(rigs.recognise(build("biped")[0]))
    pose = contorted(binding.body)
    quaternions, offsets = binding.channels(pose.turns[2], pose.hips[2])
    assert np.allclose(quaternions, binding.channels(pose.turns, pose.hips)[0][2])
    turns, hips = binding.pose(
        dict(zip(binding.names, quaternions, strict=True)), dict(zip(binding.moved, offsets, strict=True))
    )
    assert np.allclose(turns, pose.turns[2])
    assert np.allclose(hips, pose.hips[2])


def twists(kind, roles, degrees, bones, **options):
    """The turn about the left arm of each of `bones`, when `roles` are twisted by `degrees`."""
    rig = rigs.recognise(build(kind)[0])
    binding = rigs.Binding(rig, **options)
    pose = still(binding.body, np.size(degrees))
    pose.turns[:, [pose.body.index(role) for role in roles]] = rotation.about(LEFT, np.radians(degrees)).reshape(
        -1, 1, 3, 3
    )
    motion = keyed(binding, pose)
    return np.degrees([rotation.twist_angle(turn_of(rig, motion, bone), LEFT) for bone in bones]).squeeze()


@pytest.mark.parametrize(
    ("kind", "bones", "expected"),
    [
        ("unreal5", ["lowerarm_l", "lowerarm_twist_02_l", "lowerarm_twist_01_l", "hand_l"], [0, 30, 60, 90]),
        ("daz", ["lForearmBend", "lForearmTwist", "lHand"], [0, 67.5, 90]),
        ("character_creator", ["CC_Base_L_ForearmTwist02", "CC_Base_L_ElbowShareBone"], [45, 0]),
        ("mixamo", ["mixamorig:LeftForeArm", "mixamorig:LeftHand"], [0, 90]),
    ],
)
def test_a_hands_twist_is_spread_along_the_forearm(kind, bones, expected):
    assert twists(kind, ["left_hand"], 90, bones) == pytest.approx(expected, abs=0.5)


def test_a_forearm_with_no_twist_bone_takes_the_share_that_is_asked():
    bones = ["mixamorig:LeftForeArm", "mixamorig:LeftHand"]
    assert twists("mixamo", ["left_hand"], 90, bones, forearm_twist=0.5) == pytest.approx([45, 90])


@pytest.mark.parametrize(
    ("kind", "bones", "expected"),
    [
        ("unreal5", ["upperarm_twist_01_l", "upperarm_twist_02_l", "lowerarm_l"], [30, 60, 90]),
        ("daz", ["lShldrBend", "lShldrTwist", "lForearmBend"], [20, 90, 90]),
    ],
)
def test_an_arms_twist_dies_away_towards_the_shoulder(kind, bones, expected):
    assert twists(kind, ["left_upper_arm", "left_forearm", "left_hand"], 90, bones) == pytest.approx(expected, abs=0.5)


def test_a_twist_bone_does_not_jump_when_the_hand_passes_a_half_turn():
    assert np.abs(np.diff(twists("unreal5", ["left_hand"], np.arange(360), ["lowerarm_twist_01_l"]))).max() < 8
