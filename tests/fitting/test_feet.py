from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import fitting, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.performance import Performance
from blender_ikgat.core.roles import both
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.fitting import retarget
from blender_ikgat.ik.draft import Draft
from tests.rigs.takes import heads, noisy, rebuilt, retargeted, still, turn_of
from tools import synthetic

WALK = synthetic.walk(5)
STRIDES, PHASE = np.divmod(np.arange(len(WALK)) / 30 / synthetic.STRIDE_SECONDS, 1)
PLANTS = [(stride == STRIDES) & (PHASE > 0.03) & (PHASE < synthetic.STANCE - 0.03) for stride in range(4)]
"""Of the left foot."""


def drift(track):
    return max(rotation.length(track[plant][:, None] - track[plant]).max() for plant in PLANTS)


def jerk(track):
    return rotation.length(np.diff(track, 2, axis=0)).max()


@pytest.mark.parametrize("legs", [1, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_walk_has_still_feet_above_the_floor_and_no_pop(legs, seed):
    bake = pipeline.bake(noisy(synthetic.points_of(WALK), 0.01, seed), rigs.rig_of(rebuilt(legs)))
    locked = heads(bake.rig, bake.motion)
    free = heads(bake.rig, retarget(bake.pose, bake.landmarks, bake.rig, Retargeting(lock_feet=False)))
    assert drift(locked["left_toe"]) < 0.01 < drift(free["left_toe"])
    heel = locked["left_foot"] + turn_of(bake.rig, bake.motion, "LeftFoot") @ (0, 0.04, -0.08)
    assert heel[:, 2].min() > -0.002
    assert locked["left_toe"][:, 2].min() > 0.01
    for role in ("left_foot", "left_shin", "hips"):
        assert jerk(locked[role]) < jerk(free[role]) + 0.015


def test_a_build_that_would_slide_is_held_though_the_source_is_exact():
    body = default_body()
    rest = body.rest.copy()
    rest[body.limbs[2:, 1], 2] -= 0.12
    bake = pipeline.bake(synthetic.points_of(WALK), rigs.rig_of(replace(body, rest=rest)))
    assert drift(bake.pose.positions()[:, body.index("left_toe")]) > 0.03
    assert drift(heads(bake.rig, bake.motion)["left_toe"]) < 0.006


@pytest.mark.parametrize(("speed", "is_held"), [(0.01, False), (0.08, True)])
def test_a_performers_slight_give_is_kept_but_skating_is_not(speed, is_held):
    rig, pose = (
        rigs.rig_of(WALK.body),
        replace(WALK, hips=WALK.hips + np.outer(np.arange(len(WALK)) / 30 * speed, LEFT)),
    )
    toe = heads(rig, retargeted(pose, rig))["left_toe"]
    assert (
        drift(toe) < 0.001 if is_held else np.allclose(toe, pose.positions()[:, pose.body.index("left_toe")], atol=1e-5)
    )


def test_the_users_contacts_replace_those_found_and_hold_firmly():
    rig, pose = rigs.rig_of(WALK.body), replace(WALK, hips=WALK.hips + np.outer(np.arange(len(WALK)) / 3000, LEFT))
    motion = retargeted(pose, rig, contacts={"left_foot": ((1.1, 1.7),), "right_foot": ()})
    assert np.flatnonzero(motion.contacts["left_foot"]).tolist() == list(range(33, 52))
    assert not motion.contacts["right_foot"].any()
    assert np.ptp(heads(rig, motion)["left_toe"][33:52], axis=0).max() < 1e-4


def test_a_heel_may_rise_while_the_ball_is_held():
    pose, rig = still(default_body(), 30), rigs.rig_of(default_body())
    rise = rotation.about(LEFT, np.clip(np.linspace(-0.6, 0.6, 30), 0, None))
    for side in ("left", "right"):
        pose.turns[:, pose.body.index(f"{side}_foot")] = rise
    ball = pose.body.offsets[pose.body.index("left_toe")]
    pose.hips[:] += ball - rise @ ball
    motion = retargeted(pose, rig, contacts=dict.fromkeys(("left_foot", "right_foot"), ((0, 1),)))
    assert np.allclose(rigs.pose_of(rig, motion).positions(), pose.positions(), atol=1e-4)


@pytest.mark.parametrize(("legs", "degrees", "left"), [(0.8, 9, 0), (0.8, 35, 35), (1, 9, 9)])
def test_a_characters_planted_foot_lies_flat_unless_it_is_on_tiptoe_or_the_performers_own(legs, degrees, left):
    pose, rig = still(rebuilt(legs), 20), rigs.rig_of(rebuilt(legs))
    pose.turns[:, pose.body.limbs[2:, 2]] = rotation.about(LEFT, np.radians(degrees))
    motion = retarget(pose, synthetic.landmarks_of(still(default_body(), 20)), rig)
    assert np.degrees(rotation.twist_angle(turn_of(rig, motion, "LeftFoot"), LEFT)) == pytest.approx(left, abs=0.01)
    assert heads(rig, motion)["left_toe"][:, 2] == pytest.approx(0.02, abs=1e-4)


def test_toes_that_would_dip_under_the_floor_tip_up_and_the_heel_stays_down():
    pose, rig = still(rebuilt(0.8), 90), rigs.rig_of(rebuilt(0.8))
    pose.turns[80:, pose.body.limbs[2:, 2]] = rotation.about(LEFT, 0.3)
    played = heads(rig, retarget(pose, synthetic.landmarks_of(still(default_body(), 90)), rig))
    assert played["left_foot"][:, 2] == pytest.approx(0.08, abs=0.007)
    assert played["left_toe"][:, 2] == pytest.approx(0.02, abs=0.007)


def test_a_characters_toes_bend_to_stay_on_the_floor_as_its_heel_rises():
    pose, rig = still(rebuilt(0.8), 20), rigs.rig_of(rebuilt(0.8))
    pose.turns[:, [pose.body.index(role) for role in both("foot", "toe")]] = rotation.about(LEFT, 0.7)
    motion = retarget(pose, synthetic.landmarks_of(still(default_body(), 20)), rig)
    assert np.allclose(turn_of(rig, motion, "LeftToeBase"), np.eye(3), atol=0.01)


def test_a_foot_planted_on_a_step_stays_up_there():
    steps = np.outer(np.clip(np.arange(len(WALK)) - 70, 0, 3) / 3 * 0.18, UP)
    rig, pose = rigs.rig_of(WALK.body), replace(WALK, hips=WALK.hips + steps)
    toe = heads(rig, retargeted(pose, rig))["left_toe"]
    assert (toe[PLANTS[0], 2].mean(), toe[PLANTS[3], 2].mean()) == pytest.approx((0.02, 0.2), abs=0.003)


def test_a_knee_never_snaps_straight_or_bends_back_however_far_the_foot_is_pulled():
    count, body = 200, default_body()
    draft = Draft(still(body, count))
    thigh, shin, foot = body.limbs[2]
    draft[thigh], draft[shin] = (rotation.about(LEFT, np.full(count, angle)) for angle in (-0.2, 0.2))
    draft.reach(2, draft.position(foot) + np.outer(np.linspace(0, 0.2, count), 0.2 * FORWARD - UP))
    bend = np.degrees(draft.bend(2))
    assert bend.min() > 5
    assert np.abs(np.diff(bend)).max() < 1.1


@pytest.mark.parametrize(
    ("exact", "legs", "locked", "untouched"),
    [(True, 1, (), True), (False, 1, (), False), (True, 0.7, (), False), (True, 1, ("left_foot",), False)],
)
def test_an_exact_source_passes_through_on_its_own_build_down_any_slope(exact, legs, locked, untouched):
    pose = replace(WALK, hips=WALK.hips + np.outer(np.arange(len(WALK)) / 30, 0.06 * LEFT - 0.05 * UP))
    performance = replace(Performance.of(pose, synthetic.landmarks_of(WALK)), exact=exact)
    rig, settings = rigs.rig_of(rebuilt(legs)), Retargeting(contacts=dict.fromkeys(locked, ()))
    pose = fitting.transfer(performance, rigs.body_of(rig))
    assert np.allclose(fitting.fit(performance, pose, rigs.Binding(rig), settings).turns, pose.turns) == untouched


def test_one_who_stands_on_a_box_and_jumps_off_at_the_end_does_not_land_under_the_floor():
    pose, rig = still(default_body(), 120), rigs.rig_of(default_body())
    pose.hips[:, 2] += 1.5 * np.clip((115 - np.arange(120)) / 15, 0, 1)
    hips = heads(rig, retargeted(pose, rig, contacts=dict.fromkeys(both("foot"), ((0, 3.2),))))["hips"]
    assert hips[[0, -1], 2] == pytest.approx(pose.hips[[0, -1], 2], abs=0.03)
