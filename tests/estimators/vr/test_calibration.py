import json
from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import cli, formats, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError, SourceError
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import UP
from blender_ikgat.estimators import vr
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import head_height, worn_by
from blender_ikgat.landmarks import axes
from blender_ikgat.landmarks.settings import Reading
from tests.estimators.vr import takes
from tests.estimators.vr.takes import BODY, ELEVEN, SIX, THREE, at, solved, strapped
from tools import synthetic

T_POSE = takes.standing(5, arms_down=False)
WALK = synthetic.walk(2.0)


def placed(pose, heading=2.2):
    turn = rotation.about(UP, heading)
    return Pose(pose.body, turn @ pose.turns, pose.hips @ turn.T + (1.5, -0.7, 0))


def t_pose_then_walk(roles):
    first, second = placed(T_POSE), WALK
    both = Pose(BODY, np.concatenate([first.turns, second.turns]), np.concatenate([first.hips, second.hips]))
    return both, strapped(worn_by(both, roles))


@pytest.fixture
def saved(tmp_path):
    def save(points, **options):
        vr.calibrate(points, **options).save(tmp_path / "user.json")
        return str(tmp_path / "user.json")

    return save


@pytest.mark.parametrize("roles", [THREE, SIX, ELEVEN, (*THREE, "right_shoulder", "left_knee")])
@pytest.mark.parametrize("heading", [0, 2.2, np.pi])
def test_trackers_are_assigned_by_where_they_sit(roles, heading):
    points = strapped(worn_by(placed(T_POSE, heading), roles))
    assert vr.calibrate(points).point_map == dict(zip(roles, points.names, strict=True))


@pytest.mark.parametrize("size", [0.8, 1.1])
def test_the_user_is_measured(size):
    points = strapped(worn_by(placed(T_POSE), SIX))
    found = vr.calibrate(replace(points, positions=size * points.positions))
    assert (found.height, found.arm_span, found.leg_length) == pytest.approx(size * np.array([1.75, 1.75, 0.84]), 0.01)


def test_offsets_and_skew_are_taken_out(saved):
    truth, points = t_pose_then_walk(ELEVEN)
    apart, turned = takes.misses(solved(points, calibration=saved(points)), truth, SIX)
    assert apart[20:].max() < 0.005 and turned[20:].max() < 1


@pytest.mark.parametrize("fit", ["height", "arm_span"])
@pytest.mark.parametrize("roles", [THREE, SIX])
@pytest.mark.parametrize(
    "build", [{}, {"legs": 0.55}, {"legs": 1.4, "trunk": 0.7}, {"arms": 1.35}, {"arms": 0.7, "knee": 0.08}], ids=str
)
def test_one_who_stands_straight_gets_straight_knees_on_any_avatar(saved, build, roles, fit):
    avatar, path = takes.rebuilt(**build), saved(strapped(worn_by(placed(T_POSE), roles)), fit=fit)
    pose = solved(strapped(worn_by(placed(takes.standing(20), 0.4), roles)), avatar, calibration=path)
    assert takes.bends(pose)[:, 2:].max() < 8
    assert np.abs(at(pose, "left_toe")[:, 2] - 0.02).max() < 0.01
    assert at(pose, "head")[0, 2] == pytest.approx(head_height(avatar), abs=1e-3)


@pytest.mark.parametrize("legs", ["learned", "procedural"])
def test_the_t_pose_itself_stands_on_straight_knees(saved, legs):
    points = strapped(worn_by(takes.standing(40, arms_down=False)))
    pose = solved(points, calibration=saved(points), legs=legs)
    assert takes.bends(pose)[:, 2:].max() < 8 and np.abs(at(pose, "left_toe")[:, 2] - 0.02).max() < 0.01


def test_fitting_by_arm_span_straightens_long_arms(saved):
    points, avatar = strapped(worn_by(T_POSE)), takes.rebuilt(arms=1.35)
    by_height, by_span = (solved(points, avatar, calibration=saved(points, fit=fit)) for fit in vr.FITS)
    assert takes.bends(by_span)[:, :2].max() < 30 < takes.bends(by_height)[:, :2].min()
    assert by_height.scale == pytest.approx(1, 0.01) and by_span.scale == pytest.approx(1.26, 0.01)


def test_two_trackers_on_the_head_are_refused_by_name():
    points = worn_by(T_POSE, (*THREE, "chest"))
    points.positions[:, 3] = points.positions[:, 0] - (0, 0.02, 0.01)
    with pytest.raises(SourceError, match="A and D are both assigned to the head"):
        vr.calibrate(takes.renamed(points, "ABCD"))
    with pytest.raises(SourceError, match=r"'head' and 'hmd'|'hmd' and 'head'"):
        pipeline.bake(takes.renamed(points, [*THREE, "hmd"]))


def test_a_tracker_that_lies_about_is_left_out():
    points = strapped(worn_by(T_POSE, (*THREE, "pelvis")))
    points.positions[:, 3] = (0.1, 1.5, 0.8)
    assert tuple(vr.calibrate(points).mounts) == THREE


def test_what_is_no_t_pose_is_refused():
    with pytest.raises(SourceError, match="arms out"):
        vr.calibrate(worn_by(WALK))
    with pytest.raises(SourceError, match="orientation"):
        vr.calibrate(synthetic.points_of(T_POSE))


def test_a_mirrored_source_needs_a_mirrored_calibration(saved):
    truth, points = t_pose_then_walk((*THREE, "left_ankle"))
    mirror = Reading(mirror=True)
    with pytest.raises(IKGATError, match="Mirror off"):
        pipeline.bake(points, settings=pipeline.Settings(mirror, solving=Solving(calibration=saved(points))))
    settings = pipeline.Settings(mirror, solving=Solving(calibration=saved(points, reading=mirror)))
    pose = pipeline.bake(points, rigs.rig_of(BODY), settings).pose
    assert np.abs(at(pose, "right_foot") * (-1, 1, 1) - at(truth, "left_foot"))[20:].max() < 0.005


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2, newer"),
        ({"format": "other"}, "no VR calibration"),
        ({"trackers": {}}, "damaged"),
        ({"trackers": 3}, "damaged"),
        ({"height": float("nan")}, "damaged"),
        ({"fit": "shoe"}, "damaged"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(saved, tmp_path, change, message):
    saved(worn_by(T_POSE))
    path = tmp_path / "user.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(IKGATError, match=message):
        vr.Calibration.load(path)


@pytest.mark.parametrize(("up", "handedness"), [("+y", "left"), ("+y", "right"), ("+z", "right")])
def test_the_command_calibrates_and_bakes_serial_numbers(tmp_path, capsys, up, handedness):
    truth, points = t_pose_then_walk(SIX)
    take = str(takes.write_csv(points, tmp_path / "take.csv", axes(up, handedness).T))
    user, out = str(tmp_path / "user.json"), str(tmp_path / "out.bvh")
    assert cli.main(["calibrate", take, "-o", user, "--handedness", handedness]) == 0
    assert f"left_ankle: {points.names[4]}" in capsys.readouterr().out
    assert cli.main(["bake", take, "--calibration", user, "-o", out]) == 0
    rig, motion = formats.bvh.read(out)
    pose = rigs.pose_of(rigs.recognise(rig), motion)
    assert np.degrees(rotation.distance(pose.turns, truth.turns))[20:, BODY.limbs[:, 2]].max() < 1
    assert cli.main(["calibrate", take, "-o", take]) == 1
