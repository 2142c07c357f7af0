"""A take has its own time and place: the timeline, the rate, the NLA, the playhead and the object do not change it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from blender_ikgat.addon import compat, overlay
from blender_ikgat.addon.actions import nla, take_list, takes
from blender_ikgat.addon.scene import captured
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Camera
from tools import synthetic
from tools.plain_csv import write_csv

from .scenes import heads, keyed_range, reopen

FRAMES = range(1, 31)


def lift(armature, frame, frames, offset=(0, 0, 0.1)):
    """What a correction on `frame` does to the hand on each of `frames`."""
    before = heads(armature, "RightHand", frames)
    bpy.ops.ikgat.add_correction(frame=frame, hold=0, offset=offset)
    return heads(armature, "RightHand", frames) - before


@pytest.mark.parametrize("step", ["bake", "bake_all", "add_correction"])
@pytest.mark.parametrize("source", ["imported", "empties"])
def test_a_narrowed_timeline_does_not_cut_a_take(request, drop, scene, source, step):
    armature = drop(Amble=2) if source == "imported" else request.getfixturevalue("character")
    bpy.ops.ikgat.bake()
    scene.frame_start, scene.frame_end = 20, 30
    getattr(bpy.ops.ikgat, step)()
    assert keyed_range(armature) == (1, 60) and (scene.frame_start, scene.frame_end) == (20, 30)


def test_corrections_contacts_and_the_trim_keep_their_moments_at_another_rate(drop, scene):
    settings = (armature := drop(Amble=2)).ikgat
    bpy.ops.ikgat.add_correction(frame=31, hold=2, fade=5, offset=(0, 0, 0.2))
    settings.output.use_range, settings.output.frame_start, settings.output.frame_end = True, 11, 51
    settings.contacts[0].start = 6
    bpy.ops.ikgat.bake()
    hand, scene.render.fps = heads(armature, "RightHand", [31]), 60
    assert take_list.clips(armature)[0].rate == 30
    correction = settings.corrections[0]
    assert (correction.first, correction.last, correction.fade, settings.contacts[0].start) == (57, 65, 10, 11)
    bpy.ops.ikgat.bake()
    assert keyed_range(armature) == (scene.frame_start, scene.frame_end) == (21, 101)
    assert heads(armature, "RightHand", [61]) == pytest.approx(hand, abs=0.01)


def test_a_correction_on_empties_keeps_its_frame_as_their_keys_do(character, scene):
    bpy.ops.ikgat.add_correction(frame=31, hold=0, offset=(0, 0, 0.2))
    hand, scene.render.fps = heads(character, "right_hand", [31]), 48
    bpy.ops.ikgat.bake()
    assert character.ikgat.corrections[0].first == 31
    assert heads(character, "right_hand", [31]) == pytest.approx(hand, abs=0.02)


@pytest.mark.parametrize(
    ("change", "frame"),
    [({}, 55), ({"scale": 2}, 69), ({"use_reverse": True}, 50), ({"repeat": 2}, 85)],
    ids=["slid", "scaled", "reversed", "repeated"],
)
def test_a_correction_lands_on_the_frame_that_a_strip_shows(drop, change, frame):
    data = (armature := drop(Amble=1)).animation_data
    strip = data.nla_tracks.new().strips.new("Shot", 41, data.action)
    data.action = None
    for name, value in change.items():
        setattr(strip, name, value)
    place = strip.frame_start, strip.frame_end
    moved = lift(armature, frame, range(frame - 4, frame + 5))[:, 2]
    assert moved.argmax() == 4 and moved[4] == pytest.approx(0.1, abs=0.005)
    assert (strip.frame_start, strip.frame_end) == place and data.action is None and len(bpy.data.actions) == 1


def test_keys_that_were_slid_in_the_dope_sheet_stay_there(drop):
    armature = drop(Amble=1)
    for curve in compat.curves(armature.animation_data.action):
        for key in curve.keyframe_points:
            key.co_ui.x += 100
    assert lift(armature, 115, [115])[0, 2] == pytest.approx(0.1, abs=0.005)
    bpy.ops.ikgat.bake()
    assert keyed_range(armature) == (101, 130) and armature.ikgat.corrections[0].first == 15


def test_speed_shortens_a_take_and_its_corrections_follow(drop, scene):
    armature = drop(Amble=2)
    armature.ikgat.retargeting.speed = 2
    bpy.ops.ikgat.bake()
    assert keyed_range(armature) == (scene.frame_start, scene.frame_end) == (1, 30)
    assert lift(armature, 16, FRAMES)[:, 2].argmax() == 15 and armature.ikgat.corrections[0].first == 31
    assert [marker.frame for marker in scene.timeline_markers] == [16]


def test_a_take_after_one_that_starts_elsewhere_bakes_the_same_both_times(drop):
    output = drop(Amble=1).ikgat.output
    output.use_start, output.start = True, 101
    first = keyed_range(armature := drop(Stride=1))
    bpy.ops.ikgat.bake()
    assert first == keyed_range(armature) == (1, 30)


def test_a_trimmed_take_stays_where_it_played(drop):
    settings = (armature := drop(Amble=2)).ikgat
    settings.retargeting.from_character = True
    bpy.ops.ikgat.bake()
    before = heads(armature, "Hips", range(41, 61))
    settings.output.use_range, settings.output.frame_start = True, 41
    bpy.ops.ikgat.bake()
    assert keyed_range(armature) == (41, 60) and heads(armature, "Hips", range(41, 61)) == pytest.approx(
        before, abs=0.01
    )


@pytest.mark.parametrize("by", ["object", "parent"])
def test_a_placed_character_stays_and_its_correction_goes_the_worlds_way(drop, scene, by):
    moved = armature = drop(Amble=1)
    if by == "parent":
        scene.collection.objects.link(moved := bpy.data.objects.new("Holder", None))
        armature.parent = moved
    moved.location, moved.rotation_euler.z, moved.scale = (5, 2, 1), 1.2, (2, 2, 2)
    hips = heads(armature, "Hips", FRAMES)
    assert lift(armature, 15, [15], (0.05, 0, 0.1))[0] == pytest.approx((0.05, 0, 0.1), abs=0.005)
    bpy.ops.ikgat.bake()
    assert heads(armature, "Hips", FRAMES) == pytest.approx(hips, abs=0.05)
    scene.frame_set(15)
    assert overlay.points_now(bpy.context)["pelvis"] == pytest.approx(hips[14], abs=0.1)


@pytest.mark.parametrize("keep_place", [False, True])
def test_a_take_starts_where_the_character_stands_unless_it_keeps_its_place(add_armature, tmp_path, walk, keep_place):
    armature = add_armature()
    armature.location = (2, 1, 0)
    path = write_csv(replace(walk, positions=np.add(walk.positions, (-3, 4, 0))), tmp_path / "far.csv")
    bpy.ops.ikgat.import_points(filepath=str(path), bake=True, keep_place=keep_place)
    assert heads(armature, "hips", [1])[0, :2] == pytest.approx((-3, 4) if keep_place else (2, 1), abs=0.06)


def test_applying_the_transform_does_not_lay_the_next_bake_on_its_side(drop):
    armature = drop(Amble=1)
    armature.rotation_euler.z, armature.scale = 1, (0.5,) * 3
    bpy.ops.object.transform_apply()
    bpy.ops.ikgat.bake()
    assert heads(armature, "Hips", FRAMES)[:, 2] == pytest.approx(0.46, abs=0.04)


def test_the_playhead_in_a_clip_that_moves_the_object_makes_no_difference(add_armature, drop, scene):
    found = []
    for frame in (1, 30):
        armature = add_armature()
        for key, armature.location.z in ((1, 0), (30, -0.4)):
            armature.keyframe_insert("location", frame=key)
            armature.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=key)
        scene.frame_set(frame)
        found.append(heads(drop(Amble=1), "left_foot", FRAMES))
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_keys_that_place_or_hide_the_armature_play_on(add_armature, drop):
    armature = add_armature()
    for frame, armature.location.x, armature.hide_render in ((1, 0, False), (20, 0, False), (21, 9, True)):
        for path in ("location", "hide_render"):
            armature.keyframe_insert(path, frame=frame)
    drop(Amble=1, Stride=1).ikgat.active_take = 0
    assert np.diff(heads(armature, "hips", [20, 21])[:, 0]) == pytest.approx(9, abs=0.1) and armature.hide_render


def test_a_scene_in_centimetres_gets_the_same_take(add_armature, drop, scene):
    found = []
    for unit in (1, 0.01):
        bpy.ops.object.select_all(action="DESELECT")
        armature = add_armature()
        scene.unit_settings.scale_length, armature.scale = unit, (1 / unit,) * 3
        bpy.ops.object.transform_apply()
        drop(Amble=1).ikgat.retargeting.travel_scale = 1
        bpy.ops.ikgat.add_correction(frame=15, offset=(0, 0, 0.1 / unit))
        found.append(heads(armature, "right_hand", FRAMES) * unit)
    assert found[0] == pytest.approx(found[1], abs=2e-3)


def test_a_source_keeps_its_camera_and_drift(walk, scene, tmp_path):
    turns = rotation.about(np.array([0, 0, 1.0]), np.linspace(0, 1, 60))
    camera = Camera((1080, 1920), 1400.0, turns, np.linspace(0, 1, 60), (6.0,), "/films/a.mp4")
    takes.add("Film", replace(walk, times=walk.times + 5, camera=camera, drifts=True), 1, scene, understood=True)
    reopen(tmp_path / "a.blend")
    captured._cache.clear()
    kept = captured.load(bpy.data.collections["Film"])
    assert kept.drifts and replace(kept.camera, turns=None, travels=None) == Camera(
        (1080, 1920), 1400, cuts=(1,), footage="/films/a.mp4"
    )
    assert kept.camera.turns == pytest.approx(turns, abs=1e-6) and kept.camera.travels == pytest.approx(camera.travels)


def test_people_share_one_stored_source_and_stand_as_far_apart_as_they_stood(tmp_path):
    one = synthetic.points_of(synthetic.walk(1.0))
    names = tuple(f"{who}:{name}" for who in ("Ann", "Bo") for name in one.names)
    both = replace(one, names=names, positions=np.hstack([one.positions, np.add(one.positions, (2, 0, 0))]))
    bpy.ops.ikgat.import_points(filepath=str(write_csv(both, tmp_path / "pair.csv")), everyone=True, bake=True)
    first, second = (each for each in bpy.data.objects if each.pose)
    assert bpy.data.collections.keys() == ["pair"] and first.ikgat.source == second.ikgat.source
    assert sorted(bpy.data.actions.keys()) == ["pair Ann", "pair Bo"]
    bpy.ops.ikgat.bake()
    assert rotation.length(heads(first, "Hips", FRAMES) - heads(second, "Hips", FRAMES)) == pytest.approx(2, abs=0.03)


def test_the_stick_figure_stays_with_a_character_that_walks_in_place_on_a_slid_strip(drop, scene):
    settings = (armature := drop(Amble=1, Stride=2)).ikgat
    settings.retargeting.root_motion, settings.retargeting.from_character = "in_place", True
    settings.output.destination = "nla"
    bpy.ops.ikgat.bake()
    nla.strips(armature, take_list.action_of(settings))[0].frame_start_ui = 18
    foot = heads(armature, "LeftFoot", [50])[0]
    assert overlay.points_now(bpy.context)["left_ankle"] == pytest.approx(foot, abs=0.03)
