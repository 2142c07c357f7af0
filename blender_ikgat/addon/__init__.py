"""The add-on: everything that imports bpy."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

import bpy

PARTS = (
    "preferences",
    "properties",
    "operators.bake",
    "operators.importing",
    "operators.editing",
    "operators.exporting",
    "panels.main",
    "panels.mapping",
    "panels.settings",
)
"""In the order of registration. Each has `CLASSES`, or `register` and `unregister`, or both."""


def _parts() -> list[ModuleType]:
    return [import_module(f".{name}", __package__) for name in PARTS]


def _packages() -> list[ModuleType]:
    """Those that register their own classes."""
    from importlib.util import find_spec

    found = [
        import_module(f".{name}", __package__) for name in ("posing", "live") if find_spec(f".{name}", __package__)
    ]
    return [package for package in found if hasattr(package, "register")]


def register() -> None:
    for part in _parts():
        for kind in getattr(part, "CLASSES", ()):
            bpy.utils.register_class(kind)
        if hasattr(part, "register"):
            part.register()
    for package in _packages():
        package.register()


def unregister() -> None:
    for package in reversed(_packages()):
        package.unregister()
    for part in reversed(_parts()):
        if hasattr(part, "unregister"):
            part.unregister()
        for kind in reversed(getattr(part, "CLASSES", ())):
            bpy.utils.unregister_class(kind)
