import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.roles import opposite
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, default_body
from blender_ikgat.ik import joint_limits
from tests.rigs.builds import build
from tools import synthetic

BODY = default_body()
seeds = st.integers(0, 2**32 - 1)


def wild(seed, body=BODY):
    return rotation.from_quaternion(np.random.default_rng(seed).normal(size=(4, len(body.roles), 4)))


def bent(role, axis, degrees):
    local = np.tile(np.eye(3), (len(BODY.roles), 1, 1))
    local[BODY.index(role)] = rotation.about(axis, np.radians(degrees))
    return BODY.to_world(local)


@given(seeds)
def test_angles_are_a_swing_and_then_a_twist(seed):
    angles = np.random.default_rng(seed).uniform(-2, 2, (5, 3))
    matrices = rotation.from_vector(angles * (1, 0, 1)) @ rotation.from_vector(angles * (0, 1, 0))
    assert np.allclose(joint_limits.from_angles(angles), matrices)
    assert np.allclose(joint_limits.to_angles(matrices), angles)


@given(seeds)
def test_any_pose_is_clamped_to_within_the_limits_and_keeps_its_root(seed):
    clamped = joint_limits.clamp(BODY, wild(seed))
    assert joint_limits.excess(BODY, clamped).max() < 1e-6
    assert np.allclose(clamped[:, 0], wild(seed)[:, 0])


@given(seeds)
def test_left_and_right_have_the_same_range(seed):
    mirror, sides = np.diag([-1.0, 1, 1]), [BODY.index(opposite(role)) for role in BODY.roles]
    mirrored = mirror @ wild(seed)[:, sides] @ mirror
    assert np.allclose(joint_limits.excess(BODY, mirrored)[:, sides], joint_limits.excess(BODY, wild(seed)), atol=1e-6)


def test_a_walk_passes_unchanged():
    turns = synthetic.walk(2).turns
    assert np.allclose(joint_limits.clamp(BODY, turns), turns, atol=1e-3)


@pytest.mark.parametrize(
    ("role", "axis", "allowed", "refused"),
    [
        ("left_shin", LEFT, 150, -10),
        ("left_forearm", -UP, 150, -10),
        ("right_forearm", FORWARD, 0, 10),
        ("left_thigh", -LEFT, 130, -70),
        ("left_thigh", FORWARD, 70, -80),
        ("left_upper_arm", FORWARD, 85, 160),
        ("left_upper_arm", UP, 45, 100),
        ("left_hand", LEFT, 110, 160),
        ("head", UP, 45, 120),
    ],
)
def test_joints_bend_as_people_do(role, axis, allowed, refused):
    assert joint_limits.excess(BODY, bent(role, axis, allowed)).max() < 1e-6
    assert joint_limits.excess(BODY, bent(role, axis, refused))[BODY.index(role)] > np.radians(5)


@given(seeds)
def test_the_rest_pose_makes_no_difference(seed):
    t_pose, a_pose = (rigs.body_of(rigs.recognise(build("mixamo", droop)[0])) for droop in (0, 45))
    clamped = [joint_limits.clamp(body, wild(seed, body) @ rotation.inverse(body.frames)) for body in (t_pose, a_pose)]
    assert rotation.distance(clamped[0] @ t_pose.frames, clamped[1] @ a_pose.frames).max() < 0.05
