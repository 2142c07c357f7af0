"""The handles: a dot for a free joint and a square for a pin, coloured by side, or magenta if out of reach."""

from __future__ import annotations

from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras import view3d_utils
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ..overlay import COLOURS
from . import handles

RADIUS = 7
"""Radius of a handle, in pixels."""
UNREACHED, OUTLINE = (1.0, 0.0, 0.6), (0.05, 0.05, 0.05)
RING = 5
"""The radius of the ring about a handle that is being rotated, in handles."""


def _fan(corners: int, radius: float) -> list[tuple[float, float, float]]:
    """The triangles of a regular polygon."""
    rim = [(radius * np.cos(a), radius * np.sin(a), 0.0) for a in np.linspace(0, 2 * np.pi, corners + 1) + np.pi / 4]
    return [point for index in range(corners) for point in ((0.0, 0.0, 0.0), rim[index], rim[index + 1])]


class IKGAT_GT_handle(bpy.types.Gizmo):
    __slots__ = ("colour", "pinned", "shapes", "turning", "wanted")

    def setup(self) -> None:
        self.shapes = [self.new_custom_shape("TRIS", each) for each in (_fan(24, 1.0), _fan(4, 1.3))]
        self.shapes.append(self.new_custom_shape("LINE_STRIP", _fan(48, 1.0)[1::3] + _fan(48, 1.0)[1:2]))
        self.pinned, self.turning, self.colour = False, False, COLOURS["middle"][:3]
        self.wanted: Vector | None = None

    def draw(self, context: Any) -> None:
        at, colour = self.matrix_basis.translation, self.colour
        if self.wanted is not None:
            colour, shader = UNREACHED, gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
            shader.uniform_float("viewportSize", (context.region.width, context.region.height))
            shader.uniform_float("lineWidth", 2.0)
            shader.uniform_float("color", (*colour, 1.0))
            batch_for_shader(shader, "LINES", {"pos": [at[:], self.wanted[:]]}).draw(shader)
            self._dot(context, self.wanted, 0.5, colour)
        if self.turning:
            self._dot(context, at, RING, colour, ring=True)
        size = 1.3 if self.is_highlight else 1.0
        self._dot(context, at, size + 0.25, OUTLINE)
        self._dot(context, at, size, colour)

    def _dot(
        self, context: Any, at: Vector, size: float, colour: tuple[float, float, float], ring: bool = False
    ) -> None:
        view = context.region_data
        pixel = 2 * (view.perspective_matrix @ at.to_4d()).w / (view.window_matrix[0][0] * context.region.width)
        size *= RADIUS * pixel * context.preferences.system.ui_scale
        self.color = self.color_highlight = colour
        self.alpha = self.alpha_highlight = 1.0
        self.draw_custom_shape(
            self.shapes[2 if ring else self.pinned], matrix=Matrix.LocRotScale(at, view.view_rotation, (size,) * 3)
        )

    def test_select(self, context: Any, location: Any) -> int:
        """Of handles that overlap, the nearest to the mouse takes it."""

        def away(gizmo: Any) -> float:
            at = view3d_utils.location_3d_to_region_2d(
                context.region, context.region_data, gizmo.matrix_basis.translation
            )
            return np.inf if at is None or gizmo.hide else (at - Vector(location)).length

        near = away(self) < 2 * RADIUS * context.preferences.system.ui_scale
        return 0 if near and away(self) <= min(map(away, self.group.gizmos)) else -1


class IKGAT_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "IK-GAT Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        tool = context.workspace.tools.from_space_view3d_mode(context.mode)
        if context.mode == "POSE" and tool and tool.widget == cls.__name__:
            return True
        context.window_manager.gizmo_group_type_unlink_delayed(cls.__name__)
        return False

    def setup(self, context: Any) -> None:
        pass

    def draw_prepare(self, context: Any) -> None:
        armature = context.object
        found = handles.Handles(armature)
        names = found.shown()
        while len(self.gizmos) < len(names):
            self.gizmos.new(IKGAT_GT_handle.__name__).use_draw_modal = True
        gizmos: list[Any] = list(self.gizmos)
        for gizmo in gizmos[len(names) :]:
            gizmo.hide = True
        for gizmo, name in zip(gizmos, names, strict=False):
            gizmo.hide, gizmo.matrix_basis = False, Matrix.Translation(found.position(name))
            gizmo.pinned, gizmo.wanted = found.pinned(name), found.missed(name)
            gizmo.colour = COLOURS.get(found.body.get(name, "").partition("_")[0], COLOURS["middle"])[:3]
            gizmo.turning = name == handles.turning
            if not any(each.is_modal for each in gizmos):
                gizmo.target_set_operator("ikgat.pose").bone = name
