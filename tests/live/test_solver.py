from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import live, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.skeleton import UP
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.estimators.points.cleanup.settings import Cleaning
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.live.smoothing import Filter
from tests.estimators.vr import takes
from tests.estimators.vr.takes import BODY, SIX, THREE, at, one_frame
from tests.fitting import test_skin
from tools import synthetic

RIG = rigs.rig_of(BODY)
WALK = synthetic.walk(1.5)
SOURCES = {"points": synthetic.points_of(WALK), "three": worn_by(WALK), "six": worn_by(WALK, SIX)}


def run(points, settings=None, sample=None):
    """What the rig does, by way of the keys."""
    solver, recording = live.Solver(RIG, settings, sample), live.Recording(30)
    for frame in range(len(points.times)):
        recording.add(solver.step(one_frame(points, frame)))
    return rigs.pose_of(RIG, recording.motion())


@pytest.mark.parametrize("source", SOURCES)
def test_no_later_frame_is_used(source):
    points, random = SOURCES[source], np.random.default_rng(0)
    points = replace(points, positions=points.positions + random.normal(0, 0.005, points.positions.shape))
    other = replace(points, positions=points.positions + (np.arange(45) >= 25)[:, None, None] * 0.3)
    one, two = run(points), run(other)
    assert np.array_equal(one.turns[:25], two.turns[:25]) and np.array_equal(one.hips[:25], two.hips[:25])
    assert np.abs(one.hips[25] - two.hips[25]).max() > 0.1


def test_points_are_followed():
    assert rotation.length(run(SOURCES["points"]).positions() - WALK.positions()).mean() < 0.02


@pytest.mark.parametrize("source", ["three", "six"])
def test_trackers_are_met_within_a_millimetre_and_a_degree(source):
    apart, turned = takes.misses(run(SOURCES[source]), WALK, SOURCES[source].names)
    assert apart.max() < 1e-3 and turned.max() < 1


def test_the_filter_halves_jitter_without_lag_and_leaves_clean_input():
    times = np.arange(600) / 120
    truth = np.sin(2 * times)[:, None, None] * np.ones((12, 3)) * 0.3
    noisy = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape)

    def filtered(tracks, strength=1.0):
        smooth = Filter(strength)
        return np.array([smooth(time, frame) for time, frame in zip(times, tracks, strict=True)])

    assert np.std(filtered(noisy) - truth) < 0.7 * 0.01
    assert np.std(np.diff(filtered(noisy), 2, axis=0)) < 0.5 * np.std(np.diff(noisy, 2, axis=0))
    assert np.abs(filtered(truth) - truth).max() < 1e-5 and np.array_equal(filtered(noisy, 0), noisy)
    noisy[300:] += 0.5
    noisy[100:110, 0] = np.nan
    assert np.abs(filtered(noisy) - truth - 0.5)[300].max() < 0.05 and np.isfinite(filtered(noisy)[110:]).all()


def test_a_frame_is_made_of_names_positions_and_quaternions():
    hands = {"left_hand": (0.3, -0.3, 1.1), "right_hand": (-0.3, -0.3, 1.1)}
    positions = {"head": (0, 0, 1.55), **hands}
    solver = live.Solver(RIG)
    motion = solver.step(live.frame(0.0, positions, dict.fromkeys(positions, (1, 0, 0, 0))))
    assert np.allclose(motion.play(RIG)[0, RIG.index("LeftHand"), :3, 3], hands["left_hand"], atol=1e-3)
    with pytest.raises(SourceError):
        live.Solver(RIG).step(live.frame(0.0, positions))


def test_a_tracker_may_join_and_leave():
    solver, poses = live.Solver(RIG), []
    for frame in range(45):
        solver.step(one_frame(worn_by(WALK, (*THREE, "pelvis")) if 5 <= frame < 30 else SOURCES["three"], frame))
        poses.append(solver.pose.hips[0])
    assert rotation.length(np.array(poses) - WALK.hips)[25] < 1e-3
    assert rotation.length(np.diff(np.array(poses) - WALK.hips, axis=0)).max() < 0.05


def test_a_step_back_in_time_starts_afresh():
    solver, points = live.Solver(RIG), SOURCES["three"]
    first = [solver.step(one_frame(points, frame)) for frame in range(20)][0]  # noqa: RUF015
    again = solver.step(one_frame(points, 0))
    assert np.allclose(first.play(RIG), again.play(RIG))


def test_a_sample_shows_unit_axes_and_floor():
    points = SOURCES["points"]
    odd = replace(points, positions=(points.positions + 2 * UP)[..., [0, 2, 1]] * 100, unit=None, up=None)
    one, two = run(points), run(odd, sample=odd)
    assert np.abs(one.hips[:, 2] - two.hips[:, 2]).max() < 0.04
    assert np.degrees(rotation.distance(BODY.to_local(one.turns), BODY.to_local(two.turns)))[:, 1:].max() < 1


def test_a_source_that_is_centred_on_the_hips_stands_on_the_floor():
    points = SOURCES["points"]
    centre = points.positions[:, [points.names.index(name) for name in ("left_hip", "right_hip")]].mean(1)
    pose = run(replace(points, positions=points.positions - centre[:, None]))
    assert np.abs(pose.positions()[..., 2].min(1) - 0.03).max() < 0.03


def test_the_size_is_estimated_on_request():
    points = worn_by(takes.standing(10))
    small = replace(points, positions=0.8 * points.positions)
    pose = run(small, pipeline.Settings(solving=Solving(estimate_size=True)))
    assert at(pose, "head")[:, 2] == pytest.approx(1.58, abs=1e-3)


def test_root_motion_and_offsets_apply():
    def with_(**options):
        return run(
            SOURCES["six"], pipeline.Settings(cleaning=Cleaning(smoothing=0), retargeting=Retargeting(**options))
        )

    assert np.ptp(with_(root_motion="in_place").hips[:, :2], axis=0).max() < 1e-6
    head = BODY.index("head")
    raised = rotation.distance(with_(head_pitch=10).turns[:, head], WALK.turns[:, head])
    assert np.degrees(raised) == pytest.approx(10, abs=0.1)
    turned = run(
        worn_by(synthetic.walk(1.5, heading=2), SIX), pipeline.Settings(retargeting=Retargeting(from_character=True))
    )
    assert rotation.length(turned.hips[-1] - WALK.hips[-1]) < 0.2


def test_a_recording_evens_out_the_clock():
    solver, recording, fast = live.Solver(RIG), live.Recording(30), worn_by(synthetic.walk(1.5, 120), SIX, 120)
    with pytest.raises(SourceError, match="Nothing was recorded"):
        recording.motion()
    for frame in np.unique([0, *np.random.default_rng(0).choice(180, 120), 179]):
        recording.add(solver.step(one_frame(fast, frame)))
    assert np.abs(rigs.pose_of(RIG, recording.motion()).hips - WALK.hips).max() < 0.01


@pytest.mark.parametrize("source", ["three", "six"])
def test_trackers_give_their_planted_feet(source):
    solver = live.Solver(RIG)
    planted = np.concatenate([solver.step(one_frame(SOURCES[source], at)).contacts["left_foot"] for at in range(45)])
    assert 0.2 < planted.mean() < 0.8 and np.count_nonzero(np.diff(planted)) < 6


def test_points_are_fitted_to_the_skin_and_trackers_are_left_on_target():
    rig = test_skin.character("fat")

    def played(points, **options):
        solver = live.Solver(rig, pipeline.Settings(retargeting=Retargeting(**options)))
        recording = live.Recording(30)
        for frame in range(20):
            recording.add(solver.step(one_frame(points, frame)))
        return rigs.pose_of(solver.rig, recording.motion())

    fitted, plain = (played(SOURCES["points"], fit_skin=on, keep_contacts=on) for on in (True, False))
    gaps = [test_skin.gap(pose, rig, ["left_hand", "right_hand"], *test_skin.TRUNK).min() for pose in (fitted, plain)]
    assert gaps[0] > -0.03 > -0.05 > gaps[1]
    assert np.array_equal(
        played(SOURCES["six"]).turns, played(SOURCES["six"], fit_skin=False, keep_contacts=False).turns
    )


def test_a_grip_shows_live():
    rig, settings = rigs.rig_of(BODY, fingers=True), pipeline.Settings(retargeting=Retargeting(left_grip="fist"))
    motion = live.Solver(rig, settings).step(one_frame(SOURCES["three"], 0))
    assert abs(motion.rotations[rig.roles["left_index2"]][0, 0]) < 0.9
