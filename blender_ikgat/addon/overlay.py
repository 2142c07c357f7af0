"""The current take's points as a stick figure, drawn in front of the character and on the same floor."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Final

import bpy
import numpy as np

from ..core import proportions, roles
from ..core.errors import IKGATError
from ..core.motion import Points
from ..core.rotation import Array
from ..core.tracks import Tracks
from ..grounding import Ground, Pinned
from ..landmarks import to_landmarks
from ..landmarks.settings import SETTLED, Reading
from .actions import keys, takes
from .operators.base import character
from .scene import captured, skeletons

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
    names: tuple[str, ...]
    positions: Array
    """(T, N, 3) level and on the floor."""
    leg: float = np.nan
    pinned: bool = False
    """Whether it has no travel of its own."""


_shown: list[_Figure] = []
_handlers: list[Any] = []


def points_now(context: bpy.types.Context) -> dict[str, Array]:
    """Where the figure's points are on this frame: at the character's size, and with it if they have no travel."""
    armature = character(context)
    take = armature.ikgat.source if armature else takes.latest(context)
    if (armature and not armature.ikgat.show_points) or (stored := captured.load(take)) is None:
        return {}
    if not _shown or _shown[0].source is not stored:
        _shown[:] = [_figure(stored, take.ikgat.understood)]
    figure, seconds = _shown[0], (context.scene.frame_current_final - take.ikgat.frame_start) / keys.rate(context.scene)
    at = figure.positions[round(float(np.interp(seconds, stored.times, np.arange(len(stored.times)))))]
    if armature and armature.ikgat.report.frames and figure.leg > 0 and not (skeleton := skeletons.of(armature)).fault:
        heads = [armature.matrix_world @ armature.pose.bones[skeleton.roles[role]].head for role in roles.LIMBS[2]]
        right = armature.matrix_world @ armature.pose.bones[skeleton.roles["right_thigh"]].head
        at = at * np.linalg.norm(np.diff(heads, axis=0), axis=1).sum() / figure.leg
        at = at + figure.pinned * np.nan_to_num(
            np.add(heads[0], right) / 2 - Tracks.of(figure.names, at[None]).hips()[0]
        )
    return {name: point for name, point in zip(figure.names, at, strict=True) if np.isfinite(point).all()}


def _figure(stored: Points, understood: bool) -> _Figure:
    with suppress(IKGATError):
        if understood:
            landmarks = to_landmarks(stored, Reading(**SETTLED))
            ground = Ground.of(landmarks)
            leg = proportions.leg_length(Tracks.sampled(landmarks)) if landmarks.kind != "trackers" else np.nan
            return _Figure(
                stored, landmarks.roles, ground.place(landmarks).positions, leg, ground.pinned is not Pinned.NOT
            )
    return _Figure(stored, stored.names, stored.positions)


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
    import blf
    from bpy_extras.view3d_utils import location_3d_to_region_2d

    context, armature = bpy.context, character(bpy.context)
    if context.space_data.overlay.show_overlays and armature and armature.ikgat.show_names:
        blf.size(0, 11 * context.preferences.system.ui_scale)
        blf.color(0, 1, 1, 1, 1)
        for name, at in points_now(context).items():
            if spot := location_3d_to_region_2d(context.region, context.region_data, at.tolist()):
                blf.position(0, spot.x + 6, spot.y, 0)
                blf.draw(0, name.replace("_", " "))


def register() -> None:
    for draw, stage in ((_draw_figure, "POST_VIEW"), (_draw_names, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _shown.clear()
