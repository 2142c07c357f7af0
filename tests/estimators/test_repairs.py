from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import estimators
from blender_ikgat.core import rotation
from blender_ikgat.core.roles import LIMB_JOINTS
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators.points import cleanup
from blender_ikgat.estimators.points.cleanup import swaps
from blender_ikgat.estimators.points.cleanup.settings import Cleaning
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading

from ..landmarks import takes
from ..landmarks.takes import X, Z, edited, noisy, said, worst

BODY, WALK = takes.body(), takes.walk()


def clean(landmarks, **settings):
    return cleanup.clean(landmarks, Cleaning(**settings))


def tumbling():
    """Standing, then two somersaults a second with a twist, between hard bounces."""
    times = np.maximum(np.arange(len(BODY)) / 30 - 1, 0)
    turns = rotation.about(X, 4 * np.pi * times) @ rotation.about(Z, 6 * np.pi * times)
    hips = BODY["pelvis"][:, None]
    bounce = np.outer(19.6 * (times % 0.5) * (0.5 - times % 0.5), Z)[:, None]
    return replace(BODY, positions=(BODY.positions - hips) @ rotation.inverse(turns) + hips + bounce)


@pytest.mark.parametrize("take", [BODY, WALK, takes.body(fps=120), tumbling()])
def test_clean_input_passes_through_unchanged(take):
    result = clean(take)
    assert (worst(result, take), result.notes) == (0, ())


@pytest.mark.parametrize("deviation", [0.005, 0.015, 0.05])
def test_plain_jitter_is_left_to_the_smoother(deviation):
    take = noisy(takes.walk(20), deviation)
    assert worst(clean(take, smoothing=0), take) == 0


def test_an_unseen_knee_and_a_missing_wrist_are_named():
    take = edited(edited(BODY, "left_knee", slice(None), np.nan), "right_wrist", slice(40, 50), np.nan)
    result = clean(replace(take, start=2.0))
    assert "left knee" in said(result, "warning")
    (gap,) = (note for note in result.notes if "right wrist" in note.text)
    assert (gap.kind, gap.spans) == ("warning", (pytest.approx((2 + 40 / 30, 2 + 49 / 30)),))
    assert rotation.length(result["right_wrist"] - BODY["right_wrist"]).max() < 0.04
    assert np.allclose(rotation.length(result["right_wrist"] - result["right_elbow"]), 0.25)


def test_a_long_gap_is_left_to_the_solver():
    result = clean(edited(BODY, "left_knee", slice(30, 90), np.nan))
    assert np.isnan(result["left_knee"][30:90]).all()
    assert "too long" in said(result, "warning")


def test_a_missing_limb_is_read_with_a_warning():
    arm = ("left_shoulder", "left_elbow", "left_wrist")
    points = takes.points(takes.only(BODY, [role for role in BODY.roles if role not in arm]))
    assert ", ".join(arm).replace("_", " ") in said(clean(to_landmarks(points, Reading())), "warning")


def test_points_of_low_confidence_are_bridged():
    take = edited(BODY, "left_wrist", slice(40, 46), 0.08)
    confidence = take.confidence.copy()
    confidence[40:46, take.roles.index("left_wrist")] = 0.1
    confidence[:, take.roles.index("right_ankle")] = 0.2
    result = clean(replace(take, confidence=confidence))
    assert worst(result, BODY) < 0.02
    assert "unsure of right ankle" in said(result, "warning")


@pytest.mark.parametrize("frames", [slice(50, 51), slice(50, 53), slice(1, 2), slice(0, 1)])
@pytest.mark.parametrize("deviation", [0, 0.01])
def test_a_spike_goes_and_real_peaks_stay(frames, deviation):
    result = clean(edited(noisy(BODY, deviation), "left_wrist", frames, 0.3 * rotation.unit(X - Z)))
    assert rotation.length(result["left_wrist"] - BODY["left_wrist"]).max() < 0.04
    assert "spikes" in said(result, "repaired")
    ours, true = ((take["left_wrist"] - take["pelvis"])[35:65, 1].argmin() for take in (result, BODY))
    assert abs(ours - true) <= 1


@pytest.mark.parametrize("parts", [("",), ("hip", "knee", "ankle", "toe", "heel"), ("knee", "ankle", "toe", "heel")])
@pytest.mark.parametrize("frames", [slice(40, 70), slice(0, 30), slice(100, None), slice(60, 61)])
@pytest.mark.parametrize("deviation", [0, 0.015])
def test_a_swap_is_undone_and_reported(parts, frames, deviation):
    take = noisy(WALK, deviation)
    result = clean(takes.swapped(take, frames, parts), smoothing=0)
    assert worst(result, take) == 0
    times = np.arange(len(take))[frames] / 30
    assert [note.spans for note in result.notes if "swapped" in note.text] == [((times[0], times[-1]),)]


def test_a_cut_to_the_opposite_heading_is_no_swap():
    positions = np.concatenate([BODY.positions, BODY.positions[:40] * (-1, -1, 1)])
    take = replace(BODY, positions=positions, confidence=np.ones(positions.shape[:2]))
    assert worst(clean(take), take) == 0


def test_repair_can_be_turned_off():
    take = edited(takes.swapped(BODY, slice(40, 70)), "left_wrist", 20, 0.3)
    assert worst(clean(take, repair=False), take) == 0


def test_a_drifting_bone_gets_one_length_and_keeps_its_direction():
    forearm = BODY["left_wrist"] - BODY["left_elbow"]
    result = clean(edited(BODY, "left_wrist", slice(None), forearm * np.linspace(-0.2, 0.2, len(BODY))[:, None]))
    assert worst(result, BODY) < 0.002


def test_vr_trackers_are_only_bridged():
    take = noisy(takes.only(BODY, ("head", "left_wrist", "right_wrist")), 0.01)
    take = edited(edited(take, "head", slice(10, 13), np.nan), "head", slice(40, 60), np.nan)
    turns = np.where(np.isnan(take["head"])[..., None], np.nan, np.eye(3))
    take = replace(take, turns=dict.fromkeys(take.roles, turns), kind="trackers")
    result = finish(estimators.observe(take, Cleaning(), Solving())).landmarks
    assert np.array_equal(result["left_wrist"], take["left_wrist"])
    for track in (result["head"], result.turns["head"][:, 0]):
        assert np.flatnonzero(np.isnan(track[:, 0])).tolist() == list(range(40, 60))


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 60), st.floats(0, 0.9), st.sampled_from([5, 30, 240]), st.booleans(), st.integers(0, 99))
def test_any_damage_leaves_finite_points_or_gaps(frames, lost, fps, limbs_only, seed):
    random = np.random.default_rng(seed)
    take = takes.only(BODY, LIMB_JOINTS if limbs_only else BODY.roles).cut(0, frames)
    shape = (*take.confidence.shape, 1)
    positions = take.positions + random.normal(0, 0.5, take.positions.shape) * (random.random(shape) < 0.1)
    positions = np.where(random.random(shape) < lost, np.nan, positions).astype(np.float32)
    result = clean(replace(take, positions=positions, fps=fps))
    assert (result.positions.shape, result.positions.dtype) == (positions.shape, np.float32)
    assert not np.isinf(result.positions).any()
    assert all(len(planted) == frames for planted in takes.grounded(result).contacts.values())


def test_frames_that_flicker_back_within_a_turned_stretch_are_left_as_they_are():
    wrong = np.zeros(100, bool)
    wrong[40:75], wrong[[62, 64, 66]] = True, False
    line = np.outer(np.where(wrong, -0.3, 0.3), (1, 0, 0))
    line[61:68] = 0.5 * line[61:68] + np.outer(np.resize([0.08, 0.08, -0.08, -0.08], 7), (0, 0, 1))
    assert (swaps.turned_round(line, 1.0, 30.0) == wrong).all()
