"""Clips and characters in the files that Blender opens."""

import bpy
import numpy as np
import pytest

from blender_ikgat.addon.scene import clips, skeletons


def test_a_last_key_between_frames_keeps_the_rate(character, tmp_path):
    bpy.ops.ikgat.bake()
    for curve in character.animation_data.action.fcurves:
        curve.keyframe_points[-1].co.x += 0.25
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "take.blend"), copy=True)
    assert np.diff(clips.read(tmp_path / "take.blend").times) == pytest.approx(1 / 30)


def test_mirroring_an_armature_exchanges_its_sides(add_armature):
    armature = add_armature()
    assert skeletons.of(armature).roles["left_hand"] == "left_hand"
    armature.scale.x = -1
    bpy.context.view_layer.update()
    assert skeletons.of(armature).roles["left_hand"] == "right_hand"


@pytest.mark.parametrize("nulls", [b"spine1\0", b"hips\0", b""])
def test_joints_that_are_null_nodes_become_bones(add_armature, tmp_path, monkeypatch, nulls):
    from io_scene_fbx.encode_bin import FBXElem

    def relabelled(node, text, add_string=FBXElem.add_string):
        add_string(node, b"Null" if node.id == b"Model" and text == b"LimbNode" and nulls in node.props[1] else text)

    names = set(add_armature().data.bones.keys())
    monkeypatch.setattr(FBXElem, "add_string", relabelled)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "hero.fbx"), bake_anim=False, add_leaf_bones=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    clips.load(tmp_path / "hero.fbx")
    assert [set(each.data.bones.keys()) for each in bpy.data.objects if each.type == "ARMATURE"] == [names]
