"""Posing by mouse and keys: drag, pin, rotate, reach too far, cancel, undo, auto-key, and correct a baked take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from blender_ikgat import rigs
from blender_ikgat.addon import compat
from blender_ikgat.addon.actions import keys, output
from blender_ikgat.addon.posing.handles import Handles
from blender_ikgat.addon.scene import armature as reading
from blender_ikgat.fitting import retarget
from tools import synthetic
from tools.window.driver import Waits, Window

CLOSE = 0.012
"""Metres: about three pixels."""


def _armature() -> Any:
    return bpy.context.view_layer.objects.active


def _at(role: str) -> Any:
    found = Handles(_armature())
    return found.position(found.roles[role])


def _pose() -> np.ndarray:
    return np.array([bone.matrix for bone in _armature().pose.bones])


def _pull(window: Window, role: str, by: Sequence[float], **modifiers: bool) -> Waits:
    """Press on a handle and move the mouse to where it would be, `by` further. The button stays down."""
    start, end = np.array(window.pixel(_at(role))), np.array(window.pixel(_at(role) + Vector(by)))
    yield from window.move(*(start + 1).tolist())
    yield from window.move(*start.tolist())
    yield from window.event("LEFTMOUSE", "PRESS", **modifiers)
    for share in np.linspace(0.1, 1, 10):
        yield from window.move(*(start + share * (end - start)).round().astype(int).tolist())
    yield 0.1


def _drag(window: Window, role: str, by: Sequence[float], **modifiers: bool) -> Waits:
    yield from _pull(window, role, by, **modifiers)
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield 0.1


def _look(window: Window, heading: float) -> Waits:
    view = window.region().data
    view.view_location, view.view_distance = _at("hips"), 2.6
    view.view_rotation = Euler((np.pi / 2, 0, heading)).to_quaternion()
    yield 0.3


def script(window: Window) -> Waits:
    with window.in_view():
        bpy.ops.ikgat.add_mannequin()
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.wm.tool_set_by_id(name="ikgat.posing")
        bpy.ops.ed.undo_push(message="Ready")
    yield from _look(window, 0)
    yield from window.screenshot("posing_1_handles")
    yield from _drag_and_pin(window)
    yield from _cancel_and_undo(window)
    yield from _rotate_and_key(window)
    yield from _between_keys(window)
    yield from _correct(window)


def _drag_and_pin(window: Window) -> Waits:
    foot, wanted = _at("left_foot"), _at("left_hand") + Vector((-0.35, 0, 0.3))
    yield from _pull(window, "left_hand", (-0.35, 0, 0.3))
    assert (_at("left_hand") - wanted).length < CLOSE, "the hand follows while the button is down"
    yield from window.event("LEFTMOUSE", "RELEASE")
    found = Handles(_armature())
    for pinned in (True, False):
        assert found.pinned(found.roles["left_hand"]) == pinned, "a hand stays where it is put, until Ctrl-click"
        yield from window.move(*window.pixel(_at("left_hand")))
        yield from window.press("LEFTMOUSE", ctrl=True)
    hand, hips = _at("left_hand"), _at("hips")
    yield from _drag(window, "hips", (0.1, 0, -0.17))
    assert (_at("hips") - hips - Vector((0.1, 0, -0.17))).length < CLOSE, "the hips follow"
    assert (_at("left_hand") - hand).length < 1e-3 and (_at("left_foot") - foot).length < 1e-3, "pins stay"
    yield from window.move(200, 200)
    yield from _look(window, 0.6)
    yield from window.screenshot("posing_2_pinned")
    yield from _look(window, 0)


def _cancel_and_undo(window: Window) -> Waits:
    before, foot = _pose(), _at("left_foot")
    yield from _pull(window, "right_hand", (-0.6, 0, 0))
    found = Handles(_armature())
    assert found.missed(found.roles["right_hand"]) is not None, "a handle out of reach shows it"
    assert (_at("left_foot") - foot).length < 1e-3, "and does not drag the pins away"
    yield from window.screenshot("posing_3_unreached")
    yield from window.press("ESC")
    yield from window.event("LEFTMOUSE", "RELEASE")
    assert np.array_equal(_pose(), before), "Esc restores the pose"
    yield from window.screenshot("posing_4_cancelled")

    yield from _drag(window, "right_hand", (0.2, 0, -0.3))
    assert not np.allclose(_pose(), before, atol=0.1)
    yield from window.press("Z", ctrl=True)
    yield 0.3
    assert np.allclose(_pose(), before, atol=1e-6), "one undo takes a drag back"
    for _ in range(2):
        yield from window.press("Z", ctrl=True)
        yield 0.3
    found = Handles(_armature())
    assert not found.pinned(found.roles["left_hand"]) and _at("left_hand").z > 1.7, "and another takes a pin back"
    yield from window.screenshot("posing_5_undone")


def _rotate_and_key(window: Window) -> Waits:
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    head, name = _at("head"), Handles(_armature()).roles["head"]
    before = _armature().pose.bones[name].matrix.to_quaternion()
    yield from _pull(window, "head", (0.25, 0, 0), shift=True)
    yield from window.screenshot("posing_6_rotating")
    yield from window.event("LEFTMOUSE", "RELEASE")
    turned = _armature().pose.bones[name].matrix.to_quaternion() @ before.inverted()
    assert turned.angle > 0.5 and turned.axis.z > 0.99 and (_at("head") - head).length < 1e-3, "Shift turns the head"
    assert any(name in curve.data_path for curve in compat.playing(_armature().animation_data)), "and it is auto-keyed"
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    _armature().animation_data_clear()
    yield from window.press("I")
    assert compat.playing(_armature().animation_data), "I keys the pose with no bone selected"


def _between_keys(window: Window) -> Waits:
    scene, foot, hips = bpy.context.scene, _at("left_foot"), _at("hips")
    scene.frame_set(13)
    yield from _look(window, np.pi / 2)
    yield from _drag(window, "hips", (0, 0.2, -0.4))
    yield from window.press("I")
    scene.frame_set(7)
    yield from _look(window, 1.0)
    yield from window.screenshot("posing_7_between_keys")
    assert 0.1 < hips.z - _at("hips").z < 0.3, "halfway to the squat"
    assert (_at("left_foot") - foot).length < 2e-3, "a pinned foot holds between two keyed poses"


def _correct(window: Window) -> Waits:
    armature, scene = _armature(), bpy.context.scene
    rig = rigs.recognise(reading.read(armature))
    walk = synthetic.walk(2.0, body=rigs.body_of(rig))
    motion = retarget(walk, synthetic.landmarks_of(walk), rig, armature.ikgat.settings().retargeting)
    output.activate(armature, keys.write(armature, motion, "Walk"))

    def path() -> np.ndarray:
        places = []
        for frame in range(1, 61):
            scene.frame_set(frame)
            places.append(_at("left_hand"))
        return np.array(places)

    before = path()
    scene.frame_set(30)
    armature.ikgat_posing.correct = True
    for bone in armature.pose.bones:
        bone.property_unset("ikgat_pinned")
    window.view.spaces.active.show_region_tool_header = True
    yield from _look(window, np.pi / 2)
    yield from _drag(window, "left_hand", (0, -0.3, 0.4))
    yield from window.screenshot("posing_8_corrected")
    change = np.linalg.norm(path() - before, axis=1)
    assert abs(change[29] - 0.5) < CLOSE and 0.1 < change[24] < 0.4, "the correction fades in"
    assert change[:19].max() < 1e-6 and change[40:].max() < 1e-6, "and leaves the rest of the take alone"
