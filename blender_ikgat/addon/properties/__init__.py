"""What is stored in the .blend: `Object.ikgat` on an armature, and `Collection.ikgat` on an imported source."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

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

from ... import pipeline
from ...core import roles
from ...edits.settings import Retargeting
from ...estimators.points.cleanup.settings import Cleaning
from ...estimators.settings import Solving
from ...formats.settings import Exporting
from ...landmarks.settings import Reading
from .. import clock, fields, lists, preferences
from ..actions import keys, take_list
from ..fields import items, stored
from ..scene import sources
from . import edits, maps, migration, results

POINT_KINDS = {
    "auto": "Trackers if there are no more than a VR set has, and none is a hip joint",
    "positions": "Only where the points are counts",
    "trackers": "VR trackers, whose orientations count too",
}

IKGAT_PG_reading, IKGAT_PG_cleaning, IKGAT_PG_solving, IKGAT_PG_retargeting, IKGAT_PG_exporting = map(
    fields.group_of, (Reading, Cleaning, Solving, Retargeting, Exporting)
)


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
    points: stored(PointerProperty, type=maps.IKGAT_PG_points)
    reading: stored(PointerProperty, type=IKGAT_PG_reading)
    cleaning: stored(PointerProperty, type=IKGAT_PG_cleaning)
    solving: stored(PointerProperty, type=IKGAT_PG_solving)
    retargeting: stored(PointerProperty, type=IKGAT_PG_retargeting)
    offsets: stored(CollectionProperty, type=edits.IKGAT_PG_offset)
    contacts: stored(CollectionProperty, type=edits.IKGAT_PG_contact)
    edit_contacts: stored(BoolProperty, name="Use This List", description="Bake with these contacts, and find none")
    output: stored(PointerProperty, type=results.IKGAT_PG_output)
    report: stored(PointerProperty, type=results.IKGAT_PG_report)
    corrections: stored(CollectionProperty, type=edits.IKGAT_PG_correction)
    home: stored(FloatVectorProperty, size=16, description="The armature's matrix in the take's own space")
    home_key: stored(StringProperty, description="What `home` was worked out for")
    source_range: stored(
        IntVectorProperty, size=2, description="The frames that were last read of a source in the scene"
    )

    def settings(self: Any) -> pipeline.Settings:
        """For `pipeline.bake`, on the points that `sources` reads for this take."""
        character, rate = self.id_data.ikgat, keys.rate(bpy.context.scene)
        migration.check(character)
        source, stored_rate = sources.of(self.id_data, self), clock.of_source(self.source).rate

        def exact(seconds: float) -> float:
            return round(seconds * stored_rate, 2) / rate  # Blender stores 32-bit floats.

        def planted(foot: str) -> tuple[tuple[float, float], ...]:
            margin = 0.25 / rate  # It keeps rounding from losing the frames at the ends.
            own = (contact for contact in lists.used(self.contacts) if contact.foot == foot)
            return tuple((exact(contact.start_time) - margin, exact(contact.end_time) + margin) for contact in own)

        chosen = fields.values(self.retargeting, Retargeting)
        if source.take and source.take.joined and not self.edit_contacts:
            chosen["lock_feet"] = False  # A second lock would disturb the knees.
        solving = Solving(**fields.values(self.solving, Solving))
        return pipeline.Settings(
            source.reading(Reading(**fields.values(self.reading, Reading))),
            Cleaning(**fields.values(self.cleaning, Cleaning)),
            replace(solving, model=solving.model or preferences.model()),
            Retargeting(
                **chosen,
                offsets={offset.role: offset.degrees() for offset in lists.used(self.offsets)},
                contacts={foot: planted(foot) for foot in edits.FEET} if self.edit_contacts else None,
                bone_map=character.bone_map(),
            ),
            rate,
            tuple(correction.value(exact) for correction in lists.used(self.corrections) if not correction.mute),
            Exporting(**fields.values(character.exporting, Exporting)),
            together=source.take is not None and source.take.together,
        )


class IKGAT_PG_entry(OfTake, bpy.types.PropertyGroup):
    """A take in a character's list."""

    source: stored(PointerProperty, type=bpy.types.Collection)
    source_armature: stored(PointerProperty, type=bpy.types.Object)
    action: stored(PointerProperty, type=bpy.types.Action)
    scene_range: stored(IntVectorProperty, size=2, default=(1, 250))
    title: stored(
        StringProperty,
        name="Name",
        description="Of the take and its clip",
        get=take_list.title,
        set=take_list.rename,
    )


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
    bones: stored(PointerProperty, type=maps.IKGAT_PG_bones)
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

    def bone_map(self) -> dict[str, str]:
        """The roles that were assigned by hand, with "" for those that are switched off."""
        chosen = ((role, getattr(self.bones, role)) for role in roles.BONES)
        return {role: choice.bone if choice.use else "" for role, choice in chosen if choice.bone or not choice.use}


class IKGAT_PG_take(bpy.types.PropertyGroup):
    version: stored(IntProperty, description="Of the import that made this collection, or 0 if none did")
    filepath: stored(StringProperty, description="The file that it was imported from")
    understood: stored(BoolProperty, description="The points are the body's landmarks, upright and in metres")
    upright: stored(BoolProperty, description="Z is known to be up")
    levelled: stored(BoolProperty, description="Any tilt has been taken out already")
    frame_start: stored(FloatProperty, name="Starts At", description="The frame of the take's first sample", default=1)
    keyed_rate: stored(
        FloatProperty, description="The scene's rate when its empties were keyed", default=clock.KEYED_RATE
    )
    keep_place: stored(
        BoolProperty,
        name="Keep Source Place",
        description="Play the take at its own coordinates in the world, not from where the character stands",
    )
    together: stored(BoolProperty, description="Its people stand on one floor, as far apart as they stood")
    joined: stored(BoolProperty, description="It is a join of baked takes, whose feet are locked already")
    recording: stored(StringProperty, description="Of the live recording that it holds")
    notes: stored(CollectionProperty, type=results.IKGAT_PG_note)


CLASSES = (
    IKGAT_PG_reading,
    IKGAT_PG_cleaning,
    IKGAT_PG_solving,
    IKGAT_PG_retargeting,
    IKGAT_PG_exporting,
    *maps.CLASSES,
    *edits.CLASSES,
    *results.CLASSES,
    IKGAT_PG_entry,
    IKGAT_PG_armature,
    IKGAT_PG_take,
)


def register() -> None:
    bpy.types.Object.ikgat = stored(PointerProperty, type=IKGAT_PG_armature)
    bpy.types.Collection.ikgat = stored(PointerProperty, type=IKGAT_PG_take)
    migration.register()


def unregister() -> None:
    migration.unregister()
    del bpy.types.Collection.ikgat, bpy.types.Object.ikgat
