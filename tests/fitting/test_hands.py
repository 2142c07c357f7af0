from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import FINGERS, SIDES
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.estimators import fingers
from blender_ikgat.fitting import retarget
from blender_ikgat.ik.two_bone import bend_limb
from tests.rigs.builds import JOINTS, build, placed
from tests.rigs.takes import heads, rebuilt, still
from tools import synthetic

BUILDS = {
    "short": {"legs": 0.6, "arms": 0.75, "trunk": 0.7},
    "tall": {"legs": 1.25, "arms": 1.3, "trunk": 1.2},
    "ape": {"arms": 1.4},
}


def hands_at(left_wrist, seated=False):
    """A second of a pose with the left wrist there, and the right one at its mirror image."""
    pose = still(default_body(), 30)
    body = pose.body
    if seated:
        pose.turns[:, body.limbs[2:, 0]] = rotation.about(LEFT, -np.pi / 2)
    for limb, sign in enumerate((1, -1)):
        upper, lower, hand = body.limbs[limb]
        reach = np.multiply(left_wrist, (sign, 1, 1)) - body.rest[upper]
        pose.turns[:, upper], pose.turns[:, lower] = bend_limb(body, limb, reach, np.array([sign, 1, -1.0]))
        pose.turns[:, hand] = pose.turns[:, lower]
    return synthetic.points_of(pose)


def baked(points, kind, keep):
    rig = rigs.rig_of(rebuilt(**BUILDS[kind]))
    motion = pipeline.bake(points, rig, pipeline.Settings(retargeting=Retargeting(keep_contacts=keep))).motion
    assert list(motion.locations) == ["Hips"]  # So no bone stretches.
    return {role: track[15] for role, track in heads(rig, motion).items()}


@pytest.mark.parametrize("kind", BUILDS)
def test_hands_meet_in_a_clap(kind):
    free, kept = (baked(hands_at((0.04, -0.38, 1.3)), kind, keep) for keep in (False, True))
    assert kept["left_hand"] - kept["right_hand"] == pytest.approx(0.08 * LEFT, abs=0.012)
    assert abs((free["left_hand"] - free["right_hand"])[0] - 0.08) > 0.03


@pytest.mark.parametrize("kind", BUILDS)
def test_hands_stay_on_the_thighs(kind):
    at = baked(hands_at((0.13, -0.17, 1.01), seated=True), kind, True)
    on_thigh = at["left_thigh"] + 0.17 / 0.42 * (at["left_shin"] - at["left_thigh"]) + (0.04, 0, 0.09)
    assert rotation.length(at["left_hand"] - on_thigh) < 0.025


def test_hands_that_touch_nothing_keep_their_directions():
    free, kept = (baked(hands_at((0.6, -0.2, 1.6)), "ape", keep) for keep in (False, True))
    assert kept["left_hand"] == pytest.approx(free["left_hand"], abs=1e-5)


def curled(degrees):
    """A performer in a T pose whose fingers bend by `degrees` (T,) at each joint. The thumbs stay as they are."""
    body = synthetic.landmarks_of(still(default_body(), len(degrees)))
    tracks = {role: body[role] for role in body.roles}
    for finger in FINGERS:
        at = np.tile(JOINTS[f"{finger}1"], (len(degrees), 1))
        for number in (1, 2, 3, 4):
            tracks[f"left_{finger}{number}"], tracks[f"right_{finger}{number}"] = at, at * (-1, 1, 1)
            bend = rotation.about(-FORWARD, np.radians(degrees) * number * (finger != "thumb"))
            at = at + bend @ (JOINTS[f"{finger}2"] - JOINTS[f"{finger}1"])
    return Landmarks.of(tracks, 30)


def finger_directions(rig, landmarks, finger):
    played = heads(
        rig,
        retarget(replace(still(rigs.body_of(rig), len(landmarks)), fingers=fingers.solve(landmarks)), landmarks, rig),
    )
    return [rotation.unit(np.diff([played[f"{side}_{finger}{n}"] for n in (1, 2, 3)], axis=0)) for side in SIDES]


@pytest.mark.parametrize("kind", ["mixamo", "unreal5", "mmd"])
def test_fingers_point_as_the_performers_do(kind):
    landmarks = curled(np.array([0, 30, 80]))
    rig = rigs.recognise(placed(build(kind)[0], (0, 0, 180), 0.5))
    for finger in FINGERS:
        for side, directions in zip(SIDES, finger_directions(rig, landmarks, finger), strict=True):
            wanted = np.diff([landmarks[f"{side}_{finger}{number}"] for number in (1, 2, 3)], axis=0)
            assert np.degrees(rotation.angle_between(directions, wanted)).max() < 3


def test_fingers_do_not_bend_backwards_and_bridge_gaps():
    landmarks = curled(np.array([-70, 0, 20, 40]))
    landmarks.positions[2, landmarks.roles.index("left_index2")] = np.nan
    first, second = finger_directions(rigs.recognise(build("mixamo")[0]), landmarks, "index")[0]
    assert np.degrees(rotation.angle_between(first[0], second[0])) == pytest.approx(5, abs=0.1)
    assert np.degrees(np.arcsin(first @ UP)) == pytest.approx([30, 0, -20, -40], abs=4)


def test_fingers_get_no_keys_without_their_points_or_against_the_setting():
    rig, landmarks = rigs.recognise(build("mixamo")[0]), curled(np.zeros(2))
    pose = still(rigs.body_of(rig), 2)
    unseen = replace(
        landmarks, positions=np.where([[role[-1] in "234"] for role in landmarks.roles], np.nan, landmarks.positions)
    )
    for source, wanted in ((synthetic.landmarks_of(pose), True), (unseen, True), (landmarks, False)):
        motion = retarget(
            replace(pose, fingers=fingers.solve(source)), source, rig, Retargeting(fingers=wanted, hand_pose="keep")
        )
        assert set(motion.rotations) == {rig.roles[role] for role in pose.body.roles}
