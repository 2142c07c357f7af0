import sys
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from blender_ikgat import network, pipeline, rigs
from blender_ikgat.addon import baking, compat
from blender_ikgat.addon.actions import keys, mannequin
from blender_ikgat.addon.scene import maps, sources
from blender_ikgat.core import rotation
from blender_ikgat.network import model
from tools import synthetic

from .scenes import curves, snapshot

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY", "YZX"]


def direction(matrices, start, end):
    return matrices[end][:, :3, 3] - matrices[start][:, :3, 3]


def track(points, name):
    return points.positions[:, points.names.index(name)]


def test_the_character_performs_the_take(character, walk, played):
    assert bpy.ops.ikgat.bake() == {"FINISHED"}
    matrices = played(character)
    for bones, joints in ((("forearm", "hand"), ("elbow", "wrist")), (("thigh", "shin"), ("hip", "knee"))):
        wanted = track(walk, f"left_{joints[1]}") - track(walk, f"left_{joints[0]}")
        got = direction(matrices, *(f"left_{bone}" for bone in bones))
        assert np.degrees(rotation.angle_between(got, wanted)).mean() < 2
    assert matrices["hips"][:, :3, 3] == pytest.approx(track(walk, "pelvis"), abs=0.02)
    report = character.ikgat.report
    assert report.frames == 60 and report.seconds > 0 and 0 <= report.misfit < 2


def test_the_reported_fit_is_that_of_the_keys(character):
    character.rotation_euler.z, character.ikgat.retargeting.from_character = 2.0, True
    bpy.context.view_layer.update()
    bpy.ops.ikgat.bake()
    assert character.ikgat.report.misfit < 1
    character.ikgat.retargeting.arm_spacing = 20
    bpy.ops.ikgat.bake()
    assert character.ikgat.report.misfit == pytest.approx(20 / 2, abs=2)  # Half of the limbs are arms.


def test_a_script_can_invoke_it_or_select_the_mesh(character, scene):
    mesh = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    mesh.modifiers.new("Armature", "ARMATURE").object = character
    scene.collection.objects.link(mesh)
    bpy.context.view_layer.objects.active = mesh
    assert bpy.ops.ikgat.bake("INVOKE_DEFAULT") == {"FINISHED"}
    assert tuple(character.animation_data.action.frame_range) == (1, 60)


@pytest.mark.parametrize("mode", MODES[1:])
def test_every_rotation_mode_plays_the_same_through_two_full_turns(add_armature, add_empties, walk, played, mode):
    spin = rotation.about(np.array([0, 0, 1.0]), np.linspace(0, 4 * np.pi, 60))
    armature = add_armature()
    centred = walk.positions - track(walk, "pelvis")[:, None] * (1, 1, 0)
    armature.ikgat.source = add_empties(replace(walk, positions=rotation.rotate(spin[:, None], centred)))
    bpy.ops.ikgat.bake()
    wanted = played(armature)
    assert np.abs(np.diff(curves(armature, "hips", "rotation_quaternion"), axis=0)).max() < 0.2
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    bpy.ops.ikgat.bake()
    assert {bone.rotation_mode for bone in armature.pose.bones} == {mode}
    for name, matrices in played(armature).items():
        assert matrices == pytest.approx(wanted[name], abs=1e-4)
    for bone in armature.pose.bones:
        values = curves(armature, bone.name, keys.rotation_property(bone))
        if mode == "AXIS_ANGLE":  # Near rest the axis may swing, so judge by what plays half-way between keys.
            halves = np.array([Quaternion(v[1:], v[0]).to_matrix() for v in (values[1:] + values[:-1]) / 2])
            ends = rotation.about(values[1:, 1:], values[1:, 0])
            assert rotation.distance(halves, ends).max() < 0.5, bone.name
        else:
            assert np.abs(np.diff(values, axis=0)).max() < np.pi, bone.name


def test_a_stale_pose_does_not_show_in_the_bake(character, played):
    bpy.ops.ikgat.bake()
    wanted = played(character)["left_hand"]
    bone = character.pose.bones["left_upper_arm"]
    bone.location, bone.scale = (0.1, 0.2, 0.3), (2, 2, 2)
    bpy.ops.ikgat.bake()
    assert played(character)["left_hand"] == pytest.approx(wanted, abs=1e-5)


def test_bones_outside_the_body_keep_a_pose_set_by_hand_but_not_one_left_by_an_action(character):
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("hat", "jaw"):
        bone = character.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = (0, 0, 1.7), (0, -0.1, 1.7), character.data.edit_bones["head"]
    bpy.ops.object.mode_set(mode="POSE")
    hat, jaw = character.pose.bones["hat"], character.pose.bones["jaw"]
    hat.location = jaw.location = (0, 0, 1)
    jaw.keyframe_insert("location")
    bpy.ops.ikgat.bake()
    assert (hat.location.z, jaw.location.z) == (1, 0)


def test_bone_names_stay_text_in_data_paths(character, played):
    name = 'arm"].scale\\ 腕'
    character.data.bones["left_forearm"].name = name
    character.ikgat.bones.left_forearm.bone = name
    bpy.ops.ikgat.bake()
    bend = rotation.angle_between(*(played(character)[bone][:, :3, 1] for bone in (name, "left_upper_arm")))
    assert np.ptp(bend) == pytest.approx(0.35, abs=0.02)


def test_mirror_moves_the_other_arm(character, walk, played):
    character.ikgat.reading.mirror = True
    bpy.ops.ikgat.bake()
    wanted = (track(walk, "left_wrist") - track(walk, "left_elbow")) * (-1, 1, 1)
    got = direction(played(character), "right_forearm", "right_hand")
    assert np.degrees(rotation.angle_between(got, wanted)).mean() < 2


def test_frames_beyond_the_take_get_no_keys_and_do_not_sway_its_clean_up(add_armature, add_empties, walk, scene):
    noise = np.random.default_rng(0).normal(0, 0.01, walk.positions.shape)
    armature = add_armature()
    armature.ikgat.source = add_empties(replace(walk, positions=walk.positions + noise))
    bpy.ops.ikgat.bake()
    wanted = curves(armature, "left_forearm", "rotation_quaternion")
    scene.frame_start, scene.frame_end = 0, 250
    bpy.ops.ikgat.bake()
    assert curves(armature, "left_forearm", "rotation_quaternion") == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("destination", ["new_action", "nla", "replace"])
def test_the_pose_shows_at_once(character, scene, played, destination):
    scene.frame_set(20)
    character.ikgat.output.destination = destination
    for _ in range(2):
        bpy.ops.ikgat.bake()
        shown = np.array(character.pose.bones["left_hand"].matrix)
        assert shown == pytest.approx(played(character, [20])["left_hand"][0])


def test_a_single_frame_bakes_a_still_pose(character, scene):
    scene.frame_start = scene.frame_end = 9
    bpy.ops.ikgat.bake()
    assert {len(curve.keyframe_points) for curve in compat.playing(character.animation_data)} == {1}


def no_source(armature, folder):
    armature.ikgat.source = None


def empty_source(armature, folder):
    armature.ikgat.source = bpy.data.collections.new("Nothing")


def few_points(armature, folder):
    for empty in list(armature.ikgat.source.objects):
        if empty.name not in ("left_shoulder", "left_elbow", "left_wrist", "pelvis"):
            bpy.data.objects.remove(empty)


def no_humanoid(armature, folder):
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in list(armature.data.edit_bones):
        if bone.name.endswith(("thigh", "shin", "foot", "toe")):
            armature.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")


def no_animation(armature, folder):
    for empty in armature.ikgat.source.objects:
        empty.animation_data_clear()


def all_nan(armature, folder):
    for empty in armature.ikgat.source.objects:
        for curve in compat.playing(empty.animation_data):
            curve.keyframe_points.foreach_set("co", (keys.read(curve) * (1, np.nan)).ravel())


def damaged_model(armature, folder):
    (folder / "mine.onnx").write_bytes((model.MODELS / "ikgat.onnx").read_bytes()[:-5000])
    armature.ikgat.solving.model = str(folder / "mine.onnx")


def newer_settings(armature, folder):
    armature.ikgat.version = 99


def edit_mode(armature, folder):
    bpy.ops.object.mode_set(mode="EDIT")


@pytest.mark.parametrize(
    ("spoil", "words", "greyed"),
    [
        (no_source, "Choose the points", True),
        (empty_source, "'Nothing' holds no empties", True),
        (few_points, "part of a body", False),
        (no_humanoid, "thigh", True),
        (no_animation, "no animation in frames 1 to 60", False),
        (all_nan, "NaN", False),
        (damaged_model, "mine.onnx is damaged", False),
        (newer_settings, "newer IK-GAT", False),
        (edit_mode, "Leave Edit mode", True),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(character, tmp_path, spoil, words, greyed):
    character.pose.bones["head"].keyframe_insert("rotation_quaternion")
    spoil(character, tmp_path)
    before = snapshot()
    with pytest.raises(RuntimeError, match=words) as failure:
        bpy.ops.ikgat.bake()
    assert "Traceback" not in str(failure.value)
    assert snapshot() == before
    assert (words in maps.obstacle(character, sources.of(character))) == greyed


def test_it_can_be_abandoned_at_any_step(character, scene):
    character.ikgat.source.objects["head"].constraints.new("LIMIT_SCALE")  # So that a second scene is stepped.
    before, job = snapshot(), baking.Job.of(character, scene)
    shares = list(baking.prepare(character, scene, job))
    assert shares == sorted(shares) and shares[0] < 0.1 and 0.9 < shares[-1] <= 1
    bpy.data.actions.remove(bpy.data.actions["Mocap"])
    for stop in (0.05, 0.15, 0.5, 0.95):
        steps = baking.prepare(character, scene, job)
        while next(steps) < stop:
            pass
        steps.close()
        assert snapshot() == before


def test_rigs_that_differ_only_in_roll_are_skinned_alike(add_empties, scene):
    crouch = synthetic.points_of(synthetic.walk(1.0))
    legs = [crouch.names.index(f"{side}_{j}") for side in ("left", "right") for j in ("knee", "ankle", "toe")]
    lift = np.linspace(1, 0, 30)[:, None, None] * np.array([(0, -0.25, 0.2), (0, 0, 0.35), (0, 0, 0.35)] * 2)
    crouch.positions[:, legs] += lift
    crouch.positions[:] -= lift[:, 1:2]
    source, skins = add_empties(crouch), []
    for rolls in (np.zeros(99), np.random.default_rng(0).uniform(-3, 3, 99)):
        armature = mannequin.add(rigs.mannequin_for(), bpy.context)
        bpy.ops.object.mode_set(mode="EDIT")
        for bone, roll in zip(armature.data.edit_bones, rolls, strict=False):
            bone.roll += roll
        bpy.ops.object.mode_set(mode="OBJECT")
        rest = np.array([bone.matrix_local for bone in armature.data.bones])
        armature.ikgat.source = source
        bpy.ops.ikgat.bake()
        assert np.array_equal(rest, [bone.matrix_local for bone in armature.data.bones])
        skins.append(armature.children[0])
        bpy.context.view_layer.objects.active = None
    for frame in (1, 15, 30):
        scene.frame_set(frame)
        first, second = (
            np.array([vertex.co for vertex in skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices])
            for skin in skins
        )
        assert np.abs(first - second).max() < 1e-3
        assert np.abs(first - [vertex.co for vertex in skins[0].data.vertices]).max() > 0.3


@pytest.mark.parametrize("error", [ImportError, OSError])
def test_without_onnxruntime_it_bakes_the_same_and_says_so_once(character, played, monkeypatch, error):
    class Refusal:
        def find_spec(self, name, *_):
            if name == "onnxruntime":
                raise error("DLL load failed")

    def warnings():
        pipeline.CACHE.clear()
        bpy.ops.ikgat.bake()
        return [note.text for note in character.ikgat.report.notes if "slower" in note.text]

    assert not warnings() and network.load(None, "ikgat").runtime == "onnxruntime"
    wanted = played(character)
    monkeypatch.delitem(sys.modules, "onnxruntime")
    monkeypatch.setattr(sys, "meta_path", [Refusal(), *sys.meta_path])
    model._load.cache_clear()
    try:
        assert (len(warnings()), len(warnings())) == (1, 0)
    finally:
        model._load.cache_clear()
    for name, matrices in played(character).items():
        assert matrices == pytest.approx(wanted[name], abs=1e-3)
