"""With the learned prior, poses look like a person's."""

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.roles import opposite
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
LOW, OVERHEAD = (-0.27, -0.03, 0.95), (-0.3, -0.1, 1.85)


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


def dragged(*drags, keep=True):
    """Each drag starts from the pose that the last one left. With `keep`, what was dragged becomes a pin."""
    motion, pins = None, list(FEET)
    for role, place in drags:
        motion = Poser(RIG, motion).solve({role: Handle(place)}, pins).motion
        pins += [role] * keep
    return {role: at[0] for role, at in heads(RIG, motion).items()}


def test_a_second_drag_leaves_the_wrist_as_a_direct_one_does():
    bends = [
        rotation.angle_between(at["right_middle1"] - at["right_hand"], at["right_hand"] - at["right_forearm"])
        for at in (dragged(("right_hand", OVERHEAD)), dragged(("right_hand", LOW), ("right_hand", OVERHEAD)))
    ]
    assert np.degrees(abs(bends[1] - bends[0])) < 20


@pytest.mark.parametrize(("hips", "hand"), [((0, 0, 0.96), OVERHEAD), ((0, 0.25, 0.55), (-0.25, -0.3, 0.45))])
def test_mirrored_drags_give_a_symmetric_pose(hips, hand):
    at = dragged(("hips", hips), ("left_hand", np.multiply(hand, (-1, 1, 1))), ("right_hand", hand))
    assert max(rotation.length(at[role] * (-1, 1, 1) - at[opposite(role)]) for role in default_body().roles) < 0.03


def test_a_head_that_was_turned_stays_turned_through_a_long_drag():
    poser = Poser(RIG)
    turned = poser.solve({"head": Handle(rotation=rotation.about(UP, 0.3) @ poser.handle("head").rotation)}, FEET)
    heads_after = []
    for start in (None, turned.motion):
        (poser := Poser(RIG, start)).solve({"right_hand": Handle(LOW)}, FEET)
        heads_after.append(poser.handle("head").rotation)
    assert rotation.heading(heads_after[1] @ heads_after[0].T) > 0.15


def test_a_hand_that_is_not_touched_stays_down_when_the_other_is_raised():
    down = ("left_hand", np.multiply(LOW, (-1, 1, 1))), ("right_hand", LOW)
    before, after = dragged(*down, keep=False), dragged(*down, ("right_hand", OVERHEAD), keep=False)
    assert rotation.length(after["left_hand"] - before["left_hand"]) < 0.1
