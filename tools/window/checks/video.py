"""A video in a real window: drop it and press Esc, drop it again and wait, and show the footage.

$VIDEO may name another video. onnxruntime for this Blender's Python comes from the wheels that `make window` fetches.
"""

from __future__ import annotations

import os
import threading
import time
from pathlib import Path

import bpy

from blender_ikgat.addon import modal
from blender_ikgat.addon.operators.base import character
from blender_ikgat.addon.video import footage
from tools.extension import CHECKOUT
from tools.window.driver import Waits, Window


def script(window: Window) -> Waits:
    window.use_onnxruntime()
    yield from window.sidebar()
    yield from _drop(window)
    yield from window.press("ESC")
    assert not modal.progress and not bpy.data.collections[1:], "Esc leaves nothing behind"

    yield from _drop(window)
    yield from window.screenshot("video_1_tracking")
    assert threading.active_count() == 1, "no thread runs beside Blender's"
    while modal.progress or not ((armature := character(bpy.context)) and footage.filmed(armature)):
        yield 0.2
    yield from window.screenshot("video_2_baked")

    with window.in_view():
        bpy.ops.ikgat.show_footage("INVOKE_DEFAULT")
    while modal.progress:
        yield 0.2
    scene = bpy.context.scene
    for share in (0.5, 0.95):
        scene.frame_set(round(scene.frame_end * share))
        yield from window.screenshot(f"video_3_footage_{share:.0%}")
    assert footage.views()
    with window.in_view():
        bpy.ops.ikgat.show_footage()
    assert not footage.views(), "a second click leaves the camera"


def _drop(window: Window) -> Waits:
    path, started = Path(os.environ.get("VIDEO") or CHECKOUT / "examples/walk.mp4"), time.monotonic()
    with window.in_view():
        bpy.ops.ikgat.capture_video(directory=str(path.parent), files=[{"name": path.name}])
    while any(share < 0.1 for share, _ in modal.progress.values()) or time.monotonic() - started < 0.5:
        yield 0.1
