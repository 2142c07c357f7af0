"""What a source is taken for, and which way up one camera's estimate is read."""

from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Camera, Points
from blender_ikgat.core.roles import FACE, LIMB_JOINTS, opposite
from blender_ikgat.landmarks import interpret, points_of, to_landmarks
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from blender_ikgat.landmarks.settings import SETTLED, Reading
from tests.bodies import posed
from tests.filmed import filmed
from tools import synthetic

from . import takes
from .takes import X, Y, said

WALK = synthetic.walk(3, heading=1.2)
SEEN = filmed(WALK)
VISIBILITY = np.random.default_rng(0).uniform(0.9, 1, SEEN.confidence.shape)
ADULT = WALK.body


def read(points, **settings):
    return to_landmarks(points, Reading(**settings))


def wavering(take):
    """Centred on the hips, with bones that slowly change length, as a depth camera's and a generator's do."""
    wander = filters.blur(np.random.default_rng(0).normal(size=take.positions.shape), 10)
    positions = take.positions + 0.02 * wander / wander.std()
    hips = positions[:, [take.roles.index(f"{side}_hip") for side in ("left", "right")]].mean(1, keepdims=True)
    return replace(take, positions=positions - hips)


def off_by(ours, theirs):
    """The mean angle in degrees between the limbs of two takes."""
    limbs = (np.diff([each[role] for role in LIMB_JOINTS], axis=0) for each in (ours, theirs))
    return np.degrees(rotation.angle_between(*limbs)).mean()


@pytest.mark.parametrize("frames", [np.s_[:15], np.s_[::6], np.s_[:1]])
def test_world_and_image_landmarks_are_a_cameras_however_short_slow_or_exact(frames):
    assert read(filmed(WALK, depth_error=0)[frames]).kind == "camera"


def test_world_landmarks_with_their_visibility_are_a_cameras():
    exact = filmed(WALK, image=False, depth_error=0)
    assert (read(exact).kind, read(replace(exact, confidence=VISIBILITY)).kind) == ("points", "camera")


def test_world_landmarks_that_were_moved_about_the_picture_are_a_cameras():
    place = 3 * (SEEN.image[:, 23:25].mean(1, keepdims=True) - 0.5) * (1, 1, 0)
    assert read(replace(SEEN, positions=SEEN.positions + place, image=None)).kind == "camera"


@pytest.mark.parametrize("take", [takes.body(), takes.only(takes.walk(), (*FACE, *LIMB_JOINTS))])
def test_centred_points_in_a_worlds_axes_are_left_alone_until_the_user_says_otherwise(take):
    points = takes.points(wavering(take))
    assert read(points).kind == "points" and "kind" in {note.code for note in read(points).notes}
    assert read(points, kind="camera").kind == "camera"


def test_a_file_that_states_a_measurement_is_believed():
    assert read(replace(SEEN, image=None, kind="points")).kind == "points"


def test_the_setting_overrules_the_file_and_a_stored_take():
    assert read(SEEN, kind="measured").kind == "points"
    assert read(points_of(read(SEEN)), kind="measured", **SETTLED).kind == "points"


def test_the_setting_says_whether_a_path_drifts():
    points = takes.points(takes.body(), drifts=True)
    assert points_of(read(points)).drifts and not read(points, kind="measured").drifts


@pytest.mark.parametrize(
    "axes", [np.diag([1, -1, -1]), np.diag([1, -1, 1]), np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])]
)
@pytest.mark.parametrize("image", [True, False])
def test_world_landmarks_that_a_script_turned_read_the_same(axes, image):
    seen = SEEN if image else replace(SEEN, image=None)
    ours, theirs = read(replace(seen, positions=seen.positions @ axes.T)), read(seen)
    assert np.allclose(ours.positions, theirs.positions)
    assert not image or np.allclose(ours.image, theirs.image)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_video_that_was_read_without_its_rotation_is_turned_upright(quarters):
    world, image = SEEN.positions, SEEN.image * (1, 1, 16 / 9 if quarters % 2 else 1)
    for _ in range(quarters):
        world, image = world[..., [1, 0, 2]] * (1, -1, 1), image[..., [1, 0, 2]] * (1, -1, 1) + (0, 1, 0)
    ours, theirs = read(replace(SEEN, positions=world, image=image)), read(SEEN)
    assert np.allclose(ours.positions, theirs.positions) and np.allclose(ours.image, theirs.image, atol=0.02)


def test_a_take_that_was_read_once_reads_the_same_again():
    once = read(SEEN)
    again = read(points_of(once), **SETTLED)
    assert np.allclose(again.positions, once.positions) and np.allclose(again.image, once.image)


def test_a_mirrored_selfie_crosses_the_picture_the_other_way():
    plain, selfie = read(SEEN), read(SEEN, mirror=True)
    for role in ("left_hip", "right_wrist"):
        ours, theirs = selfie.image[:, selfie.roles.index(opposite(role))], plain.image[:, plain.roles.index(role)]
        assert np.allclose(ours, theirs * (-1, 1, 1) + (1, 0, 0)) and np.ptp(ours[:, 0]) > 0.3


def test_a_videos_first_person_is_the_default_though_another_is_seen_more():
    main = SEEN.positions.copy()
    main[60:] = np.nan
    names = tuple(f"{who}:{name}" for who in "12" for name in SEEN.names)
    pair = Points(names, np.hstack([main, SEEN.positions]), SEEN.times, kind="camera", camera=Camera((1920, 1080)))
    assert interpret(pair, Reading()).selection.subject == "1" and len(read(pair)) == len(main)


CRAWL = posed(
    ADULT, 60, hips=(X, 85), **{f"{side}_{bone}": (X, angle) for side in ("left", "right")
                                for bone, angle in (("thigh", -80), ("shin", 90))},
    left_upper_arm=((0, 0, 1), -90), right_upper_arm=((0, 0, 1), 90),
)  # fmt: skip
ON_ONE_SIDE = posed(ADULT, 60, hips=(Y, 90), left_upper_arm=(Y, -80), right_upper_arm=(Y, -80))


ROLL = posed(ADULT, 60, hips=(Y, 90), left_upper_arm=(Y, -10), right_upper_arm=(Y, 10))
ROLL = replace(ROLL, turns=takes.turned(X, np.linspace(0, 120, 60))[:, None] @ ROLL.turns)
HANDSTAND = posed(ADULT, 60, hips=(X, 180), left_upper_arm=(Y, -85), right_upper_arm=(Y, 85))


def test_depth_that_follows_height_is_not_taken_for_it():
    leaning = SEEN.positions + SEEN.positions[..., 1:2] * (0, 0, 1.2)
    image = SEEN.image + leaning[..., 2:] * (0, 0.05, 0)
    taken = interpret(replace(SEEN, positions=leaning, image=image), Reading())
    assert np.array_equal(taken.space.axes, interpret(SEEN, Reading()).space.axes)


@pytest.mark.parametrize("pose", [CRAWL, ON_ONE_SIDE, ROLL])
@pytest.mark.parametrize("given", ["both", "world", "picture", "coco"])
def test_one_who_crawls_or_lies_before_a_camera_stays_down(pose, given):
    seen, coco = filmed(pose), [MEDIAPIPE.index(role) for role in (*FACE, *LIMB_JOINTS)]
    points = {
        "both": seen,
        "world": replace(seen, image=None),
        "picture": Points(seen.names, seen.image, seen.times, VISIBILITY[:60]),
        "coco": Points((*FACE, *LIMB_JOINTS), seen.positions[:, coco], seen.times),
    }[given]
    taken = interpret(points, Reading())
    assert (taken.kind, taken.space.up, taken.space.handedness) == ("camera", "-y", "right")


def test_a_handstand_is_no_video_that_is_upside_down():
    assert interpret(filmed(HANDSTAND), Reading()).space.up == "-y"


@pytest.mark.parametrize(
    ("scale", "shift"), [((1, 1, 1), 0), ((800, 450, 800), 0), ((800, -450, 800), (0, 450, 0)), ((800, 450, 1), 0)]
)
def test_unnamed_image_landmarks_in_shares_or_pixels_with_y_either_way(scale, shift):
    found = read(Points(SEEN.names, SEEN.image * (1, 1, 1.5) * scale + shift, SEEN.times))
    hips = found.image[:, found.roles.index("left_hip")]
    assert found.kind == "camera" and off_by(found, read(SEEN)) < 12 and "picture" in said(found)
    assert hips[-1, 0] > hips[0, 0] and (found.image[:, found.roles.index("nose"), 1] < hips[:, 1]).all()
