from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import FINGERS, SIDES
from blender_ikgat.core.skeleton import FORWARD, UP, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.estimators import fingers
from blender_ikgat.fitting import retarget
from tests.rigs.builds import JOINTS, build, placed
from tests.rigs.takes import heads, still
from tools import synthetic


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
