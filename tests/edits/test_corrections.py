"""Moves, smoothing and the other corrections."""

from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import Correction, fitting, pipeline
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import UP
from tests.edits.takes import POINTS, RIG, bake, baked
from tests.rigs.takes import turn_of


@pytest.mark.parametrize("weight", [1, 0.5, 0])
def test_a_move_holds_in_its_range_and_leaves_the_feet_and_other_frames(weight):
    plain, moved = baked(), baked(corrections=(Correction("move", 2, 2.2, "left_hand", (0, 0, 0.2), weight=weight),))
    change = moved["left_hand"] - plain["left_hand"]
    assert change[60:67] == pytest.approx(np.tile(0.2 * weight * UP, (7, 1)), abs=2e-3)
    assert not change[:49].any() and not change[78:].any()
    assert moved["left_foot"] == pytest.approx(plain["left_foot"], abs=2e-3)


@pytest.mark.parametrize("weight", [1, 0.5])
def test_a_move_turns_its_bone_about_the_worlds_axes(weight):
    fixes = (), (Correction("move", 2, 2.2, "left_hand", turn=(0, 0, 40), weight=weight),)
    before, after = (turn_of(RIG, bake(corrections=each).motion, RIG.roles["left_hand"]) for each in fixes)
    wanted = rotation.about(UP, np.radians(40 * weight)) @ before
    assert np.degrees(rotation.distance(after, wanted))[60:67].max() < 0.5


@pytest.mark.parametrize("kind", ["interpolate", "smooth", "reject"])
def test_a_hand_that_jumps_is_mended(kind):
    points = replace(POINTS, positions=POINTS.positions.copy())
    points.positions[60:63, POINTS.names.index("left_wrist")] += (0.2, -0.2, 0.3)
    fixes = (), (Correction(kind, 58 / 30, 64 / 30, "left_arm"),)
    before, after = (rotation.length(np.diff(baked(points, each, False)["left_hand"], axis=0)).max() for each in fixes)
    assert before > 0.2 and after < 0.1


@pytest.mark.parametrize("limb", ["left_leg", "trunk"])
def test_smoothing_leaves_a_planted_foot_where_it_stands(limb):
    before, after = baked(), baked(corrections=(Correction("smooth", 1, 3, limb),))
    planted = rotation.length(np.diff(before["left_toe"], axis=0)) < 1e-4
    assert planted.sum() > 40 and rotation.length(np.diff(after["left_toe"], axis=0))[planted].mean() < 3e-4
    assert after["left_toe"][:, 2].min() > before["left_toe"][:, 2].min() - 0.003
    assert rotation.length(after["left_shin"] - before["left_shin"]).max() > 0.003


def test_a_move_does_not_fit_again_and_leaves_the_cached_take_as_it_was(monkeypatch):
    pipeline.CACHE.clear()
    before = baked()
    monkeypatch.delattr(fitting, "fit")
    moved = baked(corrections=(Correction("move", 2, 2, "hips", (0, 0, -0.1)),))
    assert moved["hips"][60] == pytest.approx(before["hips"][60] - 0.1 * UP, abs=2e-3)
    assert all(np.array_equal(track, before[role]) for role, track in baked().items())
