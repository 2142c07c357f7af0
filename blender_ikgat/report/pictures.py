"""Stick figures of the baked rig among its points, as SVG."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .. import rigs
from ..core import rotation
from ..core.roles import JOINT_OF, SIDES
from ..core.rotation import Array
from ..core.skeleton import UP, Body
from ..pipeline import Bake
from . import plots

HEIGHT = 250
TURN, TILT = np.radians(40), np.radians(12)
"""The view, from the body's front and from the level."""
TIPS = {"head": 0.2, "left_hand": 0.15, "right_hand": 0.15}
"""The bones that have no child to be drawn to, with their lengths in leg lengths."""


def joints(bake: Bake, frames: Array) -> tuple[Body, Array]:
    """The rig's body, and (F, J + tips, 3) where the keys put its joints and then the `TIPS` in those frames."""
    pose = rigs.pose_of(bake.rig, bake.motion.at(frames))
    body, positions = pose.body, pose.positions()
    ends = [body.index(role) for role in TIPS]
    along = body.frames[ends, :, 1] * body.leg_length * np.array(list(TIPS.values()))[:, None]
    return body, np.concatenate([positions, positions[:, ends] + rotation.rotate(pose.turns[:, ends], along)], 1)


def distances(bake: Bake, frames: Array) -> Array:
    """(F,) the mean distance in metres from the rig's joints to their points. NaN where there are none."""
    body, figures = joints(bake, frames)
    ours, theirs = _shared(bake, body)
    apart = rotation.length(figures[:, ours] - _points(bake, body, frames, figures)[:, theirs])
    count = np.isfinite(apart).sum(1)
    return np.nansum(apart, 1) / np.where(count, count, np.nan)


def poses(bake: Bake, moments: Mapping[int, str]) -> str:
    """A figure for each frame in `moments`, over its time and its remark."""
    frames = np.array(list(moments))
    body, figures = joints(bake, frames)
    dots = _points(bake, body, frames, figures)
    lateral = figures[:, body.index("left_thigh")] - figures[:, body.index("right_thigh")]
    heading = np.arctan2(lateral[:, 1].sum(), lateral[:, 0].sum())
    view = (rotation.about(np.array([1.0, 0, 0]), TILT) @ rotation.about(UP, TURN - heading))[[0, 2]] * [[1], [-1]]
    # Each figure is seen from the floor under it. One that is on stairs, or below the floor, takes its own along.
    lowest = figures[..., 2].min(1)
    origins = figures.mean(1)
    origins[:, 2] = np.where(np.abs(lowest - 0.3 * body.leg_length) < 0.4 * body.leg_length, 0, lowest)
    flat, flat_dots = ((each - origins[:, None]) @ view.T for each in (figures, dots))
    cell, floor = plots.WIDTH / len(frames), HEIGHT - 42
    scale = min((floor - 8) / max(-flat[..., 1].min(), 1e-6), 0.48 * cell / max(np.abs(flat[..., 0]).max(), 1e-6))

    bones = [*enumerate(body.parents)][1:] + [(len(body.roles) + n, body.index(role)) for n, role in enumerate(TIPS)]
    sides = [role.partition("_")[0] if role.startswith(SIDES) else "middle" for role in (*body.roles, *TIPS)]
    parts = []
    for column, (frame, remark) in enumerate(moments.items()):
        centre = np.array([cell * (column + 0.5), floor])
        at, seen = centre + scale * flat[column], centre + scale * flat_dots[column]
        parts.append(f'<ellipse class="rule" cx="{centre[0]:.0f}" cy="{floor}" rx="60" ry="{60 * np.sin(TILT):.0f}"/>')
        for side in ("left", "middle", "right"):
            parts.append(plots.path([at[[child, parent]] for child, parent in bones if sides[child] == side], side, 3))
        parts.append(plots.path([dot[None] for dot in seen if np.isfinite(dot).all()], "middle", 4.5))
        time = bake.motion.start + frame / bake.motion.fps
        parts.append(plots.text(centre[0], HEIGHT - 6, f"{time:.2f} s{remark}"))
    return plots.svg(HEIGHT, parts)


def _shared(bake: Bake, body: Body) -> tuple[list[int], list[int]]:
    """The body's joints that have a landmark, and those landmarks."""
    ours = [joint for joint, role in enumerate(body.roles) if JOINT_OF[role] in bake.landmarks]
    return ours, [bake.landmarks.roles.index(JOINT_OF[body.roles[joint]]) for joint in ours]


def _points(bake: Bake, body: Body, frames: Array, figures: Array) -> Array:
    """(F, L, 3) the landmarks at the rig's size, carried along with however the root was placed and turned."""
    points = bake.landmarks.positions[frames] * bake.pose.scale
    shared, landmarks = _shared(bake, body)
    own = points[:, landmarks]
    seen = np.isfinite(own).all(-1, keepdims=True)
    count = np.maximum(seen.sum(1, keepdims=True), 1)
    theirs, ours = (np.where(seen, each, 0).sum(1, keepdims=True) / count for each in (own, figures[:, shared]))
    start, end = np.where(seen, own - theirs, 0), figures[:, shared] - ours
    turn = np.arctan2(rotation.cross(start, end)[..., 2].sum(), (start * end)[..., :2].sum())
    return (points - theirs) @ rotation.about(UP, turn).T + ours
