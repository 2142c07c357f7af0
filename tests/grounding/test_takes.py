"""Whole takes as real trackers deliver them end upright, on the floor and in one piece."""

import json
from dataclasses import replace

import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat import pipeline
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import FINGERS, LIMB_JOINTS, both
from blender_ikgat.core.skeleton import default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.grounding.mass import GRAVITY
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from tests.bodies import posed
from tests.estimators.vr.takes import lowered, standing
from tests.landmarks import takes
from tests.landmarks.takes import X, Y, Z
from tests.rigs.takes import heads
from tools import synthetic

BODY = takes.noisy(takes.body(5), 0.003)


def prepared(points, **reading):
    return finish(pipeline.prepare(points, ikgat.Settings(ikgat.Reading(**reading))))


def heights_off(found, truth=BODY):
    return max(np.abs(found[role] - truth[role])[:, 2].mean() for role in LIMB_JOINTS)


@pytest.mark.parametrize(("axis", "degrees", "up"), [(X, 40, "auto"), (X, 5, "auto"), (Y, 30, "auto"), (X, 20, "+z")])
def test_a_tilted_sensor_is_levelled(axis, degrees, up):
    assert heights_off(prepared(takes.points(BODY, takes.turned(axis, degrees), (0, 3, -2)), up=up)) < 0.03


def test_one_who_leans_on_a_floor_at_zero_is_left_leaning():
    take = takes.noisy(synthetic.landmarks_of(standing(60)), 0.003)
    leaning = replace(take, positions=take.positions @ takes.turned(X, 11).T + (0.2, 0.1, 0.01))
    assert heights_off(prepared(takes.points(leaning)), leaning) < 0.005


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("degrees", [-33, 33])
def test_one_who_stands_on_a_floor_whose_angle_was_misjudged_is_stood_up(degrees, seed):
    take = takes.noisy(synthetic.landmarks_of(standing(60)), 0.01, seed)
    positions = take.positions @ takes.turned(X, degrees).T
    found = prepared(takes.points(replace(take, positions=positions), shift=-np.median(positions[..., 2].min(1)) * Z))
    assert heights_off(found, take) < 0.04


@pytest.mark.parametrize("seconds", [1.5, 6])
def test_a_stooping_walker_at_nine_frames_a_second_stays_level(seconds):
    take = synthetic.landmarks_of(synthetic.walk(seconds, 9, heading=0.0), 9)
    take = takes.noisy(replace(take, positions=take.positions - 0.42 * take.positions[..., 2:] * Y), 0.02)
    assert heights_off(prepared(takes.points(take, shift=(0, 3, -1)), up="+z"), take) < 0.06


def test_one_who_walks_upright_up_a_slope_keeps_the_slope():
    take = takes.noisy(synthetic.landmarks_of(synthetic.walk(4.0, heading=0.0)), 0.003)
    feet = np.isin(take.roles, both("ankle", "toe"))
    along = np.where(feet, take.positions[..., 1], take["pelvis"][:, 1:2])
    found = prepared(takes.points(take, shift=(1 - 0.3 * along[..., None]) * Z), up="+z")
    assert "tilt" not in takes.said(found)


def test_a_runner_who_is_centred_on_the_hips_is_not_tilted_by_the_lean_of_a_start():
    run = synthetic.landmarks_of(synthetic.walk(3.0, 11, heading=0.0))
    run = replace(run, positions=(run.positions - run["pelvis"][:, None]) @ takes.turned(X, 18).T)
    assert "tilt" not in takes.said(prepared(takes.points(run), up="+z"))


def test_one_who_lies_centred_on_the_hips_is_not_carried_off_by_feet_that_sweep_the_floor():
    sweep = posed(default_body(), 60, hips=(X, -90), **dict.fromkeys(both("thigh"), (Y, np.linspace(0, 60, 60))))
    take = synthetic.landmarks_of(sweep)
    found = prepared(takes.points(take, shift=-take["pelvis"][:, None]), up="+z", level="off")
    assert np.ptp(found["pelvis"][:, :2], axis=0).max() < 0.1


def test_a_video_models_skeleton_with_no_translation_walks(tmp_path):
    ikgat.export_smpl(takes.points(takes.body(4)), tmp_path / "walk.npz")
    stored = np.load(tmp_path / "walk.npz")
    np.savez(tmp_path / "vibe.npz", pose=stored["poses"], betas=stored["betas"])
    walked = np.ptp(prepared(ikgat.read(tmp_path / "vibe.npz"))["pelvis"][:, :2], axis=0)
    assert walked == pytest.approx(np.ptp(stored["trans"][:, :2], axis=0), abs=0.4)


def test_a_sensor_on_a_wall_whose_axis_passes_through_the_feet_is_levelled():
    take = takes.noisy(synthetic.landmarks_of(standing(60)), 0.003)
    assert heights_off(prepared(takes.points(take, takes.turned(X, 35), (0, 3, 0))), take) < 0.03


@pytest.mark.parametrize("degrees", [-35, 30])
def test_a_walk_up_a_tilted_floor_is_not_laid_on_the_side_that_stays_level(degrees):
    take = takes.noisy(synthetic.landmarks_of(synthetic.walk(4.0, heading=0.0)), 0.003)
    assert heights_off(prepared(takes.points(take, takes.turned(X, degrees), (0.3, 0, 0))), take) < 0.03


@pytest.mark.parametrize("degrees", [-90, 0, 90, 180])
def test_with_no_legs_the_trunk_shows_what_is_up(degrees):
    top = takes.only(BODY, both("shoulder", "elbow", "wrist", "hip"))
    found = prepared(takes.points(top, takes.turned(X, degrees), (0, 0.3, 2)))
    assert (found["left_shoulder"] - found["left_hip"])[:, 2].min() > 0.4


def test_points_that_the_tracker_only_guesses_do_not_hide_its_layout():
    take = takes.walk()
    positions = np.stack([take["nose" if role == "-" else role] for role in MEDIAPIPE], 1)
    positions[:, 25:] += np.random.default_rng(0).normal(0, 0.5, positions[:, 25:].shape)
    confidence = np.tile(np.where(np.arange(33) < 25, 0.99, 0.02), (len(take), 1))
    found = prepared(ikgat.Points(tuple(map(str, range(33))), positions, np.arange(len(take)) / 30, confidence))
    assert "MediaPipe" in takes.said(found, "assumed")


def test_a_height_that_drifts_is_steadied():
    assert heights_off(prepared(takes.points(BODY, shift=np.linspace(0, 0.25, len(BODY))[:, None, None] * Z))) < 0.03


def test_survey_coordinates_lose_no_precision():
    found = prepared(takes.points(BODY, shift=(5e5, 5.4e6, 310)))
    assert np.ptp((found["left_wrist"] - BODY["left_wrist"])[:, :2], axis=0).max() < 0.03 and heights_off(found) < 0.02


def test_a_jump_that_is_centred_on_the_hips_flies():
    crouch, times = synthetic.landmarks_of(lowered(400, 0.05, 0.3, 0.2)), np.arange(90) / 30
    depth = crouch["pelvis"][0, 2] - crouch["pelvis"][:, 2]
    flight = np.maximum(GRAVITY / 2 * (0.2**2 - (times - 1.5) ** 2), 0)
    wanted = 0.25 * np.sin(np.pi * np.clip((np.abs(times - 1.5) - 0.2) / 0.4, 0, 1))
    positions = crouch.positions[np.abs(depth - wanted[:, None]).argmin(1)]
    take = Landmarks(crouch.roles, positions, np.ones(positions.shape[:2]), 30.0)
    found = prepared(takes.points(take, shift=-take["pelvis"][:, None]), up="+z")
    assert found["left_toe"][:, 2].max() - 0.02 == pytest.approx(flight.max(), abs=0.07)


def test_frames_written_as_minus_one_are_gaps():
    points = takes.points(replace(BODY, positions=BODY.positions.copy()))
    points.positions[50:58] = -1
    assert takes.worst(takes.only(prepared(points), ("pelvis", "head")), BODY) < 0.05


def test_a_hip_that_goes_astray_is_blamed_and_not_its_knee():
    found = prepared(takes.points(takes.edited(BODY, "left_hip", slice(40, 46), X)))
    assert "left hip" in takes.said(found) and "left knee" not in takes.said(found) and takes.worst(found, BODY) < 0.05


def test_people_who_change_slots_are_kept_apart_and_baked_at_one_scale(tmp_path):
    pair = np.stack([BODY.positions, BODY.positions * 0.8 + 2 * X], 1)
    pair[60:] = pair[60:, ::-1]
    np.savez(tmp_path / "two.npz", joints=pair, names=BODY.roles)
    first, second = (
        heads(b.rig, b.motion)["hips"] for b in ikgat.bake_everyone(ikgat.read(tmp_path / "two.npz")).values()
    )
    assert rotation.length(np.diff([first, second], axis=1)).max() < 0.1
    assert np.abs(first[0, 0] - second[0, 0]) == pytest.approx(2, abs=0.05)


def test_a_hand_alone_keys_only_that_hand():
    hand = takes.only(takes.walk(1), ["left_wrist", *(f"left_{f}{n}" for f in FINGERS for n in (1, 2, 3, 4))])
    keyed = ikgat.bake(takes.points(hand)).motion.rotations
    assert len(keyed) == 16 and all(name.startswith("LeftHand") for name in keyed)


@pytest.mark.parametrize("container", ["one file a frame", "one array a joint", "timecode"])
def test_containers(tmp_path, container):
    path = tmp_path / "take.csv"
    if container == "one file a frame":
        for frame, row in enumerate(BODY.positions.tolist()):
            joints = dict(zip(BODY.roles, row, strict=True))
            (path := tmp_path / f"{frame:06}.json").write_text(json.dumps([{"id": 0, "keypoints3d": joints}]))
    elif container == "one array a joint":
        np.savez(path := tmp_path / "take.npz", time=np.arange(len(BODY)) / 30, **{r: BODY[r] for r in BODY.roles})
    else:
        header = ",".join(["time", *(f"{role}_{axis}" for role in BODY.roles for axis in "xyz")])
        rows = (
            f"10:04:{n // 30:02}:{n % 30:02}," + ",".join(map(str, at.ravel())) for n, at in enumerate(BODY.positions)
        )
        path.write_text("\n".join([header, *rows]))
    found = prepared(ikgat.read(path))
    assert found.fps == pytest.approx(30) and takes.worst(found, BODY) < 0.03


def test_a_crouch_whose_hips_are_held_at_standing_height_is_no_picture():
    take = takes.noisy(takes.only(synthetic.landmarks_of(lowered(90, 0.2, 0.55, 0.6)), LIMB_JOINTS), 0.002)
    hips = (take["left_hip"] + take["right_hip"])[:, None] / 2
    found = prepared(takes.points(replace(take, positions=take.positions - hips + 0.92 * Z), takes.turned(X, 90)))
    assert heights_off(found, take) < 0.05
