"""The fingers of each hand."""

from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import Retargeting, edits
from blender_ikgat.estimators import fingers
from tests.edits.takes import WALK

TRACKED = {"left_index1": np.tile(np.eye(3), (len(WALK), 1, 1))}
FIST = fingers.posed("fist", "left", len(WALK)) | fingers.posed("fist", "right", len(WALK))
RELAXED = fingers.posed("relaxed", "right", len(WALK))


@pytest.mark.parametrize(
    ("settings", "left", "right"),
    [
        ({}, TRACKED, RELAXED),
        ({"right_grip": "fist"}, TRACKED, FIST),
        ({"left_grip": "fist"}, FIST, RELAXED),
        ({"hand_pose": "fist", "left_grip": "keep"}, {}, FIST),
    ],
)
def test_a_hands_own_grip_comes_before_its_tracked_fingers_and_those_before_the_shared_pose(settings, left, right):
    found = edits.adapt(replace(WALK, fingers=TRACKED), Retargeting(**settings)).fingers
    assert np.array_equal(found.get("left_index1"), left.get("left_index1"))
    assert np.array_equal(found["right_index1"], right["right_index1"])
