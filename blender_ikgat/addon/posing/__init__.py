"""The posing tool in Pose mode's toolbar."""

from __future__ import annotations

from typing import Any

import bpy

from ..fields import stored
from . import gizmos, operators, properties, tool

CLASSES: tuple[Any, ...] = (
    properties.IKGAT_PG_posing,
    operators.IKGAT_OT_pose,
    operators.IKGAT_OT_pin,
    operators.IKGAT_OT_key_pose,
    gizmos.IKGAT_GT_handle,
    gizmos.IKGAT_GGT_handles,
    tool.IKGAT_PT_posing,
)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.ikgat_posing = stored(bpy.props.PointerProperty, type=properties.IKGAT_PG_posing)
    bpy.types.PoseBone.ikgat_pinned = stored(bpy.props.BoolProperty, name="Pinned")
    bpy.utils.register_tool(tool.PoseTool, after={"builtin.transform"}, separator=True)


def unregister() -> None:
    bpy.utils.unregister_tool(tool.PoseTool)
    del bpy.types.Object.ikgat_posing, bpy.types.PoseBone.ikgat_pinned
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
