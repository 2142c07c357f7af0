"""The manual's walk-through in a real window: drop a video, cut three clips, join two, key a hand and export a GLB.

$VIDEO may name a recording in which the performer walks, stops, stands and walks on.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from blender_ikgat.addon import compat, modal
from blender_ikgat.addon.actions import take_list
from blender_ikgat.addon.operators.base import character
from blender_ikgat.addon.panels import editing
from blender_ikgat.formats import glb
from tools.window.driver import CHECKOUT, Waits, Window

CUTS = {"Idle": (0.27, 0.47, True), "Walk": (0.58, 1.0, True), "Stop": (0.0, 0.4, False)}
"""Each clip's start and end as shares of the recording, and whether it loops."""


def script(window: Window) -> Waits:
    window.use_onnxruntime()
    window.open_panel(editing.IKGAT_PT_editing)
    bpy.context.scene.render.fps = 30
    yield from window.sidebar()
    path = Path(os.environ.get("VIDEO") or CHECKOUT / "examples/walk.mp4")
    with window.in_view():
        bpy.ops.ikgat.capture_video(directory=str(path.parent), files=[{"name": path.name}])
    while modal.progress or not ((armature := character(bpy.context)) and take_list.clips(armature)):
        yield 0.5
    for name in CUTS:
        yield from _cut(window, armature.ikgat, name)
    yield from _join(window, armature)
    yield from _key_a_hand(window, armature)
    armature.ikgat.active_take = 0
    with window.in_view():
        bpy.ops.ikgat.delete_take()
        bpy.ops.ikgat.export(filepath=str(window.out / "move_set.glb"))
    names = [clip["name"] for clip in glb.Model.read(window.out / "move_set.glb").document["animations"]]
    assert sorted(names) == sorted([*CUTS, "Walk + Stop"]), names


def _cut(window: Window, settings: Any, name: str) -> Waits:
    scene, (*shares, loop), settings.active_take = bpy.context.scene, CUTS[name], 0
    scene.use_preview_range, (first, last) = True, (1 + round(share * (scene.frame_end - 1)) for share in shares)
    scene.frame_preview_end, scene.frame_preview_start = last, first
    _look(window, settings.id_data, (first + last) // 2)
    yield from window.move(*_dialog_place(window))
    with window.in_view():
        bpy.ops.ikgat.cut_clip("INVOKE_DEFAULT", True, name=name, loop=loop)
    yield from window.screenshot(f"move_set_1_cut_{name}")
    yield from _confirm(window)
    start, end = take_list.clips(settings.id_data)[-1].action.frame_range[:]
    assert take_list.title(take_list.current(settings)) == name and first <= start < end <= last, "the clip is cut"


def _join(window: Window, armature: Any) -> Waits:
    with window.in_view():
        bpy.ops.ikgat.join_takes("INVOKE_DEFAULT", True, first=2, second=3)
    yield from window.screenshot("move_set_2_join")
    yield from _confirm(window)
    hips = [_head(armature, "Hips", frame) for frame in range(1, bpy.context.scene.frame_end + 1)]
    assert len(armature.ikgat.takes) == 5 and np.linalg.norm(np.diff(hips, axis=0), axis=1).max() < 0.08, "no jump"


def _key_a_hand(window: Window, armature: Any) -> Waits:
    """Turn the forearm and press I, as an animator does."""
    _look(window, armature, frame := bpy.context.scene.frame_end - 5)
    with window.in_view():
        bpy.ops.object.mode_set(mode="POSE")
    compat.select(forearm := armature.pose.bones["RightForeArm"], True)
    plain = _head(armature, "RightHand", frame)
    yield 0.2
    forearm.rotation_quaternion @= Quaternion((1, 0, 0), 1.2)
    yield from window.move(300, 500)
    yield from window.press("I")
    keyed = _head(armature, "RightHand", frame)
    assert np.linalg.norm(keyed - plain) > 0.1, "the key is set"
    with window.in_view():
        bpy.ops.ikgat.bake("INVOKE_DEFAULT")
    yield from _finished()
    assert np.allclose(_head(armature, "RightHand", frame), keyed, atol=1e-4), "the key outlasts a bake"
    yield from window.screenshot("move_set_3_keyed")


def _head(armature: Any, bone: str, frame: int) -> Any:
    bpy.context.scene.frame_set(frame)
    return np.array(armature.matrix_world @ armature.pose.bones[bone].head)


def _look(window: Window, armature: Any, frame: int) -> None:
    """At the character on that frame, with room for a dialog beside it."""
    view, angles = window.region().data, Euler((1.4, 0, 0.5))
    view.view_rotation, view.view_distance = angles.to_quaternion(), 4.2
    view.view_location = _head(armature, "Hips", frame) + np.array(angles.to_matrix().col[0]) * 0.95


def _dialog_place(window: Window) -> tuple[int, int]:
    sidebar = window.region("UI")
    return sidebar.x - 130, sidebar.y + sidebar.height - 260


def _confirm(window: Window) -> Waits:
    yield from window.press("RET")
    yield from _finished()


def _finished() -> Waits:
    yield 0.5
    while modal.progress:
        yield 0.2
