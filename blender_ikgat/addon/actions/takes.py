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
from .. import compat
from ..scene import captured
from ..scene.sources import CONFIDENCE
from . import keys, report

LAST_FRAME = 1_048_574
"""Of Blender's timeline."""
MOST_NUMBERS = 100_000_000
"""400 MB in the .blend."""
MADE = "ikgat_made"
"""A custom property of each object that the add-on has put in a source's collection, and may so delete."""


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


def add(
    name: str, points: Points, start: float, scene: Any, understood: bool, in_world: bool = False
) -> bpy.types.Collection:
    """A source that begins on the frame `start`. `understood` says that `points` are landmarks.

    With `in_world` its takes play at its own coordinates, and otherwise from where the character stands.
    """
    collection: Any = bpy.data.collections.new(name)
    collection.color_tag = "COLOR_02"
    scene.collection.children.link(collection)
    take = collection.ikgat
    take.version, take.understood, take.upright = captured.VERSION, understood, points.up == "+z"
    take.frame_start, take.keep_place = start, in_world
    report.store(take.notes, points.notes)
    captured.save(collection, points)
    return collection


def remove(collection: Any) -> None:
    """With the objects that the add-on made in it. If the user has put or used anything there, that part stays."""
    made = {each for each in collection.objects if each.get(MADE)}
    ours = {collection, *made, *(each.data for each in made)}
    users = bpy.data.user_map(subset=made) if made else {}
    unused = [each for each in made if all(u in ours or isinstance(u, bpy.types.Scene) for u in users[each])]
    unused = [each for each in unused if len(each.users_collection) == 1]
    parts = [
        part for each in unused for part in (each.data, each.animation_data and each.animation_data.action) if part
    ]
    bpy.data.batch_remove(unused)
    bpy.data.batch_remove({part for part in parts if not part.users})
    if collection.objects or collection.children:
        collection.pop(captured.KEY, None)
        collection.property_unset("ikgat")
    else:
        bpy.data.collections.remove(collection)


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
        empty[MADE] = True
        collection.objects.link(empty)
        turns = points.turns.get(name) if points.kind != "skeleton" else None
        _key(empty, frames, points.positions[:, index], confidence[:, index], turns)
    collection.ikgat.keyed_rate = keys.rate(scene)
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
