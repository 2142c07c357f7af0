"""A user's first bake, by mouse and keys: open and drop a file, bake, cancel, undo, and open every panel."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import bpy
from mathutils import Euler

from blender_ikgat.addon import modal
from blender_ikgat.addon.panels import editing, mapping, settings
from tools import synthetic
from tools.plain_csv import write_csv
from tools.window.driver import Waits, Window

BAKE = 121
"""Pixels below the top of the sidebar."""


def script(window: Window) -> Waits:
    yield from window.sidebar()
    yield from window.screenshot("bake_1_empty")
    with tempfile.TemporaryDirectory() as folder:
        take = write_csv(synthetic.points_of(synthetic.walk(4.0)), Path(folder, "walk.csv"))
        yield from _browse(window, take)
        assert bpy.data.objects["Mannequin"].ikgat.report.frames == 96, "Import & Bake goes all the way"
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions, bpy.data.collections["walk"]])
        yield from _drop(window, take)
    armature = bpy.context.view_layer.objects.active
    assert armature.ikgat.source.name == "walk" and armature.ikgat.report.frames == 96, "a dropped file is baked"
    view = window.region().data
    view.view_location, view.view_distance = (0.1, -1.2, 0.9), 3.6
    view.view_rotation = Euler((1.4, 0, 0.9)).to_quaternion()
    bpy.context.scene.frame_set(29)
    yield from window.screenshot("bake_3_baked")
    yield from _cancel_and_undo(window)
    yield from _open_sections(window)


def _browse(window: Window, path: Path) -> Waits:
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with window.in_view():
        bpy.ops.ikgat.import_points("INVOKE_DEFAULT", True, bake=True)
    yield 1.0
    browser = next(area for area in window.window.screen.areas if area.type == "FILE_BROWSER")
    browser.spaces.active.params.directory = bytes(path.parent)
    yield 0.5
    browser.spaces.active.params.filename = path.name
    yield from window.screenshot("bake_2_browser")
    yield from window.move(600, 300)
    yield from window.press("RET")
    yield from _wait()


def _drop(window: Window, path: Path) -> Waits:
    yield from window.move(500, 600)
    with window.in_view():
        files: Any = [{"name": path.name}]
        bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", directory=str(path.parent), files=files)
    yield from _wait()


def _cancel_and_undo(window: Window) -> Waits:
    def actions() -> tuple[int, list[str], int]:
        playing = bpy.data.objects["Mannequin"].animation_data.action.session_uid
        return playing, bpy.data.actions.keys(), len(bpy.data.scenes)

    with window.in_view():
        bpy.ops.ikgat.make_empties()
    bpy.data.objects["head"].constraints.new("LIMIT_SCALE")  # Now the scene has to be stepped, which takes a while.
    bpy.data.collections["walk"].ikgat.version = 0
    bpy.context.scene.frame_end = 100_000
    before = actions()
    yield from _click(window, BAKE)
    while len(bpy.data.scenes) == 1:
        assert modal.progress, "Bake shows its progress"
        yield 0.1
    yield from window.screenshot("bake_4_progress")
    yield from window.press("ESC")
    yield from _wait()
    assert actions() == before, "Esc leaves nothing behind"

    bpy.context.scene.frame_end = 96
    bpy.ops.ed.undo_push(message="Ready")
    yield from _click(window, BAKE)
    yield from _wait()
    assert len(bpy.data.actions) == len(before[1]) + 1 and actions()[0] != before[0], "Bake makes an action"
    yield from window.move(500, 600)
    yield from window.press("Z", ctrl=True)
    yield 0.5
    assert actions() == before and bpy.context.scene.frame_end == 96, "one undo takes it back"


def _open_sections(window: Window) -> Waits:
    """Each by itself, in a tab of its own."""
    panels = [kind for module in (editing, settings, mapping) for kind in module.CLASSES if hasattr(kind, "fill")]
    bpy.data.objects["Mannequin"].ikgat.offsets.add()
    for panel in panels:
        alone = {"bl_parent_id": "", "bl_options": set(), "bl_category": panel.bl_label}
        bpy.utils.register_class(
            type(
                f"{panel.__name__}_alone",
                panel.__bases__,
                {k: v for k, v in vars(panel).items() if k != "bl_rna"} | alone,
            )
        )
        yield 0.3
        window.region("UI").active_panel_category = panel.bl_label
        yield from window.screenshot(f"bake_5_{panel.__name__.removeprefix('IKGAT_PT_')}")


def _click(window: Window, below_top: int) -> Waits:
    sidebar = window.region("UI")
    yield from window.move(sidebar.x + 100, sidebar.y + sidebar.height - below_top + 1)
    yield from window.click(sidebar.x + 100, sidebar.y + sidebar.height - below_top)


def _wait() -> Waits:
    yield 0.5
    while modal.progress:
        yield 0.2
