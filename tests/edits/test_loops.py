"""Finding a cycle, and closing it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import Correction, rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.skeleton import FORWARD, UP, default_body
from blender_ikgat.edits import loop
from blender_ikgat.joining import points_of
from tests.edits.takes import POINTS, WALK, bake, baked, curved, idle, placed, played, slide
from tests.rigs.takes import contorted, noisy, rebuilt
from tools import synthetic

FRAMES = np.arange(150)


def seam(at):
    """The furthest that a joint ends from where it began, less the hips' travel."""
    travel = (at["hips"][-1] - at["hips"][0]) * (1, 1, 0)
    return max(rotation.length(track[-1] - track[0] - travel) for track in at.values())


def test_a_loop_is_a_whole_stride_that_ends_as_it_began():
    at = baked(loop=True, root_motion="in_place")
    strides = (len(at["hips"]) - 1) / 30 / synthetic.STRIDE_SECONDS
    assert strides == pytest.approx(round(strides), abs=0.04) and round(strides) in (1, 2)
    assert all(rotation.length(track[-1] - track[0]) < 2e-3 for track in at.values())


@given(st.integers(0, 99), st.integers(4, 30))
def test_closing_any_motion_makes_its_ends_agree(seed, frames):
    closed = loop.close(contorted(default_body(), frames, seed), speeds=True)
    assert rotation.distance(closed.turns[0], closed.turns[-1]).max() < 1e-3
    assert closed.hips[0, 2] == pytest.approx(closed.hips[-1, 2])


def test_a_noisy_loop_keeps_its_feet_planted_on_another_build():
    at = baked(noisy(POINTS, 0.005), rig=rigs.rig_of(rebuilt(legs=0.8)), loop=True)
    assert seam(at) < 1e-3 and slide(at) < 0.01


@pytest.mark.parametrize("fps", [30, 24])
def test_a_source_that_loops_already_stays_whole_and_closed_at_any_rate(fps):
    at = baked(POINTS[:34], fps=fps)
    assert len(at["hips"]) == round(1.1 * fps) + 1 and seam(at) < 1e-3


@pytest.mark.parametrize("points", [synthetic.points_of(placed(WALK, 3, -2, 2)), curved()], ids=["placed", "curved"])
def test_a_loop_with_root_motion_starts_at_the_origin_and_goes_straight_ahead(points):
    root = bake(points, loop=True, root_motion="root").edited.root
    assert root.path[0] == pytest.approx(0, abs=1e-3) and root.heading == pytest.approx(0, abs=1e-3)
    assert root.path[-1] @ FORWARD > 1 and root.path[-1, 0] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    "arms",
    [
        np.outer(filters.ease((100 - FRAMES) / 15), (1.57, 1.57)),
        np.outer(filters.ease(FRAMES / 15 - 0.3) * filters.ease((70 - FRAMES) / 15), (0, 2.8)),
    ],
    ids=["a long T pose", "a gesture"],
)
def test_an_idle_loops_its_standing_still(arms):
    at = baked(idle(arms + 0.1), loop=True)
    assert max(at[hand][:, 2].max() for hand in ("left_hand", "right_hand")) < 1 and len(at["hips"]) > 21
    assert all(rotation.length(track[-1] - track[0]) < 1e-3 for track in at.values())


def test_a_movement_that_repeats_is_looped_though_the_take_ends_standing():
    flaps = (1 - np.cos(FRAMES * 2 * np.pi / 30)) * (FRAMES < 90)
    at = baked(idle(np.outer(flaps, (1, 1)) + 0.1), loop=True)
    assert np.ptp(at["left_hand"][:, 2]) > 0.5


@pytest.mark.parametrize("frame", [1, 16])
def test_a_move_in_a_loop_keeps_the_cycle_and_fades_across_its_seam(frame):
    plain = bake(loop=True)
    moment = plain.motion.start + frame / 30
    moved = bake(corrections=(Correction("move", moment, moment, "right_hand", (0, 0, 0.2)),), loop=True)
    assert (moved.motion.start, len(moved.motion)) == (plain.motion.start, len(plain.motion))
    before, after = played(plain), played(moved)
    change = after["right_hand"] - before["right_hand"]
    assert change[frame] == pytest.approx(0.2 * UP, abs=2e-3) and seam(after) < 1e-3
    assert rotation.length(np.diff(change, axis=0)).max() < 0.04
    assert after["left_foot"] == pytest.approx(before["left_foot"], abs=2e-3)


@pytest.mark.parametrize("kind", ["smooth", "interpolate", "reject"])
def test_no_other_correction_changes_the_cycle(kind):
    points = noisy(POINTS, 0.005)
    plain = bake(points, loop=True).motion
    fixed = bake(points, (Correction(kind, plain.start, plain.start + 0.3, "left_arm"),), loop=True)
    assert (fixed.motion.start, len(fixed.motion)) == (plain.start, len(plain)) and seam(played(fixed)) < 1e-3


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_take_too_short_for_a_cycle_is_kept_whole(frames):
    short = replace(WALK[:frames], hips=WALK.hips[:frames])
    assert len(bake(points_of(short), loop=True, root_motion="root").motion) == frames
