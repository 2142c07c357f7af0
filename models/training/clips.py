"""A folder of BVH files as poses of plain bodies."""

from __future__ import annotations

import csv
import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import opposite
from blender_ikgat.core.skeleton import Body
from blender_ikgat.formats import bvh

CACHE = Path("build/clips")
FPS = 30.0


@dataclass(frozen=True)
class Clip:
    name: str
    family: str
    """Clips of one family share a skeleton's conventions, and its faults."""
    pose: Pose
    """Standing on the floor z = 0, at about 30 frames a second."""
    fps: float


def listing(folder: Path, split: str = "train") -> list[tuple[Path, str]]:
    """Each file with its family. A clips.tsv gives both and the split; without one, a subfolder is a family."""
    if (index := folder / "clips.tsv").exists():
        rows = csv.DictReader(index.read_text().splitlines(), delimiter="\t")
        return [(folder / row["file"], row["family"]) for row in rows if row["split"] == split]
    paths = sorted(path for path in folder.rglob("*") if path.name.lower().endswith((".bvh", ".bvh.xz")))
    return [(path, path.parent.name) for path in paths]


def load(folder: Path, split: str = "train") -> Iterator[Clip]:
    """The clips of `listing`. A file that holds no humanoid is named and passed over."""
    for path, family in listing(folder, split):
        try:
            yield read(path, family)
        except IKGATError as error:
            print(f"Skipping {path.name}: {error}", file=sys.stderr)


def read(path: Path, family: str) -> Clip:
    cached = CACHE / f"{hashlib.sha256(path.read_bytes()).hexdigest()[:24]}.npz"
    if not cached.exists():
        rig, motion = bvh.read(path)
        pose = rigs.pose_of(rigs.recognise(rig), motion)
        stride = max(1, round(motion.fps / FPS))
        floor = np.percentile(pose.positions()[..., 2].min(1), 5) - pose.body.rest[:, 2].min()
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}.npz")
        turns, hips = pose.turns[::stride].astype(np.float32), pose.hips[::stride] - (0, 0, floor)
        roles, rest = [*pose.body.roles, *pose.body.knuckles], [*pose.body.rest, *pose.body.knuckles.values()]
        np.savez(partial, roles=roles, rest=rest, turns=turns, hips=hips, fps=motion.fps / stride)
        partial.replace(cached)
    with np.load(cached) as saved:
        body = Body.of(dict(zip(saved["roles"].tolist(), saved["rest"], strict=True)))
        return Clip(path.name, family, Pose(body, saved["turns"], saved["hips"]), float(saved["fps"]))


def mirrored(pose: Pose) -> Pose:
    """The same take with left and right exchanged."""
    body, flip = pose.body.mirrored(), np.array([-1, 1, 1], np.float32)
    turns = pose.turns[:, [pose.body.index(opposite(role)) for role in body.roles]]
    return Pose(body, turns * np.outer(flip, flip), pose.hips * flip)
