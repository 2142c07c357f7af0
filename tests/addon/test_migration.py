"""A .blend of an earlier version opens whole."""

import bpy
import pytest

from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import baked_keys, nla, stamps, take_list
from blender_ikgat.addon.properties import migration

from .scenes import heads, keyed_range, reopen

FRAMES = range(1, 61, 5)


def as_saved_by(version, armature, path):
    """Save the file with only what that version stored, and open it."""
    settings = armature.ikgat
    for take in (settings, *settings.takes):
        for name, times in migration._TIMES.items():
            for group in [take.output] if name == "output" else getattr(take, name):
                for frames, seconds in (times | {"fade": "fade_time"}).items():
                    if seconds in group:
                        group[frames] = getattr(group, frames)
                        del group[seconds]
        for name in ("home", "home_key", "source_range"):
            take.property_unset(name)
    for action in (each for each in bpy.data.actions if stamps.of(each)):
        nla.remove(armature, action, stashed_only=True)
        action[migration.FINGERPRINT] = migration._fingerprint(action)
        del action[stamps.KEY], action[baked_keys.KEY]
    if version == 1:
        settings.takes.clear()
        settings.property_unset("current")
    settings.version = settings.source.ikgat.version = version
    settings.source.ikgat.property_unset("keep_place")
    bpy.app.handlers.save_pre.remove(migration.migrate)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    finally:
        bpy.app.handlers.save_pre.append(migration.migrate)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.view_layer.objects.active


def test_version_2s_frames_become_seconds_at_the_scenes_rate(drop, scene, tmp_path):
    scene.render.fps, scene.frame_start = 24, 11
    settings = (armature := drop(Amble=2)).ikgat
    bpy.ops.ikgat.add_correction(frame=35, hold=2, fade=6, offset=(0, 0, 0.2))
    settings.output.use_range, settings.output.frame_start, settings.output.frame_end = True, 21, 50
    settings.output.use_start, settings.output.start, settings.contacts[0].start = True, 1, 12
    bpy.ops.ikgat.bake()
    wanted = heads(armature, "RightHand", FRAMES)
    settings = (armature := as_saved_by(2, drop(Stride=1), tmp_path / "a.blend")).ikgat
    settings.active_take = 0
    correction = settings.corrections[0]
    assert (correction.first, correction.last, correction.fade, settings.contacts[0].start) == (33, 37, 6, 12)
    assert correction.time == pytest.approx(1) and settings.version == 3
    assert [(clip.name, clip.rate) for clip in take_list.clips(armature)] == [("Amble", 24), ("Stride", 24)]
    bpy.ops.ikgat.add_correction(frame=15, hold=0)
    assert settings.corrections[1].first == 35 and keyed_range(armature) == (1, 30)
    assert heads(armature, "RightHand", FRAMES) == pytest.approx(wanted, abs=0.02)


def test_an_action_that_was_edited_under_version_2_is_kept_whole(drop, tmp_path):
    armature = as_saved_by(2, drop(Amble=1), tmp_path / "a.blend")
    edited = armature.animation_data.action
    edited[migration.FINGERPRINT] = migration._fingerprint(edited)
    del edited[stamps.KEY], edited[baked_keys.KEY]
    compat.curves(edited)[5].keyframe_points[7].co.y += 0.1
    armature.ikgat.version = 2
    migration.migrate()
    bpy.ops.ikgat.add_correction(frame=10)
    assert edited.use_fake_user and not stamps.is_superseded(edited)
    assert any(f"'{edited.name}' has edits" in note.text for note in armature.ikgat.report.notes)


def test_version_1s_empties_become_a_take_that_can_be_deleted(drop, tmp_path):
    wanted = heads(armature := drop(Amble=2), "Head", FRAMES)
    bpy.ops.ikgat.make_empties()
    for empty in armature.ikgat.source.objects:
        del empty["ikgat_made"]
    armature = as_saved_by(1, armature, tmp_path / "a.blend")
    assert armature.ikgat.takes[0].action == armature.animation_data.action and armature.ikgat.source.ikgat.levelled
    bpy.ops.ikgat.bake()
    assert heads(armature, "Head", FRAMES) == pytest.approx(wanted, abs=0.02)
    bpy.ops.ikgat.delete_take()
    assert not bpy.data.collections and len(bpy.data.objects) == 2


def test_the_files_of_each_release_keep_their_bakes_as_their_own(shared):
    for path in sorted(shared.glob("released/*/scene.blend")):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        settings = next(each for each in bpy.data.objects if each.pose).ikgat
        assert settings.takes and all(baked_keys.KEY in entry.action for entry in settings.takes)
        bpy.context.view_layer.objects.active = settings.id_data
        for _ in settings.takes[:]:
            bpy.ops.ikgat.delete_take()
        assert [each.type for each in bpy.data.objects] == ["ARMATURE", "MESH"]


def test_a_character_that_is_linked_from_version_2_keeps_its_corrections(drop, tmp_path):
    name = drop(Amble=2).name
    bpy.ops.ikgat.add_correction(frame=31, offset=(0, 0, 0.2))
    wanted = heads(as_saved_by(2, bpy.data.objects[name], tmp_path / "hero.blend"), "RightHand", FRAMES)
    bpy.ops.wm.read_homefile(use_empty=True)
    (scene := bpy.context.scene).render.fps = 30
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, linked):
        linked.objects = [name]
    scene.collection.objects.link(linked.objects[0])
    override = linked.objects[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    bpy.context.view_layer.objects.active = override
    for _ in range(2):
        bpy.ops.ikgat.bake()
        assert heads(override, "RightHand", FRAMES) == pytest.approx(wanted, abs=0.02)
        override = reopen(tmp_path / "shot.blend")
