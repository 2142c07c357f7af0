from dataclasses import replace

import bpy
import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.addon.actions import keys, output
from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.core import rotation
from blender_ikgat.core.roles import both
from blender_ikgat.core.skeleton import FORWARD, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.fitting import retarget
from tests.rigs.takes import contorted, still
from tools import synthetic

SPINE = {"hips": "", "spine": ".001", "spine1": ".002", "chest": ".003", "neck": ".004", "head": ".006"}
DEFORMERS = {role: f"DEF-spine{number}" for role, number in SPINE.items()} | {
    f"{side}_{part}": f"DEF-{part}.{side[0].upper()}"
    for side in ("left", "right")
    for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")
}


@pytest.fixture(scope="module")
def generated_file(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    path = str(tmp_path_factory.mktemp("rigify") / "rig.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    return path


@pytest.fixture
def rigify(generated_file):
    """As generated: every limb is in IK mode."""
    bpy.ops.wm.open_mainfile(filepath=generated_file)
    bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    return bpy.data.objects["rig"]


def perform(armature, pose_for, held=None, **settings):
    """Key the pose that `pose_for` gives for the rig's body, with other values `held` for some data paths."""
    rig, settings = rigs.recognise(armatures.read(armature)), Retargeting(lock_feet=False, **settings)
    pose = pose_for(rigs.body_of(rig))
    motion = retarget(pose, synthetic.landmarks_of(pose), rig, settings)
    pose, motion = rigs.pose_of(rig, motion), armatures.finish(armature, rig, motion, settings)
    constants = armatures.constants(armature, rig, motion) | (held or {})
    channels = [*keys.channels(armature, motion, 1.0 + np.arange(len(pose))), *keys.held(constants, 1)]
    output.activate(armature, finish(keys.new_action("Take", armature, channels)))
    assert not motion.notes
    return pose


def miss(pose, matrices, roles=DEFORMERS):
    joints = pose.positions()
    return max(np.abs(matrices[DEFORMERS[role]][:, :3, 3] - joints[:, pose.body.index(role)]).max() for role in roles)


def test_the_deforming_bones_do_what_the_pose_says(rigify, played):
    rigify.pose.bones["chest"].rotation_quaternion = (1, 0.3, 0, 0)
    rigify.rotation_euler.z, rigify.location.x = 1, 2
    bpy.context.view_layer.update()
    pose = perform(rigify, contorted)
    matrices = played(rigify, range(1, 6))
    assert miss(pose, matrices) < 0.001
    for role in ("head", "left_hand"):
        rest = np.array(rigify.data.bones[DEFORMERS[role]].matrix_local)[:3, :3]
        turns = matrices[DEFORMERS[role]][:, :3, :3] @ rest.T
        assert np.degrees(rotation.distance(turns, pose.turns[:, pose.body.index(role)])).max() < 0.3


def test_hands_overhead_on_a_rig_left_in_ik_mode(rigify, add_empties, played):
    pose = still(default_body(), 10)
    for (upper, lower, hand), sign in zip(pose.body.limbs[:2], (1, -1), strict=True):
        pose.turns[:, [upper, lower, hand]] = rotation.about(FORWARD, sign * np.linspace(0, 1.4, 10))[:, None]
    rigify.ikgat.source = add_empties(synthetic.points_of(pose))
    assert bpy.ops.ikgat.bake() == {"FINISHED"}
    heights = {name: matrices[0, 2, 3] for name, matrices in played(rigify, [10]).items()}
    assert min(heights["DEF-hand.L"], heights["DEF-hand.R"]) > heights["DEF-spine.006"] + 0.2


@pytest.mark.parametrize("root_motion", ["hips", "root"])
def test_keyed_ik_controls_give_the_same_pose_when_switched_to(rigify, played, root_motion):
    in_ik = {f'pose.bones["{limb}_parent.{side}"]["IK_FK"]': 0.0 for limb in ("upper_arm", "thigh") for side in "LR"}

    def walk(body):
        pose = synthetic.walk(1, body=body, heading=1)
        return replace(pose, hips=pose.hips + 1)

    pose = perform(rigify, walk, in_ik, rigify_ik=True, root_motion=root_motion)
    matrices = played(rigify, range(1, 31))
    assert miss(pose, matrices, both("hand", "foot", "toe")) < 0.001
    # Rigify's IK shortens a limb by a percent or so as it bends, which draws knees and elbows in.
    assert miss(pose, matrices) < 0.03


def test_hold_switches_to_fk_without_an_action(rigify):
    armatures.hold(rigify)
    rigify.pose.bones["upper_arm_fk.L"].rotation_quaternion = (1, 0.5, 0, 0)
    bpy.context.view_layer.update()
    assert (rigify.pose.bones["DEF-hand.L"].head - rigify.pose.bones["hand_fk.L"].head).length < 1e-4
