"""The real networks on rendered footage: people, cuts, the camera and hands."""

import threading
from functools import cache

import numpy as np
import pytest
from PIL import Image

import blender_ikgat as ikgat
from blender_ikgat import rigs, video
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.skeleton import UP
from blender_ikgat.core.steps import finish
from blender_ikgat.landmarks import subjects
from blender_ikgat.video import hands, process
from blender_ikgat.video.networks import Hand

from . import clips


@cache
def example():
    return video.read(clips.EXAMPLE)


def hips_of(points, person=1):
    """(T, 2) in shares of the picture."""
    return points.image[:, [points.names.index(f"Person {person}:{side}_hip") for side in ("left", "right")], :2].mean(
        1
    )


def test_the_example_is_one_upright_person_who_walks_on_planted_feet():
    points = example()
    assert list(subjects(points.names)) == ["Person 1"] and np.isfinite(hips_of(points)).all()
    bake = ikgat.bake(points)
    pose = rigs.pose_of(bake.rig, bake.motion)
    assert len(pose) == 130 and rotation.length(pose.hips[-1] - pose.hips[0]) == pytest.approx(4.32, abs=0.4)
    assert pose.turns[:, 0, 2, 2].min() > 0.9
    assert [planted.mean() for planted in bake.motion.contacts.values()] == pytest.approx([0.29, 0.4], abs=0.1)
    assert bake.quality.flips == 0 and bake.quality.slide < 2 and bake.quality.penetration < 1


def test_a_process_tracks_the_same_and_no_thread_is_left(tmp_path):
    path, threads = clips.write(tmp_path / "take.mp4", clips.pictures()[:20]), threading.active_count()
    here, apart = video.read(path), finish(process.track(path))
    assert here.names == apart.names and np.array_equal(here.image, apart.image, equal_nan=True)
    steps = video.read_steps(path)
    next(steps)
    steps.close()
    assert threading.active_count() == threads


def test_a_video_of_nobody_is_refused(tmp_path):
    with pytest.raises(SourceError, match="Nobody was found"):
        video.read(clips.write(tmp_path / "wall.mp4", clips.pictures()[:12, :120, :160]))


def test_two_people_are_both_found_and_keep_their_names(tmp_path):
    strips = clips.pictures()[60:100, :, 200:440]
    other = strips[::-1, :, ::-1, ::-1]  # In other colours.
    points = video.read(clips.write(tmp_path / "pair.mp4", np.concatenate([strips, other], 2)))
    sides = np.array([hips_of(points, person)[:, 0] > 0.5 for person in (1, 2)])
    assert len(subjects(points.names)) == 2 and sorted(sides.mean(1)) == [0, 1]
    assert np.isfinite([hips_of(points, person) for person in (1, 2)]).all()


def test_one_who_is_hidden_for_a_while_comes_back_as_the_same_person(tmp_path):
    frames = clips.pictures()[30:110].copy()
    frames[25:55, :, 200:440] = 110
    points = video.read(clips.write(tmp_path / "hidden.mp4", frames))
    seen = np.isfinite(hips_of(points)[:, 0])
    assert len(subjects(points.names)) == 1 and seen[:24].all() and seen[56:].all() and not seen[28:52].any()


def test_a_cut_is_found_and_a_flash_is_not(tmp_path):
    frames = np.concatenate([clips.pictures()[:20], clips.pictures()[100:120, :, ::-1]])
    frames[8] = frames[8] // 3 + 160
    assert video.read(clips.write(tmp_path / "cut.mp4", frames)).camera.cuts == pytest.approx((20 / 30,))


def panned(picture, angle, focal=500):
    """As a camera sees `picture` once it has turned left by `angle`."""
    lens = np.array([[focal, 0, 320], [0, focal, 180], [0, 0, 1]])
    homography = lens @ rotation.about(np.array([0, -1.0, 0]), angle) @ np.linalg.inv(lens)
    terms = (homography / homography[2, 2]).ravel()[:8]
    return np.array(Image.fromarray(picture).transform((640, 360), Image.PERSPECTIVE, terms, Image.BICUBIC))[
        30:330, 80:560
    ]


def test_the_background_gives_the_cameras_rotation(tmp_path):
    angles = 0.1 * np.sin(np.linspace(0, 3, 40))
    camera = video.read(clips.write(tmp_path / "pan.mp4", [panned(clips.pictures()[60], a) for a in angles])).camera
    in_pixels = rotation.angle_about(UP, np.eye(3)[1], camera.turns[..., 1]) * (camera.focal or 0.8 * 480)
    assert in_pixels == pytest.approx(500 * angles, abs=4) and camera.travels.max() < 0.5


def test_a_tripod_has_no_rotation(tmp_path):
    assert video.read(clips.write(tmp_path / "still.mp4", clips.pictures()[[60] * 15])).camera.turns is None


def test_a_hand_that_flips_for_a_moment_is_dropped_there():
    shape = np.random.default_rng(0).normal(0, 0.03, (21, 3)).astype(np.float32)
    flipped = np.isin(np.arange(60), (20, 21, 40))
    shapes = [shape @ rotation.about(UP, 0.02 * frame + np.pi * flip) for frame, flip in enumerate(flipped)]
    metres, _, _ = hands.tracks([Hand(1000 * each, each, 0.9, 1.0) for each in shapes], np.arange(60) / 30)
    assert np.array_equal(np.isnan(metres[:, 1, 0]), flipped)


@pytest.mark.parametrize("rate", [15, 24, 29.97, 60])
def test_a_hand_that_is_looked_for_in_some_frames_is_given_in_all(rate):
    shape, every = np.random.default_rng(0).normal(0, 0.03, (21, 3)).astype(np.float32), hands.stride(rate)
    shapes = np.array([shape @ rotation.about(UP, 0.02 * frame) for frame in range(97)])
    found = [None if frame % every else Hand(1000 * each, each, 0.9, 1.0) for frame, each in enumerate(shapes)]
    metres, _, trust = hands.tracks(found, np.arange(97) / rate, every)
    assert rate / every >= 14 and trust == pytest.approx(0.9)
    assert metres == pytest.approx(shapes - shapes[:, :1], abs=1e-3)


def test_a_hand_that_is_too_small_to_trust_is_not_tracked():
    assert not [name for name in example().names if "_hand_" in name]
