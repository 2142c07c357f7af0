"""The report tells a good bake from a bad one."""

from dataclasses import replace

import numpy as np

import blender_ikgat as ikgat
from blender_ikgat.estimators import doubt
from tests.landmarks import takes

TWIST = np.degrees(doubt.TWIST)
BODY = takes.body()


def test_a_clean_take_is_sure_and_has_no_warning():
    bake = ikgat.bake(takes.points(BODY))
    assert np.max([*bake.quality.doubt.values()]) < TWIST + 0.1 and bake.quality.slide < 2 and bake.quality.flips == 0
    assert not [note for note in bake.notes if note.kind == "warning"]


def test_a_wrist_that_never_moves_is_named_and_only_its_arm_is_in_doubt():
    bake = ikgat.bake(takes.points(takes.edited(BODY, "left_wrist", slice(None), (0.5, 0, 1) - BODY["left_wrist"])))
    assert any("left" in note.text.lower() and note.kind == "warning" for note in bake.notes)
    left, right = (np.sqrt(bake.quality.doubt[arm].mean() ** 2 - TWIST**2 + 0.01) for arm in ("left_arm", "right_arm"))
    assert left > 20 > 5 * right


def test_a_doubt_says_which_limb_and_when():
    bake = ikgat.bake(takes.points(takes.edited(BODY, "right_ankle", slice(30, 60), np.nan)))
    assert any(
        note.subject.startswith("right") and abs(note.spans[0][0] - 1) < 0.1 for note in bake.notes if note.spans
    )


def test_feet_that_are_not_locked_show_their_slide():
    points, free = (
        takes.points(takes.noisy(BODY, 0.015)),
        ikgat.Settings(retargeting=ikgat.Retargeting(lock_feet=False)),
    )
    assert ikgat.bake(points, None, free).quality.slide > 3 * ikgat.bake(points).quality.slide


def test_points_beside_prefixed_ones_match_and_unused_ones_are_listed():
    plain = {"pelvis": "Pelvis", "chest": "Chest", "neck": "Neck", "head": "Head", "spine": "Prop"}
    take = takes.only(BODY, [role for role in BODY.roles if role != "spine1"])
    bake = ikgat.bake(replace(takes.points(take), names=tuple(plain.get(role, f"trk_{role}") for role in take.roles)))
    assert {"pelvis", "chest", "neck", "head"} <= {*bake.landmarks.roles}
    assert [note.text for note in bake.notes if note.code == "unused"] == ["Points with no role: Prop."]
