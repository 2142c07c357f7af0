"""Live mode in a real window: Blender's own timer follows a stream and the timeline, calibrates and records."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

from blender_ikgat import live, rigs
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.addon.live import panels, running
from blender_ikgat.core.skeleton import default_body
from blender_ikgat.estimators.vr.tracking import t_pose, worn_by
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tools import synthetic
from tools.plain_csv import write_csv
from tools.window.driver import Waits, Window


def script(window: Window) -> Waits:
    for panel in panels.CLASSES:  # Open them.
        bpy.utils.unregister_class(panel)
        panel.bl_options = set()
        bpy.utils.register_class(panel)
    with window.in_view():
        mannequin.add(rigs.mannequin_for(), bpy.context)
    view = window.region().data
    view.view_location, view.view_distance = (0.4, -0.8, 0.9), 4.0
    view.view_rotation = Euler((1.4, 0, 0.9)).to_quaternion()
    yield from window.sidebar()
    with tempfile.TemporaryDirectory() as folder:
        yield from _stream(window, Path(folder))
        yield from _timeline(window, Path(folder))


def _joint(bone: str) -> np.ndarray:
    return np.array(bpy.data.objects["Mannequin"].pose.bones[bone].head)


def _stream(window: Window, folder: Path) -> Waits:
    armature, walk = bpy.data.objects["Mannequin"], worn_by(synthetic.walk(1.0))
    with live.Listener(0) as probe:
        armature.ikgat_live.input, armature.ikgat_live.port, armature.ikgat_live.countdown = "osc", probe.port, 1
    with window.in_view():
        bpy.ops.ikgat.record()
    yield from window.screenshot("live_1_waiting")
    with live.Sender(to_landmarks(walk, Reading()), "vmc", probe.port) as sender:
        for frame in range(30):
            sender.send(frame)
            yield 1 / 30
        yield from window.screenshot("live_2_recording")
    assert np.allclose(_joint("Head"), walk.positions[-1, 0], atol=0.05), "the timer follows the stream"
    with window.in_view():
        bpy.ops.ikgat.stop_live()
    assert np.ptp(armature.animation_data.action.frame_range[:]) > 15, "Stop makes a baked take"

    armature.ikgat.solving.calibration, user = str(folder / "user.json"), worn_by(t_pose(default_body()))
    with live.Sender(to_landmarks(replace(user, positions=0.8 * user.positions), Reading()), port=probe.port) as sender:
        with window.in_view():
            bpy.ops.ikgat.start_live()
            bpy.ops.ikgat.calibrate()
        for _ in range(40):
            sender.send(0)
            yield 0.05
        yield from window.screenshot("live_3_calibrated")
    assert abs(_joint("Head")[2] - 1.58) < 0.01, "the countdown ends in a calibration"
    with window.in_view():
        bpy.ops.ikgat.stop_live()
    armature.ikgat.solving.calibration, armature.ikgat_live.input = "", "scene"


def _timeline(window: Window, folder: Path) -> Waits:
    with window.in_view():
        bpy.ops.ikgat.import_points(
            filepath=str(write_csv(synthetic.points_of(synthetic.walk(4.0)), folder / "walk.csv"))
        )
        bpy.data.objects["Mannequin"].ikgat.source = bpy.data.collections["walk"]
        bpy.ops.ed.undo_push(message="Ready")
        bpy.ops.ikgat.start_live()
        bpy.ops.screen.animation_play()
    while bpy.context.scene.frame_current < 20:
        yield 0.1
    with window.in_view():
        bpy.ops.screen.animation_cancel(restore_frame=False)
    yield from window.screenshot("live_4_timeline")
    hips = synthetic.walk(4.0).hips[round((bpy.context.scene.frame_current - bpy.context.scene.frame_start) * 30 / 24)]
    assert np.allclose(_joint("Hips"), hips, atol=0.05), "playback is followed"
    with window.in_view():
        bpy.ops.ed.undo_push(message="Live")
    yield from window.move(500, 600)
    yield from window.press("Z", ctrl=True)
    yield 0.5
    assert running.session and "Recording" in bpy.data.collections, "live mode and its recording outlast an undo"
