"""The add-on: everything that imports bpy."""

from __future__ import annotations

import atexit
from contextlib import ExitStack
from importlib import import_module

import bpy

MODULES = (
    "preferences",
    "properties",
    "operators.bake",
    "operators.importing",
    "operators.takes",
    "operators.joining",
    "operators.editing",
    "operators.correcting",
    "operators.exporting",
    "video.operators",
    "panels.main",
    "panels.editing",
    "panels.settings",
    "panels.mapping",
)
"""Each lists its `CLASSES`."""
WITH_HOOKS = ("properties", "operators.importing", "overlay", "video", "posing", "live")
"""Each has its own `register` and `unregister`, which run once those classes are there."""

_undo = ExitStack()


def register() -> None:
    """All or nothing. A second call starts afresh."""
    unregister()
    with ExitStack() as undo:
        for name in MODULES:
            for kind in import_module(f".{name}", __package__).CLASSES:
                bpy.utils.register_class(kind)
                undo.callback(bpy.utils.unregister_class, kind)
        for name in WITH_HOOKS:
            module = import_module(f".{name}", __package__)
            module.register()
            undo.callback(module.unregister)
        if not bpy.app.binary_path:  # As a Python module, Blender hangs on its way out while classes are registered.
            undo.callback(atexit.unregister, atexit.register(unregister))
        _undo.push(undo.pop_all())


def unregister() -> None:
    _undo.close()
