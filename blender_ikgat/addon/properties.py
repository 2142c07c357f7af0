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
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from .. import pipeline
from ..core import roles
from ..core.corrections import KINDS, Correction
from ..core.errors import IKGATError
from ..edits.settings import Retargeting
from ..estimators.points.cleanup.settings import Cleaning
from ..estimators.settings import Solving
from ..formats.settings import Exporting
from ..landmarks.settings import Reading
from . import fields, preferences
from .actions import keys, take_list
from .fields import items, stored
from .scene import captured, sources

VERSION = 2
"""Of what is stored. A .blend from a later version is refused, not misread.

Version 1 has no list of takes, and its takes are empties that were levelled on import.
"""

BODY_BONES = items(tuple(roles.BODY_TREE))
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

IKGAT_PG_reading, IKGAT_PG_cleaning, IKGAT_PG_solving, IKGAT_PG_retargeting, IKGAT_PG_exporting = map(
    fields.group_of, (Reading, Cleaning, Solving, Retargeting, Exporting)
)


def _bone_names(owner: Any, text: str) -> list[str]:
    names = owner.data.bones.keys() if owner and owner.type == "ARMATURE" else []
    return [name for name in names if text.casefold() in name.casefold()]


def _own_bones(choice: Any, context: bpy.types.Context, text: str) -> list[str]:
    return _bone_names(choice.id_data, text)


def _point_names(choice: Any, context: bpy.types.Context, text: str) -> list[str]:
    if not choice.object and (points := captured.load(choice.id_data.ikgat.source)):
        return [name for name in points.names if text.casefold() in name.casefold()]
    return _bone_names(choice.object or sources.performer(choice.id_data), text)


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


class IKGAT_PG_offset(bpy.types.PropertyGroup):
    role: stored(EnumProperty, name="Bone", description="The bone to turn", items=BODY_BONES, default="head")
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
    if contact.path_from_id().startswith("ikgat.contacts"):  # And not the copy that a take keeps.
        contact.id_data.ikgat.edit_contacts = True


class IKGAT_PG_contact(bpy.types.PropertyGroup):
    foot: stored(
        EnumProperty,
        name="Foot",
        description="The foot that is planted",
        items=items(FEET),
        default=FEET[0],
        update=_keep_contacts,
    )
    start: stored(IntProperty, name="Start", description="The source's frame where it lands", update=_keep_contacts)
    end: stored(IntProperty, name="End", description="The source's last frame with it down", update=_keep_contacts)


class IKGAT_PG_correction(bpy.types.PropertyGroup):
    kind: stored(EnumProperty, name="Kind", description="What it does", items=items(KINDS), default="move")
    role: stored(
        EnumProperty, name="Bone", description="The joint, or a bone of the limb", items=BODY_BONES, default="hips"
    )
    frame: stored(IntProperty, name="Frame", description="The frame on which it was made")
    first: stored(IntProperty, name="First", description="The source's first frame that gets all of it")
    last: stored(IntProperty, name="Last", description="The source's last frame that gets all of it")
    fade: stored(IntProperty, name="Fade", description="Frames over which it fades in and out", default=10, min=0)
    offset: stored(FloatVectorProperty, name="Move", description="Along the world's axes", subtype="TRANSLATION")
    turn: stored(FloatVectorProperty, name="Rotate", description="About the world's axes", subtype="EULER")
    weight: stored(
        FloatProperty, name="Weight", description="How much of it to use", default=1, min=0, max=1, subtype="FACTOR"
    )
    mute: stored(BoolProperty, name="Mute", description="Bake without it")
    stay: stored(BoolProperty, name="Stay Put", description="The joint holds still where it was put")
    pins: stored(StringProperty, description="The roles that keep their own paths", default=" ".join(FEET))

    def value(self, rate: float) -> Correction:
        x, y, z = map(math.degrees, self.turn)
        start, end = sorted((self.first / rate, self.last / rate))
        details = self.fade / rate, self.weight, self.stay, tuple(self.pins.split()), self.frame / rate
        return Correction(self.kind, start, end, self.role, self.offset[:], (x, y, z), *details)


class IKGAT_PG_note(bpy.types.PropertyGroup):
    kind: stored(EnumProperty, items=items(NOTE_KINDS), default=NOTE_KINDS[0])
    text: stored(StringProperty)
    code: stored(StringProperty)


class IKGAT_PG_output(bpy.types.PropertyGroup):
    destination: stored(
        EnumProperty,
        name="Keys Go To",
        description="Where a bake is put",
        items=items(DESTINATIONS),
        default="new_action",
    )
    use_range: stored(
        BoolProperty, name="Only Some Frames", description="Bake these frames, not the scene's frame range"
    )
    frame_start: stored(IntProperty, name="First", description="The source's first frame to bake", default=1)
    frame_end: stored(IntProperty, name="Last", description="The source's last frame to bake", default=250)
    use_start: stored(BoolProperty, name="Start Elsewhere", description="Move the keys to start on another frame")
    start: stored(IntProperty, name="Start At", description="The frame of the first key", default=1)
    bones: stored(EnumProperty, name="Bones", description="Which bones get keys", items=items(BONE_SETS), default="all")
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
    markers: stored(
        BoolProperty,
        name="Timeline Markers",
        description="Mark doubtful frames and corrections on the timeline",
        default=True,
    )


class IKGAT_PG_report(bpy.types.PropertyGroup):
    frames: stored(IntProperty)
    seconds: stored(FloatProperty)
    misfit: stored(FloatProperty, description="The mean angle in degrees between limbs and their points, or -1")
    quality: stored(StringProperty, description="How sure the limbs are, and how the feet behave")
    signature: stored(StringProperty, description="Of the source and the settings that were baked")
    notes: stored(CollectionProperty, type=IKGAT_PG_note)


def _chose_collection(settings: Any, context: bpy.types.Context) -> None:
    if settings.source:
        settings.source_armature = None
        take_list.follow_source(settings.id_data, context.scene)


def _chose_take(settings: Any, context: bpy.types.Context) -> None:
    take_list.choose(settings.id_data, settings.active_take)


def _chose_armature(settings: Any, context: bpy.types.Context) -> None:
    if settings.source_armature:
        settings.source = None
        take_list.follow_source(settings.id_data, context.scene)


class OfTake:
    """A mix-in with the settings that each take has for itself."""

    point_kind: stored(
        EnumProperty,
        name="Points Are",
        description="Whether orientations count",
        items=items(POINT_KINDS),
        default="auto",
    )
    points: stored(PointerProperty, type=IKGAT_PG_points)
    reading: stored(PointerProperty, type=IKGAT_PG_reading)
    cleaning: stored(PointerProperty, type=IKGAT_PG_cleaning)
    solving: stored(PointerProperty, type=IKGAT_PG_solving)
    retargeting: stored(PointerProperty, type=IKGAT_PG_retargeting)
    offsets: stored(CollectionProperty, type=IKGAT_PG_offset)
    contacts: stored(CollectionProperty, type=IKGAT_PG_contact)
    edit_contacts: stored(BoolProperty, name="Use This List", description="Bake with these contacts, and find none")
    output: stored(PointerProperty, type=IKGAT_PG_output)
    report: stored(PointerProperty, type=IKGAT_PG_report)
    corrections: stored(CollectionProperty, type=IKGAT_PG_correction)


class IKGAT_PG_entry(OfTake, bpy.types.PropertyGroup):
    """A take in a character's list."""

    source: stored(PointerProperty, type=bpy.types.Collection)
    source_armature: stored(PointerProperty, type=bpy.types.Object)
    action: stored(PointerProperty, type=bpy.types.Action)
    scene_range: stored(IntVectorProperty, size=2, default=(1, 250))


class IKGAT_PG_armature(OfTake, bpy.types.PropertyGroup):
    version: stored(IntProperty, description="Of these settings, as last saved")
    source: stored(
        PointerProperty,
        type=bpy.types.Collection,
        name="Points",
        description="An imported take, or a collection of moving empties",
        update=_chose_collection,
    )
    source_armature: stored(
        PointerProperty,
        type=bpy.types.Object,
        name="Or Armature",
        description="Another armature, whose animation is retargeted",
        poll=lambda self, other: other.type == "ARMATURE" and other != self.id_data,
        update=_chose_armature,
    )
    bones: stored(PointerProperty, type=IKGAT_PG_bones)
    exporting: stored(PointerProperty, type=IKGAT_PG_exporting)
    takes: stored(CollectionProperty, type=IKGAT_PG_entry)
    current: stored(IntProperty, description="The entry of `takes` whose settings these are", default=-1)
    active_take: stored(
        IntProperty,
        name="Take",
        description="Click a take to play it",
        update=_chose_take,
    )
    active_contact: stored(IntProperty, name="Contact", description="The selected contact")
    active_correction: stored(IntProperty, name="Correction", description="The selected correction")
    show_points: stored(
        BoolProperty, name="Show Points", description="Draw the take's points as a stick figure", default=True
    )
    show_names: stored(BoolProperty, name="Names", description="Label each point with its role")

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
            tuple(correction.value(rate) for correction in self.corrections if not correction.mute),
            Exporting(**fields.values(self.exporting, Exporting)),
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
    understood: stored(BoolProperty, description="The points are the body's landmarks, upright and in metres")
    upright: stored(BoolProperty, description="Z is known to be up")
    levelled: stored(BoolProperty, description="Any tilt has been taken out already")
    frame_start: stored(FloatProperty, name="Starts At", description="The frame of the take's first sample", default=1)
    recording: stored(StringProperty, description="Of the live recording that it holds")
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


@bpy.app.handlers.persistent
def migrate(*_: Any) -> None:
    """Put the source of a character from version 1 on its list of takes."""
    for owner in bpy.data.objects:
        if owner.type == "ARMATURE" and owner.is_property_set("ikgat") and not owner.library:
            settings = owner.ikgat
            if settings.version == 1 and not settings.takes and (settings.source or settings.source_armature):
                take_list.remember(owner, next(iter(owner.users_scene), bpy.context.scene))


CLASSES = (
    IKGAT_PG_reading,
    IKGAT_PG_cleaning,
    IKGAT_PG_solving,
    IKGAT_PG_retargeting,
    IKGAT_PG_exporting,
    IKGAT_PG_point,
    IKGAT_PG_bone,
    IKGAT_PG_points,
    IKGAT_PG_bones,
    IKGAT_PG_offset,
    IKGAT_PG_contact,
    IKGAT_PG_correction,
    IKGAT_PG_note,
    IKGAT_PG_output,
    IKGAT_PG_report,
    IKGAT_PG_entry,
    IKGAT_PG_armature,
    IKGAT_PG_take,
)


def register() -> None:
    bpy.types.Object.ikgat = stored(PointerProperty, type=IKGAT_PG_armature)
    bpy.types.Collection.ikgat = stored(PointerProperty, type=IKGAT_PG_take)
    bpy.app.handlers.save_pre.append(_stamp_versions)
    bpy.app.handlers.load_post.append(migrate)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_stamp_versions)
    bpy.app.handlers.load_post.remove(migrate)
    del bpy.types.Collection.ikgat, bpy.types.Object.ikgat
