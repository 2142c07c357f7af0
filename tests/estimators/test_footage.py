"""What a video adds to one camera's landmarks: other people, a camera that moves, cuts, hands and quick moves."""

from dataclasses import fields, replace

import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.lens import Lens
from blender_ikgat.core.roles import opposite
from blender_ikgat.core.skeleton import LEFT, UP, default_body
from blender_ikgat.core.tracks import Tracks
from blender_ikgat.estimators.camera import assembly, lying, picture_fit
from blender_ikgat.grounding import contacts, sightings
from blender_ikgat.network.camera import Answer
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.view import POINTS
from tests.estimators.vr.takes import standing
from tests.filmed import filmed, panned, video
from tools import synthetic

BODY = default_body()
RIG = rigs.rig_of(BODY)
WALK = synthetic.walk(3, heading=1.3)


def played(points, **settings):
    bake = ikgat.bake(points, RIG, ikgat.Settings(**settings))
    return rigs.pose_of(bake.rig, bake.motion)


def path_error(pose, truth=WALK):
    apart = (pose.hips - truth.hips)[:, :2]
    return rotation.length(apart - apart.mean(0)).mean()


def joined(*takes):
    whole = {
        name: np.concatenate([getattr(each, name) for each in takes]) for name in ("positions", "confidence", "image")
    }
    return replace(takes[0], times=np.arange(len(whole["image"])) / 30, **whole)


@pytest.mark.parametrize("size", [1.0, 0.85])
def test_two_people_stand_as_far_apart_as_they_did_whatever_their_size(size):
    first = standing(60)
    other = replace(first, body=replace(BODY, rest=BODY.rest * size), hips=first.hips * size + (1.2, 1.0, 0))
    points = video(*(filmed(each, aim=(0.5, 0.5, 0)) for each in (first, other)), focal=1024.0)
    one, two = (rigs.pose_of(each.rig, each.motion).hips for each in ikgat.bake_everyone(points, [RIG]).values())
    assert (two - one).mean(0)[:2] / ((1 + size) / 2) ** -1 == pytest.approx((1.2, 1.0), abs=0.3)


def test_a_camera_that_pans_and_shakes_gives_the_path_that_a_tripod_does():
    pan = -np.arctan2(WALK.hips[:, 0] - WALK.hips[:, 0].mean(), 4.5) + 0.03 * np.sin(9 * WALK.times)
    pose = played(video(filmed(WALK, pan=pan), focal=1024.0, turns=panned(pan - pan[0])))
    pose = replace(pose, hips=pose.hips @ rotation.about(UP, pan[0]).T)
    assert path_error(pose) < path_error(played(video(filmed(WALK), focal=1024.0))) + 0.05


@pytest.mark.parametrize("told", [False, True])
def test_a_walker_whom_the_camera_follows_gets_their_path_from_their_steps(told):
    points = filmed(WALK, aim=WALK.hips)
    assert path_error(played(video(points, travels=np.ones(len(WALK))) if told else points)) < 0.2


def test_one_who_is_carried_against_their_steps_goes_where_the_picture_shows():
    """As on a swing. Their feet do not explain their travel, and yet the camera is not following them."""
    carried = replace(WALK, hips=WALK.hips * (-1.5, -1.5, 1))
    across = played(video(filmed(carried, distance=6))).hips[:, 0]
    assert np.polyfit(carried.hips[:, 0], across, 1)[0] > 0.5


def test_the_steps_mend_the_scale_of_the_picture():
    """A long trunk makes a performer seem nearer than they are, and their travel shorter."""
    walk = synthetic.walk(4, heading=1.5)
    points = filmed(walk, distance=6)
    middle = points.image[:, 23:25, :1].mean(1, keepdims=True)
    points.image[..., :1] -= 0.2 * (middle - 0.5)
    assert np.ptp(played(points).hips[:, 0]) > 0.88 * np.ptp(walk.hips[:, 0])


def test_nothing_is_carried_across_a_cut():
    first, second = filmed(WALK), filmed(synthetic.walk(2, heading=-1.0), distance=7)
    whole, alone = played(video(joined(first, second), cuts=(len(WALK) / 30,))), played(video(second))
    assert np.degrees(rotation.distance(whole.turns[len(WALK) :], alone.turns))[:, :14].max() < 3
    assert rotation.length(np.diff(whole.hips, axis=0)).max() < 0.15


def test_someone_who_is_in_one_shot_alone_waits_through_the_others():
    there = filmed(WALK)
    away = replace(there, positions=there.positions * np.nan, image=there.image * np.nan)
    pose = played(video(joined(away, there, away), cuts=(len(WALK) / 30, 2 * len(WALK) / 30)))
    assert len(pose) == 3 * len(WALK) and np.ptp(pose.hips[: len(WALK) - 10], axis=0).max() < 0.05


def test_legs_that_come_into_view_move_from_then_on():
    near = filmed(standing(150), distance=1.2)
    near.confidence[:, 25:] = 0.02
    near.image[..., 1] += 0.5
    bake = ikgat.bake(joined(near, filmed(WALK)), RIG)
    legs, knees = bake.performance.seen["left_leg"], rigs.pose_of(RIG, bake.motion).turns[:, BODY.index("left_shin")]
    assert not legs[:100].any() and legs[-60:].all()
    assert np.degrees(rotation.distance(knees[-60:], knees[-60])).max() > 30


def test_the_picture_gives_a_quick_move_back(monkeypatch):
    pose, arm = standing(90), [BODY.index(f"left_{part}") for part in ("forearm", "hand")]
    turns = pose.turns.copy()
    turns[:, arm] = rotation.about(np.array([0, 1.0, 0]), -0.9 - 0.7 * np.sin(15 * pose.times))[:, None] @ turns[:, arm]
    pose = replace(pose, turns=turns)

    def kept():
        ikgat.pipeline.CACHE.clear()
        ours, true = (np.diff(each.positions()[:, arm[1]], axis=0) for each in (played(filmed(pose)), pose))
        return (ours * true).sum() / (true * true).sum()

    fitted = kept()
    monkeypatch.setattr(picture_fit, "fit", lambda answer, *_: answer)
    assert fitted > 0.75 and fitted > kept() + 0.15


def test_the_trunk_does_not_spin_after_a_picture_that_swaps_left_and_right(monkeypatch):
    fit, other_side = picture_fit.fit, [POINTS.index(opposite(role)) for role in POINTS]

    def swapped(answer, body, rays, *rest):
        rays = rays.copy()
        rays[30:34] = rays[30:34, other_side]
        return fit(answer, body, rays, *rest)

    clean = played(filmed(standing(60)))
    ikgat.pipeline.CACHE.clear()
    monkeypatch.setattr(picture_fit, "fit", swapped)
    assert np.degrees(rotation.distance(played(filmed(standing(60))).turns, clean.turns)).max() < 15


def test_with_no_picture_the_limbs_stay_nearer_to_the_tracker_s_own(monkeypatch):
    def misses():
        ikgat.pipeline.CACHE.clear()
        points = replace(filmed(WALK), image=None)
        ours = played(points).positions()[:, BODY.limbs]
        theirs = points.positions[:, [[11, 13, 15], [12, 14, 16], [23, 25, 27], [24, 26, 28]]]
        bends = (rotation.angle_between(*np.diff(each, axis=2).transpose(2, 0, 1, 3)) for each in (ours, theirs))
        return np.abs(np.subtract(*bends)).mean()

    kept = misses()
    monkeypatch.setattr(picture_fit, "LIFTED_GAIN", 0.0)
    assert kept < 0.95 * misses()


def test_from_the_viewpoint_the_character_covers_the_performer():
    points = video(filmed(WALK), focal=1024.0)
    bake = ikgat.bake(points, RIG, ikgat.Settings(retargeting=ikgat.Retargeting(from_character=True)))
    knees = np.pad(
        rigs.pose_of(RIG, bake.motion).positions()[:, BODY.index("left_shin")], ((0, 0), (0, 1)), constant_values=1
    )
    right, up, back, _ = rotation.rotate(np.linalg.inv(bake.viewpoint.matrices), knees).T
    true = Lens(16 / 9, bake.viewpoint.focal).rays(points.image[:, points.names.index("P0:left_knee"), :2])
    assert np.degrees(rotation.angle_between(np.stack([right, -back, up], 1), true)).mean() < 1


def test_a_foot_is_planted_when_that_is_likely_and_at_some_time_sure():
    found = contacts.likely(np.repeat([[0.3, 0.9], [0.9, 0.4]], 10, 0), 30.0)
    assert found["left_foot"].tolist() == [False] * 10 + [True] * 10 == (~found["right_foot"]).tolist()
    found = contacts.likely(np.repeat([[0.3, 0.7], [0.6, 0.4], [0.9, 0.1]], 10, 0), 30.0)
    assert found["left_foot"].tolist() == [False] * 10 + [True] * 20 and not found["right_foot"].any()


def test_feet_that_a_handstand_holds_still_are_not_on_the_floor():
    pose = standing(60)
    turns = rotation.about(LEFT, np.pi) @ pose.turns
    pose = played(filmed(replace(pose, turns=turns, hips=pose.hips * 0 + UP)))
    assert pose.positions()[..., 2].min() > -0.1


def test_landmarks_from_a_camera_in_the_hand_leave_a_standing_performer_on_the_floor():
    pose = standing(120)
    points = filmed(pose)
    points.image[..., :2] += (0.05 * np.sin(np.outer(pose.times, (2.5, 3.5))))[:, None]
    assert np.ptp(played(points).hips, axis=0).max() < 0.1


def supine(degrees, frames=60):
    """On the back, with the head end raised by `degrees`."""
    pose = standing(frames)
    return replace(pose, turns=rotation.about(LEFT, np.radians(degrees - 90)) @ pose.turns, hips=0 * pose.hips)


def laid_slope(pose):
    turns = pose.turns[:, [BODY.index(role) for role in NODES]]
    frames = (turns @ BODY.frames[[BODY.index(role) for role in NODES]]).astype(np.float32)
    others = {field.name: np.zeros((len(pose), len(NODES))) for field in fields(Answer)}
    answer = Answer(**others | {"frames": frames, "line": pose.turns[:, 0] @ UP})
    laid = lying.laid_down(answer, assembly.landmarks_of(answer), np.ones(len(pose), bool), 30.0)
    return np.degrees(np.arcsin(laid.line[len(pose) // 2, 2]))


def test_a_lying_body_that_would_hang_on_its_heels_is_laid_down():
    assert abs(laid_slope(supine(22))) < 6


def test_one_who_bows_over_their_feet_is_left_bowing():
    pose = standing(60)
    upper = [bone for bone, role in enumerate(BODY.roles) if not role.endswith(("thigh", "shin", "foot", "toe"))]
    pose.turns[:, upper] = rotation.about(LEFT, np.radians(70)) @ pose.turns[:, upper]
    assert laid_slope(pose) == pytest.approx(20, abs=0.5)


def test_one_who_lies_on_their_back_has_it_on_the_floor_though_an_arm_seems_lower():
    landmarks = synthetic.landmarks_of(supine(0))
    tracks = Tracks.of(landmarks.roles, landmarks.positions)
    assert sightings._bed(tracks, np.full(60, -0.3)) == pytest.approx(-0.12, abs=0.03)
    assert sightings._bed(tracks, np.full(60, -0.55)) == pytest.approx(-0.55)


def test_one_who_steps_onto_a_box_stays_up_there():
    rise = 0.7 * filters.ease((np.arange(180) - 80) / 20)
    pose = replace(standing(180), hips=standing(180).hips + np.outer(rise, UP))
    heights = ikgat.bake(video(filmed(pose), focal=1024.0), RIG).performance.pose.hips[:, 2]
    assert heights[-30:].mean() - heights[:30].mean() == pytest.approx(0.7, abs=0.15)
    assert heights[:30].mean() == pytest.approx(pose.hips[0, 2], abs=0.08)
