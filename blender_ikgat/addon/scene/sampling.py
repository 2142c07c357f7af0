"""Where objects and bones are over time: from their curves where those tell all, and else as Blender evaluates them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ...core.rotation import Array
from ...core.steps import Steps
from .. import compat
from ..actions import keys

FRAMES_A_STEP = 100


class Target(NamedTuple):
    """An object, or one of its bones."""

    object: bpy.types.Object
    bone: str = ""

    def matrix(self) -> Array:
        """(4, 4) in the world, as last evaluated."""
        world = self.object.matrix_world
        return np.array(world @ self.object.pose.bones[self.bone].matrix if self.bone else world)


def curves_of(owner: bpy.types.Object, path: str) -> dict[int, bpy.types.FCurve]:
    """The curves that play on one of `owner`'s properties, by component."""
    return {
        curve.array_index: curve
        for curve in compat.playing(owner.animation_data)
        if curve.data_path == path and not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))
    }


def sample(curve: bpy.types.FCurve, frames: Array) -> Array:
    """The curve's values at `frames`."""
    if len(curve.keyframe_points) >= len(frames) and not curve.modifiers:
        pairs = keys.read(curve)
        slack = 1e-3 + 3e-7 * np.abs(frames[[0, -1]]).max()  # A key's frame is a float32.
        first = int(np.searchsorted(pairs[:, 0], frames[0] - slack))
        pairs = pairs[first : first + len(frames)]
        if len(pairs) == len(frames) and np.abs(pairs[:, 0] - frames).max() < slack:
            return pairs[:, 1]
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def is_plain(target: Target) -> bool:
    """Whether nothing places `target` but its own location and the curves on it."""
    owner, data = target.object, target.object.animation_data
    if target.bone or owner.parent or owner.constraints or owner.rigid_body:
        return False
    if owner.delta_location.length or curves_of(owner, "delta_location"):
        return False
    return data is None or not (
        data.drivers or data.nla_tracks or data.action_influence != 1 or data.action_blend_type != "REPLACE"
    )


def locations(owner: bpy.types.Object, frames: Array) -> Array:
    """(T, 3) where a plain object is."""
    track = np.tile(owner.location[:], (len(frames), 1))
    for axis, curve in curves_of(owner, "location").items():
        track[:, axis] = sample(curve, frames)
    return track


def evaluate(targets: Sequence[Target], frames: Array, scene: bpy.types.Scene) -> Steps[Array]:
    """(T, N, 4, 4) world matrices, whatever moves the targets and even if they are hidden or excluded."""
    matrices = np.empty((len(frames), len(targets), 4, 4), np.float32)
    with _followers(targets, scene) as (stage, followers):
        for index, frame in enumerate(frames.tolist()):
            if index % FRAMES_A_STEP == 0:
                yield index / len(frames)
            stage.frame_set(int(frame // 1), subframe=frame % 1)
            evaluated = followers.evaluated_get(stage.view_layers[0].depsgraph)
            evaluated.objects.foreach_get("matrix_world", matrices[index].ravel())
    return matrices.swapaxes(-1, -2)  # Blender stores columns first.


def current(targets: Sequence[Target], scene: bpy.types.Scene) -> Array:
    """(N, 4, 4) world matrices now. A plain object that is hidden or excluded is placed by its curves."""
    matrices = np.array([target.matrix() for target in targets], float)
    for matrix, target in zip(matrices, targets, strict=True):
        if not target.object.visible_get() and is_plain(target):
            matrix[:3, 3] = locations(target.object, np.array([scene.frame_current_final]))
    return matrices


@contextmanager
def _followers(
    targets: Sequence[Target], scene: bpy.types.Scene
) -> Iterator[tuple[bpy.types.Scene, bpy.types.Collection]]:
    """A scene of empties that copy the targets.

    Stepping it evaluates the targets and what they depend on, visible or not, and nothing else: no skinned mesh
    slows it, and the user's scene stays on its frame.
    """
    stage, followers = bpy.data.scenes.new(".IK-GAT"), bpy.data.collections.new(".IK-GAT")
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.collection.children.link(followers)
        for target in targets:
            follower = bpy.data.objects.new(".IK-GAT", None)
            followers.objects.link(follower)
            copy = follower.constraints.new("COPY_TRANSFORMS")
            copy.target, copy.subtarget = target.object, target.bone
        yield stage, followers
    finally:
        bpy.data.batch_remove([stage, followers, *followers.objects])
