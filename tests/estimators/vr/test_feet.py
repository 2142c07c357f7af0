import numpy as np
import pytest

from blender_ikgat import formats, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.rotation import heading
from blender_ikgat.estimators.vr.tracking import worn_by
from tests.estimators.vr import takes
from tests.estimators.vr.takes import BODY, at, solved
from tools import synthetic

pytestmark = pytest.mark.parametrize("legs", ["learned", "procedural"])
TOES = [BODY.index("left_toe"), BODY.index("right_toe")]


def balls(pose):
    """Where they are (T, 2, 3), and whether they are on the floor (T, 2)."""
    points = pose.positions()[:, TOES]
    return points, points[..., 2] < BODY.rest[TOES, 2] + 0.004


def slide(pose):
    """Metres along the floor for each time that a foot is put down."""
    points, down = balls(pose)
    moves = rotation.length(np.diff(points[..., :2], axis=0)) * (down[1:] & down[:-1])
    return moves.sum() / (2 + (down[1:] & ~down[:-1]).sum())


def test_a_walk_takes_turns_with_its_feet_and_does_not_slide(legs):
    truth = synthetic.walk(6.0)
    pose = solved(worn_by(truth), legs=legs)
    points, down = balls(pose)
    assert ((down[1:] & ~down[:-1]).sum(0) >= 4).all() and down.any(1).mean() > 0.6
    assert slide(pose) < 0.005
    assert points[..., 2].min() > BODY.rest[TOES[0], 2] - 0.002
    assert rotation.length((points - at(pose, "hips")[:, None])[..., :2]).max() < 0.65


def test_one_who_stands_and_sways_keeps_both_feet_still_and_flat(legs):
    points = worn_by(takes.standing(120))
    points.positions[..., 0] += 0.025 * np.sin(np.arange(120) / 10)[:, None]
    points.positions[..., 2] -= 0.005
    pose = solved(points, legs=legs)
    assert np.ptp(balls(pose)[0], axis=0).max() < 0.002 and balls(pose)[1].all()
    assert np.abs(at(pose, "left_foot")[:, 2] - 0.08).max() < 0.015


def test_turning_on_the_spot_brings_the_feet_round_in_steps(legs):
    pose = solved(worn_by(takes.turning(150, np.pi)), legs=legs)
    yaws = np.unwrap(heading(pose.turns[:, BODY.limbs[2:, 2]]), axis=0)
    assert np.abs(yaws[-1] - yaws[0] - np.pi).max() < 0.7
    _, down = balls(pose)
    assert np.abs(np.diff(yaws, axis=0))[down[1:] & down[:-1]].sum() < 0.3 and slide(pose) < 0.005
    assert down[-1].all() and down.any(1).mean() > 0.85


def test_a_crouch_bends_the_knees_forwards_over_feet_on_the_floor(legs):
    truth = takes.lowered(100, 0.22, 0.45, 0.7)
    pose = solved(worn_by(truth), legs=legs)
    assert takes.bends(pose)[-1, 2:].min() > 70 and balls(pose)[1][-1].all()
    assert at(pose, "left_shin")[-1, 1] < at(pose, "hips")[-1, 1] - 0.15
    assert rotation.length(at(pose, "hips") - at(truth, "hips"))[-1] < 0.15
    assert at(pose, "hips")[-1, 1] > at(pose, "left_foot")[-1, 1] and np.ptp(balls(pose)[0], axis=0).max() < 0.1


@pytest.mark.parametrize("take", ["A8_CrouchToLie", "A10_LieToCrouch", "A7_Crouch"])
def test_no_knee_goes_through_the_floor(legs, shared, take):
    rig, motion = formats.bvh.read(shared / f"mocap/accad/Male1_{take}.bvh.xz")
    truth = rigs.pose_of(rigs.recognise(rig), motion)
    truth.hips[:, 2] -= np.percentile(truth.positions()[..., 2].min(1), 5)
    pose = solved(worn_by(truth), truth.body, legs=legs)
    assert pose.positions()[:, truth.body.limbs[2:, 1], 2].min() > 0


@pytest.mark.parametrize("take", ["Male1_A7_Crouch", "Female1_A07_Crouch"])
def test_a_captured_deep_crouch_does_not_become_a_kneel(legs, shared, take):
    rig, motion = formats.bvh.read(shared / f"mocap/accad/{take}.bvh.xz")
    truth = rigs.pose_of(rigs.recognise(rig), motion)
    truth.hips[:, 2] -= np.percentile(truth.positions()[..., 2].min(1), 5)
    pose = solved(worn_by(truth), truth.body, legs=legs)
    assert pose.positions()[:, truth.body.limbs[2:, 1], 2].min() > 0.12


def test_a_deep_crouch_that_is_held_keeps_its_knees_off_the_floor(legs):
    pose = solved(worn_by(takes.lowered(240, 0.18, 0.6, 0.75)), legs=legs)
    assert pose.positions()[:, BODY.limbs[2:, 1], 2].min() > 0.15 and balls(pose)[1][-1].all()


def test_sitting_leaves_the_feet_in_front(legs):
    truth = takes.lowered(120, 0.42, 0.41, 0.05)
    pose = solved(worn_by(truth), legs=legs)
    assert (at(pose, "hips") - at(pose, "left_foot"))[-1, 1] > 0.15 and balls(pose)[1][-1].all()
    assert rotation.length(at(pose, "hips") - at(truth, "hips"))[-1] < 0.12


@pytest.mark.parametrize("roles", [takes.THREE, takes.SIX], ids=["free", "tracked"])
def test_the_contact_track_marks_the_feet_that_are_low_and_still(legs, roles):
    pose = solved(worn_by(synthetic.walk(40.0), roles), legs=legs)  # Longer than one block.
    planted = np.stack([pose.contacts["left_foot"], pose.contacts["right_foot"]], 1)
    moves = rotation.length(np.diff(pose.positions()[:, [TOES, BODY.limbs[2:, 2]]], axis=0)).min(1)
    assert planted.mean(0).min() > 0.3 and planted.mean(0).max() < 0.75
    assert moves[planted[1:]].max() < 0.01 and planted[1:][(moves < 1e-3) & balls(pose)[1][1:]].all()


def test_one_who_stands_with_crossed_legs_is_not_taken_for_a_mirror_image(legs):
    points = worn_by(takes.standing(30), takes.SIX)
    feet = [number for number, name in enumerate(points.names) if "ankle" in name or "foot" in name]
    points.positions[:, feet, 0] *= -2
    assert len(feet) == 2 and at(solved(points, legs=legs), "left_hand")[:, 0].min() > 0.1
