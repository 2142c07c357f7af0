from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import live, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.roles import LIMB_JOINTS, opposite
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from tests.estimators.vr.takes import standing
from tests.filmed import filmed
from tests.landmarks import takes
from tools import synthetic

RIG = rigs.rig_of(default_body())
WALK = synthetic.walk(3, heading=1.2)


def played(points, **solving):
    bake = pipeline.bake(points, RIG, pipeline.Settings(solving=Solving(**solving)))
    return rigs.pose_of(bake.rig, bake.motion), bake


def limb_error(pose, truth=WALK):
    ours, theirs = (np.diff(each.positions()[:, each.body.limbs], axis=2) for each in (pose, truth))
    return np.degrees(rotation.angle_between(ours, theirs)).mean()


@pytest.mark.parametrize("image", [True, False])
def test_a_filmed_walk_is_level_covers_its_ground_and_keeps_its_feet(image):
    pose, bake = played(filmed(WALK, image))
    trunk = (pose.positions()[:, pose.body.index("head")] - pose.hips).mean(0)
    assert bake.landmarks.kind == "camera" and np.degrees(rotation.angle_between(trunk, UP)) < 10
    assert pose.hips[-1] - pose.hips[0] == pytest.approx(WALK.hips[-1] - WALK.hips[0], abs=0.7)
    assert bake.quality.slide < 10 and bake.quality.penetration < 1 and bake.quality.flips == 0


def test_the_network_beats_aiming_the_bones_at_the_points():
    points = filmed(WALK, depth_error=0.12)
    assert limb_error(played(points)[0]) < 0.8 * limb_error(played(points, solver="analytic")[0])


@pytest.mark.parametrize("fps", [12, 60])
def test_any_frame_rate_gives_the_same_walk(fps):
    walk = synthetic.walk(3, fps, heading=1.2)
    pose, _ = played(filmed(walk))
    assert len(pose) == len(walk) and limb_error(pose, walk) < limb_error(played(filmed(WALK))[0]) + 3


def test_legs_that_are_never_seen_stand_still_under_the_hips():
    points = filmed(replace(WALK, hips=WALK.hips * UP))
    points.positions[:, 25:] = points.image[:, 25:] = np.nan
    joints = played(points)[0].positions()
    feet = joints[:, default_body().limbs[2:, 2]]
    assert np.ptp(feet, axis=0).max() < 1e-3 and np.abs(joints[:, 0, :2] - feet.mean(1)[:, :2]).max() < 0.15


@pytest.mark.parametrize("centred", [False, True])
def test_measured_points_are_never_taken_for_a_cameras(centred):
    take = takes.noisy(takes.body(), 0.01)
    assert played(takes.points(take, shift=-take["pelvis"][:, None] * centred))[1].landmarks.kind == "points"


def test_live_mode_follows_a_camera_with_under_a_tenth_of_a_second_of_delay():
    points = filmed(WALK)
    solver = live.Solver(RIG, sample=points)
    poses = [rigs.pose_of(RIG, solver.step(points[frame : frame + 1])) for frame in range(len(WALK))]
    pose = replace(
        poses[0], turns=np.concatenate([p.turns for p in poses]), hips=np.concatenate([p.hips for p in poses])
    )
    errors = [limb_error(pose[30:], WALK[30 - lag : len(WALK) - lag]) for lag in range(8)]
    assert solver.source.taken.kind == "camera" and np.argmin(errors) <= 3 and min(errors) < 16


def test_a_second_in_which_the_tracker_takes_the_front_for_the_back_is_turned_round():
    walk = synthetic.walk(3, heading=0.2)
    points, others = filmed(walk), [MEDIAPIPE.index(opposite(role)) if role != "-" else 0 for role in MEDIAPIPE]
    for track in (points.positions, points.image):
        track[30:55] = track[30:55, others] * (1, 1, -1)
    pose, bake = played(points)
    assert "swaps" in {note.code for note in bake.notes}
    assert np.degrees(rotation.distance(pose.turns[:, 0], walk.turns[:, 0])).max() < 40


def test_a_lifter_that_keeps_the_pictures_own_places_from_minus_one_to_one_is_a_camera():
    points = filmed(synthetic.walk(3, heading=0.3))
    roles = [index for index, role in enumerate(MEDIAPIPE) if role in (*LIMB_JOINTS, "nose")]
    places = (points.image[:, roles] - (0.5, 0.5, 0)) * (2, 2 * 9 / 16, 2 / 2.7)
    pelvis = places[:, [7, 8]].mean(1, keepdims=True)
    places = np.concatenate([places, pelvis], 1) - pelvis * (0, 0, 1)
    names = (*(MEDIAPIPE[index] for index in roles), "pelvis")
    pose, bake = played(Points(names, places, points.times))
    assert bake.landmarks.kind == "camera" and pose.turns[:, 0, 2, 2].min() > 0.9


def test_wavering_depth_does_not_carry_off_one_who_stands_when_there_is_no_network():
    pose, _ = played(filmed(standing(240), depth_error=0.2), solver="analytic")
    assert np.ptp(pose.hips[:, :2], axis=0).max() < 1
