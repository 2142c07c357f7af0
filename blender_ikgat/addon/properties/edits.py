"""A take's offsets, contacts and corrections. Their times are stored in seconds, and shown in the source's frames."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ...core import roles
from ...core.corrections import KINDS, Correction
from .. import clock, lists
from ..fields import items, stored

BODY_BONES = items(tuple(roles.BODY_TREE))
FEET = roles.both("foot")


def take_of(group: Any) -> Any:
    """The current take's settings, or the entry of the list of takes, that `group` is part of."""
    listed = re.match(r"ikgat\.takes\[(\d+)\]", group.path_from_id())
    return group.id_data.ikgat.takes[int(listed[1])] if listed else group.id_data.ikgat


def frame_view(seconds: str, length: bool = False, unset: Callable[[Any], int] | None = None, **details: Any) -> Any:
    """A property that shows the property `seconds` as a frame of the source or, for a `length`, as a count of them.

    `unset` gives its value from the take for as long as `seconds` has none.
    """

    def clock_of(group: Any) -> clock.Clock:
        found = clock.of_source(take_of(group).source)
        return clock.Clock(0.0, found.rate) if length else found

    def read(group: Any) -> int:
        if unset and not group.is_property_set(seconds):
            return unset(take_of(group))
        return round(clock_of(group).frame(getattr(group, seconds)))

    def write(group: Any, frame: int) -> None:
        setattr(group, seconds, clock_of(group).seconds(frame))

    return stored(IntProperty, get=read, set=write, **details)


class IKGAT_PG_offset(lists.Item, bpy.types.PropertyGroup):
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
    contact.id_data.ikgat.edit_contacts = True


class IKGAT_PG_contact(lists.Item, bpy.types.PropertyGroup):
    foot: stored(
        EnumProperty,
        name="Foot",
        description="The foot that is planted",
        items=items(FEET),
        default=FEET[0],
        update=_keep_contacts,
    )
    start: frame_view(
        "start_time", name="Start", description="The source's frame where it lands", update=_keep_contacts
    )
    end: frame_view("end_time", name="End", description="The source's last frame with it down", update=_keep_contacts)
    start_time: stored(FloatProperty)
    end_time: stored(FloatProperty)


class IKGAT_PG_correction(lists.Item, bpy.types.PropertyGroup):
    kind: stored(EnumProperty, name="Kind", description="What it does", items=items(KINDS), default="move")
    role: stored(
        EnumProperty, name="Bone", description="The joint, or a bone of the limb", items=BODY_BONES, default="hips"
    )
    frame: frame_view("time", name="Frame", description="The source's frame on which it was made")
    first: frame_view("start_time", name="First", description="The source's first frame that gets all of it")
    last: frame_view("end_time", name="Last", description="The source's last frame that gets all of it")
    fade: frame_view("fade_time", length=True, name="Fade", description="Frames over which it fades in and out", min=0)
    time: stored(FloatProperty)
    start_time: stored(FloatProperty)
    end_time: stored(FloatProperty)
    fade_time: stored(FloatProperty, default=1 / 3, min=0)
    offset: stored(FloatVectorProperty, name="Move", description="Along the take's axes", subtype="TRANSLATION")
    turn: stored(FloatVectorProperty, name="Rotate", description="About the take's axes", subtype="EULER")
    weight: stored(
        FloatProperty, name="Weight", description="How much of it to use", default=1, min=0, max=1, subtype="FACTOR"
    )
    mute: stored(BoolProperty, name="Mute", description="Bake without it")
    stay: stored(BoolProperty, name="Stay Put", description="The joint holds still where it was put")
    pins: stored(StringProperty, description="The roles that keep their own paths", default=" ".join(FEET))

    def value(self, exact: Callable[[float], float]) -> Correction:
        """`exact` takes stored seconds to the pipeline's."""
        x, y, z = map(math.degrees, self.turn)
        start, end = sorted((exact(self.start_time), exact(self.end_time)))
        details = exact(self.fade_time), self.weight, self.stay, tuple(self.pins.split()), exact(self.time)
        return Correction(self.kind, start, end, self.role, self.offset[:], (x, y, z), *details)


CLASSES = (IKGAT_PG_offset, IKGAT_PG_contact, IKGAT_PG_correction)
