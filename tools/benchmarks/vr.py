"""The VR solver on performers that it has not seen: joint error, targets met, and planted feet."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from blender_ikgat import pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import both
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import BONE_OF, ESSENTIAL, TRACKERS, worn_by
from models.training import clips

from . import scoring

CLIPS_A_FAMILY = 12
SETS = ((3, "learned"), (3, "procedural"), (4, "learned"), (6, "learned"), (11, "learned"))
ON_THE_FLOOR = 0.005
"""Greatest rise of a planted foot's ball above its rest height, in metres."""
FLIP = np.radians(30)


def run(mocap: Path) -> str:
    listed = scoring.listed(mocap)[1]
    families = [[entry for entry in listed if entry[1] == family] for family in sorted({entry[1] for entry in listed})]
    takes = [clips.read(*entry) for each in families for entry in each[:: -(-len(each) // CLIPS_A_FAMILY)]]
    rows = []
    for count, legs in SETS:
        figures = np.array([_figures(take, count, legs) for take in takes])
        error, met, flips = figures[:, :3].mean(0)
        slide, steps = figures[:, 3:].sum(0)
        footwork = f"{100 * slide / steps:.2f} | {steps:.0f}" if count < 6 and steps else "|"
        legs = legs if count < 6 else "tracked"
        rows.append(f"| {count} | {legs} | {100 * error:.1f} | {met:.1%} | {1000 * flips:.1f} | {footwork} |")
    return "\n".join(
        [
            "## VR trackers\n",
            "| Trackers | Legs | Joint error, cm | Met | Flips in 1,000 frames | Slide a step, cm | Steps |",
            "|---|---|---|---|---|---|---|",
            *rows,
            f"\nExact trackers on {len(takes)} test clips, baked onto each performer's own skeleton: head and hands, "
            "then the waist, the feet, and chest, elbows and knees. Joint error is the mean distance from the "
            "captured joints. Met is the share of frames with head and both hands within 1 mm and 1 degree. "
            "In a flip, a bone turns 30 degrees further than it did in the capture. Slide is "
            f"all the travel of the ball of a foot while it is within {1000 * ON_THE_FLOOR:.0f} mm of the floor "
            "under an upright body, over the times that it comes down.",
        ]
    )


def _figures(take: clips.Clip, count: int, legs: str) -> tuple[float, ...]:
    truth, settings = take.pose, pipeline.Settings(solving=Solving(legs=legs))
    bake = pipeline.bake(worn_by(truth, TRACKERS[:count], take.fps), rigs.rig_of(truth.body), settings)
    pose = rigs.pose_of(bake.rig, bake.motion)
    apart, turned = rotation.length(pose.positions() - truth.positions()), rotation.distance(pose.turns, truth.turns)
    bones = [truth.body.index(BONE_OF[role]) for role in ESSENTIAL]
    met = ((apart < 1e-3) & (turned < np.radians(1)))[:, bones].all(1)
    ours, theirs = (rotation.distance(each.turns[1:], each.turns[:-1]) for each in (pose, truth))
    return apart.mean(), met.mean(), ((ours - theirs).max(1) > FLIP).mean(), *_slide(pose)


def _slide(pose: Pose) -> tuple[float, int]:
    """Metres in all, and steps. It goes by the keys alone, not by what the solver took to be planted."""
    body, joints = pose.body, pose.positions()
    toes = [body.index(role) for role in both("toe") if role in body]
    upright = joints[:, :1, 2] > 0.6 * body.rest[0, 2]
    down = (joints[:, toes, 2] < body.rest[toes, 2] + ON_THE_FLOOR) & upright
    travel = rotation.length(np.diff(joints[:, toes, :2], axis=0))
    return travel[down[1:] & down[:-1]].sum(), (down[1:] & ~down[:-1]).sum()
