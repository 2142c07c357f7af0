"""Few smooth keys for the same motion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from blender_ikgat.core import rotation
from blender_ikgat.edits.reduction import fit


@given(st.integers(0, 999), st.integers(2, 1500), st.floats(0, 1))
def test_the_spline_stays_within_the_tolerance(seed, frames, tolerance):
    values = np.random.default_rng(seed).normal(0, 0.05, (frames, 3)).cumsum(0)
    curve = fit(values, tolerance)
    played = CubicHermiteSpline(curve.rows, curve.values, curve.slopes)(np.arange(frames))
    assert (curve.rows[0], curve.rows[-1]) == (0, frames - 1)
    assert rotation.length(played - values).max() <= tolerance + 1e-9


def test_a_swing_takes_a_few_keys_a_cycle():
    assert len(fit(np.sin(np.arange(400) * 2 * np.pi / 40)[:, None], 0.03).rows) <= 4 * 10


@pytest.mark.parametrize(("frames", "keys"), [(1, 1), (5000, 2)])
def test_a_still_track_takes_only_its_ends(frames, keys):
    assert len(fit(np.ones((frames, 4)), 1e-3).rows) == keys
