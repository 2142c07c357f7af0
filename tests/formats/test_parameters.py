"""SMPL parameters, in the files that video models and data sets write."""

import io
import json
import pickle
from collections import defaultdict

import joblib
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from blender_ikgat.core.errors import SourceError
from blender_ikgat.formats import unpickle
from blender_ikgat.landmarks import subjects, to_landmarks
from blender_ikgat.landmarks.settings import Reading

FRAMES = 30
_SWING = np.sin(np.arange(FRAMES) / 4)[:, None, None]
POSES = (np.random.default_rng(0).normal(0, 0.12, (24, 3)) * _SWING).astype("f4")
MATRICES = Rotation.from_rotvec(POSES.reshape(-1, 3)).as_matrix().reshape(FRAMES, 24, 3, 3)
TRAVEL = np.outer(np.arange(FRAMES) / 30, [0.2, 0, 1]) + np.array([0, 1.16, 3])
FLAT = POSES.reshape(FRAMES, 72)


def written(save, value, **options):
    save(value, file := io.BytesIO(), **options)
    return file.getvalue()


def npy(value):
    return written(lambda value, file: np.save(file, value), value)


def npz(**arrays):
    return written(lambda value, file: np.savez(file, **value), arrays)


def as_json(value):
    return json.dumps(value, default=np.ndarray.tolist)


def wham(travel=TRAVEL, frames=slice(None)):
    own = {
        "pose": -FLAT,
        "trans": 0 * travel,
        "pose_world": FLAT,
        "trans_world": travel,
        "frame_ids": np.arange(FRAMES),
    }
    return {key: value[frames] for key, value in own.items()}


def gvhmr():
    whole, travel = torch.tensor(FLAT), torch.tensor(TRAVEL)
    world = {"global_orient": whole[:, :3], "body_pose": whole[:, 3:66], "transl": travel.T.contiguous().T}
    batch = {key: value[None] for key, value in world.items()}
    camera = world | {"transl": -travel}
    return {"smpl_params_incam": camera, "smpl_params_global": world, "net_outputs": {"pred_smpl_params_global": batch}}


def four_d_humans(travel=TRAVEL):
    return {
        f"demo_2/img/{frame + 1:06}.jpg": {
            "time": frame,
            "tid": [1],
            "pose": [np.zeros(229)],
            "smpl": [{"global_orient": turns[:1], "body_pose": turns[1:], "betas": np.zeros(10)}],
            "camera": [travel[frame]],
            "mask": [np.array([{"counts": b"a"}])],
        }
        for frame, turns in enumerate(MATRICES)
    }


def mdm():
    motion = np.zeros((FRAMES, 25, 6))
    motion[:, :24], motion[:, 24, :3] = MATRICES[:, :, :2].reshape(FRAMES, 24, 6), TRAVEL
    motion = np.moveaxis(motion, 0, -1)
    return {"motion": motion, "thetas": motion[:-1], "root_translation": motion[-1, :3], "text": "a person walks"}


def motion_x():
    rows = np.zeros((FRAMES, 322))
    rows[:, :66], rows[:, 309:312] = FLAT[:, :66], TRAVEL
    return rows


FILES = {
    "wham.pkl": lambda: written(joblib.dump, defaultdict(dict, {np.int64(0): wham()})),
    "wham_pickled.pkl": lambda: pickle.dumps({0: wham()}, 0),
    "wham.npy": lambda: npy({0: wham()}),
    "wham.json": lambda: as_json({0: wham()}),
    "gvhmr.pt": lambda: written(torch.save, gvhmr()),
    "gvhmr_old.pt": lambda: written(torch.save, gvhmr(), _use_new_zipfile_serialization=False),
    "gvhmr.pkl": lambda: pickle.dumps(gvhmr()),
    "4d_humans.pkl": lambda: written(joblib.dump, four_d_humans(), compress=3),
    "aist.pkl": lambda: pickle.dumps({"smpl_poses": FLAT, "smpl_scaling": np.array([93.0]), "smpl_trans": TRAVEL * 93}),
    "hmr.npz": lambda: npz(global_orient=MATRICES[:, :1], body_pose=MATRICES[:, 1:], pred_cam_t=TRAVEL),
    "mdm.npy": lambda: npy(mdm()),
    "frames.json": lambda: as_json([{"pose": pose, "trans": at} for pose, at in zip(FLAT, TRAVEL, strict=True)]),
}


@pytest.fixture
def truth(read):
    return read(npz(poses=FLAT, trans=TRAVEL), "amass.npz")


@pytest.mark.parametrize("name", FILES)
def test_each_models_own_file_gives_the_same_skeleton(read, truth, name):
    points = read(FILES[name](), name)
    assert (points.names, points.kind, points.drifts) == (truth.names, "skeleton", True)
    np.testing.assert_allclose(points.positions, truth.positions, atol=1e-5)
    np.testing.assert_allclose(points.turns["left_wrist"], truth.turns["left_wrist"], atol=1e-5)


def test_motion_x(read):
    points, truth = read(npy(motion_x()), "x.npy"), read(npz(poses=motion_x()[:, :156], trans=TRAVEL), "x.npz")
    assert "left_index1" in points.names and np.allclose(points.positions, truth.positions)


@pytest.mark.parametrize(
    ("name", "up", "fps"), [("gvhmr.pt", "+y", 30), ("4d_humans.pkl", "-y", 30), ("aist.pkl", "+y", 60)]
)
def test_a_known_file_states_its_up_and_rate(read, name, up, fps):
    points = read(FILES[name](), name)
    assert (points.up, 1 / np.diff(points.times).mean()) == (up, pytest.approx(fps))


def test_each_person_is_a_subject_in_their_own_frames(read, truth):
    points = read(written(joblib.dump, {0: wham(frames=np.s_[10:]), 3: wham(np.add(TRAVEL, (2, 0, 0)))}), "wham.pkl")
    assert set(subjects(points.names)) == {"0", "3"}
    late, main, alone = (to_landmarks(p, Reading(subject=s)) for p, s in ((points, "0"), (points, ""), (truth, "")))
    assert (late.kind, main.kind, late.roles) == ("skeleton", "skeleton", alone.roles)
    assert np.isnan(late.positions[:10]).all() and np.allclose(late.positions[10:], alone.positions[10:])
    assert np.allclose(main["head"], alone["head"] + (2, 0, 0))
    assert np.allclose(late.turns["left_knee"][10:], main.turns["left_knee"][10:], atol=1e-5)


def test_frames_that_the_tracker_lost_leave_a_gap_in_the_clock(read):
    points = read(pickle.dumps({0: wham(frames=np.r_[:10, 20:30])}), "wham.pkl")
    assert np.diff(points.times).max() == pytest.approx(11 / 30)


def test_the_depth_of_a_very_long_lens_is_scaled_and_named(read):
    points = read(written(joblib.dump, four_d_humans(TRAVEL * (1, 1, 12))), "demo.pkl")
    assert np.ptp(points.positions[:, 0, 2]) < 1.3 and any("long lens" in note.text for note in points.notes)


def test_hands_that_count_from_the_mean_pose_do_not_bend_backwards(read):
    opened = np.tile([0, 0, 0.5], (FRAMES, 15))
    points = read(npz(poses=0 * FLAT, left_hand_pose=opened, right_hand_pose=-opened), "take.npz")
    knuckle, last = (points.positions[0, points.names.index(f"left_index{n}")] for n in (1, 3))
    assert -0.02 < last[1] - knuckle[1] < 0 and any("mean pose" in note.text for note in points.notes)


def test_hands_in_principal_components_are_named_in_a_note(read):
    points = read(npz(poses=FLAT, left_hand_pose=np.ones((FRAMES, 12)), right_hand_pose=np.ones((FRAMES, 12))), "a.npz")
    assert any("principal components" in note.text for note in points.notes)


def test_positions_in_a_pickle_or_a_tensor_are_read_too(read, truth):
    for name, save in (
        ("take.pkl", joblib.dump),
        ("take.pt", lambda value, file: torch.save(torch.tensor(value), file)),
    ):
        np.testing.assert_array_equal(read(written(save, truth.positions), name).positions, truth.positions)


@given(st.sampled_from(["wham.pkl", "gvhmr.pkl", "gvhmr_old.pt"]), st.floats(0, 1), st.binary(max_size=3))
def test_a_damaged_pickle_gives_data_or_one_message(name, place, damage):
    data = FILES[name]()
    at = int(place * 600)
    for broken in (data[:at] + damage + data[at + len(damage) :], data[:at]):
        try:
            unpickle.load(broken)
        except SourceError as error:
            assert "pickle" in str(error) or "limit" in str(error)


@pytest.mark.parametrize(("name", "words"), [("take.xlsx", "spreadsheet"), ("ik.mot", "TRC"), ("take.mat", "MATLAB")])
def test_a_file_of_another_kind_is_named_with_its_remedy(read, name, words):
    with pytest.raises(SourceError, match=words):
        read(b"PK\x03\x04", name)
