"""Bringing a take into view, in the 3D view and on the timeline."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

SAMPLES = 12
MARGIN = 1.5
"""The view's distance over the size of what it frames."""


def frame(armature: Any) -> None:
    """Frame all that the character does in the scene's range."""
    window, scene = bpy.context.window, bpy.context.scene
    if bpy.app.background or window is None:
        return
    now, heads = scene.frame_current, []
    for number in np.linspace(scene.frame_start, scene.frame_end, SAMPLES).astype(int).tolist():
        scene.frame_set(number)
        heads += [armature.matrix_world @ bone.head for bone in armature.pose.bones]
    scene.frame_set(now)
    low, high = np.min(heads, 0), np.max(heads, 0)
    for area in window.screen.areas:
        if area.type == "VIEW_3D" and (view := area.spaces.active.region_3d).view_perspective != "CAMERA":
            view.view_location, view.view_distance = (low + high) / 2, MARGIN * float(np.linalg.norm(high - low))
        elif area.type == "DOPESHEET_EDITOR":
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                bpy.ops.action.view_all()
