"""What the panels share."""

from __future__ import annotations

import textwrap
from collections.abc import Collection
from typing import Any

import bpy

from .. import fields
from ..operators.base import character

LETTER_PIXELS = 5.8
MARGIN_PIXELS = 75


class InTab:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "IK-GAT"


class Section(InTab):
    """A mix-in for a closed panel below the main one, about the active character."""

    bl_parent_id = "IKGAT_PT_main"
    bl_options: Any = {"DEFAULT_CLOSED"}
    layout: Any

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return character(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, character(context))

    def fill(self, layout: Any, armature: Any) -> None:
        raise NotImplementedError


class Advanced(Section):
    """The same for what few need, which is folded away under one heading."""

    bl_parent_id = "IKGAT_PT_advanced"


class UsedItems:
    """A mix-in for the view of one of `lists`."""

    bitflag_filter_item: int

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        return [0 if item.spare else self.bitflag_filter_item for item in getattr(data, property)], []


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps to the sidebar's width."""
    pixels = bpy.context.region.width / bpy.context.preferences.system.ui_scale - MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(15, int(pixels / LETTER_PIXELS)))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)


def options(layout: Any, properties: Any, settings: type, but: Collection[str] = ()) -> None:
    """Every option of a settings dataclass."""
    column = layout.column()
    for setting in fields.options(settings):
        if setting.name not in but:
            column.prop(properties, setting.name)
