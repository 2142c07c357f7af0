"""A video in Blender: it is tracked once, stored with its take, and shown behind the character."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view

from blender_ikgat.addon.scene import captured
from blender_ikgat.addon.video import footage, tracking
from tests.video import clips


@pytest.fixture
def filmed(tmp_path):
    path = clips.write(tmp_path / "take.mp4", clips.pictures()[60:100])
    bpy.ops.ikgat.import_points(filepath=str(path), bake=True)
    return bpy.context.object


def test_a_saved_take_is_cut_and_baked_again_without_its_video(filmed, tmp_path, monkeypatch):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    (tmp_path / "take.mp4").unlink()
    monkeypatch.delattr(tracking, "read")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.ikgat.cut_clip(name="Part", first=11, last=30)
    assert bpy.context.object.ikgat.report.frames == 20
    with pytest.raises(RuntimeError, match="no longer at"):
        bpy.ops.ikgat.show_footage()


def test_from_the_footages_camera_the_character_covers_the_performer(filmed, scene):
    bpy.ops.ikgat.show_footage()
    camera, points = footage.camera_of(filmed.ikgat.source), captured.load(filmed.ikgat.source)
    assert camera.data.background_images[0].image.filepath.endswith("take.mp4")
    for frame in (5, 35):
        scene.frame_set(frame)
        x, y, _ = world_to_camera_view(scene, camera, filmed.matrix_world @ filmed.pose.bones["LeftLeg"].head)
        assert (x, 1 - y) == pytest.approx(points.image[frame - 1, points.names.index("left_knee"), :2], abs=0.03)


def test_a_video_of_nobody_leaves_the_scene_as_it_was(tmp_path):
    path = clips.write(tmp_path / "wall.mp4", np.full((5, 120, 160, 3), 99, np.uint8))
    with pytest.raises(RuntimeError, match=r"wall\.mp4: Nobody"):
        bpy.ops.ikgat.import_points(filepath=str(path), bake=True)
    assert not bpy.data.objects and not bpy.data.collections
