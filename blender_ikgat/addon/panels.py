"""The sidebar tab."""

from __future__ import annotations

import bpy


class IKGAT_PT_main(bpy.types.Panel):
    bl_label = "IK-GAT"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "IK-GAT"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator("ikgat.bake")


CLASSES = (IKGAT_PT_main,)
