from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from blender_ikgat.core import filters, rotation
from blender_ikgat.estimators.points.cleanup.smoothing import smooth
from tools import synthetic


def noisy(noise, seconds=6, fps=30):
    exact = synthetic.landmarks_of(synthetic.walk(seconds, fps), fps)
    return exact, replace(
        exact, positions=exact.positions + np.random.default_rng(0).normal(0, noise, exact.positions.shape)
    )


def error(landmarks, exact):
    return np.nanmean(rotation.length(landmarks.positions - exact.positions))


def test_clean_input_is_left_as_it_is():
    exact, _ = noisy(0)
    assert smooth(exact) is exact


@pytest.mark.parametrize("noise", [0.005, 0.015, 0.05])
@pytest.mark.parametrize(("seconds", "fps"), [(6, 30), (40, 30), (6, 120)])
def test_noise_is_measured_and_more_than_halved_with_no_lag(noise, seconds, fps):
    exact, landmarks = noisy(noise, seconds, fps)
    smoothed = smooth(landmarks)
    assert smoothed.noise == pytest.approx(noise, rel=0.15)
    assert error(smoothed, exact) < error(landmarks, exact) / 2
    speed = np.gradient(exact.positions, axis=0)
    assert abs(np.sum((smoothed.positions - exact.positions) * speed) / np.sum(speed**2)) < 0.1  # In frames.


def test_gaps_stay_gaps_and_no_strength_changes_nothing():
    _, landmarks = noisy(0.01)
    landmarks.positions[20:60, 3] = landmarks.positions[:, 5] = np.nan
    assert (np.isnan(smooth(landmarks).positions) == np.isnan(landmarks.positions)).all()
    assert smooth(landmarks, 0).positions is landmarks.positions


@given(st.integers(0, 9), st.floats(-5, 5))
def test_blurring_leaves_a_straight_line_where_it_is(radius, slope):
    line = slope * np.arange(40.0)
    assert_allclose(filters.blur(line, radius)[10:-10], line[10:-10], atol=1e-9)
