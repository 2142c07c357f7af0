"""How far planted feet slide on noisy walks, with and without foot locking."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from blender_ikgat import pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.fitting import retarget
from models.training import clips
from tools import synthetic

NOISE = 0.015
STILL = 0.1
"""The speed, in metres a second, below which a joint of the true foot counts as planted."""
WALKS = 16
SHORT_LEGS = 0.6


def run(mocap: Path) -> str:
    random, rows = np.random.default_rng(0), []
    for title, walks in (("Generated", [(synthetic.walk(20), 30.0)]), ("From clips", list(_captured(mocap)))):
        for build, reshape in (("the performer's", lambda body: body), ("short-legged", _short_legged)):
            slides = [_slides(pose, fps, reshape(pose.body), random) for pose, fps in walks]
            if slides:
                (free_toe, free_ankle), (toe, ankle) = 100 * np.concatenate(slides, 1).mean(1)
                rows.append(
                    f"| {title} ({len(walks)}) | {build} | {free_toe:.1f} | {toe:.1f} | {1 - toe / free_toe:.0%} "
                    f"| {free_ankle:.1f} | {ankle:.1f} | {1 - ankle / free_ankle:.0%} |"
                )
    return "\n".join(
        [
            "## Foot locking\n",
            "| Walks | Rig | Toe, free | Toe, locked | Cut | Ankle, free | Ankle, locked | Cut |",
            "|---|---|---|---|---|---|---|---|",
            *rows,
            f"\nSpeed along the floor in cm/s, over the frames in which the true toe and ankle both move by less than "
            f"{100 * STILL:.0f} cm/s. The points have {100 * NOISE} cm of noise, and the bake finds its own contacts. "
            "A real foot rolls a little even then, and the lock lets it.",
        ]
    )


def _captured(mocap: Path) -> Iterator[tuple[Pose, float]]:
    walks = [(path, family) for path, family in clips.listing(mocap) if "walk" in path.name.lower()]
    for clip in clips.readable(walks[:: max(len(walks) // WALKS, 1)][:WALKS]):
        if "left_toe" in clip.pose.body:
            yield clip.pose, clip.fps


def _short_legged(body: Body) -> Body:
    rest = body.rest.copy()
    for thigh, shin, foot in body.limbs[2:]:
        rest[shin] -= (1 - SHORT_LEGS) * (rest[shin, 2] - rest[foot, 2]) * UP
        drop = (1 - SHORT_LEGS) * (body.rest[thigh, 2] - rest[foot, 2])
    above = [index for index, role in enumerate(body.roles) if not role.endswith(("shin", "foot", "toe"))]
    rest[above] -= drop * UP
    return Body(body.roles, rest)


def _slides(truth: Pose, fps: float, body: Body, random: np.random.Generator) -> Array:
    """(2, N, 2) the speeds of toe and ankle in each planted frame of either foot, free and locked."""
    points = synthetic.points_of(truth, fps)
    noisy = replace(points, positions=points.positions + random.normal(0, NOISE, points.positions.shape))
    bake = pipeline.bake(noisy, rigs.rig_of(body))
    free = retarget(bake.pose, bake.landmarks, bake.rig, Retargeting(lock_feet=False))

    def speeds(pose: Pose) -> Array:
        joints = [[pose.body.index(role) for role in pair] for pair in zip(both("toe"), both("foot"), strict=True)]
        return rotation.length(np.diff(pose.positions()[:, joints, :2], axis=0)).reshape(-1, 2) * fps

    planted = speeds(truth).max(1) < STILL
    return np.array([speeds(rigs.pose_of(bake.rig, motion))[planted] for motion in (free, bake.motion)])
