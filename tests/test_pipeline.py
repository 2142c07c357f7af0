"""What is estimated once and used again, and what makes a new estimate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import blender_ikgat as ikgat
from blender_ikgat import estimators, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.cache import Cache, key_of
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.grounding import path
from blender_ikgat.landmarks import points_of
from tests.filmed import filmed
from tools import synthetic

BODY = default_body()
RIG = rigs.rig_of(BODY)
WALK = synthetic.walk(3, heading=1.2)


@pytest.fixture
def estimates(monkeypatch):
    """Grows by one each time an estimator runs."""
    runs, observe = [], estimators.observe
    monkeypatch.setattr(estimators, "observe", lambda *given: runs.append(1) or observe(*given))
    return runs


def test_a_correction_another_character_and_another_rate_start_from_the_one_estimate(estimates):
    first = ikgat.bake(filmed(WALK), RIG)
    move = ikgat.Correction("move", 1, 1.2, "left_hand", (0, 0, 0.2))
    ikgat.bake(filmed(WALK), RIG, ikgat.Settings(corrections=(move,)))
    ikgat.bake(filmed(WALK), rigs.rig_of(replace(BODY, rest=BODY.rest * (1.3, 1, 0.7))))
    ikgat.bake(filmed(WALK), RIG, ikgat.Settings(fps=24))
    again = ikgat.bake(filmed(WALK), RIG)
    assert len(estimates) == 1 and np.array_equal(first.motion.play(RIG), again.motion.play(RIG))


def test_changed_points_settings_and_rejects_are_estimated_anew(estimates):
    points = filmed(WALK)
    ikgat.bake(points, RIG)
    points.positions[40, 15] += 0.01
    ikgat.bake(points, RIG)
    ikgat.bake(points, RIG, ikgat.Settings(cleaning=ikgat.Cleaning(smoothing=2)))
    ikgat.bake(points, RIG, ikgat.Settings(corrections=(ikgat.Correction("reject", 1, 1.2),)))
    assert len(estimates) == 4


def test_the_cache_drops_what_was_used_longest_ago():
    def work(value):
        yield 1.0
        return np.full(100, value, np.uint8)

    cache = Cache(250)
    for key in "abac":
        finish(cache.get(key, work(0)))
    assert [finish(cache.get(key, work(1)))[0] for key in "acb"] == [0, 0, 1]


def test_keys_tell_apart_what_differs_only_in_its_shape():
    values = [
        ("ab", "c"),
        ("a", "bc"),
        (("a",), "bc"),
        np.zeros(4),
        np.zeros((2, 2)),
        np.zeros(4, np.int64),
        {"a": "bc"},
    ]
    assert len({key_of(value) for value in values}) == len(values)


def test_a_reject_bridges_a_skeletons_rotations():
    landmarks = synthetic.landmarks_of(WALK)
    frames = dict(zip(landmarks.roles, (WALK.turns @ BODY.frames).swapaxes(0, 1), strict=False))
    frames["head"][40:45] = rotation.about(UP, 1.5) @ frames["head"][40:45]
    points = points_of(replace(landmarks, turns=frames, kind="skeleton"))

    def error(*corrections):
        head = ikgat.bake(points, RIG, ikgat.Settings(corrections=corrections)).pose.turns[:, BODY.index("head")]
        return np.degrees(rotation.distance(head, WALK.turns[:, BODY.index("head")])).max()

    assert error() > 80 and error(ikgat.Correction("reject", 40 / 30, 44 / 30)) < 5


@given(st.integers(2, 40), st.integers(0, 99))
def test_a_path_whose_cues_agree_is_met_exactly(frames, seed):
    random = np.random.default_rng(seed)
    true = random.normal(size=(frames, 3))
    known = np.outer(np.arange(frames) == random.integers(frames), (10, 10, 10))
    cues = [path.Place(true, known), path.Pace(np.diff(true, axis=0), random.uniform(0.1, 9, (frames - 1, 3)))]
    assert path.fit(cues, frames, 30.0) == pytest.approx(true, abs=1e-3)
