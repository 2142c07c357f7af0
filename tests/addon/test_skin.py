"""Measuring a character's skin from meshes as people really make them."""

import bpy
import numpy as np
import pytest

from blender_ikgat.addon.scene import armature as armatures
from blender_ikgat.core.skeleton import Rig, default_body
from blender_ikgat.fitting.skin import sampling
from tests.addon import scenes

BODY = default_body()
FAT = sampling.mannequin(BODY, {"hips": 1.9, "spine": 2.2, "chest": 1.5})


def add_mesh(armature, points, weights, name="Body", faces=()):
    mesh = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    mesh.data.from_pydata(np.asarray(points).tolist(), [], faces)
    for bone, shares in weights.items():
        mesh.vertex_groups.new(name=bone).add(np.flatnonzero(shares).tolist(), 1.0, "REPLACE")
    mesh.modifiers.new("Armature", "ARMATURE").object = armature
    bpy.context.scene.collection.objects.link(mesh)
    return mesh


def extent(armature):
    points = armatures.for_baking(armature, {}).skin.points
    return np.array([points.min(0), points.max(0)])


def hand_spread(armature):
    left, right = (scenes.heads(armature, hand, range(1, 60, 6)) for hand in ("left_hand", "right_hand"))
    return (left - right)[:, 0].mean()


def test_a_bake_fits_the_skin_unless_it_is_told_not_to(character):
    add_mesh(character, FAT.points, FAT.weights)
    bpy.ops.ikgat.bake()
    fitted = hand_spread(character)
    character.ikgat.retargeting.fit_skin = False
    bpy.ops.ikgat.bake()
    assert fitted > hand_spread(character) + 0.06


def test_hair_capes_and_props_are_no_part_of_the_body(add_armature):
    names, parents = (*BODY.roles, "Hair.001", "Bone.017"), (*BODY.parents, BODY.index("head"), 0)
    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, 3] = [*BODY.rest, (0, 0.1, 1.7), (0, 0.2, 0.9)]
    armature = add_armature(Rig(names, parents, rest))
    add_mesh(armature, FAT.points, FAT.weights)
    bare, line = extent(armature), np.linspace(0, 1, 5)[:, None]
    add_mesh(armature, (0, 0.2, 1.7) + line * (0, 0, 0.2), {"Hair.001": line}, "Extra")
    add_mesh(armature, (0, 0.3, 1.0) + line * (0, 0.1, 0.4), {"chest": line}, "Cape")
    add_mesh(armature, (0, 1.0, 0.9) + line * (0, 1, 0), {"Bone.017": line}, "Unnamed")
    add_mesh(armature, line + np.array([0, 0, 3]), {"Shrinkwrap": line}, "Unweighted")
    assert extent(armature) == pytest.approx(bare, abs=0.01)


def test_a_mirrored_half_is_a_whole_body_and_the_scene_is_left_as_it_was(add_armature):
    armature, half = add_armature(), FAT.points[:, 0] >= 0
    mesh = add_mesh(armature, FAT.points[half], {role: own[half] for role, own in FAT.weights.items()})
    mesh.modifiers.new("Mirror", "MIRROR")
    mesh.modifiers.move(1, 0)
    armature.pose.bones["hips"].location.y = 1
    before, skin = scenes.snapshot(), armatures.for_baking(armature, {}).skin
    assert scenes.snapshot() == before
    assert skin.points[skin.weights["right_hand"] > 0.5, 0].max() < -0.7
    assert skin.points[:, 2].max() == pytest.approx(FAT.points[:, 2].max(), abs=0.02)


def test_subdivision_rounds_a_coarse_cage_and_an_edit_is_measured_again(add_armature):
    armature = add_armature()
    cube = np.stack(np.meshgrid(*[(-0.3, 0.3)] * 3, indexing="ij"), -1).reshape(-1, 3) + BODY.rest[BODY.index("head")]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4)]  # With a hole.
    mesh = add_mesh(armature, cube, {"head": np.ones(8)}, faces=faces)
    assert armatures.for_baking(armature, {}).skin is armatures.for_baking(armature, {}).skin
    assert extent(armature)[1, 0] == pytest.approx(0.3)
    mesh.modifiers.new("Subdivision", "SUBSURF").levels = 6
    assert 0.2 < extent(armature)[1, 0] < 0.295


@pytest.mark.parametrize("weights", [{}, {"hips": np.zeros(len(FAT.points))}, {"head": np.arange(len(FAT.points)) < 2}])
def test_a_mesh_with_no_weights_or_hardly_any_bakes(character, weights):
    add_mesh(character, FAT.points, weights)
    assert bpy.ops.ikgat.bake() == {"FINISHED"}
    assert np.isfinite(scenes.curves(character, "left_upper_arm", "rotation_quaternion")).all()


def test_bones_that_constraints_move_count_as_the_part_that_they_lie_along(add_armature):
    armature = add_armature()
    bpy.ops.object.mode_set(mode="EDIT")
    bone = armature.data.edit_bones.new("Bone")
    bone.head, bone.tail = (BODY.rest[BODY.index(role)] for role in ("left_forearm", "left_hand"))
    bone.parent = armature.data.edit_bones["hips"]
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.pose.bones["Bone"].constraints.new("COPY_TRANSFORMS")
    add_mesh(armature, FAT.points, {"Bone" if role == "left_forearm" else role: w for role, w in FAT.weights.items()})
    skin = armatures.for_baking(armature, {"left_forearm": "left_forearm"}).skin
    assert skin.points[skin.weights["left_forearm"] > 0.5, 0].mean() == pytest.approx(0.6, abs=0.03)
