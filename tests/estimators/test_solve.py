"""What IK-GAT and the analytic solver make of small takes whose right answer is plain."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from blender_ikgat import estimators, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.roles import both
from blender_ikgat.core.skeleton import LEFT, UP, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators.points import FrameSolver, rigid
from blender_ikgat.estimators.points.cleanup.smoothing import smooth
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.ik import joint_limits, two_bone
from blender_ikgat.landmarks.settings import Reading
from models.training.observe import LAYOUTS, observe
from tests.bodies import posed, some_body
from tools import synthetic

BODY = default_body()
each_solver = pytest.mark.parametrize("solver", ["ikgat", "analytic"])


def solve(landmarks, solver="ikgat", body=BODY):
    return finish(estimators.solve(landmarks, body, Solving(solver)))


def seen(pose, layout="joints", noise=0.0):
    return smooth(observe(pose, 30.0, LAYOUTS[layout], noise, np.random.default_rng(0)))


def degrees(a, b):
    return np.degrees(rotation.distance(a, b))


def largest_step(pose):
    return degrees(pose.turns[1:], pose.turns[:-1]).max()


def flexion(pose):
    frames = pose.turns @ pose.body.frames
    upper, lower = frames[:, pose.body.limbs[:, 0]], frames[:, pose.body.limbs[:, 1]]
    return np.degrees(rotation.angle_about(upper[..., 0], upper[..., 1], lower[..., 1]))


@each_solver
@pytest.mark.parametrize("layout", LAYOUTS)
def test_heading_changes_nothing_below_the_root(solver, layout):
    walks = [solve(seen(synthetic.walk(2, heading=np.radians(angle)), layout), solver) for angle in (0, 90, 180, 270)]
    local = np.array([BODY.to_local(walk.turns)[:, 1:] for walk in walks])
    assert degrees(local, local[0]).max() < 1


@each_solver
def test_a_full_turn_shows_no_jump(solver):
    walk, turn = synthetic.walk(6), rotation.about(UP, np.linspace(0, 2 * np.pi, 180))
    truth = replace(walk, turns=turn[:, None] @ walk.turns)
    assert largest_step(solve(seen(truth), solver)) < largest_step(truth) + 5


@each_solver
def test_the_left_forearm_carries_a_bend_of_the_left_elbow(solver):
    truth = posed(BODY, left_forearm=(-UP, 90))
    pose = solve(seen(truth), solver)
    assert_allclose(flexion(pose)[0], (90, 0, 0, 0), atol=3)
    wrist = BODY.index("left_hand")
    assert rotation.length(pose.positions()[:, wrist] - truth.positions()[:, wrist]).max() < 0.01


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("mirror", [False, True])
def test_only_the_arm_that_rises_rises(layout, mirror):
    hanging = (0, 1, 0)
    truth = posed(BODY, 40, left_upper_arm=(hanging, np.linspace(75, -60, 40)), right_upper_arm=(hanging, -75))
    landmarks = seen(truth, layout)
    points = Points(landmarks.roles, landmarks.positions, np.arange(40) / 30)
    bake = pipeline.bake(points, rigs.rig_of(BODY), pipeline.Settings(Reading(mirror=mirror)))
    heights = rigs.pose_of(bake.rig, bake.motion).positions()[:, [BODY.index(hand) for hand in both("hand")], 2]
    risen, still = (heights[-1] - heights[0])[:: -1 if mirror else 1]
    assert risen > 0.9
    assert abs(still) < 0.05


@each_solver
@pytest.mark.parametrize("noise", [0, 0.01])
def test_limbs_straighten_and_bend_again_with_no_flip_and_never_backwards(solver, noise):
    bend = np.clip(80 * np.cos(np.linspace(0, 2 * np.pi, 120)) + 20, 0, None)
    truth = posed(BODY, 120, left_upper_arm=((0, 1, 0), 60), left_forearm=(-UP, bend), right_shin=(LEFT, bend))
    pose = solve(seen(truth, noise=noise), solver)
    assert largest_step(pose) < 12
    assert flexion(pose).min() > -0.5
    assert degrees(pose.turns, truth.turns)[:, BODY.limbs[:, 0]].max() < 35


@each_solver
def test_twist_carries_through_a_moment_in_which_the_arm_is_straight(solver):
    bend = np.clip(15 * np.abs(np.arange(31) - 15) - 15, 0, 90)
    pose = posed(BODY, 31, left_upper_arm=(LEFT, -70), left_forearm=(-UP, bend))
    arm = BODY.index("left_upper_arm")
    alone = solve(seen(posed(BODY, left_upper_arm=(LEFT, -70))), solver).turns[0, arm]
    assert degrees(solve(seen(pose), solver).turns[15, arm], pose.turns[15, arm]) < 0.6 * degrees(
        alone, pose.turns[15, arm]
    )


@each_solver
@pytest.mark.parametrize("way", [1, -1])
def test_an_elbow_that_gives_sideways_is_no_quarter_turn_of_the_arm(solver, way):
    straight, given = (solve(seen(posed(BODY, left_forearm=((0, way, 0), bend))), solver) for bend in (0, 18))
    arm = BODY.index("left_upper_arm")
    assert degrees(straight.turns[:, arm], given.turns[:, arm]).max() < 15


def test_knees_that_a_tracker_bends_backwards_come_out_straight_and_unturned():
    pose = solve(seen(posed(BODY, left_shin=(LEFT, -14), right_shin=(LEFT, -14))))
    assert_allclose(flexion(pose)[:, 2:], 0, atol=0.5)
    assert degrees(pose.turns[:, BODY.limbs[2:, 0]], np.eye(3)).max() < 15


def test_with_no_finger_or_toe_tips_hands_and_toes_follow_within_human_range():
    bake = pipeline.bake(synthetic.points_of(synthetic.walk(3)))
    ends = [bake.pose.body.index(role) for role in both("hand", "toe")]
    assert joint_limits.excess(bake.pose.body, bake.pose.turns)[:, ends].max() < 1e-4
    assert degrees(bake.pose.turns[1:], bake.pose.turns[:-1])[:, ends].max() < 10
    assert not [name for name in bake.motion.rotations if "index" in name.lower() or "thumb" in name.lower()]


def test_exact_joints_of_the_performers_own_skeleton_are_met():
    truth = synthetic.walk(2, body=some_body(3))
    assert rotation.length(solve(seen(truth), body=truth.body).positions() - truth.positions()).max() < 0.003


@pytest.mark.parametrize("seed", range(4))
def test_another_build_keeps_directions_level_feet_and_an_upright_trunk(seed):
    truth, body = synthetic.walk(3), some_body(seed)
    pose = solve(seen(truth), body=body)
    ours, theirs = (np.diff(each.positions()[:, body.limbs], axis=2) for each in (pose, truth))
    assert np.degrees(rotation.angle_between(ours, theirs)).max() < 1
    level = [body.index(role) for role in ("hips", "chest", "head", *both("foot"))]
    assert np.degrees(rotation.angle_between(pose.turns[:, level, :, 2], UP)).mean(0).max() < 12
    assert pose.scale == pytest.approx(body.leg_length / BODY.leg_length)


def test_face_points_and_knuckles_turn_head_and_hands():
    truth = posed(BODY, head=(UP, 50), left_hand=(LEFT, -70), left_forearm=(-UP, 60))
    ends = [BODY.index("head"), BODY.index("left_hand")]
    assert degrees(solve(seen(truth, "wholebody")).turns, truth.turns)[:, ends].max() < 15


@each_solver
@pytest.mark.parametrize(
    "lost", [("left_wrist",), ("left_elbow",), ("left_shoulder", "left_elbow", "left_wrist"), None]
)
def test_points_that_drop_out_for_long_leave_no_jump(solver, lost):
    truth = synthetic.walk(4)
    landmarks = seen(truth)
    columns = [landmarks.roles.index(role) for role in lost or landmarks.roles]
    landmarks.positions[40:80, columns] = np.nan
    pose = solve(landmarks, solver)
    assert largest_step(pose) < largest_step(truth) + 6
    assert rotation.length(np.diff(pose.hips, axis=0)).max() < 0.06


@given(st.integers(0, 10_000))
def test_any_third_of_the_points_may_be_missing(seed):
    landmarks = synthetic.landmarks_of(synthetic.walk(0.5))
    landmarks.positions[:, np.random.default_rng(seed).permutation(len(landmarks.roles))[:7]] = np.nan
    pose = solve(landmarks)
    assert_allclose(pose.turns @ rotation.inverse(pose.turns), np.broadcast_to(np.eye(3), pose.turns.shape), atol=1e-5)
    assert np.degrees(rotation.angle_between(pose.turns[:, :5, :, 2], UP)).max() < 40


def test_a_long_take_has_no_seam_between_its_blocks():
    truth = synthetic.walk(36)
    pose, stride = solve(seen(truth)), 66
    assert degrees(pose.turns[stride : -2 * stride], pose.turns[2 * stride : -stride]).max() < 0.1


def test_frame_by_frame_is_close_to_a_bake_and_holds_when_the_body_is_lost():
    landmarks = seen(synthetic.walk(2))
    solver = FrameSolver(BODY, landmarks.roles)
    live = np.concatenate([solver.step(positions).turns for positions in landmarks.positions])
    assert degrees(live, solve(landmarks).turns).mean() < 2
    assert_allclose(solver.step(np.full_like(landmarks.positions[0], np.nan)).turns[0], live[-1])


@given(st.integers(0, 10_000), st.sampled_from([1, 1e-2, 1e-4]), st.sampled_from([1, 0, -0.5]))
def test_the_closed_form_fit_agrees_with_an_svd_even_for_flat_and_thin_clusters(seed, second, third):
    u, v = rotation.from_quaternion(np.random.default_rng(seed).normal(size=(2, 4)))
    matrix = 1e4 * u @ np.diag([1, second, second * third]) @ v
    assert_allclose(rigid._nearest(matrix), rotation.nearest(matrix), atol=1e-4)


@given(st.integers(0, 10_000), st.integers(0, 3))
def test_two_bone_ik_reaches_what_it_can_and_points_at_the_rest(seed, limb):
    body, (reach, goal) = some_body(seed), np.random.default_rng(seed).normal(0, 0.4, (2, 3))
    bones = body.offsets[body.limbs[limb, 1:]]
    first, second = rotation.rotate(np.array(two_bone.bend_limb(body, limb, reach, goal)), bones)
    lengths = rotation.length(bones)
    span = np.clip(rotation.length(reach), np.ptp(lengths), lengths.sum())
    assert_allclose(first + second, span * rotation.unit(reach), atol=1e-6)
    assert rotation.reject(first, rotation.unit(reach)) @ goal > -1e-6


def test_the_network_levels_feet_that_no_point_shows():
    walk = synthetic.walk(4)
    feet = BODY.limbs[2:, 2]
    ours, geometry = (
        degrees(solve(seen(walk, "coco17"), solver).turns[:, feet], walk.turns[:, feet]).mean()
        for solver in ("ikgat", "analytic")
    )
    assert ours < 0.8 * geometry


def test_a_pure_hinge_shows_its_twist_at_the_slightest_bend():
    walk = synthetic.walk(3)
    flexion = np.radians(7 + 6 * np.sin(np.arange(len(walk)) / 4))
    for (upper, lower, end), roll in zip(BODY.limbs[:2], (0.8, -0.8), strict=True):
        frame = rotation.frame(-LEFT, -UP) @ rotation.about(np.eye(3)[1], roll)
        walk.turns[:, upper] = frame @ BODY.frames[upper].T
        walk.turns[:, lower] = walk.turns[:, end] = frame @ rotation.about(LEFT, flexion) @ BODY.frames[lower].T
    arms = BODY.limbs[:2, 0]
    assert degrees(solve(seen(walk)).turns[:, arms], walk.turns[:, arms]).mean() < 5
