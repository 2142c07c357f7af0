"""What a GLB, FBX or VRMA file holds. Blender's importers, which share no code with our writers, read them."""

import resource
import signal

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.addon.export import curves
from blender_ikgat.addon.scene import clips, sampling
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import Body, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.formats import fbx, glb
from tests.cli.files import write_take
from tools import synthetic

from .scenes import snapshot

FRAMES = (1, 12, 30)
ENGINES = [("glb", "generic"), ("glb", "unreal"), ("glb", "godot")]
ENGINES += [("fbx", engine) for engine in ("generic", "unreal", "unity")]


@pytest.fixture
def bake(tmp_path):
    def run(name="Walk", **retargeting):
        write_take(tmp_path / f"{name}.csv")
        bpy.ops.ikgat.import_points(filepath=str(tmp_path / f"{name}.csv"), bake=False)
        for key, value in retargeting.items():
            setattr(bpy.context.object.ikgat.retargeting, key, value)
        bpy.ops.ikgat.bake()

    return run


@pytest.fixture
def hero():
    return mannequin.add(rigs.mannequin_for(), bpy.context)


@pytest.fixture
def save(tmp_path):
    def run(suffix="glb", engine="generic"):
        bpy.context.object.ikgat.exporting.engine = engine
        bpy.ops.ikgat.export(filepath=str(path := tmp_path / f"hero.{suffix}"))
        return path

    return run


def block(name, place, armature=None, bone=""):
    corners = [np.add(place, corner) for corner in ((0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1))]
    made = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    made.data.from_pydata(corners, [], [(0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2)])
    bpy.context.scene.collection.objects.link(made)
    if armature:
        made.parent = made.modifiers.new("Skin", "ARMATURE").object = armature
        made.vertex_groups.new(name=bone).add(range(4), 1, "REPLACE")
    return made


def boxes(names, frames=FRAMES):
    """(frames, meshes, 2, 3) the corners of the box round each mesh, as the scene shows it."""
    found, meshes = [], {each.data.name: each for each in bpy.data.objects if each.type == "MESH"}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for each in (meshes[name].evaluated_get(bpy.context.evaluated_depsgraph_get()) for name in names):
            points = np.array([each.matrix_world @ vertex.co for vertex in each.data.vertices])
            found.append([points.min(0), points.max(0)])
    return np.reshape(found, (len(frames), len(names), 2, 3))


def reopen(path):
    """With the file's one clip playing from frame 1."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    clips.load(path)
    for action in bpy.data.actions if path.suffix == ".glb" else ():
        for key in (key for curve in compat.curves(action) for key in curve.keyframe_points):
            key.co.x += 1
    return next(each for each in bpy.data.objects if each.pose)


def lengths(path):
    """Each clip's seconds and its most keys."""
    document = glb.Model.read(path).document
    clocks = {c["name"]: [document["accessors"][s["input"]] for s in c["samplers"]] for c in document["animations"]}
    return {
        name: (round(found[0]["max"][0], 3), max(each["count"] for each in found)) for name, found in clocks.items()
    }


@pytest.mark.parametrize(("suffix", "engine"), ENGINES)
def test_skin_props_modifiers_and_shape_keys_move_as_blender_shows_them(hero, bake, save, suffix, engine):
    gloves = block("Gloves", (0.6, 0, 1.4), hero, "LeftHand")
    gloves.vertex_groups.new(name="RightHand")
    gloves.modifiers.new("Mirror", "MIRROR")
    gloves.modifiers.move(1, 0)
    gloves.shape_key_add(name="Basis")
    (claw := gloves.shape_key_add(name="Claw")).data[3].co.z += 0.5
    driver = claw.driver_add("value").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = hero, 'pose.bones["LeftLeg"].rotation_quaternion[1]'
    hold = block("Sword", (-0.7, 0, 1.4)).constraints.new("CHILD_OF")
    hold.target, hold.subtarget = hero, "RightHand"
    hat = block("Hat", (0, 0, 0))
    hat.parent, hat.parent_type, hat.parent_bone, hat.scale = hero, "BONE", "Head", (1, 2, -1)
    block("Scenery", (2, 2, 0))
    bpy.context.view_layer.update()
    hero.location, hero.rotation_euler.z = (1, 2, 0), 0.7
    if (suffix, engine) != ("glb", "generic"):  # Blender's importer misplaces what hangs from a scaled skeleton.
        hero.scale = (0.5,) * 3
    bpy.context.view_layer.update()
    bake(root_motion="root")
    names = ["Gloves", "Hat", "Sword"]
    shown, gloves.hide_viewport = boxes(names), True
    reopen(save(suffix, engine))
    assert "Scenery" not in bpy.data.objects
    assert boxes(names) == pytest.approx(shown, abs=2e-3)


@pytest.mark.parametrize("suffix", ["glb", "fbx", "vrma"])
def test_the_scene_is_left_as_it_was(hero, bake, save, scene, suffix):
    bake(root_motion="root")
    scene.frame_set(9)
    bpy.ops.object.mode_set(mode="POSE")
    before = snapshot(), hero.matrix_world.copy()
    save(suffix, "unreal")
    bpy.context.view_layer.update()
    assert (snapshot(), hero.matrix_world) == before
    assert (bpy.context.scene, bpy.context.mode, hero.data.pose_position) == (scene, "POSE", "POSE")


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_nothing_of_another_scene_or_of_this_computer_is_in_the_file(hero, bake, save, scene, tmp_path, suffix):
    secret = block("Secret", (0, 0, 0), hero, "Head")
    scene.collection.objects.unlink(secret)
    bpy.data.scenes.new("Unannounced").collection.objects.link(secret)
    bpy.data.scenes["Unannounced"].collection.objects.link(twin := hero.copy())
    twin.pose.bones["Head"].keyframe_insert("location")
    twin.animation_data.action.name, twin.animation_data.action.use_fake_user = "Secret dance" * compat.SLOTTED, True
    twin.animation_data_clear()
    block("Cage", (0, 0, 0), hero, "Head").hide_render = True
    bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "private.blend"))
    data = save(suffix).read_bytes()
    assert [
        word for word in (b"Secret", b"Unannounced", b"Cage", b"private", b"stand-in", b"stage") if word in data
    ] == []


@pytest.mark.parametrize("engine", ["unreal", "unity"])
def test_an_fbx_for_an_engine_rests_in_the_rest_pose_at_a_scale_of_one(hero, bake, save, scene, engine):
    hero.data.transform(Matrix.Scale(100, 4))
    hero.scale = (0.01,) * 3
    bpy.context.view_layer.update()
    bake(root_motion="root")
    scene.frame_set(12)
    model = fbx.Model.read(save("fbx", engine))
    line = [next(node for node in model.nodes if node.name == "LeftHand")]
    while line[0].parent >= 0:
        line.insert(0, model.nodes[line[0].parent])
    hand = np.linalg.multi_dot([np.linalg.inv(model.to_file), *(node.rest.matrix() for node in line)])[:3, 3]
    assert hand == pytest.approx(hero.data.bones["LeftHand"].head_local / 100, abs=1e-4)
    assert np.allclose([node.rest.scale for node in model.nodes], 1, atol=1e-4)
    assert np.allclose(line[0].rest.matrix(), np.eye(4), atol=1e-4)
    assert np.abs(model.to_file[:3, :3]).max() == pytest.approx(100 if engine == "unreal" else 1)
    assert [node.name for node in line[:3]] == (
        ["Armature", "root", "Hips"] if engine == "unreal" else ["Mannequin", "Hips", "Spine"]
    )


def test_a_scene_in_centimetres_gives_a_character_of_life_size(hero, bake, save, scene, played):
    bake()
    wanted = played(hero, FRAMES)["Head"][:, :3, 3]
    scene.unit_settings.scale_length, hero.scale = 0.01, (100,) * 3
    assert played(reopen(save()), FRAMES)["Head"][:, :3, 3] == pytest.approx(wanted, abs=1e-3)


def test_own_clips_and_polished_copies_are_exported_beside_the_takes(hero, bake, save):
    for frame, hero.pose.bones["Head"].rotation_quaternion in ((1, (1, 0, 0, 0)), (16, (1, 0.4, 0, 0))):
        hero.pose.bones["Head"].keyframe_insert("rotation_quaternion", frame=frame)
    hero.animation_data.action.name = "Walk"
    bake()
    hero.animation_data.action = hero.animation_data.action.copy()
    hero.animation_data.action.name = "Polished"
    found = lengths(save())
    assert sorted(found.values()) == [(0.5, 16), (0.967, 30), (0.967, 30)]
    assert {"Walk", "Polished"} < found.keys()


def test_godot_is_told_which_clips_loop(hero, tmp_path):
    takes, looped = {"Walk": synthetic.points_of(synthetic.walk(3))}, ikgat.Retargeting(loop=True)
    takes["Run_cycle"] = takes["Walk"]
    for retargeting, names in ((looped, ["Walk-loop", "Run_cycle"]), (ikgat.Retargeting(), list(takes))):
        settings = ikgat.Settings(retargeting=retargeting, exporting=ikgat.Exporting("godot"))
        ikgat.export(takes, tmp_path / "out.glb", settings=settings)
        assert list(lengths(tmp_path / "out.glb")) == names


def test_each_take_keeps_its_rate_and_a_library_keeps_its_clips(tmp_path):
    slow, fast = (synthetic.points_of(synthetic.walk(1, fps), fps) for fps in (10, 60))
    ikgat.export({"slow": slow, "fast": fast}, tmp_path / "both.glb")
    assert lengths(tmp_path / "both.glb") == {"slow": (0.9, 10), "fast": (0.983, 60)}
    ikgat.export({"slow": slow}, tmp_path / "first.blend")
    ikgat.export({"fast": fast}, tmp_path / "second.blend", tmp_path / "first.blend")
    ikgat.export({"third": slow}, tmp_path / "all.glb", tmp_path / "second.blend")
    seconds = {name: length for name, (length, _) in lengths(tmp_path / "all.glb").items()}
    assert seconds == {"slow": 0.9, "fast": 0.983, "third": 0.9}


def test_a_vrma_of_an_a_posed_character_plays_its_keys_from_a_t_pose(bake, save, played):
    joints = dict(zip(default_body().roles, default_body().rest, strict=True))
    for role in (f"{side}_{part}" for side in ("left", "right") for part in ("forearm", "hand")):
        joints[role] = joints[role] - (0, 0, abs(joints[role][0]) - 0.18)
    hero = mannequin.add(rigs.rig_of(Body.of(joints)), bpy.context)
    bake()
    hero.pose.bones["LeftArm"].rotation_quaternion = (0.8, 0.6, 0, 0)
    hero.pose.bones["LeftArm"].keyframe_insert("rotation_quaternion", frame=12)
    shown = played(hero, FRAMES)
    path = save("vrma")
    path = path.rename(path.with_suffix(".glb"))
    nodes = {node["name"]: node for node in glb.Model.read(path).document["nodes"]}
    assert "upperChest" not in nodes
    assert rotation.unit(np.array(nodes["leftHand"]["translation"])) == pytest.approx((1, 0, 0), abs=1e-3)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    clips.load(path)
    for number, frame in enumerate(FRAMES):
        bpy.context.scene.frame_set(frame - 1)
        elbow, wrist = (bpy.data.objects[name].matrix_world.translation for name in ("leftLowerArm", "leftHand"))
        assert np.array(wrist - elbow) == pytest.approx(
            (shown["LeftHand"] - shown["LeftForeArm"])[number, :3, 3], abs=2e-3
        )


@pytest.mark.parametrize("suffix", ["glb", "fbx", "vrma"])
def test_a_full_disk_leaves_the_earlier_file_and_the_scene(hero, bake, save, tmp_path, suffix):
    bake()
    (tmp_path / f"hero.{suffix}").write_text("earlier")
    before, limits = (snapshot(), sorted(tmp_path.iterdir())), resource.getrlimit(resource.RLIMIT_FSIZE)
    usual = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
    try:
        with pytest.raises(RuntimeError, match="cannot be written: File too large"):
            save(suffix)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, usual)
    assert (snapshot(), sorted(tmp_path.iterdir())) == before
    assert (tmp_path / f"hero.{suffix}").read_text() == "earlier"


@pytest.mark.parametrize("seed", range(3))
def test_curves_give_what_blender_evaluates_or_leave_it_to_blender(hero, scene, seed):
    random, frames = np.random.default_rng(seed), np.arange(1, 9, 0.5)
    hero.parent, hat = block("Platform", (0, 0, 0)), block("Hat", (0, 0, 0))
    hat.parent, hat.parent_type, hat.parent_bone = hero, "BONE", "Head"
    hat.matrix_parent_inverse = hero.matrix_parent_inverse = Matrix.Rotation(1, 4, "X")
    bpy.ops.object.mode_set(mode="EDIT")
    hero.data.edit_bones["LeftLeg"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    for owner in (hero.parent, hero, hat, *hero.pose.bones):
        owner.rotation_mode = random.choice(["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY"])
        for name in ("location", "scale", "rotation_quaternion", "rotation_axis_angle", "rotation_euler"):
            for frame in (1, 8)[: random.integers(3)]:
                setattr(owner, name, random.uniform(0.6, 1.2, len(getattr(owner, name))))
                owner.keyframe_insert(name, frame=frame)
    hero.data.bones["LeftForeArm"].use_inherit_rotation = False
    hero.pose.bones["RightForeArm"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    targets = [sampling.Target(hat), *(sampling.Target(hero, bone.name) for bone in hero.data.bones)]
    found = list(map(curves.Player(frames).world, targets))
    left = {target.bone for target, each in zip(targets, found, strict=True) if each is None}
    assert left == {"LeftForeArm", "LeftHand", "RightForeArm", "RightHand"}
    for ours, theirs in zip(found, finish(sampling.evaluate(targets, frames, scene)).swapaxes(0, 1), strict=True):
        assert ours is None or np.allclose(ours, theirs, atol=1e-4)


def test_rigify_is_exported_as_its_deform_bones_in_one_hierarchy(bake, save, played):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.context.object
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    bake()
    shown = played(rig, FRAMES)
    rig = reopen(save())
    assert {bone.name for bone in rig.data.bones["root"].children_recursive} == deforming
    assert len(rig.data.bones) == len(deforming) + 1
    assert {"DEF-spine", "DEF-shoulder.L"} < {bone.name for bone in rig.data.bones["DEF-hand.L"].parent_recursive}
    for name, matrices in played(rig, FRAMES).items():
        assert matrices[:, :3, 3] == pytest.approx(shown[name][:, :3, 3], abs=1e-3)


def test_a_clip_of_the_face_alone_is_kept_and_stays_out_of_the_takes(hero, bake, save, tmp_path):
    face = block("Face", (0, 0, 1.6), hero, "Head")
    face.shape_key_add(name="Basis")
    (blink := face.shape_key_add(name="Blink")).data[0].co.z += 0.1
    for frame, blink.value in ((1, 0), (7, 1)):
        blink.keyframe_insert("value", frame=frame)
    data = blink.id_data.animation_data
    data.action.name = "Blink"
    data.nla_tracks.new().strips.new("Blink", 1, data.action)
    data.nla_tracks[0].mute = True
    bake()
    ikgat.export({"Again": synthetic.points_of(synthetic.walk(1))}, out := tmp_path / "again.glb", save())
    found = {c["name"]: c["channels"] for c in glb.Model.read(out).document["animations"]}
    with_face = {name for name, channels in found.items() if any(c["target"]["path"] == "weights" for c in channels)}
    assert found.keys() == {"Again", "Walk", "Blink"}
    assert with_face == {"Blink"}
