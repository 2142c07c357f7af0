"""A take in the scene: a collection of keyed empties, with a stick figure to see it by.

The empties hold the take as it was captured, at its own rate and with its gaps. The bake cleans it, once.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from ... import roles, rotation
from ...errors import SourceError
from ...motion import Landmarks, Points
from ...rotation import Array
from ...steps import finish
from .. import compat, properties
from ..scene.sources import CONFIDENCE
from . import keys, report

LAST_FRAME = 1_048_574
"""Of Blender's timeline."""
MOST_KEYS = 30_000_000
"""About 2 GB."""

_LINES = (
    [roles.JOINT_OF[bone] for bone in ("hips", *roles.SPINE, *roles.NECK, "head")] + ["head_top"],
    ["left_hip", "right_hip"],
    ["left_shoulder", "right_shoulder"],
    ["left_ear", "left_eye", "nose", "right_eye", "right_ear"],
)
_SIDE_LINES = (
    ["shoulder", "elbow", "wrist", "palm"],
    ["shoulder", "hip", "knee", "ankle", "heel", "toe", "big_toe"],
    *(["wrist", *(f"{finger}{number}" for number in (1, 2, 3, 4))] for finger in roles.FINGERS),
)
_COLOURS = {"middle": (0.8, 0.8, 0.8, 1), "left": (0.95, 0.35, 0.05, 1), "right": (0.05, 0.4, 0.95, 1)}


def points_of(landmarks: Landmarks) -> Points:
    times = landmarks.start + np.arange(len(landmarks)) / landmarks.fps
    return Points(
        landmarks.roles, landmarks.positions, times, landmarks.confidence, landmarks.turns, 1.0, "+z", landmarks.notes
    )


def frames_of(points: Points, scene: bpy.types.Scene, keep_time: bool) -> Array:
    """Where the samples fall on the timeline: at their own times, or from the scene's first frame."""
    frames = points.times * keys.rate(scene)
    frames = frames if keep_time else frames - frames[0] + scene.frame_start
    if np.abs(frames).max() > LAST_FRAME:
        remedy = "Switch Keep Source Time off." if keep_time else "Cut it, or check its rate."
        raise SourceError(f"The take reaches frame {frames[-1]:.0f}, beyond the end of Blender's timeline. {remedy}")
    if points.positions.size > MOST_KEYS:
        raise SourceError(
            f"The take needs {points.positions.size:,} keys, and an import makes at most {MOST_KEYS:,}. "
            "Cut it, or bake it with the ikgat command."
        )
    return frames


def add(name: str, points: Points, frames: Array, scene: bpy.types.Scene, understood: bool) -> bpy.types.Collection:
    """A collection with an empty for each point. `understood` says that `points` are landmarks."""
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    take = collection.ikgat
    take.version, take.understood, take.upright = properties.VERSION, understood, points.up == "+z"
    report.store(take.notes, points.notes)
    seen = np.isfinite(points.positions).all(-1)
    confidence = np.where(seen, 1.0 if points.confidence is None else np.nan_to_num(points.confidence), 0.0)
    size = 0.015 if points.unit == 1 or not seen.any() else 0.01 * np.ptp(points.positions[seen], axis=0).max()
    empties = {}
    for index, point in enumerate(points.names):
        empties[point] = empty = bpy.data.objects.new(point, None)
        empty.empty_display_type, empty.empty_display_size = "SPHERE", size
        collection.objects.link(empty)
        _key(empty, frames, points.positions[:, index], confidence[:, index], points.turns.get(point))
    if understood:
        _add_figure(collection, {point: empties[point] for point in np.compress(seen.any(0), points.names)})
    return collection


def remove(collection: bpy.types.Collection) -> None:
    """Undo `add`."""
    members = list(collection.objects)
    actions = [member.animation_data.action for member in members if member.animation_data]
    bpy.data.batch_remove([collection, *members, *actions, *(member.data for member in members if member.data)])
    remove_unused_materials()


def latest(context: bpy.types.Context) -> bpy.types.Collection | None:
    """The take that the user most likely means: the active empty's, or the last that was imported."""
    active = context.view_layer.objects.active
    holders = (
        [c for c in active.users_collection if not c.is_embedded_data] if active and active.type == "EMPTY" else []
    )
    imported = [collection for collection in context.scene.collection.children_recursive if collection.ikgat.version]
    return next(iter(holders + imported[::-1]), None)


def material(name: str, colour: Sequence[float]) -> bpy.types.Material:
    """One of the add-on's plain materials, made on first use."""
    found: Any = bpy.data.materials.get((f"IK-GAT {name}", None))
    if found is None:
        found = bpy.data.materials.new(f"IK-GAT {name}")
        found.diffuse_color, found.roughness = colour, 0.6
        if found.node_tree:
            shader = next(node for node in found.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
            shader.inputs["Base Color"].default_value = colour
    return found


def remove_unused_materials() -> None:
    bpy.data.batch_remove([each for each in bpy.data.materials if each.name.startswith("IK-GAT ") and not each.users])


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


def _add_figure(collection: bpy.types.Collection, empties: dict[str, bpy.types.Object]) -> None:
    """A curve whose points follow the empties: orange on the left and blue on the right."""
    lines = {"middle": _LINES} | {
        side: tuple([f"{side}_{part}" for part in line] for line in _SIDE_LINES) for side in roles.SIDES
    }
    curve = bpy.data.curves.new(f"{collection.name} Figure", "CURVE")
    curve.dimensions, curve.bevel_depth, curve.bevel_resolution = "3D", 0.006, 1
    for index, (side, colour) in enumerate(_COLOURS.items()):
        curve.materials.append(material(side.title(), colour))
        for line in lines[side]:
            for pair in pairwise(empties[role] for role in line if role in empties):
                spline = curve.splines.new("POLY")
                spline.points.add(1)
                spline.material_index = index
                for point, empty in zip(spline.points, pair, strict=True):
                    _follow(point, empty)
    figure = bpy.data.objects.new(curve.name, curve)
    figure.hide_select = figure.hide_render = True
    collection.objects.link(figure)


def _follow(point: bpy.types.SplinePoint, empty: bpy.types.Object) -> None:
    """By drivers that run no Python. Hooks would do, but each draws a dashed line across the view."""
    for index, axis in enumerate("XYZ"):
        driver = point.driver_add("co", index).driver
        driver.type, variable = "SUM", driver.variables.new()
        variable.type = "TRANSFORMS"
        variable.targets[0].id, variable.targets[0].transform_type = empty, f"LOC_{axis}"
