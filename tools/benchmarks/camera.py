"""One camera: real MediaPipe output of filmed takes, beside the motion that was performed."""

from __future__ import annotations

import csv
import lzma
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from blender_ikgat import formats, pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points, Pose
from blender_ikgat.core.performance import LIMB_NAMES
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Rig
from blender_ikgat.estimators.settings import Solving
from models.training.studio import figure, filming
from models.training.studio.performing import Repertoire

from . import peers
from .scoring import BONES, held_out, table

STILL, FLIP = 0.1, np.radians(30)
"""The speed in metres a second below which a true ankle is planted, and the excess rotation a frame of a flip."""
FILMED = 12
"""The number of takes of each kind that are filmed when there are no recorded ones."""
RECORDED = (
    "Clips were performed by realistic avatars, rendered from one fixed camera at 30 frames a second, and tracked by\n"
    "MediaPipe Pose. No performer or avatar among them was trained on."
)
BUILT = (
    "Clips were performed by plain built figures, rendered at 15 frames a second, and tracked by MediaPipe's network."
)
ANALYTIC = pipeline.Settings(solving=Solving("analytic"))


@dataclass(frozen=True)
class Filmed:
    points: Points
    rig: Rig
    truth: Pose


def takes_for(mocap: Path, name: str = "room") -> list[Filmed]:
    """Of the whole body ("room") or from the waist up ("desk"): recorded ones beside `mocap`, or else filmed now."""
    folder = mocap.parent / "webcam" / name
    return takes(folder) if folder.is_dir() else _filmed(mocap, name == "desk")


def _filmed(mocap: Path, desk: bool) -> list[Filmed]:
    repertoire, random, found = Repertoire(held_out(mocap)), np.random.default_rng(0), []
    for shot in filter(None, (filming.film(repertoire, figure.built(random), desk, random) for _ in range(FILMED))):
        names, (world, visibility, image) = tuple(map(str, range(shot.seen.shape[1]))), np.split(shot.seen, [3, 4], 2)
        points = Points(names, world, shot.pose.times, np.nan_to_num(visibility[..., 0]), image=image)
        found.append(Filmed(points, rigs.rig_of(shot.pose.body), shot.pose))
    return found


def takes(folder: Path) -> list[Filmed]:
    found = []
    for row in csv.DictReader((folder / "takes.tsv").read_text().splitlines(), delimiter="\t"):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "take.csv").write_bytes(lzma.decompress((folder / f"{row['take']}.csv.xz").read_bytes()))
            points = formats.read(Path(scratch, "take.csv"))
        rig, motion = formats.bvh.read(folder / f"{row['take']}.bvh.xz")
        truth = rigs.pose_of(rigs.recognise(rig), motion)
        found.append(Filmed(points, rigs.rig_of(truth.body), truth))
    return found


def run(mocap: Path) -> str:
    room, desk = (takes_for(mocap, name) for name in ("room", "desk"))
    methods: dict[str, Callable[[Filmed], Pose]] = {
        "**IK-GAT**": lambda take: _baked(take.points, take.rig),
        "IK-GAT, world landmarks alone": lambda take: _baked(replace(take.points, image=None), take.rig),
        "`analytic`": lambda take: _baked(take.points, take.rig, ANALYTIC),
        "mink": _mink,
    }
    rows = [
        [title, name, *(f"{value:.1f}" for value in np.nanmean([_figures(method(t), t.truth, name) for t in some], 0))]
        for name, some in (("whole body", room), ("waist up", desk))
        for title, method in methods.items()
    ]
    by_rotation, by_direction = _doubt(room)
    header = ["Method", "Takes", "Limbs, °", "Rotations, °", "Path, cm", "Slide, cm/s", "Flips in 1,000 frames"]
    return f"""## One camera

{table(header, rows)}

{RECORDED if (mocap.parent / "webcam/room").is_dir() else BUILT}
There are {len(room)} takes of the whole body and {len(desk)} from the waist up.
Each is baked with default settings onto its own skeleton, and compared after one turn about the
vertical and one shift. *Limbs* is the error in the direction of arms and legs, and *Rotations* that of fifteen bones'
world rotations; from the waist up, legs and hips do not count. *Path* is the hips' error along the floor. *Slide* is
the speed of an ankle while the true one is planted. mink gets the points as `analytic` does, cleaned and grounded.

The report's doubt about a limb ranks its true error, frame by frame over the whole-body takes, with a Spearman
correlation of {by_rotation:.2f} for the error of its rotation and {by_direction:.2f} for that of its direction."""


def _baked(points: Points, rig: Rig, settings: pipeline.Settings | None = None) -> Pose:
    bake = pipeline.bake(points, rig, settings)
    return rigs.pose_of(bake.rig, bake.motion)


def _mink(take: Filmed) -> Pose:
    bake = pipeline.bake(take.points, take.rig, ANALYTIC)
    scaled = replace(bake.landmarks, positions=bake.landmarks.positions * bake.pose.scale)
    return replace(bake.pose, turns=peers.differential(scaled, bake.pose.body))


def _aligned(pose: Pose, truth: Pose, limbs: int = 4) -> tuple[Pose, Array]:
    """`pose` turned to face as `truth` does, and the error (T, 2 limbs) in the direction of each limb's bones."""
    ours, theirs = (
        rotation.unit(np.diff(each.positions()[:, each.body.limbs], axis=2)).reshape(len(each), -1, 3)[:, : 2 * limbs]
        for each in (pose, truth)
    )
    spin = rotation.about(UP, rotation.heading(np.einsum("tsi,tsj->ij", theirs, ours)))
    return replace(pose, turns=spin @ pose.turns, hips=pose.hips @ spin.T), rotation.angle_between(
        ours @ spin.T, theirs
    )


def _figures(pose: Pose, truth: Pose, kind: str) -> list[float]:
    whole, body = kind == "whole body", truth.body
    pose, limbs = _aligned(pose, truth, 4 if whole else 2)
    ours, theirs = (
        each.turns[:, [body.index(bone) for bone in (BONES if whole else BONES[1:9])]] for each in (pose, truth)
    )
    apart = (pose.hips - truth.hips)[:, :2]
    speed, true_speed = (
        rotation.length(np.diff(each.positions()[:, body.limbs[2:, 2]], axis=0)) * truth.fps for each in (pose, truth)
    )
    excess = rotation.distance(ours[1:], ours[:-1]) - rotation.distance(theirs[1:], theirs[:-1])
    return [
        np.degrees(limbs.mean()),
        np.degrees(rotation.distance(ours, theirs).mean()),
        100 * rotation.length(apart - apart.mean(0)).mean(),
        100 * speed[true_speed < STILL].mean() if (true_speed < STILL).any() else np.nan,
        1000 * (excess.max(1) > FLIP).mean(),
    ]


def _doubt(some: list[Filmed]) -> list[float]:
    found = []
    for take in some:
        bake, bones = pipeline.bake(take.points, take.rig), take.truth.body.limbs[:, :2].ravel()
        pose, directions = _aligned(rigs.pose_of(bake.rig, bake.motion), take.truth)
        rotations = rotation.distance(pose.turns[:, bones], take.truth.turns[:, bones])
        doubt = np.stack([bake.performance.doubt[limb] for limb in LIMB_NAMES], 1)
        found.append(np.stack([doubt, *(each.reshape(*doubt.shape, 2).mean(2) for each in (rotations, directions))]))
    doubts, *errors = np.concatenate(found, 1).reshape(3, -1)
    return [float(spearmanr(doubts, error)[0]) for error in errors]
