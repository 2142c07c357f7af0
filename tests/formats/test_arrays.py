import io
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from blender_ikgat.core.errors import SourceError
from blender_ikgat.formats import unpickle

from .takes import FLAT, FPS, NAMES, TIMES, XYZ, assert_walk


def npy(value):
    np.save(file := io.BytesIO(), value, allow_pickle=True)
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_any_order_of_axes(read, order):
    points = read(npy(XYZ.transpose(order)), "take.npy")
    assert_walk(points, None, fps=20)
    assert "20 fps" in points.notes[0].text


@pytest.mark.parametrize("array", [FLAT, FLAT.T, XYZ[None], XYZ.astype(">f8"), np.asfortranarray(XYZ)])
def test_other_ways_to_store_one_take(read, array):
    np.testing.assert_allclose(read(npy(array), "take.npy").positions, XYZ, atol=1e-6)


def test_a_fourth_value_is_a_confidence(read):
    points = read(npy(np.concatenate([XYZ, np.full((*XYZ.shape[:2], 1), 0.25)], -1)), "take.npy")
    assert_walk(points, None, fps=20)
    assert (points.confidence == 0.25).all()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 2, 3), (3, 1, 2, 0)])
def test_several_bodies_are_subjects(read, order):
    points = read(npy(np.stack([XYZ, XYZ + 2]).transpose(order)), "take.npy")
    names = [f"{body}:{n}" for body in (1, 2) for n in range(len(NAMES))]
    assert_walk(points, names, 20, np.hstack([XYZ, XYZ + 2]))


@pytest.mark.parametrize("clock", [{"fps": FPS}, {"timestamps": TIMES}])
def test_an_archive_gives_names_and_rate(read, clock):
    content = npz(vertices=np.ones((20, 900, 3)), keypoints_2d=XYZ[..., :2], joints=XYZ, names=NAMES, **clock)
    assert_walk(read(content, "take.npz"))


def test_an_archive_of_tracks(read):
    assert_walk(read(npz(fps=FPS, **dict(zip(NAMES, XYZ.swapaxes(0, 1), strict=True))), "take.npz"))


def test_an_archive_of_several_takes_says_which_was_read(read):
    points = read(npz(positions_3d={"S1": {"Walk": XYZ, "Stand": XYZ[:9]}}), "take.npz")
    assert "S1/Walk" in points.notes[0].text
    assert len(points.times) == len(XYZ)


def test_motion_diffusion_results(read):
    motion = np.stack([XYZ, XYZ + 1]).transpose(0, 2, 3, 1).astype(np.float32)
    results = {"motion": motion, "text": ["walks"] * 2, "lengths": np.array([18, 12]), "num_samples": np.int64(2)}
    points = read(npy(results), "results.npy")
    expected = np.hstack([XYZ, XYZ + 1])[:18]
    expected[12:, len(NAMES) :] = np.nan
    assert_walk(points, [f"{body}:{n}" for body in (1, 2) for n in range(len(NAMES))], 20, expected)
    assert (points.up, points.unit) == ("+y", 1.0)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_every_binary_protocol(protocol):
    loaded = unpickle.load(pickle.dumps({"a": XYZ.T, "b": (np.float32(2), None, True, "é"), 3: 2**70}, protocol))
    np.testing.assert_array_equal(loaded.pop("a"), XYZ.T)
    assert loaded == {"b": [2, None, True, "é"], "3": 2**70}


def test_a_pickle_that_holds_anything_else_is_refused_and_not_run(read, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(SourceError, match="could run code"):
        read(npy({"motion": XYZ, "extra": Toucher()}), "results.npy")
    assert not (tmp_path / "ran").exists()


def test_a_pickle_of_shared_lists_does_not_multiply(read):
    nested = [1.0] * 10
    for _ in range(12):
        nested = [nested] * 10
    with pytest.raises(SourceError):
        read(npy({"motion": nested}), "results.npy")


def features_of(joints, headings):
    """As HumanML3D makes them: the root's turn to face +Z is a quaternion, whose steps are stored by their sine."""
    facing = Rotation.from_rotvec(np.outer(-headings, [0, 1, 0]))
    features = np.zeros((len(joints), 263))
    features[:-1, 0] = np.arcsin((facing[1:] * facing[:-1].inv()).as_quat()[:, 1])
    features[:-1, 1:3] = facing[1:].apply(np.diff(joints[:, 0], axis=0))[:, ::2]
    features[:, 3] = joints[:, 0, 1]
    local = np.einsum("tij,tnj->tni", facing.as_matrix(), joints[:, 1:] - joints[:, :1] * [1, 0, 1])
    features[:, 4:67] = local.reshape(len(joints), -1)
    features[:, 67:193] = np.tile([1, 0, 0, 0, 1, 0], 21)
    return features


@pytest.mark.parametrize("arrange", [lambda each: each, lambda each: each.T[None, :, None]])
def test_humanml3d_features_are_decoded(read, arrange):
    joints = XYZ[..., [0, 2, 1]] - [XYZ[0, 0, 0], 0, XYZ[0, 0, 1]]
    points = read(npy(arrange(features_of(joints, 2 * TIMES))), "take.npy")
    assert_walk(points, None, 20, joints)
    assert points.up == "+y"


def test_a_take_that_is_263_frames_long_is_not_taken_for_features(read):
    long = XYZ[0] + np.linspace(0, 1, 263)[:, None, None]
    for array in (long, long.reshape(263, -1), long.transpose(1, 2, 0)):
        np.testing.assert_allclose(read(npy(array), "take.npy").positions, long, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(XYZ)[:-40], "cut short"),
        (npy(XYZ).replace(b"(20, 22, 3), }        ", b"(1000000000, 22, 3), }"), "cut short"),
        (npz(joints=XYZ)[:-40], "cut short"),
        (npy({"motion": XYZ})[:-40], "cut short"),
        (npy(XYZ[..., :2]), "two dimensions"),
        (npy(np.ones((20, 25, 6))), "no positions"),
        (npy(np.random.default_rng(0).normal(size=(1, 263)) * 0.3 + np.zeros((20, 1))), "normalised"),
        (b"time,x,y,z", "not a NumPy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, content, cause):
    with pytest.raises(SourceError, match=cause):
        read(content, "take.npy")
