"""One take carries on from another."""

from dataclasses import replace

import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat import Correction, IKGATError, Retargeting, Settings, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import FORWARD, UP
from blender_ikgat.estimators import fingers
from blender_ikgat.joining import points_of
from tests.edits.takes import FEET, POINTS, RIG, WALK, bake, baked, idle, placed, played, slide
from tests.filmed import filmed
from tests.rigs.takes import rebuilt
from tools import synthetic

ELSEWHERE = synthetic.points_of(placed(synthetic.walk(3, 60, rebuilt(legs=1.1))[25:], 3, -2, 2), 60)


def fastest(at):
    return np.array([rotation.length(np.diff(track, axis=0)).max() for track in at.values()])


@pytest.mark.parametrize("rig", [RIG, rigs.rig_of(rebuilt(legs=0.5)), None], ids=["own", "short", "mannequin"])
def test_a_walk_carries_on_from_another_performers_at_another_rate_and_place(rig):
    result = ikgat.bake_joined([POINTS, ELSEWHERE], rig)
    at, first = played(result), baked(rig=result.rig)
    assert result.motion.fps == 30 and 0 <= 120 + 78 - len(result.motion) <= 30
    assert at["left_hand"][:70] == pytest.approx(first["left_hand"][:70], abs=0.01)
    assert (fastest(at) < 1.2 * fastest(first)).all() and slide(at) < 0.02
    assert np.degrees(rotation.angle_between(at["hips"][-1] - at["hips"][-34], FORWARD)) < 3


def test_a_filmed_take_plays_in_the_join_as_it_did_alone():
    points = filmed(WALK)
    at, alone = played(ikgat.bake_joined([points, POINTS], RIG)), baked(points)
    assert max(np.abs(track[:70] - alone[role][:70]).max() for role, track in at.items()) < 0.015


def test_a_walk_goes_into_a_stand_and_out_again_with_no_jump():
    at = played(ikgat.bake_joined([POINTS, idle(np.full((60, 2), 0.1)), ELSEWHERE], RIG))
    assert (fastest(at) < 1.5 * fastest(baked())).all() and slide(at) < 0.04


def test_feet_that_never_lift_stay_where_they_stand():
    apart = replace(WALK, turns=WALK.turns[[0] * 60], hips=WALK.hips[[0] * 60])
    at = played(ikgat.bake_joined([idle(np.full((60, 2), 0.1)), points_of(apart)], RIG))
    assert max(np.ptp(at[role][:, :2], axis=0).max() for role in FEET[2:]) < 0.02


def test_each_take_keeps_its_own_edits_and_the_characters_count_once():
    lift, wide = (Correction("move", 2, 2, "left_hand", (0, 0, 0.2)),), Retargeting(arm_spacing=20)
    own = Settings(retargeting=replace(wide, trim=(1, 4), speed=2), corrections=lift)
    at = played(ikgat.bake_joined([(POINTS, own), ELSEWHERE], RIG, Settings(retargeting=wide)))
    alone = baked(corrections=lift, arm_spacing=20, trim=(1, 4), speed=2)
    assert at["right_hand"][:12] == pytest.approx(alone["right_hand"][:12], abs=0.01)
    assert (at["left_hand"][15] - baked(arm_spacing=20)["left_hand"][60]) @ UP > 0.15


def test_a_pose_comes_back_whole_from_its_points_with_its_fingers():
    hands = fingers.posed("fist", "left", len(WALK)) | fingers.posed("relaxed", "right", len(WALK))
    back = bake(points_of(replace(WALK, fingers=hands)), hand_pose="keep", lock_feet=False).edited
    assert rotation.distance(
        back.turns @ back.body.frames, WALK.turns @ WALK.body.frames
    ).max() < 0.01 and back.hips == pytest.approx(WALK.hips, abs=2e-3)
    assert max(rotation.distance(back.fingers[role], track).max() for role, track in hands.items()) < 0.01


@pytest.mark.parametrize("frames", [1, 3])
def test_takes_of_a_few_frames_are_joined(frames):
    motion = ikgat.bake_joined([POINTS[:frames], POINTS[9 : 9 + frames]], RIG).motion
    assert frames <= len(motion) < 2 * frames and np.isfinite(motion.play(RIG)).all()


def test_one_take_is_no_join():
    with pytest.raises(IKGATError, match="two takes"):
        ikgat.bake_joined([POINTS], RIG)
