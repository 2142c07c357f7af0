from dataclasses import replace

import bpy
import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.addon import compat
from blender_ikgat.addon.scene import skeletons, sources
from blender_ikgat.core import rotation
from blender_ikgat.core.steps import finish

from .scenes import snapshot

FRAMES = np.arange(1.0, 61)


def read(armature):
    return finish(sources.of(armature).read(FRAMES, bpy.context.scene))


def as_blender_plays(empties):
    scene, positions = bpy.context.scene, []
    for frame in FRAMES:
        scene.frame_set(int(frame))
        positions.append([empty.matrix_world.translation.copy() for empty in empties])
    scene.frame_set(1)
    return np.array(positions)


def moving_empty():
    empty = bpy.data.objects.new("Carrier", None)
    bpy.context.scene.collection.objects.link(empty)
    for frame, value in ((1, 0.0), (60, 1.0)):
        empty.location.x = empty.rotation_euler.z = value
        empty.keyframe_insert("location", frame=frame)
        empty.keyframe_insert("rotation_euler", frame=frame)
    return empty


def untouched(empty):
    pass


def parented(empty):
    empty.parent = moving_empty()


def constrained(empty):
    empty.constraints.new("COPY_LOCATION").target = moving_empty()


def driven(empty):
    empty.driver_add("location", 2).driver.expression = "frame / 50"


def on_the_nla(empty):
    empty.animation_data.nla_tracks.new().strips.new("Late", 10, empty.animation_data.action)
    empty.animation_data.action = None


def with_delta(empty):
    empty.delta_location = (1, 2, 3)


def with_modifier(empty):
    compat.playing(empty.animation_data)[0].modifiers.new("NOISE")
    empty.animation_data.action.update_tag()


def muted(empty):
    compat.playing(empty.animation_data)[1].mute = True


def sparse(empty):
    for curve in compat.playing(empty.animation_data):
        for index in range(58, 0, -2):
            curve.keyframe_points.remove(curve.keyframe_points[index])


@pytest.mark.parametrize("hidden", ["shown", "hidden", "excluded"])
@pytest.mark.parametrize(
    "change", [untouched, parented, constrained, driven, on_the_nla, with_delta, with_modifier, muted, sparse]
)
def test_targets_read_as_blender_plays_them(character, change, hidden):
    empties = list(character.ikgat.source.objects)
    for empty in empties[3:6]:
        change(empty)
    wanted = as_blender_plays(empties)
    for each in bpy.data.objects:
        each.hide_viewport = hidden == "hidden" and each != character
    bpy.context.view_layer.layer_collection.children["Mocap"].exclude = hidden == "excluded"
    before = snapshot()
    assert read(character).positions == pytest.approx(wanted, abs=1e-5)
    assert snapshot() == before


def test_the_current_frame_is_read_from_hidden_empties_too(character, walk, scene):
    character.ikgat.source.objects["head"].hide_viewport = True
    scene.frame_set(31)
    assert sources.of(character).now(scene).positions[0] == pytest.approx(walk.positions[30], abs=1e-5)


def test_a_second_take_is_matched_despite_its_numbered_names(character, add_empties, walk):
    character.ikgat.source = add_empties(walk, "Second")
    assert "head.001" in character.ikgat.source.objects
    assert read(character).names == walk.names


@pytest.mark.parametrize("names", ["humanik", "meaningless"])
def test_another_armature_is_a_source(add_armature, add_empties, walk, played, names):
    performer = add_armature(rigs.mannequin_for(), "Performer")
    if names == "meaningless":
        for number, bone in enumerate(performer.data.bones):
            bone.name = f"b{number}"
    performer.ikgat.source = add_empties(walk)
    bpy.ops.ikgat.bake()
    hand = played(performer)[skeletons.of(performer).roles["left_hand"]]
    performer.hide_viewport = True
    armature = add_armature()
    armature.ikgat.source = performer.ikgat.source
    armature.ikgat.source_armature = performer
    assert armature.ikgat.source is None and read(armature).kind == "skeleton"
    bpy.ops.ikgat.bake()
    assert played(armature)["left_hand"][:, :3, 3] == pytest.approx(hand[:, :3, 3], abs=0.03)


def test_any_object_or_bone_can_be_assigned_by_hand(character, add_armature, scene):
    other, carrier = add_armature(name="Prop"), moving_empty()
    other.location = (1, 0, 0)
    points = character.ikgat.points
    points.left_wrist.object = carrier
    points.head.object, points.head.bone = other, "neck"
    points.left_toe.use = False
    source, found = sources.of(character), read(character)
    matched = source.matched()
    assert (matched["left_wrist"], matched["head"], matched["neck"]) == ("Carrier", "neck'", "neck")
    assert "left_toe" not in matched
    assert found.positions[-1, found.names.index("Carrier")] == pytest.approx((1, 0, 0))
    assert found.positions[0, found.names.index("neck'")] == pytest.approx((1, 0, 1.49))
    points.head.bone = "gone"
    assert "'Prop' has no bone 'gone'" in sources.of(character).fault
    points.head.object, points.head.bone = None, ""
    scene.collection.objects.unlink(carrier)
    assert "'Carrier', the point for left_wrist, has been deleted" in sources.of(character).fault


def test_assigned_objects_alone_make_a_source(character, walk, played):
    empties, character.ikgat.source = list(character.ikgat.source.objects), None
    for number, empty in enumerate(empties):
        getattr(character.ikgat.points, empty.name).object = empty
        empty.name = f"Thing {number * 7 % 22}"
    bpy.ops.ikgat.bake()
    assert played(character)["left_hand"][:, :3, 3] == pytest.approx(
        walk.positions[:, walk.names.index("left_wrist")], abs=0.04
    )


def test_orientations_count_for_trackers_and_not_for_a_whole_body(add_armature, add_empties, walk):
    turn = rotation.about(np.array([0, 0, 1.0]), np.linspace(0, 1, 60))
    devices = ("head", "left_wrist", "right_wrist")
    whole = replace(walk, turns=dict.fromkeys(devices, turn))
    armature = add_armature()
    armature.ikgat.source = add_empties(whole)
    assert not read(armature).turns
    armature.ikgat.source = add_empties(
        replace(whole, names=devices, positions=walk.positions[:, [walk.names.index(name) for name in devices]])
    )
    armature.ikgat.source.objects[0].scale = (3, 2, 1)
    assert read(armature).turns["head"] == pytest.approx(turn, abs=1e-5)


def test_a_rigify_rig_in_ik_mode_is_a_source(add_armature, scene):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    performer = bpy.data.objects["rig"]
    performer.pose.bones["hand_ik.L"].location = (0.1, -0.2, 0.1)
    bpy.context.view_layer.update()
    armature = add_armature()
    armature.ikgat.source_armature = performer
    source = sources.of(armature)
    points = source.now(scene)
    wrist = points.positions[0, points.names.index(source.matched()["left_wrist"])]
    assert wrist == pytest.approx(performer.pose.bones["DEF-hand.L"].head[:], abs=1e-3)
    assert rotation.length(wrist - performer.pose.bones["hand_fk.L"].head) > 0.1
