"""The add-on's preferences: a model of the user's own."""

from __future__ import annotations

from typing import Any

import bpy

ADDON = __name__.removesuffix(".addon.preferences")


class IKGAT_AP_preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    model: bpy.props.StringProperty(
        name="Model",
        description="An IK-GAT model of your own, as an .onnx file from `make train`. The bundled one if empty",
        subtype="FILE_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "model", placeholder="The bundled model")


def model() -> str:
    """The path of the preferred model, or "". A package that a script registered has no preferences."""
    addon: Any = bpy.context.preferences.addons.get(ADDON)
    return bpy.path.abspath(addon.preferences.model) if addon and addon.preferences else ""


CLASSES = (IKGAT_AP_preferences,)
