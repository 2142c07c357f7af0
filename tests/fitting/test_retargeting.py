from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import fitting, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.performance import Performance
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.fitting import fit
from tests.rigs.builds import build, placed
from tests.rigs.takes import heads, rebuilt, retargeted, still, turn_of
from tools import synthetic


def walked(rig, heading=0.7, **settings):
    pose = synthetic.walk(3, body=rigs.body_of(rig), heading=heading)
    return pose, retargeted(pose, rig, **settings)


@pytest.fixture
def rig():
    return rigs.recognise(build("unreal5")[0])


def test_the_performers_own_skeleton_does_exactly_what_was_solved(rig):
    pose, motion = walked(rig)
    back = rigs.pose_of(rig, motion)
    assert np.allclose(back.turns, pose.turns, atol=1e-5)
    assert np.allclose(back.hips, pose.hips, atol=1e-5)
    assert all((rotation.dot(keys[1:], keys[:-1]) > 0).all() for keys in motion.rotations.values())


def test_half_the_leg_length_walks_half_as_far_and_keeps_its_bounce():
    walk = synthetic.walk(2.85)
    travel = rotation.length(walk.hips[-1] - walk.hips[0])
    bake = pipeline.bake(synthetic.points_of(walk), rigs.rig_of(rebuilt(legs=0.5)))
    hips = heads(bake.rig, bake.motion)["hips"]
    assert travel == pytest.approx(3, abs=0.05)
    assert rotation.length(hips[-1] - hips[0]) == pytest.approx(travel / 2, rel=0.02)
    assert np.ptp(hips[:, 2]) == pytest.approx(np.ptp(walk.hips[:, 2]) / 2, rel=0.15)


@pytest.mark.parametrize("height", [0, 2.5, -0.97])
def test_a_character_stands_on_its_own_floor(height):
    rig = rigs.recognise(placed(build("mixamo")[0], shift=(0, 0, height)))
    bake = pipeline.bake(synthetic.points_of(synthetic.walk(2)), rig)
    assert heads(rig, bake.motion)["left_foot"][:, 2].min() == pytest.approx(height + 0.08, abs=0.005)


def test_root_motion_goes_along_the_floor_and_leaves_the_body_as_it_was(rig):
    pose, motion = walked(rig, root_motion="root")
    played = heads(rig, motion)
    assert np.allclose(played["left_hand"], pose.positions()[:, pose.body.index("left_hand")], atol=1e-5)
    assert np.allclose(played["root"], pose.hips * (1, 1, 0), atol=0.01)
    assert np.allclose(turn_of(rig, motion, "root"), rotation.about(UP, 0.7), atol=0.05)


def test_root_motion_without_a_root_bone_says_so():
    _, motion = walked(rigs.recognise(build("mixamo")[0]), root_motion="root")
    assert "no root bone" in motion.notes[0].text
    assert np.ptp(motion.locations["mixamorig:Hips"], axis=0).max() > 1


def test_in_place_stays_where_the_character_stands_and_keeps_its_bounce(rig):
    rig = placed(rig, shift=(4, 5, 0))
    pose, motion = walked(rig, root_motion="in_place")
    hips = heads(rig, motion)["hips"]
    assert np.allclose(hips[:, :2], (4, 5), atol=0.01)
    assert np.allclose(hips[:, 2], pose.hips[:, 2], atol=1e-5)


@pytest.mark.parametrize("root_motion", ["hips", "root"])
def test_a_take_can_start_where_the_character_stands_and_faces(rig, root_motion):
    rig = placed(rig, (0, 0, 90), shift=(4, 5, 0))
    hips = heads(rig, walked(rig, from_character=True, root_motion=root_motion)[1])["hips"]
    assert hips[0, :2] == pytest.approx((4, 5), abs=1e-5)
    assert rotation.unit(hips[-1] - hips[0]) == pytest.approx(LEFT, abs=0.05)


def test_arm_spacing_moves_both_hands_out_and_head_pitch_raises_the_face(rig):
    plain, spaced = (heads(rig, walked(rig, 0, arm_spacing=degrees)[1]) for degrees in (0, 10))
    assert (spaced["left_hand"] - plain["left_hand"])[:, 0].min() > 0.05
    assert (spaced["right_hand"] - plain["right_hand"])[:, 0].max() < -0.05
    face = turn_of(rig, walked(rig, head_pitch=30)[1], "head") @ FORWARD
    assert face[:, 2] == pytest.approx(0.5, abs=1e-4)


def test_an_offset_turns_a_bone_and_all_below_it(rig):
    motion = retargeted(still(rigs.body_of(rig)), rig, offsets={"left_forearm": (0, 0, -90)})
    assert np.allclose(turn_of(rig, motion, "hand_l") @ LEFT, FORWARD, atol=1e-5)
    assert np.allclose(turn_of(rig, motion, "upperarm_l"), np.eye(3), atol=1e-5)


def test_a_vr_pose_is_neither_shifted_nor_locked(rig):
    pose = synthetic.walk(2, body=rigs.body_of(rig))
    pose = replace(pose, hips=pose.hips * 1.1)
    performance = replace(Performance.of(pose, synthetic.landmarks_of(pose)), placed=True)
    fitted = fit(performance, pose, rigs.Binding(rig), Retargeting())
    assert np.allclose(fitted.positions(), pose.positions(), atol=1e-5)


def test_the_mannequin_has_the_performers_proportions():
    body = rebuilt(legs=0.8, arms=1.2, trunk=0.9)
    made = rigs.body_of(rigs.mannequin_for(synthetic.landmarks_of(synthetic.walk(1, body=body))))
    lengths = [rotation.length(each.offsets[each.limbs[:, 1:]]) for each in (made, body)]
    assert np.allclose(*lengths, atol=1e-3)
    assert made.rest[made.index("left_upper_arm")] == pytest.approx(body.rest[body.index("left_upper_arm")], abs=0.02)


def test_the_mannequin_is_as_tall_as_a_vr_user():
    landmarks = Landmarks.of({"head": np.tile((0, 0, 1.4), (5, 1))}, 30)
    body = rigs.body_of(rigs.mannequin_for(replace(landmarks, turns={"head": np.tile(np.eye(3), (5, 1, 1))})))
    assert body.rest[body.index("head"), 2] == pytest.approx(1.4)


def test_the_mannequins_names_give_its_roles():
    rig = rigs.rig_of(default_body(), fingers=True)
    assert rigs.recognise(replace(rig, roles={})).roles == rig.roles


def test_travel_scale_sets_how_far_the_take_goes_whatever_the_legs():
    points, rig = synthetic.points_of(synthetic.walk(4)), rigs.rig_of(rebuilt(legs=0.5))
    performed = rotation.length(np.subtract(*points.positions[[0, -1], 0, :2]))
    for scale, share in ((0, 0.5), (0.6, 0.6)):
        motion = pipeline.bake(points, rig, pipeline.Settings(retargeting=Retargeting(travel_scale=scale))).motion
        travel = rotation.length(np.subtract(*heads(rig, motion)["hips"][[0, -1], :2]))
        assert travel / performed == pytest.approx(share, abs=0.01)


def test_legs_stand_still_while_they_are_out_of_sight_and_walk_once_they_are_seen():
    walk, rig = synthetic.walk(4), rigs.rig_of(default_body())
    walk.hips[:60, :2] = walk.hips[60, :2]
    whole = Performance.of(walk, synthetic.landmarks_of(walk))
    seen = dict(whole.seen) | dict.fromkeys(("left_leg", "right_leg"), np.arange(120) >= 60)
    pose = fitting.fit(replace(whole, seen=seen), whole.pose, rigs.Binding(rig), Retargeting())
    ankles = pose.positions()[:, pose.body.limbs[2:, 2]]
    assert np.ptp(ankles[:45], axis=0).max() < 0.01 and ankles[:45, :, 2] == pytest.approx(0.08, abs=0.01)
    assert np.allclose(ankles[75:], walk.positions()[75:, walk.body.limbs[2:, 2]], atol=0.03)
    assert rotation.length(np.diff(ankles, axis=0)).max() < 0.2
