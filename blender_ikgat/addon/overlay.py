"""The current take's points as a stick figure, drawn in front of the character and on the same floor."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Final

import bpy
import numpy as np

from .. import estimators
from ..core import proportions, roles, rotation
from ..core.errors import IKGATError
from ..core.motion import Points
from ..core.rotation import Array
from ..core.tracks import Tracks
from ..grounding import Ground, Pinned
from ..landmarks import to_landmarks
from ..landmarks.settings import SETTLED, Reading
from . import clock
from .actions import take_list, takes, timeline
from .operators.base import character
from .scene import captured, placement, skeletons

COLOURS: Final = {"left": (0.95, 0.35, 0.05, 1), "right": (0.1, 0.5, 1, 1), "middle": (0.9, 0.9, 0.9, 1)}
_MIDDLE: Final = (
    [roles.JOINT_OF[bone] for bone in ("hips", *roles.SPINE, *roles.NECK, "head")] + ["head_top"],
    roles.both("hip"),
    roles.both("shoulder"),
    ["left_ear", "left_eye", "nose", "right_eye", "right_ear"],
)
_SIDE: Final = (
    ["shoulder", "elbow", "wrist", "palm"],
    ["shoulder", "hip", "knee", "ankle", "heel", "toe", "big_toe"],
    *(["wrist", *(f"{finger}{number}" for number in (1, 2, 3, 4))] for finger in roles.FINGERS),
)
_LINES: Final = {"middle": _MIDDLE} | {s: [[f"{s}_{part}" for part in line] for line in _SIDE] for s in roles.SIDES}


@dataclass(frozen=True)
class _Figure:
    source: Points
    subject: str
    names: tuple[str, ...]
    positions: Array
    """(T, N, 3) level and on the floor."""
    leg: float = np.nan
    pinned: bool = False
    """Whether it has no travel of its own."""


_shown: list[_Figure] = []
_handlers: list[Any] = []


def points_now(context: bpy.types.Context) -> dict[str, Array]:
    """Where the figure's points are on this frame: at the character's size, and with it if the bake moved it."""
    armature, scene = character(context), context.scene
    take = armature.ikgat.source if armature else takes.latest(context)
    if (armature and not armature.ikgat.show_points) or (stored := captured.load(take)) is None:
        return {}
    subject = armature.ikgat.reading.subject if armature else ""
    if not _shown or _shown[0].source is not stored or _shown[0].subject != subject:
        _shown[:] = [_figure(stored, subject, take.ikgat.understood)]
    figure, frame, action = _shown[0], scene.frame_current_final, armature and take_list.action_of(armature.ikgat)
    shown = timeline.shown(armature, action, scene, frame) if armature else clock.of_source(take, scene)
    row = round(float(np.interp(shown.seconds(frame), stored.times, np.arange(len(stored.times)))))
    at = figure.positions[min(row, len(figure.positions) - 1)]
    if action and figure.leg > 0 and not (skeleton := skeletons.of(armature)).fault:
        at = _on_character(figure, at, armature, skeleton.roles, scene)
    return {name: point for name, point in zip(figure.names, at, strict=True) if np.isfinite(point).all()}


def _on_character(figure: _Figure, at: Array, armature: Any, bones: Mapping[str, str], scene: Any) -> Array:
    """At its size and in the take's place. Points that have no path, or whose path was edited, are laid over it."""
    edits, to_world = armature.ikgat.retargeting, placement.to_world(armature.ikgat, scene)
    heads = np.array(
        [[armature.matrix_world @ armature.pose.bones[bones[r]].head for r in limb] for limb in roles.LIMBS]
    )
    size = rotation.length(np.diff(heads[2], axis=0)).sum() / figure.leg
    at = size * at @ (to_world[:3, :3] / rotation.length(to_world[:3, 0])).T + to_world[:3, 3]
    relaid = edits.loop or edits.straighten or edits.from_character or edits.travel_scale
    tracks = Tracks.of(figure.names, at[None])
    joints = np.array([[tracks[roles.JOINT_OF[role]][0] for role in limb] for limb in roles.LIMBS])
    seen = np.isfinite(joints).all(-1)
    if seen.sum() < 4 or not (figure.pinned or relaid or edits.root_motion == "in_place"):
        return at
    ours, theirs = joints[seen].mean(0), heads[seen].mean(0)
    return (at - ours) @ rotation.nearest((heads[seen] - theirs).T @ (joints[seen] - ours)).T + theirs


def _figure(stored: Points, subject: str, understood: bool) -> _Figure:
    with suppress(IKGATError):
        if understood:
            landmarks = to_landmarks(stored, replace(Reading(**SETTLED), subject=subject * (":" in stored.names[0])))
            ground = Ground.of(landmarks, "auto", estimators.trust_of(landmarks))
            leg, pinned = proportions.leg_length(Tracks.sampled(landmarks)), ground.pinned is not Pinned.NOT
            return _Figure(stored, subject, landmarks.roles, ground.place(landmarks).positions, leg, pinned)
    return _Figure(stored, subject, stored.names, stored.positions)


def spread(heights: Array, gap: float) -> Array:
    """Rising `heights`, moved apart about their middle until they are at least `gap` from each other."""
    steps = gap * np.arange(len(heights))
    upwards = np.maximum.accumulate(heights - steps)
    downwards = np.minimum.accumulate((heights - steps)[::-1])[::-1]
    return (upwards + downwards) / 2 + steps


def _draw_figure() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    if not bpy.context.space_data.overlay.show_overlays or not (points := points_now(bpy.context)):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.depth_test_set("NONE")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])  # type: ignore[func-returns-value, index]
    shader.uniform_float("lineWidth", 2.5)
    for side, colour in COLOURS.items():
        chains = ([points[role] for role in line if role in points] for line in _LINES[side])
        ends = [end for chain in chains for pair in pairwise(chain) for end in pair]
        own = (
            at
            for name, at in points.items()
            if (name.partition("_")[0] if name.startswith(roles.SIDES) else "middle") == side
        )
        ends += [at + sign * arm for at in own for arm in 0.012 * np.eye(3) for sign in (-1, 1)]
        shader.uniform_float("color", colour)
        batch_for_shader(shader, "LINES", {"pos": np.array(ends, np.float32).reshape(-1, 3).tolist()}).draw(shader)


def _draw_names() -> None:
    """In a column on either side of the figure, each with a line to its point."""
    import blf
    import gpu
    from bpy_extras.view3d_utils import location_3d_to_region_2d
    from gpu_extras.batch import batch_for_shader

    context, armature = bpy.context, character(bpy.context)
    if not (context.space_data.overlay.show_overlays and armature and armature.ikgat.show_names):
        return
    spots = {
        name.replace("_", " "): spot
        for name, at in points_now(context).items()
        if (spot := location_3d_to_region_2d(context.region, context.region_data, at.tolist()))
    }
    size, across, ends = 11 * context.preferences.system.ui_scale, sorted(spots, key=lambda name: spots[name].x), []
    blf.size(0, size)
    blf.color(0, 1, 1, 1, 1)
    for side, names in ((-1, across[: len(across) // 2]), (1, across[len(across) // 2 :])):
        names.sort(key=lambda name: spots[name].y)
        for name, y in zip(names, spread(np.array([spots[name].y for name in names]), 1.2 * size), strict=True):
            x = spots[across[-(side > 0)]].x + 3 * size * side
            blf.position(0, x + 4 if side > 0 else x - 4 - blf.dimensions(0, name)[0], y - size / 3, 0)
            blf.draw(0, name)
            ends += [spots[name][:], (x, y)]
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", (0.6, 0.6, 0.6, 1))
    batch_for_shader(shader, "LINES", {"pos": ends}).draw(shader)


def register() -> None:
    for draw, stage in ((_draw_figure, "POST_VIEW"), (_draw_names, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _shown.clear()
