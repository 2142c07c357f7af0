from pathlib import Path

import bpy
import numpy as np
import pytest

from blender_ikgat import export, pipeline, rigs
from blender_ikgat.addon import headless
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import RigError
from blender_ikgat.formats import bvh
from tools import synthetic

SETTINGS = pipeline.Settings()


def bake_file(points, character, out, settings):
    return export({"walk": points}, out, character, settings)["walk"]


@pytest.fixture
def saved(tmp_path):
    """`saved(suffix)`: a file with a skinned character in it."""

    def save(suffix):
        path = str(tmp_path / f"character{suffix}")
        mannequin.add(rigs.mannequin_for(), bpy.context)
        if suffix == ".blend":
            bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
        elif suffix == ".fbx":
            bpy.ops.export_scene.fbx(filepath=path)
        elif suffix == ".bvh":
            bake = pipeline.bake(synthetic.points_of(synthetic.walk(0.2)))
            bvh.write(path, bake.rig, bake.motion)
        else:
            bpy.ops.export_scene.gltf(filepath=str(tmp_path / "character.glb"))
            (tmp_path / "character.glb").rename(path)
        return Path(path)

    return save


@pytest.mark.parametrize(
    ("given", "wanted"), [(".blend", ".glb"), (".fbx", ".blend"), (".vrm", ".fbx"), (".bvh", ".blend"), (None, ".fbx")]
)
def test_the_file_that_is_written_plays_the_take(saved, tmp_path, played, capfd, given, wanted):
    walk, rig_path, out = synthetic.walk(1), given and saved(given), tmp_path / "out" / f"walk{wanted}"
    capfd.readouterr()
    bake_file(synthetic.points_of(walk), rig_path, out, SETTINGS)
    assert capfd.readouterr() == ("", "")
    assert list(out.parent.iterdir()) == [out]
    character = headless.open_character(out, SETTINGS)
    render, (first, last) = bpy.context.scene.render, character.animation_data.action.frame_range
    assert (last - first) * render.fps_base / render.fps == pytest.approx(29 / 30, abs=1e-3)
    hand = played(character, [first, last])["LeftHand"][:, :3, 3]
    assert rotation.length(hand - walk.positions()[[0, -1], walk.body.index("left_hand")]).max() < 0.03


def test_a_character_can_be_written_as_bvh(saved, tmp_path, walk):
    bake = bake_file(walk, saved(".fbx"), tmp_path / "walk.bvh", SETTINGS)
    rig, motion = bvh.read(tmp_path / "walk.bvh")
    poses = (rigs.pose_of(rigs.recognise(rig), motion), rigs.pose_of(bake.rig, bake.motion))
    assert np.allclose(*(pose.positions() for pose in poses), atol=0.002)


def test_no_script_in_a_file_runs_even_where_blender_would_allow_it(saved, tmp_path, walk):
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    path, preferences = saved(".blend"), bpy.context.preferences.filepaths
    allowed, preferences.use_scripts_auto_execute = preferences.use_scripts_auto_execute, True
    try:
        bake_file(walk, path, tmp_path / "out.blend", SETTINGS)
    finally:
        preferences.use_scripts_auto_execute = allowed
    assert (tmp_path / "out.blend").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".blend", ".fbx", ".glb"])
def test_a_damaged_file_gets_one_line(tmp_path, walk, suffix):
    path = tmp_path / f"broken{suffix}"
    path.write_bytes(b"no character")
    with pytest.raises(RigError, match=f"broken{suffix} cannot be opened") as refusal:
        bake_file(walk, path, tmp_path / "out.glb", SETTINGS)
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "out.glb").exists()


def test_a_file_with_no_humanoid_says_what_is_missing(tmp_path, walk):
    path = tmp_path / "prop.blend"
    for message in ("holds no armature", "prop.blend: No bone was found for hips"):
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        with pytest.raises(RigError, match=message):
            bake_file(walk, path, tmp_path / "out.glb", SETTINGS)
        bpy.ops.object.armature_add()
