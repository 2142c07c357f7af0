"""Trims and speed."""

import math
from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import Correction, IKGATError, Retargeting, estimators, rigs
from blender_ikgat.core.skeleton import UP
from blender_ikgat.joining import points_of
from tests.edits.takes import WALK, bake, baked, curved, played
from tests.rigs.takes import rebuilt


@pytest.mark.parametrize("options", [{}, {"from_character": True}, {"from_character": True, "travel_scale": 0.75}])
def test_what_a_trim_leaves_plays_where_it_did_with_no_new_estimate(monkeypatch, options):
    points, rig = curved(), rigs.rig_of(rebuilt(legs=0.7))
    whole = baked(points, rig=rig, **options)
    monkeypatch.setattr(estimators, "perform", lambda *_: iter(pytest.fail, None))
    part = bake(points, rig=rig, trim=(2, 3), **options)
    assert (part.motion.start, len(part.motion), len(part.landmarks)) == (pytest.approx(2), 31, 31)
    assert played(part)["head"] == pytest.approx(whole["head"][60:91], abs=0.02)


def test_a_trim_may_reach_beyond_the_take_but_not_miss_it():
    assert len(bake(trim=(-1, math.inf)).motion) == len(WALK)
    with pytest.raises(IKGATError, match="lasts from 0 to 3"):
        bake(trim=(5, 6))


@pytest.mark.parametrize("wrong", [{"speed": 0}, {"speed": math.nan}, {"trim": (2, 1)}, {"trim": (math.nan, 1)}])
def test_a_speed_or_trim_that_means_nothing_is_refused(wrong):
    with pytest.raises(IKGATError, match=next(iter(wrong))):
        Retargeting(**wrong)


@pytest.mark.parametrize(("speed", "fps"), [(2, 30), (0.5, 30), (2, 60)])
def test_speed_goes_through_the_same_poses_and_corrections_keep_their_moment(speed, fps):
    fix = (Correction("move", 2, 2.2, "left_hand", (0, 0, 0.2)),)
    plain, result = baked(corrections=fix), bake(corrections=fix, speed=speed, fps=fps)
    assert result.motion.fps == fps and len(result.motion) == int(119 / 30 * fps / speed) + 1
    every = round(fps / speed / 15)
    for role in ("left_hand", "right_foot"):
        assert played(result)[role][::every] == pytest.approx(plain[role][::2], abs=0.02)


def test_from_the_character_a_take_that_ends_a_storey_lower_starts_on_its_floor():
    down = replace(WALK, hips=WALK.hips + np.outer(np.interp(WALK.times, (1.5, 2.5), (1, 0)), UP))
    toes = baked(points_of(down), from_character=True)["left_toe"][:, 2]
    assert toes[:30].min() == pytest.approx(0.02, abs=0.01) and toes[-30:].min() == pytest.approx(-0.98, abs=0.02)
