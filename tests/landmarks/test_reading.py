from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import grounding
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.motion import Landmarks, Points
from blender_ikgat.core.roles import HAND_POINTS, LIMB_JOINTS, both, opposite
from blender_ikgat.core.tracks import Tracks
from blender_ikgat.landmarks import axes, interpret, layouts, to_landmarks, up_axis
from blender_ikgat.landmarks.settings import AXES, UNITS, Reading
from tests.estimators.vr.takes import standing
from tests.filmed import filmed

from . import takes
from .takes import X, Y, said, worst

WALK, BODY = takes.walk(), takes.body()
Y_UP = axes("+y").T


def read(points, **settings):
    return to_landmarks(points, Reading(**settings))


@pytest.mark.parametrize("handedness", ["right", "left"])
@pytest.mark.parametrize("unit", ["m", "cm", "mm", "in"])
@pytest.mark.parametrize("up", AXES)
def test_one_take_in_any_axes_and_unit_reads_the_same(up, unit, handedness):
    result = read(takes.points(BODY, axes(up, handedness).T / UNITS[unit]))
    assert worst(result, BODY) < 1e-9
    for words in (f"up axis is {up}", f"unit is {unit},", f"{handedness}-handed"):
        assert words in said(result, "assumed")


def test_what_is_told_is_trusted_and_not_noted():
    result = read(takes.points(BODY), up="+y", unit="cm", handedness="left", rate=50)
    assert np.allclose(result["head"], BODY["head"] @ axes("+y", "left").T / 100)
    assert (result.fps, result.notes) == (50, ())


def test_a_stated_unit_that_makes_a_giant_is_not_believed():
    result = read(takes.points(BODY, 1000 * np.eye(3), unit=1.0))
    assert worst(result, BODY) < 1e-9
    assert "840 m long" in said(result, "warning")


@pytest.mark.parametrize("pitch", [25, 90, 180])
def test_a_stated_up_holds_for_leaning_lying_and_upside_down_bodies(pitch):
    points = takes.points(BODY, takes.turned(X, pitch), 3.0, up="+z")
    assert np.array_equal(read(points)["head"], points.positions[:, BODY.roles.index("head")])


def lying(shift):
    still = replace(BODY, positions=np.repeat(takes.synthetic.default_body().rest[None], len(BODY), 0))
    return takes.points(still, takes.turned(X, -90), shift + np.sin(np.arange(len(BODY)))[:, None, None] * 0.002)


def test_the_floor_shows_which_way_is_up_for_a_lying_body():
    assert interpret(lying(np.array([1, 2, 0.08])), Reading()).space.up == "+z"


def test_a_cameras_axes_are_unlikely_for_a_body_that_is_not_in_front_of_the_origin():
    def chance(depth):
        joints = BODY.positions @ axes("-y") + (0, 3, depth)
        return dict(up_axis.up_axes(Tracks.of(BODY.roles, joints)))["-y"]

    assert 1 - chance(-9) > 5 * (1 - chance(9)) > 0


def test_mediapipes_points_that_a_script_stood_on_its_ankles_keep_the_cameras_axes():
    points = filmed(standing(30), image=False)
    positions = points.positions - points.positions[:, 27:29].mean(1, keepdims=True) + (0.2, 0.04, 0)
    chances = [dict(up_axis.up_axes(Tracks.of(layouts.MEDIAPIPE, positions), told))["-y"] for told in (False, True)]
    assert chances[1] > chances[0] and interpret(replace(points, positions=positions), Reading()).space.up == "-y"


def test_a_sensor_halfway_between_two_axes_is_levelled():
    take = takes.grounded(read(takes.points(BODY, takes.turned(X, 45), 3.0)))
    ours, theirs = ((each["neck"] - each["pelvis"]).mean(0) for each in (take, BODY))
    assert np.degrees(rotation.angle_between(ours, theirs)) < 1


def test_an_up_axis_in_doubt_gets_a_warning_that_names_the_option():
    assert ("warning", "up") in {(note.kind, note.code) for note in read(lying(np.array([1, 2, 3]))).notes}


@pytest.mark.parametrize(("tilt", "level", "left"), [(20, "auto", 0), (20, "off", 20), (4, "on", 0), (0, "auto", 0)])
def test_camera_tilt(tilt, level, left):
    matrix = takes.turned(X, tilt) @ Y_UP
    found = read(takes.points(takes.noisy(BODY, 0.01), matrix, (0, -1.2, 3)))
    turn = grounding.Ground.of(found, level).level
    up = (np.eye(3) if turn is None else turn) @ axes("+y") @ matrix[:, 2]
    assert np.degrees(rotation.angle_between(up, takes.Z)) == pytest.approx(left, abs=2)
    assert tilt or turn is None


def test_mirror_swaps_the_sides():
    result = read(takes.points(BODY), mirror=True)
    assert all(np.allclose(result[opposite(role)], BODY[role] * (-1, 1, 1)) for role in BODY.roles)


def test_reading_landmarks_again_changes_nothing_and_keeps_single_precision():
    single = replace(WALK, positions=WALK.positions.astype(np.float32))
    result = read(takes.points(single, unit=1.0, up="+z"), handedness="right")
    assert (worst(result, single), result.positions.dtype, result.notes) == (0, np.float32, ())


@pytest.mark.parametrize(("title", "order"), layouts._orders())
def test_unnamed_layouts_are_told_apart_by_shape(title, order):
    stand_ins = {"-": "nose", "left_hand_root": "left_wrist", "right_hand_root": "right_wrist"}
    stand_ins |= {"spine2": "spine1", "neck1": "neck"}
    take = WALK.cut(0, 40)
    positions = np.stack([take[stand_ins.get(part, part)] for part in order], 1)
    result = read(Points(tuple(map(str, range(len(order)))), positions, np.arange(40) / 30))
    assert all(np.allclose(result[role], take[stand_ins.get(role, role)]) for role in result.roles)
    assert title in said(result)


@pytest.mark.parametrize(
    "order",
    [
        "nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow left_wrist "
        "right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle",
        "pelvis right_hip right_knee right_ankle left_hip left_knee left_ankle chest neck nose head_top "
        "left_shoulder left_elbow left_wrist right_shoulder right_elbow right_wrist",
    ],
)
def test_seventeen_noisy_points_in_a_scenes_order(order):
    take = takes.noisy(takes.only(WALK, order.split()), 0.02)
    names = sorted(f"joint_{index}" for index in range(17))
    positions = take.positions[:, [int(name[6:]) for name in names]]
    assert worst(read(Points(tuple(names), positions, np.arange(len(take)) / 30)), take) < 1e-9


def test_a_hand_with_its_own_origin_is_put_on_the_wrist():
    hand = np.stack([WALK[f"left_{part}"] for part in ("wrist", *HAND_POINTS)], 1) - WALK["left_wrist"][:, None]
    names = (*BODY.roles, *(f"left_hand_{index:04}" for index in range(21)))
    result = read(Points(names, np.concatenate([BODY.positions, hand], 1), np.arange(len(BODY)) / 30))
    assert len(result.roles) == len(BODY.roles) + 20
    assert worst(result, WALK) < 1e-9


def test_an_unknown_layout_is_refused_until_it_is_mapped():
    take = takes.only(BODY, ("head", *LIMB_JOINTS[::-1], "chest", "neck"))
    points = replace(takes.points(take), names=tuple("ABCDEFGHIJKLMNO"))
    with pytest.raises(SourceError, match="by hand"):
        read(points)
    assert worst(read(points, point_map=dict(zip(take.roles, points.names, strict=True))), take) < 1e-9
    with pytest.raises(SourceError, match="'Z'"):
        read(points, point_map={"head": "Z"})
    assert "head" not in read(takes.points(BODY), point_map={"head": ""})


def test_the_most_complete_body_is_the_default_subject():
    names = (*(f"{who}:{role}" for who in ("Anna", "Ben") for role in BODY.roles), "Box:corner")
    anna = takes.edited(BODY, "left_knee", slice(20, None), np.nan).positions + 2 * Y
    points = Points(names, np.concatenate([anna, BODY.positions, anna[:, :1]], 1), np.arange(len(BODY)) / 30)
    assert worst(read(points), BODY) < 1e-9
    assert "'Ben' is the most complete" in said(read(points))
    assert np.allclose(read(points, subject="Anna")["head"], BODY["head"] + 2 * Y)
    with pytest.raises(SourceError, match="Anna, Ben, Box"):
        read(points, subject="Cleo")


def without(*parts):
    return takes.points(takes.only(BODY, [role for role in BODY.roles if not role.endswith(parts)]))


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (without("knee", "ankle", "toe", "elbow", "wrist"), "left arm, right arm, left leg, right leg"),
        (takes.points(BODY, np.diag([1, 0, 1])), "two dimensions"),
        (takes.points(BODY, shift=np.nan), "No point"),
        (takes.points(BODY, np.zeros((3, 3)), (1.0, 2.0, 3.0)), "one place"),
        (takes.points(BODY.cut(0, 0)), "no frames"),
        (replace(takes.points(BODY), times=np.zeros(len(BODY))), "clock"),
    ],
)
def test_what_is_no_moving_body_is_refused(points, cause):
    with pytest.raises(SourceError, match=cause):
        read(points)


def test_zeros_are_gaps_except_where_the_take_is_centred():
    positions = BODY.positions - BODY["pelvis"][:, None]
    positions[5:8, BODY.roles.index("left_wrist")] = 0
    result = read(takes.points(replace(BODY, positions=positions)))
    assert np.isnan(result["left_wrist"][5:8]).all()
    assert np.isnan(result.positions).sum() == 9


def devices(matrix, names=("head", "left_hand", "right_hand")):
    pose = takes.synthetic.walk(heading=1.0)
    bones = [pose.body.index(bone) for bone in ("head", *both("hand"), "head")][: len(names)]
    turns = {name: matrix @ pose.turns[:, bone] @ matrix.T for name, bone in zip(names, bones, strict=True)}
    return Points(names, pose.positions()[:, bones] @ matrix.T, np.arange(len(pose)) / 30, turns=turns)


@pytest.mark.parametrize("handedness", ["right", "left"])
def test_three_vr_trackers_keep_their_turns(handedness):
    result, truth = read(devices(axes("+y", handedness).T)), devices(np.eye(3))
    assert np.allclose(result.positions, truth.positions)
    assert np.allclose(result.turns["left_wrist"], truth.turns["left_hand"])


def test_two_trackers_on_the_head_are_refused_by_name():
    with pytest.raises(SourceError, match="'head' and 'hmd'"):
        read(devices(Y_UP, ("head", "left_hand", "right_hand", "hmd")))


def test_one_frame_is_a_take():
    assert isinstance(result := read(takes.points(BODY.cut(0, 1))), Landmarks)
    assert worst(result, BODY.cut(0, 1)) < 1e-9


def test_one_who_lies_with_the_feet_near_the_origin_is_not_taken_to_stand():
    pose, supine = takes.synthetic.walk()[:2], rotation.about(np.array([1.0, 0, 0]), -np.pi / 2)
    bones = {"head": "head", "hips": "hips"} | {role: role for role in both("hand", "foot")}
    joints = [pose.body.index(bone) for bone in bones]
    turns = {name: Y_UP @ supine @ pose.turns[:, joint] @ Y_UP.T for name, joint in zip(bones, joints, strict=True)}
    positions = (pose.positions()[:, joints] @ supine.T + (0, 0, 0.2)) @ Y_UP.T
    points = Points(tuple(bones), positions, pose.times, turns=turns)
    assert np.allclose(read(points)["head"][:, 2], positions[:, 0, 1], atol=1e-3)
