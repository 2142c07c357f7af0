"""With the learned prior, poses look like a person's."""

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import FORWARD, UP, default_body
from blender_ikgat.core.tracks import Tracks
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.grounding import mass
from blender_ikgat.posing import Handle, Poser
from tests.rigs.takes import heads, retargeted
from tools import synthetic

RIG = rigs.rig_of(default_body(), fingers=True)
TIPS_OF_THE_TOES = 0.2
FEET = ("left_foot", "right_foot")


def posed(handles, pins=FEET, **options):
    result = Poser(RIG, **options).solve({role: Handle(at) for role, at in handles.items()}, pins)
    return {role: at[0] for role, at in heads(RIG, result.motion).items()}, result


def test_a_pick_up_puts_the_hips_back_and_nothing_under_the_floor():
    at, result = posed({"right_hand": (-0.2, -0.35, 0.15)})
    assert not result.unreached and min(place[2] for place in at.values()) > -0.005
    assert at["hips"] @ FORWARD < -0.05 and abs(at["left_shin"][0]) < 0.35


def test_a_long_reach_keeps_the_weight_over_the_feet():
    def ahead(**options):
        found = synthetic.landmarks_of(rigs.pose_of(RIG, posed({"right_hand": (-0.1, -1, 1.2)}, **options)[1].motion))
        return (mass.centre(Tracks.of(found.roles, found.positions)) @ FORWARD).item()

    assert ahead() < TIPS_OF_THE_TOES < ahead(natural=False)


def test_heels_rise_for_a_handle_that_is_too_high():
    at, _ = posed({"right_hand": (-0.1, -0.05, 2.25)})
    assert at["left_foot"][2] > 0.11 and at["left_toe"] == pytest.approx((0.09, -0.14, 0.02), abs=3e-3)


@pytest.mark.parametrize("start", [None, retargeted(synthetic.walk(1, heading=2), RIG)], ids=["rest", "stride"])
def test_a_grab_moves_nothing_and_each_small_drag_moves_little(start):
    poser = Poser(RIG, start)
    before, hand = np.array([poser.handle(name).position for name in poser.names]), poser.handle("left_hand").position
    for step in range(40):
        poser.solve({"left_hand": Handle(hand + step * np.array([-0.004, -0.006, -0.005]))}, FEET, steps=12)
        now = np.array([poser.handle(name).position for name in poser.names])
        assert rotation.length(now - before).max() < (0.05 if step else 2e-3)
        before = now


def test_a_handle_that_is_held_out_of_reach_leaves_the_pose_at_rest():
    poser = Poser(RIG, settings=Solving("jacobian"))
    far = {"left_hand": Handle(5 * FORWARD + UP)}
    *_, first, second = (poser.solve(far, FEET, steps=12).motion.play(RIG) for _ in range(12))
    assert np.abs(first - second).max() < 1e-3
