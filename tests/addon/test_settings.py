import json
from dataclasses import fields as dataclass_fields

import bpy
import numpy as np
import pytest

import blender_ikgat
from blender_ikgat import pipeline
from blender_ikgat.addon import fields, properties
from blender_ikgat.addon.scene import skeletons, sources
from blender_ikgat.core import roles

from .scenes import keyed_bones, reopen

GROUPS = ("reading", "cleaning", "solving", "retargeting")


def test_the_defaults_are_the_pipelines(character):
    assert character.ikgat.settings() == pipeline.Settings(fps=30)


@pytest.mark.parametrize("group", GROUPS)
def test_every_option_reaches_the_pipeline_after_saving(character, tmp_path, group):
    wanted = {}
    for setting in fields.options(type(getattr(pipeline.Settings(), group))):
        other = {bool: not setting.default, float: 0.25, int: 3, str: str(tmp_path)}[type(setting.default)]
        wanted[setting.name] = next((c for c in setting.metadata["choices"] if c != setting.default), other)
        setattr(getattr(character.ikgat, group), setting.name, wanted[setting.name])
    got = getattr(reopen(tmp_path / "a.blend").ikgat.settings(), group)
    assert {name: getattr(got, name) for name in wanted} == wanted
    assert {each.name for each in dataclass_fields(got)} - set(wanted) <= {
        "point_map",
        "bone_map",
        "offsets",
        "contacts",
        "trim",
    }


def test_enum_numbers_depend_on_the_name_alone():
    assert [number for *_, number in fields.items(("ikgat", "analytic", "+y"))] == [106565, 770513, 9742]
    for kind in properties.CLASSES:
        for each in (each for each in kind.bl_rna.properties if each.type == "ENUM"):
            assert len({item.value for item in each.enum_items}) == len(each.enum_items), each


def test_saved_settings_carry_their_version(character, tmp_path):
    assert reopen(tmp_path / "a.blend").ikgat.version == properties.migration.VERSION


def test_a_hip_bone_assigned_by_hand_is_used_after_reopening_and_named_once_deleted(character, tmp_path):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = character.data.edit_bones
    mine = bones.new("Mine")
    mine.head, mine.tail, bones["hips"].parent = (0, 0, 0.95), (0, 0.1, 0.95), mine
    bpy.ops.object.mode_set(mode="OBJECT")
    assert skeletons.of(character).roles["hips"] == "hips"
    character.ikgat.bones.hips.bone = "Mine"
    armature = reopen(tmp_path / "a.blend")
    bpy.ops.ikgat.bake()
    assert "Mine" in keyed_bones(armature) and skeletons.of(armature).roles["hips"] == "Mine"
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.remove(armature.data.edit_bones["Mine"])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert "Mine" in skeletons.of(armature).fault and skeletons.of(armature).roles["head"] == "head"
    with pytest.raises(RuntimeError, match="Mine"):
        bpy.ops.ikgat.bake()


def test_a_linked_rig_plays_through_its_override(add_armature, add_empties, walk, played, tmp_path):
    add_armature().rotation_euler.z = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    bpy.context.view_layer.objects.active = linked.objects[0]
    with pytest.raises(RuntimeError, match="Library Override"):
        bpy.ops.ikgat.bake()
    armature = linked.objects[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    bpy.context.view_layer.objects.active = armature
    rest, world = np.array([bone.matrix_local for bone in armature.data.bones]), np.array(armature.matrix_world)
    settings = armature.ikgat
    settings.source, settings.retargeting.head_pitch, settings.bones.neck.use = add_empties(walk), 5, False
    bpy.ops.ikgat.add_offset()
    bpy.ops.ikgat.bake()
    wanted, chosen, contacts = played(armature)["left_hand"], settings.settings(), len(settings.contacts)
    armature = reopen(tmp_path / "shot.blend")
    assert np.ptp(wanted[:, 1, 3]) > 1 and played(armature)["left_hand"] == pytest.approx(wanted, abs=1e-5)
    assert armature.override_library.reference.library and np.allclose(armature.matrix_world, world)
    assert np.array_equal([bone.matrix_local for bone in armature.data.bones], rest)
    assert armature.ikgat.settings() == chosen and armature.ikgat.source.name == "Mocap"
    bpy.ops.ikgat.bake()
    assert len(armature.ikgat.contacts) == contacts > 0


@pytest.mark.parametrize("kind", ["bones", "points"])
def test_a_map_is_saved_reset_and_loaded(character, tmp_path, kind):
    def shown():
        return dict(skeletons.of(character).roles if kind == "bones" else sources.of(character).matched())

    automatic, path, choices = shown(), tmp_path / "map.json", getattr(character.ikgat, kind)
    choices.left_toe.use = choices.spine1.use = False
    if kind == "bones":
        choices.spine.bone = "spine1"
    else:
        choices.spine.object = bpy.data.objects["spine1"]
    corrected = shown()
    assert corrected["spine"] == "spine1" and "left_toe" not in corrected
    bpy.ops.ikgat.save_map(kind=kind, filepath=str(path))
    bpy.ops.ikgat.reset_map(kind=kind)
    assert shown() == automatic
    bpy.ops.ikgat.load_map(kind=kind, filepath=str(path))
    assert shown() == corrected
    good = path.read_text()
    for text, words in (
        (good.replace(': "head"', ': "Kopf"'), "Kopf"),
        (json.dumps(json.loads(good) | {"version": 9}), "9"),
    ):
        path.write_text(text)
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.ikgat.load_map(kind=kind, filepath=str(path))
        assert shown() == corrected


def test_the_panels_have_a_row_for_every_role():
    from blender_ikgat.addon.panels import mapping

    for groups, wanted in ((mapping.POINT_GROUPS, roles.LANDMARKS), (mapping.BONE_GROUPS, roles.BONES)):
        assert sorted(role for group in groups.values() for role in group) == sorted(wanted)


def test_it_unregisters_without_a_trace_and_registers_again(character):
    blender_ikgat.unregister()
    try:
        assert not hasattr(bpy.types.Object, "ikgat") and not [n for n in dir(bpy.types) if n.startswith("IKGAT")]
        handlers = [each for kind in bpy.app.handlers if isinstance(kind, list) for each in kind]
        assert not [each for each in handlers if "ikgat" in each.__module__]
    finally:
        blender_ikgat.register()
    assert bpy.ops.ikgat.bake() == {"FINISHED"}
