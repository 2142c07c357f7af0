"""Live mode: a character follows its source with no keys, and Record makes a take of it."""

from __future__ import annotations

import bpy

from .. import fields
from . import operators, panels, running
from .properties import IKGAT_PG_live

_CLASSES = (IKGAT_PG_live, *operators.CLASSES, *panels.CLASSES)
_HANDLERS = {"undo_post": running.after_undo, "redo_post": running.after_undo, "load_post": running.after_load}


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.ikgat_live = fields.stored(bpy.props.PointerProperty, type=IKGAT_PG_live)
    bpy.types.VIEW3D_HT_header.append(panels.in_header)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    running.stop()
    bpy.types.VIEW3D_HT_header.remove(panels.in_header)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    del bpy.types.Object.ikgat_live
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
