import math

import bpy
import numpy as np
import pytest

from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import keys, timeline
from blender_ikgat.core import rotation

from .scenes import curves, keyed_bones


@pytest.fixture
def nod(character):
    """The user's own action, which moves the head by a channel that no bake keys."""
    head = character.pose.bones["head"]
    head.location = (0, 0.5, 0)
    head.keyframe_insert("location", frame=1)
    head.keyframe_insert("location", frame=90)
    action = character.animation_data.action
    action.name = "Nod"
    return action


def baked_actions():
    return [action.name for action in bpy.data.actions if action.name.startswith("Mocap")]


def test_the_earlier_action_survives_saving(character, nod, tmp_path):
    bpy.ops.ikgat.bake()
    bpy.ops.ikgat.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert [keys.read(curve).tolist() for curve in compat.curves(bpy.data.actions["Nod"])][1] == [[1, 0.5], [90, 0.5]]
    assert len(baked_actions()) == 2


def test_a_range_can_be_baked_to_another_start(character, played):
    bpy.ops.ikgat.bake()
    wanted = played(character, range(11, 41))["left_forearm"][:, :3, 3]
    output = character.ikgat.output
    output.use_range, output.frame_start, output.frame_end = True, 11, 40
    bpy.ops.ikgat.bake()
    assert tuple(character.animation_data.action.frame_range) == (11, 40)
    output.use_start, output.start = True, 101
    bpy.ops.ikgat.bake()
    assert tuple(character.animation_data.action.frame_range) == (101, 130)
    assert played(character, range(101, 131))["left_forearm"][:, :3, 3] == pytest.approx(wanted, abs=0.01)


def test_only_the_chosen_bones_are_keyed(character):
    keyed = {}
    for bone in character.pose.bones:
        compat.select(bone, bone.name == "left_forearm")
    for choice in ("all", "upper_body", "lower_body", "selected"):
        character.ikgat.output.bones = choice
        bpy.ops.ikgat.bake()
        keyed[choice] = keyed_bones(character)
    assert keyed["selected"] == {"left_forearm"}
    assert {"hips", "left_shin"} <= keyed["lower_body"] and {"chest", "right_hand"} <= keyed["upper_body"]
    assert keyed["lower_body"] ^ keyed["upper_body"] == keyed["all"]
    compat.select(character.pose.bones["left_forearm"], False)
    with pytest.raises(RuntimeError, match="None of the selected bones"):
        bpy.ops.ikgat.bake()


def strips(armature):
    return [strip for track in armature.animation_data.nla_tracks if not track.mute for strip in track.strips]


def test_a_take_has_one_strip_over_the_users_action_and_holds_its_last_pose(character, nod, played):
    character.ikgat.output.destination = "nla"
    for _ in range(3):
        bpy.ops.ikgat.bake()
    assert [track.strips[0].action.name for track in character.animation_data.nla_tracks] == ["Nod", "Mocap"]
    matrices = played(character, [10, 50, 60, 80])
    assert rotation.length(matrices["head"][:, :3, 3] - matrices["neck"][:, :3, 3]) == pytest.approx(0.09, abs=0.002)
    assert matrices["hips"][1, 1, 3] < matrices["hips"][0, 1, 3] - 1
    assert matrices["hips"][3] == pytest.approx(matrices["hips"][2])


@pytest.mark.parametrize("first", ["new_action", "nla"])
def test_an_unedited_bake_is_replaced(character, played, scene, tmp_path, first):
    character.ikgat.output.destination = first
    bpy.ops.ikgat.bake()
    before = played(character, [30])["left_hand"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    armature = bpy.context.view_layer.objects.active
    armature.ikgat.output.destination, armature.ikgat.retargeting.arm_spacing = "replace", 30
    armature.ikgat.output.use_range, armature.ikgat.output.frame_end = True, 45
    bpy.ops.ikgat.bake()
    assert baked_actions() == ["Mocap"]
    assert played(armature, [30])["left_hand"][0, 0, 3] > before[0, 0, 3] + 0.1
    assert [(s.frame_start, s.frame_end, s.scale) for s in strips(armature)] == [(1, 45, 1)] * (first == "nla")


def test_a_shared_bake_is_kept(character):
    character.ikgat.output.destination = "replace"
    bpy.ops.ikgat.bake()
    bpy.context.scene.collection.objects.link(character.copy())
    bpy.ops.ikgat.bake()
    assert len(baked_actions()) == 2
    assert any("so it was kept" in note.text for note in character.ikgat.report.notes)


def test_the_users_action_is_never_replaced(character, nod):
    character.ikgat.output.destination = "replace"
    bpy.ops.ikgat.bake()
    assert nod.use_fake_user and len(compat.curves(nod)) == 3 and character.animation_data.action != nod


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_reduced_keys_stay_within_the_tolerances(character, played, mode):
    def local(matrices, bone):
        return np.linalg.inv(matrices[bone.parent.name]) @ matrices[bone.name] if bone.parent else matrices[bone.name]

    def count():
        return sum(len(curve.keyframe_points) for curve in compat.playing(character.animation_data))

    for bone in character.pose.bones:
        bone.rotation_mode = mode
    bpy.ops.ikgat.bake()
    full, keys_in_full, output = played(character), count(), character.ikgat.output
    output.reduce, output.angle, output.distance = True, math.radians(3), 0.005
    bpy.ops.ikgat.bake()
    reduced = played(character)
    assert count() < 0.6 * keys_in_full
    assert rotation.length(reduced["hips"][:, :3, 3] - full["hips"][:, :3, 3]).max() <= 0.005
    for bone in character.pose.bones:
        assert rotation.distance(local(full, bone)[:, :3, :3], local(reduced, bone)[:, :3, :3]).max() <= output.angle


def test_an_offset_turns_its_bone(character, played):
    bpy.ops.ikgat.bake()
    before = played(character)["head"][:, :3, :3]
    bpy.ops.ikgat.add_offset()
    character.ikgat.offsets[0].turn = (0, 0, math.radians(20))
    bpy.ops.ikgat.bake()
    assert np.degrees(rotation.distance(before, played(character)["head"][:, :3, :3])) == pytest.approx(20, abs=0.1)
    bpy.ops.ikgat.remove_offset(index=0)
    assert not character.ikgat.settings().retargeting.offsets


def test_contacts_are_listed_and_edits_to_them_are_baked(character, played):
    settings = character.ikgat
    bpy.ops.ikgat.bake()
    assert not settings.edit_contacts and {contact.foot for contact in settings.contacts} == {"left_foot", "right_foot"}
    stance = next(c for c in settings.contacts if c.foot == "left_foot" and c.start > 20)
    assert (stance.start, stance.end) == pytest.approx((34, 54), abs=3)
    for curve in (compat.playing(empty.animation_data)[0] for empty in settings.source.objects):
        curve.keyframe_points.foreach_set("co", (keys.read(curve) + np.outer(np.arange(60), (0, 0.003))).ravel())

    def drift():
        bpy.ops.ikgat.bake()
        return np.ptp(played(character, range(38, 50))["left_toe"][:, 0, 3])

    stance.start, stance.end = 36, 52
    assert settings.edit_contacts and drift() < 0.005
    settings.active_contact = list(settings.contacts).index(stance)
    bpy.ops.ikgat.remove_contact()
    assert drift() > 0.025
    bpy.context.scene.frame_set(38)
    bpy.ops.ikgat.add_contact()
    assert drift() < 0.01


def test_doubtful_frames_are_marked_on_the_timeline(character, scene):
    scene.timeline_markers.new("Mine", frame=3)
    wrist = character.ikgat.source.objects["left_wrist"]
    for frame, value in ((1, 1.0), (20, 1.0), (21, 0.0), (30, 0.0), (31, 1.0)):
        wrist["confidence"] = value
        wrist.keyframe_insert('["confidence"]', frame=frame)
    character.ikgat.output.use_start, character.ikgat.output.start = True, 101
    bpy.ops.ikgat.bake()
    bpy.ops.ikgat.bake()
    mine, mark = scene.timeline_markers
    assert (mine.name, mark.frame) == ("Mine", 121) and mark.name.startswith(f"{timeline.MARK}left ")
    assert np.isfinite(curves(character, "left_forearm", "rotation_quaternion")).all()
