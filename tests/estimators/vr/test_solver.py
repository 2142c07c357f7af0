import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blender_ikgat import formats, network, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, Body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators import vr
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import TRACKERS, worn_by
from blender_ikgat.ik import joint_limits
from blender_ikgat.landmarks import axes, to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tests.estimators.vr import takes
from tests.estimators.vr.takes import BODY, ELEVEN, SIX, THREE, at, misses, solved, steps
from tools import synthetic

WALK = synthetic.walk(3.0, heading=0.7)
BARE = Body.of(
    {
        role: place
        for role, place in zip(BODY.roles, BODY.rest, strict=True)
        if not role.endswith(("spine", "spine1", "neck", "clavicle", "toe"))
    }
)


@pytest.mark.parametrize("roles", [THREE, SIX, ELEVEN, (*THREE, "chest", "left_ankle"), TRACKERS])
@pytest.mark.parametrize("truth", [WALK, takes.lowered(70, 0.2, 0.45, 0.7)], ids=["walk", "crouch"])
def test_reachable_targets_are_met_within_a_millimetre_and_a_degree(truth, roles):
    pose = solved(worn_by(truth, roles))
    apart, turned = misses(pose, truth, roles)
    jutting = [role.endswith(("elbow", "knee")) for role in roles]
    assert apart[:, np.logical_not(jutting)].max() < 1e-3 and apart.max() < 0.015
    assert turned[:, [role in TRACKERS[:7] for role in roles]].max() < 1
    assert joint_limits.excess(BODY, pose.turns).max() < 1e-5


def test_captured_targets_are_met(shared):
    rig, motion = formats.bvh.read(shared / "mocap/accad/Male1_A6_LiftBox.bvh.xz")
    truth = rigs.pose_of(rigs.recognise(rig), motion)
    apart, turned = misses(solved(worn_by(truth), truth.body), truth, THREE)
    assert apart.max() < 1e-3 and turned.max() < 1


def test_a_body_with_the_fewest_bones_meets_its_targets():
    truth = synthetic.walk(2.0, body=BARE)
    for roles in (THREE, SIX):
        apart, turned = misses(solved(worn_by(truth, roles), BARE), truth, roles)
        assert apart.max() < 1e-3 and turned.max() < 1


def test_three_points_give_a_walk_and_six_a_closer_one():
    three, six = (
        rotation.length(solved(worn_by(WALK, roles)).positions() - WALK.positions()) for roles in (THREE, SIX)
    )
    assert three.mean() < 0.09 and six.mean() < 0.02


def test_heading_and_place_change_nothing_below_the_root():
    turn = rotation.about(UP, 2.5)
    moved = Pose(BODY, turn @ WALK.turns, WALK.hips @ turn.T + (30, -8, 0))
    one, other = (BODY.to_local(solved(worn_by(pose)).turns)[:, 1:] for pose in (WALK, moved))
    assert np.degrees(rotation.distance(one, other)).max() < 1


def test_where_the_clock_starts_changes_nothing():
    points = worn_by(WALK)
    for start in (1 / 30, 0.37, 1000.0):
        assert np.abs(solved(replace(points, times=points.times + start)).turns - solved(points).turns).max() < 1e-3


def test_the_hips_follow_their_tracker_from_standing_to_sitting_lying_and_rolling_over():
    frames = 240
    sit, lie, roll = (takes.ramp(frames, first, first + 60) for first in (10, 85, 160))
    local = BODY.to_local(takes.standing(frames).turns)
    local[:, 0] = rotation.about(FORWARD, np.pi * roll) @ rotation.about(LEFT, -np.pi / 2 * lie)
    for thigh, shin, _ in BODY.limbs[2:]:
        local[:, thigh], local[:, shin] = (rotation.about(LEFT, way * 1.5 * (sit - lie)) for way in (-1, 1))
    truth = Pose(BODY, BODY.to_world(local), BODY.rest[0] + np.outer(sit, (0, 0.42, -0.39)) - np.outer(lie, 0.44 * UP))
    pose = solved(worn_by(truth, SIX))
    apart, turned = misses(pose, truth, SIX)
    assert apart.max() < 1e-3 and turned.max() < 1
    assert steps(pose).max() < 10


def test_an_elbow_tracker_draws_the_elbow_and_leaves_the_hand():
    truth = takes.lowered(70, 0.0, 0.0, 0.0)
    points = worn_by(truth, (*THREE, "left_elbow"))
    hand, elbow = points.positions[:, 1], points.positions[:, 3]
    elbow[:] = hand + rotation.unit(elbow - hand + (0.1, 0.03, 0.02)) * rotation.length(elbow - hand)[:, None]
    free, drawn = solved(worn_by(truth)), solved(points)
    before, after = (rotation.length(at(pose, "left_forearm") - points.positions[:, 3]) for pose in (free, drawn))
    assert (after < before / 2).all() and after.max() < 0.01
    assert misses(drawn, truth, THREE)[0].max() < 1e-3


def test_a_point_with_no_orientation_is_followed_too():
    points = worn_by(WALK, SIX)
    pose = solved(replace(points, turns={role: points.turns[role] for role in THREE}))
    assert misses(pose, WALK, SIX)[0].max() < 1e-3


def test_a_hand_out_of_reach_is_pointed_at_steadily():
    points = worn_by(takes.standing(60, arms_down=False))
    points.positions[:, 1] += np.outer(takes.ramp(60, 5, 55), (1.0, -1.0, 0))
    pose = solved(points)
    arm = at(pose, "left_hand") - at(pose, "left_upper_arm")
    assert np.degrees(rotation.angle_between(arm, points.positions[:, 1] - at(pose, "left_upper_arm"))).max() < 1
    assert rotation.length(at(pose, "head") - points.positions[:, 0]).max() < 1e-6
    assert steps(pose).max() < 20


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([0.0, 0.05, 1.0]), st.sampled_from(["learned", "procedural"]))
def test_no_input_gives_nan_or_breaks_a_limit(seed, spread, legs):
    random, shape = np.random.default_rng(seed), (8, len(TRACKERS), 3)
    positions, turns = random.normal(1, spread, shape), rotation.from_vector(random.normal(0, 2 * spread, shape))
    positions[random.random(shape[:2]) < 0.4] = np.nan
    times = np.cumsum(random.uniform(0.001, 0.2, 8))
    pose = vr.FrameSolver(BODY, Solving(legs=legs)).advance(vr.Tracking(times, positions, turns))
    assert np.isfinite(pose.positions()).all()
    assert np.allclose(pose.turns @ rotation.inverse(pose.turns), np.eye(3), atol=1e-5)
    assert joint_limits.excess(BODY, pose.turns).max() < 1e-4


@pytest.mark.parametrize("role", ["left_wrist", "pelvis", "right_ankle", "head"])
def test_a_tracker_that_drops_out_blends_away_and_back(role):
    truth = takes.lowered(130, 0.15, 0.3, 0.5)
    pose = solved(takes.lost(worn_by(truth, SIX), role, slice(25, 80)))
    apart, _ = misses(pose, truth, SIX)
    assert steps(pose).max() < 12 and rotation.length(np.diff(pose.positions(), axis=0)).max() < 0.06
    assert apart[100:].max() < 1e-3
    if role != "head":
        assert np.delete(apart, SIX.index(role), 1)[np.r_[:25, 45:130]].max() < 2e-3
    (note,) = [note for note in pose.notes if "drops out" in note.text]
    assert role.replace("_", " ") in note.text and note.spans[0] == pytest.approx((25 / 30, 79 / 30))


def test_frame_by_frame_gives_what_all_at_once_does():
    points = takes.lost(worn_by(WALK, (*THREE, "pelvis")), "pelvis", slice(20, 50))
    tracking = vr.Tracking.of(to_landmarks(points, Reading()))
    whole, solver = vr.FrameSolver(BODY, Solving()).advance(tracking), vr.FrameSolver(BODY, Solving())
    single = np.concatenate([solver.advance(tracking[at : at + 1]).positions() for at in range(len(tracking))])
    assert np.abs(single - whole.positions()).max() < 1e-3


def test_the_rate_hardly_matters():
    slow, fast = (solved(worn_by(synthetic.walk(3.0, fps), fps=fps)).positions() for fps in (30, 120))
    assert rotation.length(slow - fast[::4]).mean() < 0.01


def test_a_tracker_that_is_never_seen_is_named():
    landmarks = to_landmarks(worn_by(WALK), Reading())
    landmarks.positions[:, landmarks.roles.index("left_wrist")] = np.nan
    pose = finish(vr.solve(landmarks, BODY, Solving()))
    assert np.isfinite(pose.turns).all() and any("no tracker on the left hand" in note.text for note in pose.notes)


def test_a_user_of_about_the_rigs_size_drives_it_as_they_are_and_any_other_is_scaled():
    points = worn_by(takes.standing(10))
    near, tall, short = (replace(points, positions=size * points.positions) for size in (1.03, 1.2, 0.83))
    assert solved(near).scale == 1 and solved(near, estimate_size=True).scale == pytest.approx(1 / 1.03)
    assert solved(short).scale == pytest.approx(1 / 0.83)
    sized = solved(tall)
    assert sized.scale == pytest.approx(1 / 1.2) and takes.bends(sized)[:, 2:].max() < 10


def test_unity_axes_and_an_uneven_clock_give_the_same_bake(tmp_path):
    points, rig = worn_by(synthetic.walk(3.0, 120), SIX, 120), rigs.rig_of(BODY)
    kept = np.unique([0, *np.random.default_rng(0).choice(360, 250), 359])
    turns = {name: turn[kept] for name, turn in points.turns.items()}
    uneven = replace(points, positions=points.positions[kept], times=points.times[kept], turns=turns)
    path = takes.write_csv(uneven, tmp_path / "unity.csv", axes("+y", "left").T)
    plain, unity = (pipeline.bake(each, rig, pipeline.Settings(fps=30)) for each in (points, formats.read(path)))
    assert rotation.length(plain.pose.positions()[:88] - unity.pose.positions()[:88]).mean() < 0.003


def test_numpy_gives_the_same_pose_without_onnxruntime(monkeypatch):
    expected = solved(worn_by(WALK, SIX))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    network.model._load.cache_clear()
    try:
        pose = solved(worn_by(WALK, SIX))
    finally:
        network.model._load.cache_clear()
    assert any("numpy" in note.text for note in pose.notes)
    assert np.abs(pose.positions() - expected.positions()).max() < 1e-4
