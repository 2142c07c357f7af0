"""Generated keys that hold pinned hands and feet between keyed poses, where the curves alone would let them drift."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.rotation import Array
from ...core.skeleton import Rig
from ...posing import holding
from ...rigs import Binding
from ..actions import keys
from . import channels, keying

GENERATED = "GENERATED"
"""Blender's type for a key that a tool made and may replace."""
SPANS = 2
"""Spans on either side of a new key whose curves it reshapes, through its neighbours' automatic handles."""
LONGEST = 600
"""Most frames between two poses that are held."""


def refresh(armature: Any, rig: Rig, pins: Collection[str], frame: int) -> None:
    """Make those about a pose that has just been keyed on the scene's `frame` anew. `pins` are roles."""
    bones = [armature.pose.bones[name] for name in Binding(rig).names]
    owned = tuple(bone.path_from_id() + "." for bone in bones)
    curves = [curve for (path, _), curve in keying.curves_of(armature).items() if path.startswith(owned)]
    if not curves:
        return
    now, posed = keying.action_frame(armature, frame), np.unique(np.concatenate([_posed(each) for each in curves]))
    near = [*posed[posed < now][-SPANS:].tolist(), now, *posed[posed > now][:SPANS].tolist()]
    for curve in curves:
        _clear(curve, near[0], near[-1], now)
    for first, last in pairwise(near):
        if 1 < last - first <= LONGEST:
            _hold(armature, rig, pins, np.array([first, *range(int(np.floor(first)) + 1, int(np.ceil(last))), last]))


def _posed(curve: Any) -> Array:
    """The frames of the user's own keys."""
    return keys.read(curve)[[point.type != GENERATED for point in curve.keyframe_points], 0]


def _clear(curve: Any, first: float, last: float, keyed: int) -> None:
    points, frames = curve.keyframe_points, keys.read(curve)[:, 0]
    for index in np.flatnonzero((frames > first) & (frames < last))[::-1].tolist():
        if points[index].type == GENERATED and frames[index] == keyed:
            points[index].type = "KEYFRAME"
        elif points[index].type == GENERATED:
            points.remove(points[index], fast=True)
    curve.update()


def _hold(armature: Any, rig: Rig, pins: Collection[str], frames: Array) -> None:
    sample, curves = keying.sampler(armature, frames), keying.curves_of(armature)
    held = holding.between(rig, channels.read(armature, rig, sample), pins)
    for bone, channel, new in list(channels.values(armature, held, sample)):
        for index, values in enumerate(new.T):
            if (keying.path(bone, channel), index) not in curves:
                bone.keyframe_insert(channel, index=index, frame=frames[0], group=bone.name)
                curves = keying.curves_of(armature)
            curve = curves[keying.path(bone, channel), index]
            for end in {frames[0], frames[-1]}.difference(keys.read(curve)[:, 0].tolist()):
                curve.keyframe_points.insert(end, values[frames == end][0], options={"FAST"})
            for frame, value in zip(frames[1:-1].tolist(), values[1:-1].tolist(), strict=True):
                curve.keyframe_points.insert(frame, value, options={"FAST"}, keyframe_type=GENERATED)
            curve.update()
