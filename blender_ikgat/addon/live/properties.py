"""What live mode stores on an armature, as `ikgat_live`. Whether it is running is never stored."""

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ...estimators.vr import FITS
from ...live.protocols import HOST, PORT
from ..fields import items, stored

INPUTS = [
    ("scene", "Points", "The character's own source, as the timeline plays or its empties are moved", 0),
    ("osc", "OSC", "VMC bones or devices, VRChat trackers or named points that another program sends", 1),
]


class IKGAT_PG_live(bpy.types.PropertyGroup):
    input: stored(EnumProperty, name="Follow", items=INPUTS, default="scene")
    port: stored(IntProperty, name="Port", description="The UDP port to listen on", default=PORT, min=1024, max=65535)
    host: stored(
        StringProperty,
        name="Address",
        description="127.0.0.1 hears this computer alone. 0.0.0.0 hears anyone on the network",
        default=HOST,
    )
    fit: stored(EnumProperty, name="Fit By", items=items(FITS), default="height")
    countdown: stored(
        IntProperty,
        name="Countdown",
        description="Seconds in which to take the T pose, when the trackers come over OSC",
        default=3,
        min=0,
        max=30,
    )
