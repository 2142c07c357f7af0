"""Ways to look at the scene that several test files share."""

import bpy
import numpy as np

from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import keys


def snapshot():
    """Whatever a failed or cancelled operation might leave changed."""
    scene, kinds = bpy.context.scene, ("objects", "actions", "collections", "scenes", "meshes", "curves", "materials")
    return {
        "blocks": {kind: [(b.name, b.users) for b in getattr(bpy.data, kind)] for kind in (*kinds, "armatures")},
        "frames": (scene.frame_start, scene.frame_end, scene.frame_current, scene.timeline_markers.keys()),
        "active": repr(bpy.context.view_layer.objects.active),
        "playing": [repr(each.animation_data and each.animation_data.action) for each in bpy.data.objects],
        "poses": [np.array([b.matrix_basis for b in each.pose.bones]).tolist() for each in scene.objects if each.pose],
    }


def curves(armature, bone, channel):
    """(K, C) the keyed values of one of a bone's channels in the active action."""
    path = armature.pose.bones[bone].path_from_id(channel)
    found = [curve for curve in compat.playing(armature.animation_data) if curve.data_path == path]
    return np.array([keys.read(curve)[:, 1] for curve in found], float).T


def keyed_bones(armature):
    return {curve.group.name for curve in compat.playing(armature.animation_data)}


def reopen(path):
    """Save the file and open it again. Gives the active object."""
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.view_layer.objects.active


def heads(armature, bone, frames):
    """(T, 3) where a bone starts in the world."""
    steps = map(bpy.context.scene.frame_set, frames)
    return np.array([armature.matrix_world @ armature.pose.bones[bone].head for _ in steps])


def keyed_range(armature):
    return tuple(armature.ikgat.takes[armature.ikgat.current].action.frame_range)
