"""A take, its action and whatever the user made beside it outlast deleting, duplicating, renaming and linking."""

import bpy
import numpy as np
import pytest

from blender_ikgat.addon import compat, lists, overlay
from blender_ikgat.addon.actions import take_list
from blender_ikgat.addon.panels.main import is_stale
from blender_ikgat.addon.scene import captured
from blender_ikgat.core import rotation

from .scenes import heads, keyed_range, reopen, snapshot

FRAMES = range(1, 31)


def titles(armature):
    return [clip.name for clip in take_list.clips(armature)]


@pytest.mark.parametrize("as_empties", [False, True])
def test_deleting_a_take_leaves_what_the_user_put_in_its_collection_or_hung_on_it(drop, scene, as_empties):
    source = drop(Amble=1).ikgat.source
    source.objects.link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")))
    if as_empties:
        bpy.ops.ikgat.make_empties()
        bpy.data.objects["Camera"].constraints.new("TRACK_TO").target = source.objects["head"]
    bpy.ops.ikgat.delete_take()
    assert sorted(each.name for each in scene.objects if not each.name.startswith("Mannequin")) == [
        "Camera",
        *["head"] * as_empties,
    ]
    assert (
        bpy.data.actions.keys() == ["head"] * as_empties and captured.load(source) is None and not source.ikgat.version
    )


def test_another_character_in_a_takes_collection_is_not_taken_for_its_source(add_armature, drop):
    other, armature = add_armature(name="Other"), add_armature()
    drop(Amble=1).ikgat.source.objects.link(other)
    bpy.ops.ikgat.bake()
    assert np.ptp(heads(armature, "hips", FRAMES)[:, 1]) > 0.5


def test_deleting_a_take_leaves_an_action_that_another_character_plays(add_armature, drop):
    other, armature = add_armature(name="Other"), add_armature()
    compat.assign(other.animation_data_create(), drop(Amble=1).animation_data.action)
    bpy.ops.ikgat.delete_take()
    assert other.animation_data.action.name == "Amble" and not armature.animation_data.action


@pytest.mark.parametrize("linked", [False, True])
def test_deleting_a_take_from_a_duplicate_leaves_the_originals(drop, linked):
    armature = drop(Amble=1, Stride=1)
    before = heads(armature, "Head", FRAMES)
    bpy.ops.object.duplicate(linked=linked)
    assert titles(bpy.context.object) == ["Amble", "Stride"]
    bpy.ops.ikgat.delete_take()
    bpy.context.view_layer.objects.active = armature
    assert heads(armature, "Head", FRAMES) == pytest.approx(before) and titles(armature) == ["Amble", "Stride"]
    bpy.ops.ikgat.bake()
    assert heads(armature, "Head", FRAMES) == pytest.approx(before, abs=1e-5)


def test_a_take_whose_points_were_deleted_keeps_its_name_and_its_bake(drop):
    armature = drop(Amble=1, Stride=1)
    bpy.data.collections.remove(bpy.data.collections["Amble"])
    bpy.ops.ikgat.bake_all()
    armature.ikgat.active_take = 0
    assert titles(armature) == ["Amble", "Stride"] and armature.animation_data.action.name == "Amble"


def test_a_take_that_is_not_playing_follows_renamed_bones(drop):
    before = heads(armature := drop(Amble=1), "LeftHand", FRAMES)
    drop(Stride=1).data.bones["LeftArm"].name = "upper_arm.L"
    armature.ikgat.active_take = 0
    assert heads(armature, "LeftHand", FRAMES) == pytest.approx(before)
    armature.ikgat.retargeting.arm_spacing = 30
    bpy.ops.ikgat.bake()
    assert rotation.length(heads(armature, "LeftHand", FRAMES) - before).min() > 0.1


def test_a_renamed_action_or_take_keeps_its_name(drop):
    armature = drop(Amble=1)
    armature.animation_data.action.name = "Hero_Walk"
    bpy.ops.ikgat.add_correction(frame=8, offset=(0, 0, 0.1))
    bpy.ops.ikgat.bake()
    assert titles(armature) == [armature.animation_data.action.name] == ["Hero_Walk"]
    armature.ikgat.takes[0].title = "Stroll"
    bpy.ops.ikgat.bake()
    assert titles(armature) == [armature.animation_data.action.name] == ["Stroll"]


def test_each_take_brings_back_its_own_markers(drop, scene):
    scene.timeline_markers.new("Mine", frame=7)
    settings = drop(Amble=1, Stride=1).ikgat
    bpy.ops.ikgat.add_correction(frame=15, offset=(0, 0, 0.1))
    for settings.active_take, frames in ((0, [7]), (1, [7, 12])):
        assert [marker.frame for marker in scene.timeline_markers] == frames


def test_what_fits_the_character_holds_for_all_of_its_takes(drop):
    settings = drop(Amble=1, Stride=1).ikgat
    settings.retargeting.arm_spacing, settings.retargeting.root_motion = 15, "in_place"
    bpy.ops.ikgat.add_offset()
    settings.active_take = 0
    assert (settings.retargeting.arm_spacing, len(settings.offsets), settings.retargeting.root_motion) == (
        15,
        1,
        "hips",
    )


def test_editing_a_takes_empties_puts_its_report_out_of_date(character):
    bpy.ops.ikgat.bake()
    bpy.context.scene.frame_set(20)
    assert not is_stale(character)
    compat.playing(character.ikgat.source.objects["head"].animation_data)[0].keyframe_points[5].co.y += 0.1
    assert is_stale(character)


def test_names_that_would_overlap_are_moved_apart_and_others_stay():
    assert overlay.spread(np.array([0, 50, 51, 52, 100.0]), 10) == pytest.approx([0, 41, 51, 61, 100])


def test_a_duplicate_is_a_second_clip_of_one_stored_source(drop):
    settings = (armature := drop(Amble=2)).ikgat
    whole = heads(armature, "Head", range(1, 61))
    bpy.ops.ikgat.duplicate_take()
    for settings.active_take, span in ((1, (41, 60)), (0, (1, 20))):
        settings.output.use_range, (settings.output.frame_start, settings.output.frame_end) = True, span
    bpy.ops.ikgat.bake_all()
    assert (
        titles(armature) == ["Amble", "Amble 2"] and len(bpy.data.collections) == 1 and keyed_range(armature) == (1, 20)
    )
    bpy.ops.ikgat.delete_take()
    bpy.ops.ikgat.bake()
    assert keyed_range(armature) == (41, 60) and heads(armature, "Head", range(41, 61)) == pytest.approx(
        whole[40:], abs=0.01
    )


def test_a_join_is_a_take_that_carries_on_and_outlives_its_parts(drop, scene):
    settings = (armature := drop(Amble=2, Stride=2)).ikgat
    before = snapshot()
    with pytest.raises(RuntimeError, match="has 2 takes"):
        bpy.ops.ikgat.join_takes(first=0, second=2)
    assert snapshot() == before
    bpy.ops.ikgat.join_takes(first=0, second=1)
    assert titles(armature)[settings.active_take] == "Amble + Stride" and 90 <= scene.frame_end <= 120
    hips = heads(armature, "Hips", frames := range(1, scene.frame_end + 1))
    assert rotation.length(np.diff(hips, axis=0)).max() < 0.06 and np.ptp(hips[:, 0]) < 0.3
    for _ in range(2):
        settings.active_take = 0
        bpy.ops.ikgat.delete_take()
    bpy.ops.ikgat.bake()
    assert heads(armature, "Hips", frames) == pytest.approx(hips, abs=1e-4)


def test_a_linked_characters_takes_are_baked_and_added_to_through_an_override(drop, tmp_path):
    name = drop(Amble=2).name
    bpy.ops.ikgat.add_correction(frame=10, offset=(0, 0, 0.1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    (scene := bpy.context.scene).render.fps = 30
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, wanted):
        wanted.objects = [name]
    scene.collection.objects.link(wanted.objects[0])
    armature = wanted.objects[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    bpy.context.view_layer.objects.active = armature
    armature.ikgat.corrections[0].first = 5
    bpy.ops.ikgat.bake()
    with pytest.raises(RuntimeError, match="linked file"):
        bpy.ops.ikgat.delete_take()
    wanted = heads(drop(Stride=1), "RightHand", FRAMES)
    settings = (armature := reopen(tmp_path / "shot.blend")).ikgat
    assert titles(armature) == ["Amble", "Stride"] and not lists.used(settings.corrections)
    bpy.ops.ikgat.bake()
    assert heads(armature, "RightHand", FRAMES) == pytest.approx(wanted, abs=1e-4)
    settings.active_take = 0
    assert [(each.first, each.last) for each in lists.used(settings.corrections)] == [(5, 13)]


def test_a_clip_is_cut_from_a_take_that_stays_whole(drop, scene):
    armature = drop(Amble=3)
    before = snapshot()
    with pytest.raises(RuntimeError):
        bpy.ops.ikgat.cut_clip(first=200, last=300)
    assert snapshot() == before and titles(armature) == ["Amble"]
    bpy.ops.ikgat.cut_clip(name="Step", first=31, last=50)
    assert keyed_range(armature) == (scene.frame_start, scene.frame_end) == (31, 50)
    armature.ikgat.active_take = 0
    assert keyed_range(armature) == (scene.frame_start, scene.frame_end) == (1, 90)
    assert titles(armature) == bpy.data.actions.keys() == ["Amble", "Step"]
