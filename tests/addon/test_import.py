from dataclasses import replace

import bpy
import numpy as np
import pytest

from blender_ikgat import formats, pipeline
from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import keys, takes
from blender_ikgat.addon.operators import importing
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.addon.scene import captured, sources
from blender_ikgat.core import rotation
from blender_ikgat.core.steps import finish
from tools import synthetic
from tools.plain_csv import write_csv

from .scenes import curves, snapshot


def load(path, **options):
    assert bpy.ops.ikgat.import_points(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.scene.collection.children[-1]


def take(seconds, fps):
    return synthetic.points_of(synthetic.walk(seconds, fps), fps)


def write_trc(points, path):
    rate, count = 1 / (points.times[1] - points.times[0]), len(points.times)
    lines = [
        "PathFileType\t4\t(X/Y/Z)\twalk.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate:g}\t{rate:g}\t{count}\t{len(points.names)}\tmm\t{rate:g}\t1\t{count}",
        "Frame#\tTime\t" + "\t\t\t".join(points.names),
        "\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(points.names)) for axis in "XYZ"),
    ]
    y_up = (points.positions[..., [0, 2, 1]] * (1000, 1000, -1000)).reshape(count, -1)
    rows = np.column_stack([np.arange(count) + 1, points.times, y_up])
    np.savetxt(path, rows, ["%d"] + ["%.4f"] * (rows.shape[1] - 1), "\t", header="\n".join(lines), comments="")
    return path


def test_a_y_up_file_in_millimetres_stands_upright(walk, scene, tmp_path):
    collection = load(write_trc(walk, tmp_path / "walk.trc"))
    assert (collection.name, scene.frame_start, scene.frame_end) == ("walk", 1, 60)
    assert any("+y" in note.text.lower() for note in collection.ikgat.notes)
    assert not collection.objects and not bpy.data.actions
    takes.make_empties(collection, scene)
    scene.frame_set(31)
    knee = walk.positions[30, walk.names.index("left_knee")]
    assert collection.objects["left_knee"].location[:] == pytest.approx(knee, abs=1e-3)


def test_what_the_import_has_settled_is_not_applied_again(add_armature, walk, tmp_path, played):
    armature = add_armature()
    armature.ikgat.reading.up, armature.ikgat.reading.unit = "+y", "mm"
    load(write_trc(walk, tmp_path / "walk.trc"), bake=True)
    assert played(armature)["hips"][:, :3, 3] == pytest.approx(walk.positions[:, 0], abs=0.02)


def test_overrides_are_obeyed(walk, tmp_path):
    collection = load(write_csv(walk, tmp_path / "walk.csv"), unit="ft", up="+y", handedness="right", level="off")
    head = walk.positions[0, walk.names.index("head")]
    kept = captured.load(collection)
    assert kept.positions[0, kept.names.index("head"), 2] == pytest.approx(head[1] * 0.3048, abs=1e-4)
    assert rotation.length(kept.positions[0, kept.names.index("head")]) == pytest.approx(
        rotation.length(head) * 0.3048, abs=1e-4
    )


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1.001)])
def test_ten_seconds_play_for_ten_seconds_at_any_scene_rate(scene, tmp_path, played, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    points = take(10, 100)
    load(write_csv(points, tmp_path / "walk.csv"), bake=True)
    armature = bpy.context.object
    first, last = armature.animation_data.action.frame_range
    assert (first, last) == (scene.frame_start, scene.frame_end)
    assert last - first + 1 == pytest.approx(10 * fps / base, abs=1)
    travelled = np.interp((last - first) * base / fps, points.times, points.positions[:, 0, 1])
    assert played(armature, [last])["Hips"][0, 1, 3] == pytest.approx(travelled, abs=0.03)


def test_source_time_is_kept(add_armature, scene, tmp_path):
    points, armature = take(2, 100), add_armature()
    scene.render.fps = 24
    collection = load(write_trc(replace(points, times=points.times + 0.37), tmp_path / "late.trc"), keep_time=True)
    bpy.ops.ikgat.bake()
    takes.make_empties(collection, scene)
    for owner in (collection.objects["head"], armature):
        assert keys.read(compat.playing(owner.animation_data)[0])[0, 0] / 24 == pytest.approx(0.37, abs=1e-4)
    output = armature.ikgat.output
    output.use_range, output.frame_start, output.frame_end = True, 20, 40
    bpy.ops.ikgat.bake()
    assert tuple(armature.animation_data.action.frame_range) == (20, 40)


def assert_bakes_as_the_file_does(path, armature):
    load(path, bake=True)
    direct = pipeline.bake(formats.read(path), armatures.read(armature), pipeline.Settings(fps=30))
    for bone, quaternions in direct.motion.rotations.items():
        keyed = curves(armature, bone, "rotation_quaternion")
        turns = rotation.from_quaternion(np.array([keyed, quaternions[: len(keyed)]]))
        assert len(quaternions) - len(keyed) <= 1 and np.degrees(rotation.distance(*turns)).max() < 0.5, bone
    assert len(armature.ikgat.report.notes) == len({note.text for note in direct.notes})


def test_noise_gaps_and_spikes_reach_the_bake_as_captured(add_armature, tmp_path):
    points, armature = take(3, 100), add_armature()
    points.positions[:] += np.random.default_rng(0).normal(0, 0.01, points.positions.shape)
    points.positions[50:60, points.names.index("left_wrist")] = np.nan
    points.positions[:, points.names.index("right_toe")] = np.nan
    points.positions[151, points.names.index("right_wrist"), 2] += 0.3
    assert_bakes_as_the_file_does(write_csv(points, tmp_path / "rough.csv"), armature)
    assert any("left wrist" in note.text.replace("_", " ") for note in armature.ikgat.report.notes)


@pytest.mark.parametrize("name", ["qualisys_walk.c3d", "mediapipe_world_33_side_swaps.json", "azure_kinect_32.csv"])
def test_real_files_bake_through_the_scene_as_they_do_directly(add_armature, shared, name):
    assert_bakes_as_the_file_does(shared / "samples/positions" / name, add_armature())


def test_trackers_keep_their_orientations(add_armature, scene, tmp_path):
    pose, armature = synthetic.walk(1.0), add_armature()
    bones = [pose.body.index(bone) for bone in ("head", "left_hand", "right_hand")]
    values = np.concatenate([pose.positions()[:, bones], rotation.to_quaternion(pose.turns[:, bones])], -1)
    parts = ("x", "y", "z", "qw", "qx", "qy", "qz")
    header = [f"{name}_{part}" for name in ("head", "left_hand", "right_hand") for part in parts]
    rows = np.column_stack([np.arange(30) / 30, values.reshape(30, -1)])
    np.savetxt(tmp_path / "vr.csv", rows, delimiter=",", header=",".join(["time", *header]), comments="")
    assert_bakes_as_the_file_does(tmp_path / "vr.csv", armature)
    points = finish(sources.of(armature).read(np.arange(1.0, 31), scene))
    assert points.turns["left_wrist"] == pytest.approx(pose.turns[:, bones[1]], abs=1e-4)


def test_an_unknown_layout_is_mapped_by_hand_once(add_armature, walk, tmp_path, played):
    kept = [index for index, name in enumerate(walk.names) if "spine" not in name and "clavicle" not in name][::-1]
    names = {walk.names[index]: f"thing_{chr(97 + index) * 2}" for index in kept}
    odd = replace(walk, names=tuple(names.values()), positions=1000 * walk.positions[:, kept][..., [1, 2, 0]])
    path, armature = write_csv(odd, tmp_path / "odd.csv"), add_armature()
    with pytest.raises(RuntimeError, match="All Points"):
        load(path)
    load(path, all_points=True)
    for role, name in names.items():
        getattr(armature.ikgat.points, role).bone = name
    bpy.ops.ikgat.bake()
    wanted = played(armature)["head"]
    assert wanted[:, 2, 3].min() > 1.4
    bpy.ops.ikgat.save_map(kind="points", filepath=str(tmp_path / "odd.json"))
    load(path, point_map=str(tmp_path / "odd.json"), bake=True)
    assert not armature.ikgat.points.head.bone
    assert played(armature)["head"] == pytest.approx(wanted, abs=1e-3)


def test_the_mannequin_has_the_performers_proportions_and_a_whole_skin(walk, tmp_path):
    load(write_csv(replace(walk, positions=0.8 * walk.positions), tmp_path / "child.csv"), unit="m")
    bpy.ops.ikgat.add_mannequin()
    armature = bpy.context.object
    assert armature.ikgat.source.name == "child"
    assert armature.data.bones["LeftUpLeg"].length == pytest.approx(0.8 * 0.42, abs=0.005)
    vertices = armature.children[0].data.vertices
    heights = [vertex.co.z for vertex in vertices]
    assert (min(heights), max(heights)) == pytest.approx((0, 0.8 * 1.75), abs=0.02)
    assert [sum(group.weight for group in vertex.groups) for vertex in vertices] == pytest.approx([1] * len(vertices))


@pytest.mark.parametrize("fault", ["missing", "empty", "far_clock", "no_humanoid", "bad_model"])
def test_a_failed_import_changes_nothing(character, walk, tmp_path, fault):
    path = tmp_path / "take.csv"
    if fault == "empty":
        path.touch()
    elif fault != "missing":
        write_csv(replace(walk, times=walk.times + (3500 if fault == "far_clock" else 0)), path)
    character.ikgat.bones.left_thigh.use = fault != "no_humanoid"
    character.ikgat.solving.model = str(path) if fault == "bad_model" else ""
    bpy.context.scene.render.fps = 400 if fault == "far_clock" else 30
    before = snapshot()
    with pytest.raises(RuntimeError) as failure:
        load(path, bake=True, keep_time=True)
    assert "Traceback" not in str(failure.value)
    assert snapshot() == before and character.ikgat.source.name == "Mocap"


def test_every_suffix_can_be_dropped():
    assert importing.IKGAT_FH_points.is_registered
    assert set(importing.IKGAT_FH_points.bl_file_extensions.split(";")) == {*formats.SUFFIXES, *formats.SCENES} - {
        ".blend"
    }


@pytest.mark.parametrize(("model", "values"), [("smpl", 72), ("smplx", 165)])
def test_smpl_is_exported_from_the_scene(character, tmp_path, model, values):
    bpy.ops.ikgat.export_smpl(filepath=str(tmp_path / "walk.npz"), model=model)
    exported = np.load(tmp_path / "walk.npz")
    assert exported["poses"].shape == (60, values) and np.ptp(exported["trans"], axis=0).max() > 1
