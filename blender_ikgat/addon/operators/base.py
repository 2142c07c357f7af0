"""What the operators share."""

from __future__ import annotations

from typing import Any

import bpy


def character(context: bpy.types.Context) -> Any:
    """The active armature, or the one that deforms the active mesh. None if there is neither."""
    active = context.view_layer.objects.active
    return active if active is None or active.type == "ARMATURE" else active.find_armature()


class OnArmature:
    """A mix-in for an operator that works on the active character."""

    bl_options: Any = {"UNDO"}
    poll_message_set: Any

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if character(context) is None:
            cls.poll_message_set("Select the character's armature")
        return character(context) is not None
