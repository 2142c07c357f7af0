"""The two maps. A grey name is the automatic match, and picking another corrects it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import bpy

from ...core import roles
from ...landmarks.settings import SETTLED, Reading
from .. import fields
from ..operators.base import character
from ..scene import skeletons, sources
from .base import Advanced, options, paragraph

FIELD_LETTERS = 13
_HANDS = {f"{side.title()} Hand": [f"{side}_{part}" for part in ("palm", *roles.HAND_POINTS)] for side in roles.SIDES}
_JOINTS = [roles.JOINT_OF[bone] for bone in roles.BODY_TREE]
POINT_GROUPS = {
    "Body": _JOINTS,
    "Face and Feet": [role for role in roles.LANDMARKS if not any(role in g for g in (_JOINTS, *_HANDS.values()))],
    **_HANDS,
}
BONE_GROUPS = {"Body": ["root", *roles.BODY_TREE]} | {
    f"{side.title()} Hand": [role for role in roles.FINGER_TREE if role.startswith(side)] for side in roles.SIDES
}


class IKGAT_PT_points(Advanced, bpy.types.Panel):
    bl_label = "Points"
    bl_order = 1

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        armature = character(context)
        choices = (getattr(armature.ikgat.points, role) for role in roles.LANDMARKS)
        by_hand = sum(bool(choice.object or choice.bone or not choice.use) for choice in choices)
        _count(self.layout, sources.of(armature).matched(armature.ikgat.reading.subject), by_hand)

    def fill(self, layout: Any, armature: Any) -> None:
        settings, source, other = armature.ikgat, sources.of(armature), sources.performer(armature.ikgat)
        layout.prop(settings.reading, "mirror")
        if source.rest or (source.stored and source.stored.kind == "skeleton"):
            layout.prop(settings.reading, "positions_only")
        if source.stored:
            row = layout.row(align=True)
            row.use_property_split = False
            row.prop(settings, "show_points", toggle=True)
            row.prop(settings, "show_names", toggle=True)
            layout.prop(source.take, "frame_start")
            layout.prop(source.take, "keep_place")
        header, body = layout.panel("ikgat_reading", default_closed=True)
        header.label(text="Overrides")
        if body:
            options(
                body,
                settings.reading,
                Reading,
                but=["mirror", "positions_only", *(name for name in SETTLED if name in source.settled())],
            )
            body.prop(settings, "point_kind")
        if body and source.understood:
            paragraph(body, "The unit and the axes were settled by the import.")
            again = body.operator("ikgat.import_points", text="Import Again", icon="IMPORT")
            again.filepath, again.ask = source.take.filepath, True
        if body and source.stored:
            body.operator("ikgat.make_empties", icon="EMPTY_DATA")
        found = source.matched(settings.reading.subject)
        for role, row in _rows(layout, "points", settings.points, POINT_GROUPS, found, required=()):
            choice, name = getattr(settings.points, role), shortened(found.get(role, " "))
            if choice.object or not (other or source.stored):
                row.prop(choice, "object", text="", icon="EMPTY_DATA", placeholder=name)
            owner = choice.object or other
            if (owner and owner.type == "ARMATURE") or (source.stored and not owner):
                _bone_field(row, choice, name)


class IKGAT_PT_bones(Advanced, bpy.types.Panel):
    bl_label = "Bones"
    bl_order = 2

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        _count(self.layout, skeletons.of(character(context)).roles)

    def fill(self, layout: Any, armature: Any) -> None:
        found, choices = skeletons.of(armature).roles, armature.ikgat.bones
        for role, row in _rows(layout, "bones", choices, BONE_GROUPS, found, roles.REQUIRED_BONES):
            _bone_field(row, getattr(choices, role), shortened(found.get(role, " ")))


def _count(layout: Any, found: Mapping[str, str], by_hand: int = 0) -> None:
    layout.active = bool(by_hand)
    layout.label(text=f"{by_hand} by hand  " if by_hand else f"{len(found)} matched  ")


def shortened(name: str) -> str:
    """With its middle left out if it is long, since the side may be at either end."""
    name = name.rpartition(":")[2]
    return name if len(name) <= FIELD_LETTERS else f"{name[: FIELD_LETTERS - 6]}…{name[-5:]}"


def _bone_field(layout: Any, choice: Any, match: str) -> None:
    layout.prop(choice, "bone", text="", icon="BONE_DATA", placeholder=match)


def _rows(
    layout: Any,
    kind: str,
    choices: Any,
    groups: Mapping[str, list[str]],
    found: Mapping[str, str],
    required: Collection[str],
) -> Iterator[tuple[str, Any]]:
    """Lay out a map, and give the place for the field of each role that is in view."""
    buttons = layout.row(align=True)
    for operator, text in (("ikgat.load_map", "Load"), ("ikgat.save_map", "Save"), ("ikgat.reset_map", "Reset")):
        buttons.operator(operator, text=text).kind = kind
    for number, (title, members) in enumerate(groups.items()):
        header, body = layout.panel(f"ikgat_{kind}_{number}", default_closed=number > 0)
        header.label(text=f"{title} ({sum(role in found for role in members)})")
        if body is None:
            continue
        column = body.column(align=True)
        column.use_property_split = False
        for role in members:
            choice, split = getattr(choices, role), column.split(factor=0.45, align=True)
            split.alert = role in required and role not in found
            split.prop(choice, "use", text=fields.label(role))
            row = split.row(align=True)
            row.active = choice.use
            yield role, row


CLASSES = (IKGAT_PT_points, IKGAT_PT_bones)
