"""What is stored in the .blend: `Object.ikgat` on an armature, and `Collection.ikgat` on an imported take."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .. import pipeline, roles
from ..cleanup.settings import Cleaning
from ..errors import IKGATError
from ..landmarks.settings import Reading
from ..retarget.settings import Retargeting
from ..solvers.settings import Solving
from . import fields, preferences
from .actions import keys
from .fields import items, stored
from .scene import sources

VERSION = 1
"""Of what is stored. A .blend from a later version is refused, not misread."""

FEET = roles.both("foot")
NOTE_KINDS = ("assumed", "repaired", "warning")
DESTINATIONS = {
    "new_action": "A new action. The one that played before is kept",
    "nla": "A strip on a new NLA track, over what plays now",
    "replace": "In place of the earlier bake, unless you have edited it",
}
BONE_SETS = {
    "all": "Every bone that the take moves",
    "upper_body": "Spine, head and arms",
    "lower_body": "Root, hips and legs",
    "selected": "The bones that are selected in Pose mode",
}
POINT_KINDS = {
    "auto": "Trackers if there are no more than a VR set has, and none is a hip joint",
    "positions": "Only where the points are counts",
    "trackers": "VR trackers, whose orientations count too",
}

IKGAT_PG_reading, IKGAT_PG_cleaning, IKGAT_PG_solving, IKGAT_PG_retargeting = map(
    fields.group_of, (Reading, Cleaning, Solving, Retargeting)
)


def _bone_names(owner: Any, text: str) -> list[str]:
    names = owner.data.bones.keys() if owner and owner.type == "ARMATURE" else []
    return [name for name in names if text.casefold() in name.casefold()]


class IKGAT_PG_point(bpy.types.PropertyGroup):
    use: stored(BoolProperty, name="Use", description="Give this role a point", default=True)
    object: stored(PointerProperty, type=bpy.types.Object, name="Object", description="Any object, over the match")
    bone: stored(
        StringProperty,
        name="Bone",
        description="A bone of that object, or else of the source armature",
        search=lambda self, context, text: _bone_names(self.object or sources.performer(self.id_data), text),
    )


class IKGAT_PG_bone(bpy.types.PropertyGroup):
    use: stored(BoolProperty, name="Use", description="Give this role a bone", default=True)
    bone: stored(
        StringProperty,
        name="Bone",
        description="The bone for this role, over the automatic match",
        search=lambda self, context, text: _bone_names(self.id_data, text),
    )


IKGAT_PG_points = fields.group("points", dict.fromkeys(roles.LANDMARKS, stored(PointerProperty, type=IKGAT_PG_point)))
IKGAT_PG_bones = fields.group("bones", dict.fromkeys(roles.BONES, stored(PointerProperty, type=IKGAT_PG_bone)))


class IKGAT_PG_offset(bpy.types.PropertyGroup):
    role: stored(EnumProperty, name="Bone", items=items(tuple(roles.BODY_TREE)), default="head")
    turn: stored(
        FloatVectorProperty,
        name="Turn",
        description="A further turn about the axes of the body at rest: X is its left, Y its back and Z up",
        subtype="EULER",
    )

    def degrees(self) -> tuple[float, float, float]:
        x, y, z = map(math.degrees, self.turn)
        return x, y, z


def _keep_contacts(contact: Any, context: bpy.types.Context) -> None:
    contact.id_data.ikgat.edit_contacts = True


class IKGAT_PG_contact(bpy.types.PropertyGroup):
    foot: stored(EnumProperty, name="Foot", items=items(FEET), default=FEET[0], update=_keep_contacts)
    start: stored(IntProperty, name="Start", description="The source's frame where it lands", update=_keep_contacts)
    end: stored(IntProperty, name="End", description="The source's last frame with it down", update=_keep_contacts)


class IKGAT_PG_note(bpy.types.PropertyGroup):
    kind: stored(EnumProperty, items=items(NOTE_KINDS), default=NOTE_KINDS[0])
    text: stored(StringProperty)


class IKGAT_PG_output(bpy.types.PropertyGroup):
    destination: stored(EnumProperty, name="Keys Go To", items=items(DESTINATIONS), default="new_action")
    use_range: stored(BoolProperty, name="Own Range", description="Bake these frames, not the scene's frame range")
    frame_start: stored(IntProperty, name="First", description="The source's first frame to bake", default=1)
    frame_end: stored(IntProperty, name="Last", description="The source's last frame to bake", default=250)
    use_start: stored(BoolProperty, name="Move Keys", description="Move the keys to start on another frame")
    start: stored(IntProperty, name="Start At", description="The frame of the first key", default=1)
    bones: stored(EnumProperty, name="Bones", items=items(BONE_SETS), default="all")
    reduce: stored(BoolProperty, name="Reduce Keys", description="Keep only the keys that the tolerances need")
    angle: stored(
        FloatProperty,
        name="Angle",
        description="How far a bone may turn from the full bake",
        subtype="ANGLE",
        default=math.radians(0.5),
        min=0.0,
    )
    distance: stored(
        FloatProperty,
        name="Distance",
        description="How far a bone that travels may stray from the full bake",
        subtype="DISTANCE",
        default=0.002,
        min=0.0,
        precision=4,
    )
    markers: stored(BoolProperty, name="Mark Doubts", description="Mark doubtful frames on the timeline", default=True)


class IKGAT_PG_report(bpy.types.PropertyGroup):
    frames: stored(IntProperty)
    seconds: stored(FloatProperty)
    misfit: stored(FloatProperty, description="The mean angle in degrees between limbs and their points, or -1")
    notes: stored(CollectionProperty, type=IKGAT_PG_note)


def _chose_collection(settings: Any, context: bpy.types.Context) -> None:
    """Points that were picked from an earlier import pass to their namesakes in the new source."""
    if settings.source:
        settings.source_armature = None
        _forget_contacts(settings)
        namesakes = {name: target.object for name, target in sources.objects(settings.source).items()}
        for choice in (getattr(settings.points, role) for role in roles.LANDMARKS):
            if choice.object and any(c.ikgat.version and c != settings.source for c in choice.object.users_collection):
                choice.object = namesakes.get(sources.plain_name(choice.object))


def _chose_armature(settings: Any, context: bpy.types.Context) -> None:
    if settings.source_armature:
        settings.source = None
        _forget_contacts(settings)


def _forget_contacts(settings: Any) -> None:
    settings.contacts.clear()
    settings.edit_contacts = False


class IKGAT_PG_armature(bpy.types.PropertyGroup):
    version: stored(IntProperty, description="Of these settings, as last saved")
    source: stored(
        PointerProperty,
        type=bpy.types.Collection,
        name="Points",
        description="A collection of moving empties",
        update=_chose_collection,
    )
    source_armature: stored(
        PointerProperty,
        type=bpy.types.Object,
        name="Or Armature",
        description="Another armature, whose bones are the points",
        poll=lambda self, other: other.type == "ARMATURE" and other != self.id_data,
        update=_chose_armature,
    )
    point_kind: stored(EnumProperty, name="Points Are", items=items(POINT_KINDS), default="auto")
    points: stored(PointerProperty, type=IKGAT_PG_points)
    bones: stored(PointerProperty, type=IKGAT_PG_bones)
    reading: stored(PointerProperty, type=IKGAT_PG_reading)
    cleaning: stored(PointerProperty, type=IKGAT_PG_cleaning)
    solving: stored(PointerProperty, type=IKGAT_PG_solving)
    retargeting: stored(PointerProperty, type=IKGAT_PG_retargeting)
    offsets: stored(CollectionProperty, type=IKGAT_PG_offset)
    contacts: stored(CollectionProperty, type=IKGAT_PG_contact)
    active_contact: stored(IntProperty, name="Contact")
    edit_contacts: stored(BoolProperty, name="Use This List", description="Bake with these contacts, and find none")
    output: stored(PointerProperty, type=IKGAT_PG_output)
    report: stored(PointerProperty, type=IKGAT_PG_report)

    def settings(self) -> pipeline.Settings:
        """For `pipeline.bake`, on the points that `sources` reads from this armature's source."""
        check_version(self)
        armature, rate = cast(bpy.types.Object, self.id_data), keys.rate(bpy.context.scene)
        solving = Solving(**fields.values(self.solving, Solving))
        return pipeline.Settings(
            sources.of(armature).reading(Reading(**fields.values(self.reading, Reading))),
            Cleaning(**fields.values(self.cleaning, Cleaning)),
            replace(solving, model=solving.model or preferences.model()),
            Retargeting(
                **fields.values(self.retargeting, Retargeting),
                offsets={offset.role: offset.degrees() for offset in self.offsets},
                contacts={foot: self._planted(foot, rate) for foot in FEET} if self.edit_contacts else None,
                bone_map=self.bone_map(),
            ),
            rate,
        )

    def bone_map(self) -> dict[str, str]:
        """The roles that were assigned by hand, with "" for those that are switched off."""
        chosen = ((role, getattr(self.bones, role)) for role in roles.BONES)
        return {role: choice.bone if choice.use else "" for role, choice in chosen if choice.bone or not choice.use}

    def _planted(self, foot: str, rate: float) -> tuple[tuple[float, float], ...]:
        # A quarter of a frame each way keeps rounding from losing the frames at the ends.
        return tuple(((c.start - 0.25) / rate, (c.end + 0.25) / rate) for c in self.contacts if c.foot == foot)


class IKGAT_PG_take(bpy.types.PropertyGroup):
    version: stored(IntProperty, description="Of the import that made this collection, or 0 if none did")
    filepath: stored(StringProperty, description="The file that it was imported from")
    understood: stored(BoolProperty, description="The empties are the body's landmarks, upright and in metres")
    upright: stored(BoolProperty, description="Z is known to be up")
    notes: stored(CollectionProperty, type=IKGAT_PG_note)


def check_version(properties: Any) -> None:
    if properties.version > VERSION:
        raise IKGATError(
            f"'{properties.id_data.name}' was saved by a newer IK-GAT (settings version {properties.version}, "
            f"and this one reads {VERSION}). Update the add-on."
        )


@bpy.app.handlers.persistent
def _stamp_versions(*_: Any) -> None:
    for owner in bpy.data.objects:
        if owner.type == "ARMATURE" and owner.is_property_set("ikgat") and not owner.library:
            owner.ikgat.version = max(owner.ikgat.version, VERSION)


CLASSES = (
    IKGAT_PG_reading,
    IKGAT_PG_cleaning,
    IKGAT_PG_solving,
    IKGAT_PG_retargeting,
    IKGAT_PG_point,
    IKGAT_PG_bone,
    IKGAT_PG_points,
    IKGAT_PG_bones,
    IKGAT_PG_offset,
    IKGAT_PG_contact,
    IKGAT_PG_note,
    IKGAT_PG_output,
    IKGAT_PG_report,
    IKGAT_PG_armature,
    IKGAT_PG_take,
)


def register() -> None:
    bpy.types.Object.ikgat = stored(PointerProperty, type=IKGAT_PG_armature)
    bpy.types.Collection.ikgat = stored(PointerProperty, type=IKGAT_PG_take)
    bpy.app.handlers.save_pre.append(_stamp_versions)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_stamp_versions)
    del bpy.types.Collection.ikgat, bpy.types.Object.ikgat
