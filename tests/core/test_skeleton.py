import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from blender_ikgat.core import rotation
from blender_ikgat.core.errors import RigError
from blender_ikgat.core.skeleton import FORWARD, Body, default_body
from tests.bodies import posed, some_body, some_turns

seeds = st.integers(0, 10_000)


@given(seeds)
def test_local_rotations_come_back_from_bone_aligned_frames(seed):
    body = some_body(seed)
    local = some_turns(body, seed)
    aligned = rotation.to_6d(body.to_world(local) @ body.frames).astype(np.float32)
    assert_allclose(body.to_local(rotation.from_6d(aligned) @ rotation.inverse(body.frames)), local, atol=1e-5)


@given(seeds, seeds)
def test_the_same_frames_point_the_limbs_of_any_two_bodies_alike(first, second):
    aligned = some_turns(default_body(), first)
    directions = []
    for body in (some_body(first), some_body(second)):
        joints = body.positions(aligned @ rotation.inverse(body.frames), np.zeros((len(aligned), 3)))
        directions.append(rotation.unit(np.diff(joints[:, body.limbs], axis=2)))
    assert_allclose(*directions, atol=1e-8)


def test_elbows_bend_forwards_and_knees_backwards_about_x():
    body = default_body()
    for (_, lower, _), way in zip(body.limbs, (1, 1, -1, -1), strict=True):
        bent = body.frames[lower] @ rotation.about(np.array([1.0, 0, 0]), np.pi / 2)
        assert_allclose(bent[:, 1], way * FORWARD, atol=1e-9)


@pytest.mark.parametrize(
    ("left", "right", "own"),
    [(25, 25, [True, True]), (25, 10, [False, False]), (50, 0, [True, False]), (10, 10, [False, False])],
)
def test_a_bend_at_rest_shows_the_hinge_if_it_is_large_or_on_both_sides(left, right, own):
    plain, askew = default_body(), np.radians(30)
    hinges = {"left_forearm": (0, np.sin(askew), -np.cos(askew)), "right_forearm": (0, -np.sin(askew), np.cos(askew))}
    bent = posed(
        plain, 1, **{role: (axis, bend) for (role, axis), bend in zip(hinges.items(), (left, right), strict=True)}
    )
    arms = plain.limbs[:2, 0]
    turned = rotation.distance(Body(plain.roles, bent.positions()[0]).frames[arms], plain.frames[arms])
    assert_allclose(turned, askew * np.array(own), atol=1e-6)


def test_a_hand_rests_as_its_knuckles_do():
    body = default_body()
    joints, wrist = dict(zip(body.roles, body.rest, strict=True)), body.rest[body.index("left_hand")]
    thumb_up = Body.of(
        joints | {"left_index1": wrist + np.array([0.09, 0, 0.03]), "left_pinky1": wrist + np.array([0.09, 0, -0.03])}
    )
    assert_allclose(thumb_up.frames[body.index("left_hand"), :, 2], (0, 0, 1), atol=1e-9)


def test_missing_bones_are_named():
    with pytest.raises(RigError, match=r"chest, head, left_upper_arm"):
        Body.of({"hips": np.zeros(3)})
