"""Corrections, loops and straightening."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import blender_ikgat as ikgat
from blender_ikgat import Correction, rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.edits import loop, root_motion
from blender_ikgat.rigs.binding import Binding
from tests.rigs.takes import contorted, heads
from tools import synthetic

RIG = rigs.rig_of(default_body())
WALK = synthetic.walk(4)
POINTS = synthetic.points_of(WALK)


def baked(points=POINTS, corrections=(), repair=True, **retargeting):
    cleaning = ikgat.Cleaning(repair=repair)
    settings = ikgat.Settings(cleaning=cleaning, retargeting=ikgat.Retargeting(**retargeting), corrections=corrections)
    bake = ikgat.bake(points, RIG, settings)
    return heads(bake.rig, bake.motion)


def curved():
    spin = rotation.about(UP, np.linspace(0, 1.5, len(WALK)))
    hips = np.cumsum(rotation.rotate(spin, np.gradient(WALK.hips, axis=0)), 0) * (1, 1, 0) + WALK.hips * UP
    return synthetic.points_of(replace(WALK, turns=spin[:, None] @ WALK.turns, hips=hips))


@pytest.mark.parametrize("weight", [1, 0.5, 0])
def test_a_move_holds_in_its_range_and_leaves_the_feet_and_other_frames(weight):
    plain, moved = baked(), baked(corrections=(Correction("move", 2, 2.2, "left_hand", (0, 0, 0.2), weight=weight),))
    change = moved["left_hand"] - plain["left_hand"]
    assert change[60:67] == pytest.approx(np.tile(0.2 * weight * UP, (7, 1)), abs=2e-3)
    assert not change[:49].any() and not change[78:].any()
    assert moved["left_foot"] == pytest.approx(plain["left_foot"], abs=2e-3)


@pytest.mark.parametrize("kind", ["interpolate", "smooth", "reject"])
def test_a_hand_that_jumps_is_mended(kind):
    points = replace(POINTS, positions=POINTS.positions.copy())
    points.positions[60:63, POINTS.names.index("left_wrist")] += (0.2, -0.2, 0.3)
    fixes = (), (Correction(kind, 58 / 30, 64 / 30, "left_arm"),)
    before, after = (rotation.length(np.diff(baked(points, each, False)["left_hand"], axis=0)).max() for each in fixes)
    assert before > 0.2 and after < 0.1


def test_a_loop_is_a_whole_stride_that_ends_as_it_began():
    at = baked(loop=True, root_motion="in_place")
    strides = (len(at["hips"]) - 1) / 30 / synthetic.STRIDE_SECONDS
    assert strides == pytest.approx(round(strides), abs=0.04) and round(strides) in (1, 2)
    assert all(rotation.length(track[-1] - track[0]) < 2e-3 for track in at.values())


@given(st.integers(0, 99), st.integers(4, 30))
def test_closing_any_motion_makes_its_ends_agree(seed, frames):
    closed = loop.close(contorted(default_body(), frames, seed), speeds=True)
    assert rotation.distance(closed.turns[0], closed.turns[-1]).max() < 1e-3
    assert closed.hips[0, 2] == pytest.approx(closed.hips[-1, 2])


def test_straightening_keeps_the_distance_and_lays_it_on_a_line():
    bent, straight = (baked(curved(), straighten=each)["hips"][:, :2] for each in (False, True))
    assert np.linalg.svd(straight - straight.mean(0))[1][1] < 0.1 * np.linalg.svd(bent - bent.mean(0))[1][1]
    assert rotation.length(straight[-1] - straight[0]) == pytest.approx(
        rotation.length(np.diff(bent, axis=0)).sum(), 0.05
    )


def test_in_place_does_not_pirouette():
    at = baked(curved(), root_motion="in_place")
    across = at["left_thigh"] - at["right_thigh"]
    assert np.degrees(rotation.angle_between(across, across[0])).max() < 25


def test_a_false_start_does_not_turn_a_straight_walk_in_place():
    walk = synthetic.walk(4)
    askew = rotation.about(UP, 0.8 * filters.ease(1.5 - 2 * walk.times))
    pose = replace(walk, turns=askew[:, None] @ walk.turns)
    carried = root_motion.carry(pose, Binding(rigs.rig_of(walk.body)).stance, "in_place")
    assert np.degrees(rotation.distance(carried.turns[-1], walk.turns[-1])).max() < 3
