from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat.core import rotation
from blender_ikgat.core.roles import LIMB_JOINTS
from blender_ikgat.estimators.points import cleanup
from blender_ikgat.estimators.points.cleanup.settings import Cleaning
from tools import synthetic

from ..landmarks import takes
from ..landmarks.takes import Z, noisy, said, worst

BODY = takes.body(8)


def clean(landmarks, ground=True):
    return takes.grounded(cleanup.clean(landmarks, Cleaning()), ground)


def moved(landmarks, shift):
    return replace(landmarks, positions=landmarks.positions + np.reshape(shift, (-1, 1, 3)))


def test_the_floor_is_brought_to_zero():
    assert worst(clean(moved(BODY, -1.05 * Z)), BODY) < 0.01
    assert worst(clean(moved(BODY, -1.05 * Z), ground=False), BODY) == pytest.approx(1.05)


@pytest.mark.parametrize("deviation", [0, 0.01])
@pytest.mark.parametrize("roles", [BODY.roles, LIMB_JOINTS])
def test_height_and_travel_come_back_to_a_take_centred_on_the_hips(roles, deviation):
    result = clean(noisy(moved(takes.only(BODY, roles), -BODY["pelvis"]), deviation))
    ours, true = (take["left_hip"] - take["left_hip"][0] * (1, 1, 0) for take in (result, BODY))
    assert rotation.length(ours - true).max() < 0.05 * rotation.length(true[-1])
    assert np.abs(ours - true)[:, 2].max() < 0.03
    assert "from the feet" in said(result)


def test_a_treadmill_walk_stays_in_place_with_no_planted_feet():
    sway = np.outer(np.sin(np.arange(len(BODY)) / 5), (0.02, 0.01, 0))
    take = moved(BODY, sway - BODY["pelvis"] * (1, 1, 0))
    assert worst(clean(take), take) == 0
    assert clean(take).contacts["left_foot"].mean() < 0.05


def stairs(take):
    """Each foot rises with the ground that it has covered."""
    positions = take.positions.copy()
    for index, role in enumerate(take.roles):
        foot = role.endswith(("ankle", "toe")) and take[role.replace("toe", "ankle")]
        positions[:, index, 2] -= 0.3 * (take["pelvis"] if foot is False else foot)[:, 1]
    return replace(take, positions=positions)


@pytest.mark.parametrize("deviation", [0, 0.015])
@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("climb", [False, True])
def test_contacts_are_the_stances(deviation, fps, climb):
    take = takes.body(8, fps)
    found = clean(noisy(stairs(take) if climb else take, deviation)).contacts
    for foot, lag in (("left_foot", 0), ("right_foot", 0.5)):
        phase = (np.arange(len(take)) / fps / synthetic.STRIDE_SECONDS - lag) % 1
        assert found[foot][(phase > 0.08) & (phase < synthetic.STANCE - 0.08)].mean() > 0.97
        assert not found[foot][(phase > synthetic.STANCE + 0.08) & (phase < 0.92)].any()


def test_a_foot_held_in_the_air_is_not_planted():
    still = replace(BODY, positions=np.repeat(BODY.positions[:1], len(BODY), 0))
    for role in ("right_ankle", "right_toe"):
        still = takes.edited(still, role, slice(None), 0.3 * Z)
    found = takes.grounded(still).contacts
    assert found["left_foot"].all()
    assert not found["right_foot"].any()
