"""Skeletons as their makers save them."""

import numpy as np
import pytest

from blender_ikgat import formats, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Motion
from blender_ikgat.core.roles import LIMB_JOINTS
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, Rig, default_body
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tools import synthetic

from .c3d_file import c3d

BODY, WALK = default_body(), synthetic.walk(1, heading=0.4)


def as_bvh(path, local, travel, names=BODY.roles, parents=BODY.parents, heads=BODY.rest):
    """`local` (T, J, 3, 3) is about the world's axes, in which every bone rests."""
    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, 3] = heads
    rotations = dict(zip(names, rotation.to_quaternion(local).swapaxes(0, 1), strict=True))
    formats.bvh.write(path, Rig(names, parents, rest), Motion(rotations, {names[0]: travel - heads[0]}, 30))
    return formats.read(path)


def played(points):
    bake = pipeline.bake(points, rigs.rig_of(BODY))
    return rigs.pose_of(bake.rig, bake.motion), bake


def test_a_swimmer_with_no_floor_keeps_the_rest_poses_up(tmp_path):
    prone = rotation.about(LEFT, np.pi / 2) @ WALK.turns
    pose, _ = played(as_bvh(tmp_path / "swim.bvh", BODY.to_local(prone), 0 * WALK.hips + 1.5 * UP))
    assert rotation.distance(pose.turns[:, 0], prone[:, 0]).max() < 0.02


def test_a_take_that_stands_on_a_floor_across_another_axis_is_stood_up(tmp_path):
    turn = rotation.about(LEFT, np.pi / 2)
    pose, _ = played(as_bvh(tmp_path / "turned.bvh", BODY.to_local(turn @ WALK.turns), WALK.hips @ turn.T))
    assert pose.turns[:, 0, 2, 2].min() > 0.95


def test_a_t_pose_before_the_take_is_left_out(tmp_path):
    local = BODY.to_local(WALK.turns)
    plain = as_bvh(tmp_path / "plain.bvh", local, WALK.hips)
    local[0] = np.eye(3)
    points = as_bvh(tmp_path / "mocopi.bvh", local, WALK.hips)
    np.testing.assert_allclose(points.positions, plain.positions[[1, *range(1, 30)]], atol=1e-3)
    assert [note.code for note in points.notes] == ["reference"] and not plain.notes


def test_a_pelvis_of_its_own_under_the_hip_turns_the_lower_body(tmp_path):
    names = ("hip", "pelvis", *BODY.roles[1:])
    below = zip(BODY.roles[1:], BODY.parents[1:], strict=True)
    parents = (-1, 0, *(parent + 1 if parent else int("thigh" in role) for role, parent in below))
    swing = rotation.about(FORWARD, 0.3 * np.sin(np.arange(30) / 5))
    local = np.insert(BODY.to_local(WALK.turns), 1, swing, 1)
    heads = np.insert(BODY.rest, 1, BODY.rest[0] - 0.02 * UP, 0)
    pose, _ = played(as_bvh(tmp_path / "daz.bvh", local, WALK.hips, names, parents, heads))
    assert rotation.distance(pose.turns[:, 0], WALK.turns[:, 0] @ swing).max() < 0.02


def test_theias_segments_are_joints_on_the_files_own_clock(read):
    parts = {"thigh": "thigh", "shank": "shin", "foot": "foot", "uarm": "upper_arm", "larm": "forearm", "hand": "hand"}
    bones = {f"{side[0]}_{part}": f"{side}_{bone}" for side in ("left", "right") for part, bone in parts.items()}
    bones |= {"pelvis": "hips", "torso": "neck"}
    records = np.zeros((30, len(bones), 17), "<f4")
    records[..., 12:15] = 1000 * WALK.positions()[:, [BODY.index(bone) for bone in bones.values()]]
    records[4, 0, 16] = -1
    group = {"USED": [len(bones)], "DATA_START": [9], "RATIO": [1], "LABELS": [f"{name}_4X4" for name in bones]}
    file = bytearray(c3d(["-"], np.ones((30, 1, 3)), 30.0, groups={"ROTATION": group}).ljust(8 * 512, b"\0"))
    file[6:10] = np.array([61, 90], "<u2").tobytes()
    found, true = (
        to_landmarks(read(bytes(file) + records.tobytes(), "theia.c3d"), Reading()),
        synthetic.landmarks_of(WALK, 30),
    )
    assert found.start == pytest.approx(2) and np.isnan(found["left_hip"][4]).all()
    assert all(np.allclose(found[role][5:], true[role][5:], atol=1e-4) for role in (*LIMB_JOINTS, "neck"))
