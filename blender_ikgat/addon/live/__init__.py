"""Live mode: a character follows its source with no keys, and Record makes keys of it. The VR settings are here too."""

from __future__ import annotations

import bpy

from .. import fields
from . import operators, panels, running
from .properties import IKGAT_PG_live

_CLASSES = (IKGAT_PG_live, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Object.ikgat_live = fields.stored(bpy.props.PointerProperty, type=IKGAT_PG_live)


def unregister() -> None:
    running.stop()
    del bpy.types.Object.ikgat_live
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
