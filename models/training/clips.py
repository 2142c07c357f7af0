"""A folder of BVH files as poses of plain bodies."""

from __future__ import annotations

import csv
import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import opposite
from blender_ikgat.core.skeleton import Body
from blender_ikgat.formats import atomic, bvh

from . import generated

CACHE = Path("build/clips")
FPS = 30.0
NO_MOCAP = (
    "No motion capture was named, so generated walks and gestures stand in. They show that everything runs, but are "
    "too plain for a good model. Name a folder of BVH with MOCAP=. models/README.md says where to get some."
)


@dataclass(frozen=True)
class Clip:
    name: str
    family: str
    """Clips of one family share a skeleton's conventions, and its faults."""
    pose: Pose
    """Standing on the floor z = 0, at about 30 frames a second."""
    fps: float


def listing(folder: Path, split: str = "train") -> list[tuple[Path, str]]:
    """Each file with its family. A clips.tsv gives both and the split; without one, a subfolder is a family.

    Files that a faulty.tsv beside it names are not trained on.
    """
    if (index := folder / "clips.tsv").exists():
        faulty = {row["file"] for row in _rows(folder / "faulty.tsv") if split == "train"}
        rows = (row for row in _rows(index) if row["file"] not in faulty)
        return [(folder / row["file"], row["family"]) for row in rows if row["split"] == split]
    paths = sorted(path for path in folder.rglob("*") if path.name.lower().endswith((".bvh", ".bvh.xz")))
    return [(path, path.parent.name) for path in paths]


def _rows(table: Path) -> Iterable[dict[str, str]]:
    return csv.DictReader(table.read_text().splitlines(), delimiter="\t") if table.exists() else ()


def load(*folders: Path) -> list[Clip]:
    """The clips to train on, or generated ones if no folder is named."""
    if not folders:
        print(NO_MOCAP, file=sys.stderr)
    found = []
    for folder in folders or [generated.folder()]:
        if not (own := readable(listing(folder))):
            raise IKGATError(f"{folder} holds no humanoid BVH. Name a folder that does.")
        found += own
    return found


def readable(files: Iterable[tuple[Path, str]]) -> list[Clip]:
    """A file that holds no moving humanoid is named and passed over."""
    found = []
    for path, family in files:
        try:
            found.append(read(path, family))
        except IKGATError as error:
            print(f"Skipping {path.name}: {error}", file=sys.stderr)
    return found


def read(path: Path, family: str) -> Clip:
    cached = CACHE / f"{hashlib.sha256(path.read_bytes()).hexdigest()[:24]}.npz"
    if not cached.exists():
        rig, motion = bvh.read(path)
        pose = rigs.pose_of(rigs.recognise(rig), motion)
        stride = max(1, round(motion.fps / FPS))
        floor = np.percentile(pose.positions()[..., 2].min(1), 5) - pose.body.rest[:, 2].min()
        if len(pose) <= stride:
            raise IKGATError("It has no motion.")
        turns, hips = pose.turns[::stride].astype(np.float32), pose.hips[::stride] - (0, 0, floor)
        roles, rest = [*pose.body.roles, *pose.body.knuckles], [*pose.body.rest, *pose.body.knuckles.values()]
        with atomic.replacing(cached) as draft:
            np.savez(draft, roles=roles, rest=rest, turns=turns, hips=hips, fps=motion.fps / stride)
    with np.load(cached) as saved:
        body = Body.of(dict(zip(saved["roles"].tolist(), saved["rest"], strict=True)))
        return Clip(path.name, family, Pose(body, saved["turns"], saved["hips"]), float(saved["fps"]))


def mirrored(pose: Pose) -> Pose:
    """The same take with left and right exchanged."""
    body, flip = pose.body.mirrored(), np.array([-1, 1, 1], np.float32)
    turns = pose.turns[:, [pose.body.index(opposite(role)) for role in body.roles]]
    return Pose(body, turns * np.outer(flip, flip), pose.hips * flip)
