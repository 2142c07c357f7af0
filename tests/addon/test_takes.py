"""An animator's job in the panel: many takes, fixes that last, and one file for an engine."""

import json
import struct

import bpy
import numpy as np
import pytest

import blender_ikgat as ikgat
from blender_ikgat.addon.actions import timeline
from blender_ikgat.addon.panels.main import is_stale
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.core import rotation
from tests.filmed import filmed
from tools import synthetic

from .scenes import snapshot


def clips_in(path):
    data = path.read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return sorted(each["name"] for each in gltf["animations"]), len(gltf.get("meshes", ()))


def test_each_file_is_one_take_one_row_and_one_action_and_a_click_plays_it(drop, scene):
    armature = drop(Amble=1, Stride=2)
    assert bpy.data.actions.keys() == bpy.data.collections.keys() == ["Amble", "Stride"] and len(bpy.data.objects) == 2
    armature.ikgat.active_take = 0
    assert (armature.animation_data.action.name, scene.frame_end) == ("Amble", 30)


def test_the_panel_keeps_its_character(drop, scene):
    armature = drop(Amble=1)
    scene.collection.objects.link(point := bpy.data.objects.new("Point", None))
    bpy.context.view_layer.objects.active = point
    drop(Stride=1)
    assert len(bpy.data.armatures) == 1 and len(armature.ikgat.takes) == 2


def test_choices_belong_to_their_take_and_bake_all_uses_each_ones(drop):
    settings = drop(Amble=3, Stride=3).ikgat
    settings.retargeting.loop, settings.points.right_wrist.use = True, False
    bpy.ops.ikgat.add_correction(frame=10, offset=(0, 0, 0.1))
    settings.active_take = 0
    assert not settings.retargeting.loop and settings.points.right_wrist.use and not settings.corrections
    bpy.ops.ikgat.bake_all()
    assert [entry.action.frame_range[1] - entry.action.frame_range[0] < 80 for entry in settings.takes] == [False, True]
    assert not settings.edit_contacts


def test_deleting_a_take_leaves_nothing_of_it(drop):
    armature = drop(Amble=1, Stride=1)
    bpy.ops.ikgat.delete_take()
    assert bpy.data.actions.keys() == bpy.data.collections.keys() == ["Amble"]
    assert armature.animation_data.action.name == "Amble"


def test_a_report_goes_out_of_date(drop):
    armature = drop(Amble=1)
    assert not is_stale(armature)
    armature.ikgat.cleaning.smoothing = 3
    assert is_stale(armature)


def test_a_correction_is_replayed_weighted_muted_marked_and_removed(drop, played, scene):
    armature = drop(Amble=2)

    def height():
        bpy.ops.ikgat.bake()
        return played(armature, [30])["RightHand"][0, 2, 3]

    plain = height()
    bpy.ops.ikgat.add_correction(frame=30, offset=(0, 0, 0.2))
    assert height() == pytest.approx(plain + 0.2, abs=2e-3)
    assert [marker.name for marker in scene.timeline_markers] == [f"{timeline.CORRECTION}move right hand"]
    armature.ikgat.corrections[0].weight = 0.5
    assert height() == pytest.approx(plain + 0.1, abs=2e-3)
    armature.ikgat.corrections[0].mute = True
    assert height() == plain
    bpy.ops.ikgat.remove_correction(index=0)
    assert not armature.ikgat.corrections and not scene.timeline_markers


@pytest.mark.parametrize("mesh", [True, False])
def test_export_has_a_named_clip_for_each_take_and_leaves_the_scene(drop, tmp_path, mesh):
    drop(Amble=1, Stride=1).ikgat.exporting.mesh = mesh
    before = snapshot()
    bpy.ops.ikgat.export(filepath=str(tmp_path / "all.glb"))
    assert clips_in(tmp_path / "all.glb") == (["Amble", "Stride"], int(mesh))
    assert {**snapshot(), "poses": 0} == {**before, "poses": 0}


@pytest.mark.parametrize(("suffix", "engine"), [("glb", "generic"), ("fbx", "unreal"), ("fbx", "unity")])
def test_an_exported_clip_is_a_source_again(drop, played, tmp_path, suffix, engine):
    armature = drop(Amble=1, Stride=1)
    wanted, armature.ikgat.exporting.engine = played(armature)["LeftHand"], engine
    bpy.ops.ikgat.export(filepath=str(tmp_path / f"all.{suffix}"))
    bpy.ops.ikgat.import_points(filepath=str(tmp_path / f"all.{suffix}"), clip="Stride", bake=True)
    assert played(armature)["LeftHand"] == pytest.approx(wanted, abs=0.02)


def test_a_rig_with_no_root_bone_carries_root_motion_on_its_object(drop, played, scene):
    armature = drop(Amble=2)
    wanted, armature.ikgat.retargeting.root_motion = played(armature)["Head"], "root"
    for _ in range(2):
        bpy.ops.ikgat.bake()
        assert played(armature)["Head"] == pytest.approx(wanted, abs=1e-3) and armature.location.length > 2


def test_a_filmed_take_bakes_in_blender_as_it_does_without(add_armature, played, tmp_path):
    points, armature = filmed(synthetic.walk(2, heading=1)), add_armature()
    sets = {"world_landmarks": points.positions, "landmarks": points.image}
    frames = [{name: each[frame].tolist() for name, each in sets.items()} for frame in range(60)]
    (tmp_path / "take.json").write_text(json.dumps({"fps": 30, "frames": frames}))
    bpy.ops.ikgat.import_points(filepath=str(tmp_path / "take.json"), bake=True)
    bake = ikgat.bake(ikgat.read(tmp_path / "take.json"), armatures.read(armature))
    ours, theirs = (
        np.stack([played(armature)[name] for name in bake.rig.names[:12]], 1),
        bake.motion.play(bake.rig)[:, :12],
    )
    assert bake.landmarks.kind == "camera"
    assert np.degrees(rotation.distance(ours[..., :3, :3], theirs[..., :3, :3])).max() < 1


def test_every_setting_in_the_panel_has_a_tooltip_that_quotes_no_flag(add_armature):
    settings = add_armature().ikgat
    for group in ("reading", "cleaning", "solving", "retargeting", "exporting", "output"):
        for each in getattr(settings, group).bl_rna.properties:
            assert (
                not each.is_runtime or each.identifier == "name" or (each.description and "--" not in each.description)
            )
