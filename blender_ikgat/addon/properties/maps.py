"""The user's choices of a point and a bone for each role."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty

from ...core import roles
from .. import fields
from ..fields import stored
from ..scene import captured, sources


def _bone_names(owner: Any, text: str) -> list[str]:
    names = owner.data.bones.keys() if owner and owner.type == "ARMATURE" else []
    return [name for name in names if text.casefold() in name.casefold()]


def _own_bones(choice: Any, context: bpy.types.Context, text: str) -> list[str]:
    return _bone_names(choice.id_data, text)


def _point_names(choice: Any, context: bpy.types.Context, text: str) -> list[str]:
    if not choice.object and (points := captured.load(choice.id_data.ikgat.source)):
        return [name for name in points.names if text.casefold() in name.casefold()]
    return _bone_names(choice.object or sources.performer(choice.id_data.ikgat), text)


class IKGAT_PG_point(bpy.types.PropertyGroup):
    use: stored(BoolProperty, name="Use", description="Give this role a point", default=True)
    object: stored(PointerProperty, type=bpy.types.Object, name="Object", description="Any object, over the match")
    bone: stored(
        StringProperty,
        name="Bone",
        description="A bone of that object, or else a point of the take or a bone of the source armature",
        search=_point_names,
    )


class IKGAT_PG_bone(bpy.types.PropertyGroup):
    use: stored(BoolProperty, name="Use", description="Give this role a bone", default=True)
    bone: stored(
        StringProperty,
        name="Bone",
        description="The bone for this role, over the automatic match",
        search=_own_bones,
    )


IKGAT_PG_points = fields.group("points", dict.fromkeys(roles.LANDMARKS, stored(PointerProperty, type=IKGAT_PG_point)))
IKGAT_PG_bones = fields.group("bones", dict.fromkeys(roles.BONES, stored(PointerProperty, type=IKGAT_PG_bone)))


CLASSES = (IKGAT_PG_point, IKGAT_PG_bone, IKGAT_PG_points, IKGAT_PG_bones)
