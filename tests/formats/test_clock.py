import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat.formats import clock

from .takes import TIMES, assert_walk, headings, text, timed


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e7, 1e9])
@pytest.mark.parametrize("fps", [15, 30, 60])
def test_a_clock_is_read_in_the_unit_that_gives_a_usual_rate(per_second, fps):
    times = np.arange(50) / fps
    line = clock.timeline(50, (times + 90_000) * per_second)
    np.testing.assert_allclose(line.times, times, atol=1e-6)
    assert bool(line.notes) == (per_second != 1)


@pytest.mark.parametrize(("fps", "digits"), [(120, 2), (120, 3), (60, 2), (30, 0)])
def test_a_clock_with_too_few_digits_is_even_again(fps, digits):
    times = np.arange(600) / fps
    np.testing.assert_allclose(clock.timeline(600, times.round(digits)).times, times, atol=1e-9)


def test_dropped_frames_keep_their_place():
    frames = np.delete(np.arange(40.0), [7, 8, 20])
    np.testing.assert_allclose(clock.timeline(37, (frames / 30).round(3)).times, frames / 30, atol=1e-3)
    np.testing.assert_allclose(clock.timeline(37, numbers=frames + 500, rate=100).times, frames / 100)


def test_a_clock_that_restarts_leaves_the_rows_in_order():
    line = clock.timeline(60, np.tile(np.arange(30) / 30, 2))
    np.testing.assert_allclose(line.times, np.arange(60) / 30)
    assert "jumps back" in line.notes[0].text


def test_no_rate_is_an_assumption_that_names_the_option():
    (note,) = clock.timeline(10, stamps=np.zeros(10)).notes
    assert note.kind == "assumed"
    assert "30 fps" in note.text
    assert note.code == "rate"


@pytest.mark.parametrize("form", ["2024-03-01T10:59:{:06.3f}Z", "10:59:{:06.3f}", "01/03/2024 10:59:{:06.3f}"])
def test_dates_and_times_of_day(read, form):
    rows = [[form.format(time + 5), *row] for time, *row in timed()]
    assert_walk(read(text([["timestamp", *headings()], *rows])))


def test_a_heading_gives_the_unit(read):
    rows = [[time * 1000, *row] for time, *row in timed()]
    points = read(text([["Time (ms)", *headings()], *rows]))
    np.testing.assert_allclose(points.times, TIMES)
    assert points.notes == ()


@given(st.lists(st.floats(-1e12, 1e12) | st.just(np.nan) | st.integers(0, 4).map(float), min_size=1, max_size=30))
def test_times_always_rise(stamps):
    line = clock.timeline(len(stamps), np.array(stamps))
    assert len(np.array(stamps)[line.rows]) == len(line.times) > 0
    assert (np.diff(line.times) > 0).all()
