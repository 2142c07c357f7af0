from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.performance import Performance
from blender_ikgat.core.resampling import resample
from blender_ikgat.core.skeleton import default_body
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tests.rigs.takes import still

from . import takes


def resampled(landmarks, fps):
    pose = replace(still(default_body(), len(landmarks)), fps=landmarks.fps, start=landmarks.start)
    return resample(Performance.of(pose, landmarks), fps).landmarks


def wave(hertz, fps, seconds=10):
    times = np.arange(round(seconds * fps)) / fps
    return Landmarks.of({"head": np.outer(np.sin(2 * np.pi * hertz * times), takes.X)}, fps)


@pytest.mark.parametrize("fps", [24, 30000 / 1001, 240])
def test_a_take_keeps_its_length_and_its_slow_motion(fps):
    result = resampled(replace(wave(2, 100), start=0.37), fps)
    assert abs(len(result) / fps - 10) <= max(1 / fps, 0.01)
    assert result.start == 0.37
    assert np.abs(result["head"] - wave(2, fps, 11)["head"][: len(result)]).max() < 0.01


def test_motion_too_quick_for_the_new_rate_does_not_alias():
    assert np.abs(resampled(wave(22, 100), 24)["head"][5:-5]).max() < 0.01


@given(st.floats(5, 240), st.floats(5, 240), st.integers(1, 60))
def test_steady_travel_stays_exact(source, target, frames):
    line = Landmarks.of({"head": np.outer(np.arange(frames) / source, takes.X)}, source)
    result = resampled(line, target)
    assert np.allclose(result["head"][:, 0], np.arange(len(result)) / target, atol=3e-3)


def test_gaps_keep_their_width_and_turns_stay_rotations():
    take = takes.edited(wave(1, 90), "head", slice(90, 180), np.nan)
    result = resampled(replace(take, turns={"head": rotation.about(takes.Z, np.arange(900) / 90)}), 30)
    assert np.flatnonzero(np.isnan(result["head"][:, 0])).tolist() == list(range(30, 60))
    assert rotation.distance(result.turns["head"], rotation.about(takes.Z, np.arange(300) / 30)).max() < 2e-3


@pytest.mark.parametrize("fps", [30, 30000 / 1001, 120])
def test_rounded_times_give_the_exact_rate_and_the_start(fps):
    points = takes.points(takes.body(10, fps))
    result = to_landmarks(replace(points, times=(points.times + 0.37).round(3)), Reading())
    assert (result.fps, result.start, len(result)) == (pytest.approx(fps), 0.37, len(points.times))


def test_dropped_frames_are_put_back_and_a_long_pause_is_a_gap():
    take = takes.body(6)
    rows = np.delete(np.arange(len(take)), [7, 20, 21, 50, *range(100, 130)])
    points = takes.points(take)
    result = to_landmarks(replace(points, positions=take.positions[rows], times=points.times[rows]), Reading())
    assert (result.fps, len(result)) == (30, len(take))
    assert np.allclose(result.positions[rows], take.positions[rows])
    assert rotation.length(result.positions - take.positions)[[7, 20, 21, 50]].mean() < 0.02
    assert np.isnan(result.positions[100:130]).all()
