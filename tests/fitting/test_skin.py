"""The fit to the skin, on bodies that are built here and judged by their own vertices."""

from dataclasses import replace

import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat import fitting, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.performance import Performance
from blender_ikgat.core.roles import both
from blender_ikgat.core.skeleton import FORWARD, LEFT, default_body
from blender_ikgat.fitting import skin
from blender_ikgat.fitting.skin import sampling
from blender_ikgat.ik.two_bone import bend_limb
from tests.bodies import posed
from tests.rigs.takes import rebuilt, still
from tools import synthetic

ADULT = default_body()
BUILDS = {
    "fat": ({}, {"hips": 1.9, "spine": 2.2, "chest": 1.5, "thigh": 1.5}),
    "huge head": ({"legs": 0.7, "trunk": 0.8}, {"head": 2.8}),
    "short arms": ({"arms": 0.65}, {}),
    "ape": ({"arms": 1.4, "legs": 0.8}, {"hand": 2, "forearm": 1.6}),
}
TRUNK = ("hips", "spine", "spine1", "chest")
WALK = synthetic.walk(2.2)


def character(build=None):
    lengths, girth = BUILDS.get(build, ({}, {}))
    rig = rigs.rig_of(rebuilt(**lengths))
    return replace(rig, skin=sampling.mannequin(rigs.body_of(rig), girth))


def fitted(performer, rig, **settings):
    performance, settings = Performance.of(performer, synthetic.landmarks_of(performer)), ikgat.Retargeting(**settings)
    binding = fitting.bind(rig, performance, settings)
    return fitting.fit(performance, fitting.transfer(performance, binding.body), binding, settings)


def vertices(pose, rig, *roles):
    """(T, N, 3) of the skin on these bones, or on all."""
    parts = []
    for role in roles or rig.skin.weights:
        joint = pose.body.index(role)
        offsets = rig.skin.points[rig.skin.weights[role] > 0] - pose.body.rest[joint]
        parts.append(pose.positions()[:, joint, None] + offsets @ pose.turns[:, joint].swapaxes(1, 2))
    return np.concatenate(parts, 1)


def gap(pose, rig, limbs, *solids):
    """(T,) from the nearest vertex of `limbs` to the hull of any of `solids`. It is negative inside."""
    normals = rotation.unit(np.random.default_rng(0).normal(size=(300, 3))).T
    pose = pose[::4]
    along = vertices(pose, rig, *limbs) @ normals
    planes = [(vertices(pose, rig, solid) @ normals).max(1, keepdims=True) for solid in solids]
    return np.min([(along - each).max(2).min(1) for each in planes], 0)


def reaching(left_wrist, right_wrist=None, pose=None):
    """A second of a pose with the wrists there. By default the right one is the left one's mirror image."""
    pose = pose or still(ADULT, 30)
    for limb, wrist in enumerate((left_wrist, right_wrist or np.multiply(left_wrist, (-1, 1, 1)))):
        upper, lower, hand = ADULT.limbs[limb]
        reach, pole = wrist - pose.positions()[:, upper], np.array([1 - 2 * limb, 0.5, -0.5])
        pose.turns[:, upper], pose.turns[:, lower] = bend_limb(ADULT, limb, reach, pole)
        pose.turns[:, hand] = pose.turns[:, lower]
    return pose


def crawling():
    pose = posed(
        ADULT, hips=(LEFT, 85), **dict.fromkeys(both("thigh"), (LEFT, -85)), **dict.fromkeys(both("shin"), (LEFT, 95))
    )
    pose.hips[:, 2] = 0.49
    return reaching((0.2, -0.5, 0.05), pose=pose)


def lying():
    pose = posed(ADULT, hips=(LEFT, -90))
    pose.hips[:, 2] = 0.11
    return reaching((0.35, -0.03, 0.04), pose=pose)


@pytest.mark.parametrize("build", ["fat", "huge head", "ape"])
def test_arms_swing_out_of_the_body_as_far_as_they_must_and_smoothly(build):
    rig, hanging = character(build), replace(WALK, turns=WALK.turns.copy())
    for (upper, lower, hand), inwards in zip(ADULT.limbs, (-0.1, 0.1), strict=False):
        hanging.turns[:, [upper, lower, hand]] = rotation.about(FORWARD, inwards) @ WALK.turns[:, [upper, lower, hand]]
    plain, fit = (fitted(hanging, rig, fit_skin=on) for on in (False, True))
    before, after = (gap(pose, rig, both("hand"), *TRUNK, *both("thigh")).min() for pose in (plain, fit))
    assert after > -0.03 and (build != "fat" or before < -0.05)
    change = rotation.to_vector(fit.turns[:, ADULT.limbs[:2]] @ rotation.inverse(plain.turns[:, ADULT.limbs[:2]]))
    assert np.degrees(rotation.length(change)).max() < 35
    assert np.degrees(rotation.length(np.diff(change, 2, axis=0))).max() < 3


def test_a_character_that_needs_nothing_is_left_as_it_was():
    plain, fit = (fitted(WALK, character(), fit_skin=on) for on in (False, True))
    assert np.allclose(fit.turns, plain.turns, atol=1e-5) and np.allclose(fit.hips, plain.hips, atol=1e-5)


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("wrist", "solids"),
    [((0.13, -0.06, 1.6), ["head"]), ((0.19, -0.02, 1.04), [*TRUNK, "left_thigh"])],
    ids=["head", "hips"],
)
def test_a_hand_lands_on_the_head_or_the_hips_whatever_their_size(build, wrist, solids):
    rig = character(build)
    assert np.abs(gap(fitted(reaching(wrist, (-0.6, -0.1, 1.3)), rig), rig, ["left_hand"], *solids)).max() < 0.025


@pytest.mark.parametrize("build", BUILDS)
def test_hands_meet_in_a_clap_and_do_not_cross(build):
    rig = character(build)
    pose = fitted(reaching((0.09, -0.36, 1.3)), rig)
    assert gap(pose, rig, ["left_hand"], "right_hand").max() < 0.015
    assert (np.subtract(*(vertices(pose, rig, hand).mean(1) for hand in both("hand"))) @ LEFT).min() > 0


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(("take", "resting"), [(crawling, (both("hand"), both("thigh", "shin"))), (lying, (TRUNK,))])
def test_what_rests_on_the_floor_rests_on_it_and_nothing_is_under_it(build, take, resting):
    rig = character(build)
    pose = fitted(take(), rig)
    assert vertices(pose, rig)[..., 2].min() > -0.005
    for roles in resting:
        assert vertices(pose, rig, *roles)[..., 2].min(1).max() < 0.025


def test_thick_thighs_stay_out_of_each_other():
    rig = replace(rigs.rig_of(ADULT), skin=sampling.mannequin(ADULT, {"thigh": 1.2}))
    knees_in = posed(ADULT, left_thigh=(FORWARD, -5), right_thigh=(FORWARD, 5))
    plain, fit = (fitted(knees_in, rig, fit_skin=on).positions()[:, ADULT.limbs[2:, 1], 0] for on in (False, True))
    assert np.ptp(plain, axis=1).max() < 0.11 and np.ptp(fit, axis=1).min() > 0.145


@pytest.mark.parametrize("fit_skin", [False, True])
def test_long_boots_stay_out_of_the_floor(fit_skin):
    rig, walk = character(), replace(WALK, turns=WALK.turns.copy())
    boots = sum(rig.skin.weights[role] for role in both("foot", "toe"))
    rig = replace(rig, skin=replace(rig.skin, points=rig.skin.points * (1 + np.outer(boots, (0, 2, 0)))))
    in_air = np.clip(walk.positions()[:, ADULT.limbs[2, 2], 2] - 0.08, 0, None)
    walk.turns[:, [ADULT.index("left_foot"), ADULT.index("left_toe")]] = rotation.about(LEFT, 4 * in_air)[:, None]
    assert vertices(fitted(walk, replace(rig, skin=None)), rig)[..., 2].min() < -0.03
    assert vertices(fitted(walk, rig, fit_skin=fit_skin), rig)[..., 2].min() > -0.003


def test_the_report_names_the_frames_in_which_an_arm_cannot_get_out():
    rig = character()
    rig = replace(rig, skin=sampling.mannequin(rigs.body_of(rig), dict.fromkeys(("hips", "spine", "chest"), 7)))
    notes = [note for note in fitted(WALK, rig).notes if note.code == "fit_skin"]
    assert [note.subject for note in notes] == ["left arm in the body", "right arm in the body"]
    assert notes[0].spans[0][1] > 1 and not fitted(WALK, character("fat")).notes


@pytest.mark.parametrize("build", ["short arms", "ape"])
def test_keep_contacts_holds_hands_on_the_thighs_of_a_rig_with_no_mesh(build):
    seated = reaching((0.13, -0.17, 1.08), pose=posed(ADULT, **dict.fromkeys(both("thigh"), (LEFT, -90))))
    rig = character(build)
    rig = replace(rig, skin=sampling.mannequin(rigs.body_of(rig)))
    free, kept = (fitted(seated, replace(rig, skin=None), keep_contacts=on) for on in (False, True))
    assert np.abs(gap(kept, rig, ["left_hand"], "left_thigh")).max() < 0.025
    assert np.abs(gap(free, rig, ["left_hand"], "left_thigh")).min() > 0.04


def test_arm_spacing_adds_to_the_fit():
    plain, spaced = (
        fitted(WALK, character("fat"), arm_spacing=degrees).turns[:, ADULT.limbs[0, 0]] for degrees in (0, 10)
    )
    assert np.degrees(rotation.distance(plain, spaced)) == pytest.approx(10, abs=0.1)


def test_a_move_stays_as_made_and_the_other_arm_gives_way():
    rig, move = character("fat"), ikgat.Correction("move", 0, 1, "right_hand")
    before = fitted(WALK, rig)
    after = replace(before, turns=before.turns.copy())
    for arm, inwards in zip(ADULT.limbs, (-0.3, 0.3), strict=False):
        after.turns[8:40, arm] = rotation.about(FORWARD, inwards) @ after.turns[8:40, arm]
    refitted = fitting.after_move(before, after, move, rigs.Binding(rig), ikgat.Retargeting())
    assert np.array_equal(refitted.turns[:, ADULT.limbs[1]], after.turns[:, ADULT.limbs[1]])
    assert np.array_equal(refitted.turns[40:], before.turns[40:])
    assert (
        gap(after, rig, ["left_hand"], *TRUNK).min() < -0.06 < -0.03 < gap(refitted, rig, ["left_hand"], *TRUNK).min()
    )


def test_a_long_take_has_no_seam_between_blocks(monkeypatch):
    whole = fitted(WALK, character("fat"))
    monkeypatch.setattr(skin.fit, "BLOCK", 10)
    assert rotation.distance(whole.turns, fitted(WALK, character("fat")).turns).max() < 1e-3


def test_live_frames_are_fitted_one_by_one():
    rig = character("fat")
    follower, plain = skin.Follower(rigs.Binding(rig), ikgat.Retargeting()), fitted(WALK, rig, fit_skin=False)
    frames = [follower(plain[frame : frame + 1]) for frame in range(len(plain))]
    live = replace(plain, turns=np.concatenate([each.turns for each in frames]))
    assert gap(live, rig, both("hand"), *TRUNK).min() > -0.03 > -0.05 > gap(plain, rig, both("hand"), *TRUNK).min()


def test_the_report_gives_the_depth_of_the_whole_body():
    rig, performer = character("ape"), crawling()
    performance = Performance.of(performer, synthetic.landmarks_of(performer))
    for on in (False, True):
        pose = fitted(performer, rig, fit_skin=on)
        depth = max(-100 * vertices(pose, rig)[..., 2].min(), 0)
        assert (depth < 1) == on
        assert fitting.measure(performance, pose, rig, ikgat.Retargeting()).penetration == pytest.approx(depth, abs=0.5)
    bare = fitted(performer, replace(rig, skin=None))
    assert fitting.measure(performance, bare, replace(rig, skin=None), ikgat.Retargeting()).penetration > 20


def test_hair_capes_and_props_are_known_by_name():
    assert all(map(sampling.is_loose, ["Hair_01", "J_Sec_Hair1_03", "backpack.L", "CapeMid", "tail.003", "Sword"]))
    assert not any(map(sampling.is_loose, ["detail_mesh", "swing_helper", "Elbow.L", "Body", "Scapula"]))
