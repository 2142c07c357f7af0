"""An animator's job in a real window: drop five takes, fix one, loop another, bake again and export.

$TAKES may name a folder of files to drop, and $CHARACTER a glTF file to bake them onto.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from blender_ikgat.addon import modal
from blender_ikgat.addon.operators.base import character
from blender_ikgat.addon.panels import editing
from blender_ikgat.addon.posing.handles import Handles
from tools import synthetic
from tools.plain_csv import write_csv
from tools.window.driver import Waits, Window


def script(window: Window) -> Waits:
    window.open_panel(editing.IKGAT_PT_editing)
    if os.environ.get("CHARACTER"):
        with window.in_view():
            bpy.ops.import_scene.gltf(filepath=os.environ["CHARACTER"], disable_bone_shape=True)
    yield from window.sidebar()
    with tempfile.TemporaryDirectory() as scratch:
        yield from _drop(window, Path(os.environ.get("TAKES") or _walks(Path(scratch))))
        yield from _fix_and_loop(window)
        with window.in_view():
            bpy.ops.ikgat.export(filepath=f"{scratch}/all.glb")
        data = Path(scratch, "all.glb").read_bytes()
    assert all(entry.source.name.encode() in data for entry in character(bpy.context).ikgat.takes), "each is a clip"
    yield from window.screenshot("takes_4_exported")


def _walks(folder: Path) -> Path:
    for number, name in enumerate(("Amble", "Away", "March", "Pace", "Stroll")):
        walk = synthetic.walk(4 + 5 * number, heading=number)
        walk.hips[:, 0] += 4
        write_csv(synthetic.points_of(walk), folder / f"{name}.csv")
    return folder


def _drop(window: Window, folder: Path) -> Waits:
    files: Any = [{"name": path.name} for path in folder.iterdir()]
    yield from window.move(500, 600)
    with window.in_view():
        bpy.ops.ikgat.import_points("INVOKE_DEFAULT", True, directory=str(folder), files=files)
    yield from _baked()
    armature, region = character(bpy.context), window.region()
    assert [bool(entry.action) for entry in armature.ikgat.takes] == [True] * 5, "every file is a baked take"
    assert abs(bpy.context.scene.frame_end - armature.animation_data.action.frame_range[1]) < 2, "the range fits"
    x, y = window.pixel(_at("hips"))
    assert 0 < x - region.x < region.width and 0 < y - region.y < region.height, "the character is in view"
    armature.ikgat.show_names = True
    yield from window.screenshot("takes_1_dropped")
    armature.ikgat.show_names = False


def _fix_and_loop(window: Window) -> Waits:
    settings, scene = character(bpy.context).ikgat, bpy.context.scene
    settings.active_take = 0
    scene.frame_set(30)
    wanted = _at("right_hand") + np.array([0, 0, 0.15])
    with window.in_view():
        bpy.ops.ikgat.add_correction(role="right_hand", offset=(0, 0, 0.15))
        bpy.ops.ikgat.bake("INVOKE_DEFAULT")
    yield from _baked()
    yield from window.screenshot("takes_2_fixed")
    settings.active_take = 1
    settings.retargeting.loop, settings.retargeting.root_motion = True, "in_place"
    with window.in_view():
        bpy.ops.ikgat.bake_all("INVOKE_DEFAULT")
    yield from _baked()
    assert np.ptp(settings.takes[1].action.frame_range[:]) <= 3 * scene.render.fps, "a cycle is cut"
    yield from window.screenshot("takes_3_looped")
    settings.active_take = 0
    scene.frame_set(30)
    assert np.allclose(_at("right_hand"), wanted, atol=5e-3), "the fix lasts through both bakes"


def _at(role: str) -> Any:
    found = Handles(character(bpy.context))
    return np.array(found.position(found.roles[role]))


def _baked() -> Waits:
    yield 1.0
    while modal.progress:
        yield 0.2
    yield 0.5
