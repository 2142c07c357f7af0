"""A take in the scene: a collection that holds the points as they were captured. The bake cleans them, once."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core import rotation
from ...core.errors import SourceError
from ...core.motion import Points
from ...core.rotation import Array
from ...core.steps import finish
from .. import compat, properties
from ..scene import captured
from ..scene.sources import CONFIDENCE
from . import keys, report

LAST_FRAME = 1_048_574
"""Of Blender's timeline."""
MOST_NUMBERS = 100_000_000
"""400 MB in the .blend."""


def frames_of(points: Points, scene: bpy.types.Scene, keep_time: bool) -> Array:
    """Where the samples fall on the timeline: at their own times, or from the scene's first frame."""
    frames = points.times * keys.rate(scene)
    frames = frames if keep_time else frames - frames[0] + scene.frame_start
    if np.abs(frames).max() > LAST_FRAME:
        remedy = "Switch Keep Source Time off." if keep_time else "Cut it, or check its rate."
        raise SourceError(f"The take reaches frame {frames[-1]:.0f}, beyond the end of Blender's timeline. {remedy}")
    if points.positions.size > MOST_NUMBERS:
        raise SourceError(
            f"The take has {points.positions.size:,} numbers, and an import keeps at most {MOST_NUMBERS:,}. "
            "Cut it, or bake it with the ikgat command."
        )
    return frames


def add(name: str, points: Points, start: float, scene: bpy.types.Scene, understood: bool) -> bpy.types.Collection:
    """A take that begins on the frame `start`. `understood` says that `points` are landmarks."""
    collection: Any = bpy.data.collections.new(name)
    collection.color_tag = "COLOR_02"
    scene.collection.children.link(collection)
    take = collection.ikgat
    take.version, take.understood, take.upright = properties.VERSION, understood, points.up == "+z"
    take.frame_start = start
    report.store(take.notes, points.notes)
    captured.save(collection, points)
    return collection


def remove(collection: bpy.types.Collection) -> None:
    """With all its points, and their actions and stick figure if they are objects."""
    members = list(collection.objects)
    actions = [data.action for member in members if (data := member.animation_data) and data.action]
    bpy.data.batch_remove([collection, *members, *actions, *(member.data for member in members if member.data)])


def latest(context: bpy.types.Context) -> bpy.types.Collection | None:
    """The take that the user most likely means: the active empty's, or the last that was imported."""
    active = context.view_layer.objects.active
    holders = (
        [c for c in active.users_collection if not c.is_embedded_data] if active and active.type == "EMPTY" else []
    )
    imported = [collection for collection in context.scene.collection.children_recursive if collection.ikgat.version]
    return next(iter(holders + imported[::-1]), None)


def make_empties(collection: Any, scene: bpy.types.Scene) -> None:
    """Turn a take's points into keyed empties, to edit by hand. Image landmarks and a skeleton's rotations are lost."""
    points = captured.load(collection)
    assert points
    frames, seen = collection.ikgat.frame_start + points.times * keys.rate(scene), np.isfinite(points.positions).all(-1)
    confidence = np.where(seen, 1.0 if points.confidence is None else np.nan_to_num(points.confidence), 0.0)
    for index, name in enumerate(points.names):
        empty = bpy.data.objects.new(name, None)
        empty.empty_display_type, empty.empty_display_size = "SPHERE", 0.015
        collection.objects.link(empty)
        turns = points.turns.get(name) if points.kind != "skeleton" else None
        _key(empty, frames, points.positions[:, index], confidence[:, index], turns)
    del collection[captured.KEY]


def _key(empty: bpy.types.Object, frames: Array, track: Array, confidence: Array, turns: Array | None) -> None:
    channels = [keys.Channel("location", "Object Transforms", frames, _bridged(track))]
    if turns is not None:
        empty.rotation_mode, empty.empty_display_type, empty.empty_display_size = "QUATERNION", "ARROWS", 0.1
        known = np.isfinite(turns).all((1, 2))
        quaternions = np.full((len(frames), 4), np.nan)
        quaternions[known] = rotation.continuous(rotation.to_quaternion(turns[known]))
        channels.append(keys.Channel("rotation_quaternion", "Object Transforms", frames, _bridged(quaternions)))
        confidence = confidence * known
    if (confidence < 1).any():
        empty[CONFIDENCE] = 1.0
        channels.append(keys.Channel(f'["{CONFIDENCE}"]', "Capture", frames, confidence[:, None]))
    compat.assign(empty.animation_data_create(), finish(keys.new_action(empty.name, empty, channels)))


def _bridged(track: Array) -> Array:
    """An empty has to be somewhere, so it crosses a gap in a straight line. Its confidence there is 0."""
    seen = np.flatnonzero(np.isfinite(track).all(-1))
    if len(seen) in (0, len(track)):
        return np.nan_to_num(track)
    return np.column_stack([np.interp(np.arange(len(track)), seen, values[seen]) for values in track.T])
