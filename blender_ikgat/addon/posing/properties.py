"""The tool's settings, kept with each armature under the version of `armature.ikgat`."""

from __future__ import annotations

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...posing.methods import SOLVERS
from ..fields import items, stored


class IKGAT_PG_posing(bpy.types.PropertyGroup):
    solver: stored(EnumProperty, name="Solver", items=items(SOLVERS), default="optimise")
    natural: stored(
        BoolProperty,
        name="Natural Pose",
        description="The whole body moves as a person's would. Otherwise the joints turn as little as they can",
        default=True,
    )
    keep_placed: stored(
        BoolProperty,
        name="Keep Placed",
        description="Hips, hands and feet that were dragged become pins, until Ctrl-click lets them go",
        default=True,
    )
    natural_twist: stored(
        BoolProperty,
        name="Natural Twist",
        description="IK-GAT twists head, hands and feet as the pose changes",
        default=True,
    )
    correct: stored(
        BoolProperty, name="Correct Take", description="Fade each drag into the action around the current frame"
    )
    before: stored(
        IntProperty, name="Before", description="Earlier frames that get the whole correction", min=0, max=5000
    )
    after: stored(IntProperty, name="After", description="Later frames that get the whole correction", min=0, max=5000)
    fade: stored(
        IntProperty,
        name="Fade",
        description="Frames over which it fades in, and out again",
        default=10,
        min=0,
        max=1000,
    )
    stay: stored(
        BoolProperty, name="Stay Put", description="The handle holds still where it was put, as a hand on a table does"
    )
