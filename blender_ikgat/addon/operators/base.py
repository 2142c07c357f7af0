"""What the operators share."""

from __future__ import annotations

from typing import Any

import bpy

_kept = 0
"""The `session_uid` of the last character."""


def character(context: bpy.types.Context) -> Any:
    """The active armature or the one that deforms the active mesh, and else the last that was. Or None."""
    global _kept
    active, objects = context.view_layer.objects.active, context.view_layer.objects
    found = active if active is None or active.type == "ARMATURE" else active.find_armature()
    if found is None:
        armatures = [each for each in objects if each is not None and each.type == "ARMATURE"]
        known = [each for each in armatures if each.session_uid == _kept] or [e for e in armatures if e.ikgat.takes]
        found = next(iter(known), None)
    _kept = found.session_uid if found else 0
    return found


class OnArmature:
    """A mix-in for an operator that works on the character."""

    bl_options: Any = {"UNDO"}
    poll_message_set: Any

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if character(context) is None:
            cls.poll_message_set("Select the character's armature")
        return character(context) is not None
