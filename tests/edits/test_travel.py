"""Straightening, travel in place, and travel for a treadmill."""

from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.skeleton import FORWARD, UP
from blender_ikgat.edits import root_motion
from blender_ikgat.joining import points_of
from tests.edits.takes import WALK, bake, baked, curved, placed, played, slide
from tests.rigs.takes import noisy
from tools import synthetic

TRAVEL = (WALK.hips[-1] - WALK.hips[0]) * (1, 1, 0)
SWAY = np.outer(np.sin(2 * np.pi * WALK.times / synthetic.STRIDE_SECONDS), (0.02, 0.02, 0))
ON_A_BELT = replace(WALK, hips=WALK.hips - np.linspace(0, TRAVEL, len(WALK)) + SWAY)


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
    askew = rotation.about(UP, 0.8 * filters.ease(1.5 - 2 * WALK.times))
    pose = replace(WALK, turns=askew[:, None] @ WALK.turns)
    carried = root_motion.carry(pose, rigs.Binding(rigs.rig_of(WALK.body)).stance, "in_place")
    assert np.degrees(rotation.distance(carried.turns[-1], WALK.turns[-1])).max() < 3


def test_travel_scale_sets_the_distance():
    hips = baked(travel_scale=0.8)["hips"]
    assert (hips[-1] - hips[0]) @ FORWARD == pytest.approx(0.8 * TRAVEL @ FORWARD, rel=0.02)


@pytest.mark.parametrize("noise", [0, 0.005])
def test_with_root_motion_a_treadmill_gives_its_travel_and_planted_feet_hold(noise):
    result = bake(noisy(synthetic.points_of(placed(ON_A_BELT, 0, 0, 1)), noise), root_motion="root")
    path = result.edited.root.path
    assert path[-1] - path[0] == pytest.approx(rotation.about(UP, 1) @ TRAVEL, abs=0.25)
    assert slide(played(result)) < 0.1 and "come from its steps" in " ".join(note.text for note in result.notes)


def test_without_root_motion_a_treadmill_stays_in_place():
    assert np.ptp(baked(synthetic.points_of(ON_A_BELT))["hips"], axis=0).max() < 0.1


@pytest.mark.parametrize("pose", [WALK, replace(WALK, turns=WALK.turns[[0] * len(WALK)])], ids=["walker", "skater"])
def test_a_take_that_travels_keeps_its_own_travel(pose):
    path = bake(points_of(pose), root_motion="root", lock_feet=False).edited.root.path
    assert path[-1] - path[0] == pytest.approx(TRAVEL, abs=0.02)
