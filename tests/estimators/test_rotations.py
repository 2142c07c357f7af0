"""A source that is a skeleton keeps its rotations."""

from dataclasses import replace

import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import LEFT, default_body
from tests.rigs.builds import build
from tests.rigs.takes import retargeted
from tools import synthetic

FREE = ikgat.Retargeting(lock_feet=False)


@pytest.fixture
def twisted(tmp_path):
    """A walk whose hand rolls, which no joint shows, as a pose and as the points of a BVH file."""
    pose, rig = synthetic.walk(1), rigs.rig_of(default_body())
    pose.turns[:, pose.body.index("left_hand")] @= rotation.about(LEFT, np.linspace(0, 1.2, len(pose)))
    ikgat.write_bvh(tmp_path / "walk.bvh", rig, retargeted(pose, rig, lock_feet=False))
    return pose, ikgat.read(tmp_path / "walk.bvh")


def hand_error(bake, truth):
    ours = rigs.pose_of(bake.rig, bake.motion)
    hands = (each.turns[:, i] @ each.body.frames[i] for each in (ours, truth) for i in [each.body.index("left_hand")])
    return np.degrees(rotation.distance(*hands)).max()


@pytest.mark.parametrize("kind", ["mixamo", "unreal5"])
def test_a_roll_that_no_joint_shows_reaches_a_rig_of_another_rest_pose(twisted, kind):
    truth, points = twisted
    assert hand_error(ikgat.bake(points, build(kind, droop=40)[0], ikgat.Settings(retargeting=FREE)), truth) < 1


def test_positions_only_solves_it_from_its_joints(twisted):
    truth, points = twisted
    bake = ikgat.bake(points, None, ikgat.Settings(ikgat.Reading(positions_only=True)))
    assert bake.landmarks.kind == "points" and hand_error(bake, truth) > 30


def test_bones_that_are_only_moving_targets_are_points(twisted):
    points = twisted[1]
    unturned = replace(points, turns={name: 0 * turn + np.eye(3) for name, turn in points.turns.items()})
    assert ikgat.bake(unturned).landmarks.kind == "points"


@pytest.mark.parametrize("model", ["smpl", "smplx"])
def test_smpl_parameters_that_were_exported_come_back(twisted, tmp_path, model):
    settings, paths = ikgat.Settings(retargeting=FREE), [tmp_path / "first.npz", tmp_path / "second.npz"]
    ikgat.export_smpl(twisted[1], paths[0], settings, model)
    ikgat.export_smpl(ikgat.read(paths[0]), paths[1], settings, model)
    first, second = (rotation.from_vector(np.load(path)["poses"].reshape(-1, 3)) for path in paths)
    assert np.degrees(rotation.distance(first, second)).max() < 1
