"""Joint angles, on poses whose anatomy is plain. The body faces -Y, with +X to its left, and rests in a T pose."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import blender_ikgat as ikgat
from blender_ikgat import pipeline
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.performance import Performance
from blender_ikgat.core.skeleton import FORWARD, LEFT, UP, default_body
from blender_ikgat.formats import angles
from tests.bodies import posed, some_body
from tests.landmarks import takes, test_markers
from tools import synthetic

BODY = default_body()


def table_of(pose):
    return angles.table(Performance.of(pose, synthetic.landmarks_of(pose, 30)))


def standing(bone=None, towards=None, start=None, degrees=20):
    """With the arms hanging, and `bone` turned so that its direction `start` goes some degrees `towards` another."""
    pose = posed(BODY, 2, left_upper_arm=(-FORWARD, 90), right_upper_arm=(FORWARD, 90))
    if bone:
        below = [index for index, role in enumerate(BODY.roles) if bone in lineage(role)]
        pose.turns[:, below] = rotation.about(np.cross(start, towards), np.radians(degrees)) @ pose.turns[:, below]
    return pose


def lineage(role):
    parent = BODY.parents[BODY.index(role)]
    return [role] + (lineage(BODY.roles[parent]) if parent >= 0 else [])


INWARDS = "inwards"
MOVES = {  # Each column's positive sense: the bone, a direction on it, and where that direction goes.
    "pelvis_tilt": ("hips", UP, -FORWARD),
    "pelvis_list": ("hips", UP, -LEFT),
    "pelvis_rotation": ("hips", FORWARD, LEFT),
    "lumbar_extension": ("chest", UP, -FORWARD),
    "lumbar_bending": ("chest", UP, -LEFT),
    "lumbar_rotation": ("chest", FORWARD, LEFT),
    "hip_flexion": ("thigh", -UP, FORWARD),
    "hip_adduction": ("thigh", -UP, INWARDS),
    "hip_rotation": ("thigh", FORWARD, INWARDS),
    "knee_angle": ("shin", -UP, -FORWARD),
    "ankle_angle": ("foot", FORWARD, UP),
    "subtalar_angle": ("foot", -UP, INWARDS),
    "arm_flex": ("upper_arm", -UP, FORWARD),
    "arm_add": ("upper_arm", -UP, INWARDS),
    "arm_rot": ("upper_arm", FORWARD, INWARDS),
    "elbow_flex": ("forearm", -UP, FORWARD),
    "pro_sup": ("hand", FORWARD, INWARDS),
    "wrist_flex": ("hand", -UP, INWARDS),
    "wrist_dev": ("hand", -UP, -FORWARD),
}


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", MOVES)
def test_each_move_changes_its_own_column_alone(name, side):
    bone, start, towards = MOVES[name]
    towards = (LEFT if side == "right" else -LEFT) if towards is INWARDS else towards
    bone, name = (bone, name) if bone in BODY else (f"{side}_{bone}", f"{name}_{side[0]}")
    before, after = table_of(standing()), table_of(standing(bone, towards, start))
    changes = {column: round(after[column][0] - before[column][0], 3) for column in after if "contact" not in column}
    assert {column: change for column, change in changes.items() if change} == {name: 20}


def test_standing_straight_is_zero_with_the_thumbs_forwards():
    table = table_of(standing())
    for name in MOVES:
        assert table.get(name, table.get(f"{name}_l")) == pytest.approx(90 * (name == "pro_sup"), abs=4)


def test_an_arm_that_is_raised_sideways_over_the_head_is_abducted():
    table = table_of(standing("right_upper_arm", -LEFT, -UP, 150))
    assert (table["arm_add_r"][0], table["arm_flex_r"][0]) == pytest.approx((-150, 0), abs=4)


@given(st.integers(0, 99), st.integers(0, 3))
def test_the_rest_pose_and_the_way_the_lab_faces_make_no_difference(seed, quarters):
    walk, other = synthetic.walk(0.5, heading=0.2), some_body(seed)
    turns = rotation.about(UP, quarters * np.pi / 2) @ walk.turns @ BODY.frames @ rotation.inverse(other.frames)
    ours, theirs = table_of(replace(walk, body=other, turns=turns)), table_of(walk)
    for name in ("pelvis_rotation", "hip_flexion_l", "knee_angle_r", "ankle_angle_l", "arm_flex_r", "elbow_flex_l"):
        assert ours[name] == pytest.approx(theirs[name], abs=1e-3)


def test_markers_give_the_walks_angles_on_the_files_own_clock(tmp_path):
    tracks = test_markers.markers()
    for name in ("LELB", "LWRA", "LWRB"):
        tracks[name][40:80] = np.nan
    points = Points(tuple(tracks), np.stack(list(tracks.values()), 1), 5 + np.arange(120) / 30)
    angles.write(tmp_path / "angles.csv", pipeline.bake(points).performance)
    ours, true = np.genfromtxt(tmp_path / "angles.csv", delimiter=",", names=True), table_of(test_markers.POSE)
    assert ours["time"] == pytest.approx(points.times, abs=1e-6) and 0.3 < ours["contact_r"].mean() < 0.8
    # These markers lie 8 degrees flatter than those of an upright pelvis.
    for name, offset in {"pelvis_tilt": 8, "hip_flexion_r": -8, "knee_angle_l": 0, "elbow_flex_r": 0}.items():
        assert np.abs(ours[name] - true[name] - offset).max() < 4, name
    assert np.isnan(ours["elbow_flex_l"][45:75]).all() and ours["doubt_arm_l"][60] > 2 * ours["doubt_arm_r"][60]


def test_the_pelvis_follows_its_markers():
    tracks, rock = test_markers.markers(), np.radians(8 + 12 * np.sin(np.arange(120) / 6))
    pelvis = np.stack([tracks[name] for name in ("LASI", "RASI", "LPSI", "RPSI")], 1)
    centre, turn = pelvis.mean(1, keepdims=True), rotation.about(rotation.unit(pelvis[:, 0] - pelvis[:, 1]), rock)
    rocked = ((pelvis - centre) @ rotation.inverse(turn) + centre).swapaxes(0, 1)
    tilts = []
    for each in (tracks, tracks | dict(zip(("LASI", "RASI", "LPSI", "RPSI"), rocked, strict=True))):
        bake = pipeline.bake(Points(tuple(each), np.stack(list(each.values()), 1), np.arange(120) / 30))
        tilts.append(bake.motion.play(bake.rig)[:, bake.rig.index(bake.rig.roles["hips"]), :3, :3])
    assert rotation.distance(turn @ tilts[0], tilts[1]).max() < np.radians(1)


def test_a_measured_knee_may_bend_backwards():
    pose = posed(BODY, 30, left_shin=(LEFT, np.linspace(-8, 40, 30)))
    landmarks = synthetic.landmarks_of(pose, 30)
    knee = angles.table(pipeline.bake(takes.points(landmarks, kind="markers", up="+z")).performance)["knee_angle_l"]
    assert knee[0] == pytest.approx(table_of(pose)["knee_angle_l"][0], abs=1) and knee[0] < -3


def test_the_api_gives_the_table_that_a_csv_output_holds(tmp_path):
    points = synthetic.points_of(synthetic.walk(2))
    ikgat.export({"walk": points}, tmp_path / "walk.csv")
    written, table = np.genfromtxt(tmp_path / "walk.csv", delimiter=",", names=True), ikgat.joint_angles(points)
    assert written.dtype.names == tuple(table) and np.ptp(table["knee_angle_r"]) > 30
    assert written["knee_angle_r"] == pytest.approx(table["knee_angle_r"], abs=1e-3)
