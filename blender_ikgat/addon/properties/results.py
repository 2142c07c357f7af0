"""Where a bake goes, and what it reports."""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import clock, lists
from ..fields import items, stored
from ..scene import captured
from .edits import frame_view

NOTE_KINDS = ("assumed", "repaired", "warning")
DESTINATIONS = {
    "new_action": "A new action. The one that played before is kept",
    "nla": "The take's own strip in the NLA, over what plays now",
    "replace": "In place of the earlier bake",
}
BONE_SETS = {
    "all": "Every bone that the take moves",
    "upper_body": "Spine, head and arms",
    "lower_body": "Root, hips and legs",
    "selected": "The bones that are selected in Pose mode",
}


class IKGAT_PG_note(lists.Item, bpy.types.PropertyGroup):
    kind: stored(EnumProperty, items=items(NOTE_KINDS), default=NOTE_KINDS[0])
    text: stored(StringProperty)
    code: stored(StringProperty)


def _first_frame(take: Any) -> int:
    return math.floor(clock.of_source(take.source).origin + 1e-3)


def _last_frame(take: Any) -> int:
    points = captured.load(take.source)
    return math.ceil(clock.of_source(take.source).frame(points.times[-1]) - 1e-3) if points else 250


class IKGAT_PG_output(bpy.types.PropertyGroup):
    destination: stored(
        EnumProperty,
        name="Keys Go To",
        description="Where a bake is put",
        items=items(DESTINATIONS),
        default="new_action",
    )
    use_range: stored(BoolProperty, name="Trim", description="Bake only these frames of the source")
    frame_start: frame_view(
        "start_time", unset=_first_frame, name="First", description="The source's first frame to bake"
    )
    frame_end: frame_view("end_time", unset=_last_frame, name="Last", description="The source's last frame to bake")
    start_time: stored(FloatProperty, description="The first moment to bake, in seconds on the source's clock")
    end_time: stored(FloatProperty, description="The last moment to bake, in seconds on the source's clock")
    use_start: stored(BoolProperty, name="Start Elsewhere", description="Move the keys to start on another frame")
    start: stored(IntProperty, name="Start At", description="The frame of the first key", default=1)
    bones: stored(EnumProperty, name="Bones", description="Which bones get keys", items=items(BONE_SETS), default="all")
    reduce: stored(BoolProperty, name="Reduce Keys", description="Keep only the keys that the tolerances need")
    angle: stored(
        FloatProperty,
        name="Angle",
        description="How far a bone may turn from the full bake",
        subtype="ANGLE",
        default=math.radians(2),
        min=0.0,
    )
    distance: stored(
        FloatProperty,
        name="Distance",
        description="How far a bone that travels may stray from the full bake",
        subtype="DISTANCE",
        default=0.005,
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
    marks: stored(StringProperty, description="The name and the second of each timeline marker for a doubt, as JSON")


CLASSES = (IKGAT_PG_note, IKGAT_PG_output, IKGAT_PG_report)
