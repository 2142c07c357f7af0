"""Filmed takes: NAME.csv.xz has MediaPipe's landmarks, NAME.bvh.xz the truth, and takes.tsv the clip and the camera."""

from __future__ import annotations

import csv
import hashlib
import lzma
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP
from blender_ikgat.formats import atomic, bvh
from blender_ikgat.landmarks import axes
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from blender_ikgat.network import camera
from blender_ikgat.network.view import FOCAL, POINTS, View

from ..samples import true_frames

CACHE = Path("build/takes")
HELD_OUT = 16
"""One clip in so many is kept for validation, with every take of it."""


@dataclass(frozen=True)
class Filmed:
    landmarks: Path
    truth: Path
    details: dict[str, str]
    """Its row of takes.tsv."""

    @property
    def held_out(self) -> bool:
        whole = re.sub(r"(-\d+)?\.bvh.*", "", self.details["clip"])
        return zlib.crc32(whole.encode()) % HELD_OUT == 0

    def numbers(self, column: str) -> Array:
        return np.array(self.details[column].split(), float)


def listing(folders: Sequence[Path]) -> Iterator[Filmed]:
    for folder in folders:
        rows = csv.DictReader((folder / "takes.tsv").read_text().splitlines(), delimiter="\t")
        for row in sorted(rows, key=lambda row: row["take"]):
            yield Filmed(folder / f"{row['take']}.csv.xz", folder / f"{row['take']}.bvh.xz", row)


def read(take: Filmed) -> dict[str, Array]:
    """The fields of a `View`, and the truth in the terms of a `camera.Answer`, at `camera.FPS`."""
    cached = CACHE / f"{hashlib.sha256(take.landmarks.read_bytes()).hexdigest()[:24]}.npz"
    if not cached.exists():
        with atomic.replacing(cached) as draft:
            np.savez(draft, **_measured(take))
    with np.load(cached) as saved:
        tracks = dict(saved)
    seen = tracks.pop("seen")
    bridged = filters.bridged(seen)
    world, confidence, image = bridged[..., :3] @ axes("-y").T, np.nan_to_num(seen[..., 3]), bridged[..., 4:]
    return tracks | vars(View.of(world, confidence, image))


def _measured(take: Filmed) -> dict[str, Array]:
    with lzma.open(take.landmarks, "rt") as text:
        table = np.genfromtxt(text, delimiter=",", skip_header=1)
    seen = table[:, 1:].reshape(len(table), len(MEDIAPIPE), -1)[:, [MEDIAPIPE.index(role) for role in POINTS]]
    rig, motion = bvh.read(take.truth)
    pose = rigs.pose_of(rigs.recognise(rig), motion)
    leg, limbs, to_world = pose.body.leg_length, pose.body.limbs, axes("+y")
    right, down, away = take.numbers("axes").reshape(3, 3) @ to_world.T
    to_camera = np.array([right, away, -down])
    to_level = rotation.between(to_camera[:, 2], UP) @ to_camera
    joints = pose.positions() / leg
    hips, ankles = joints[:, limbs[2:, 0]].mean(1), joints[:, limbs[2:, 2]]
    place = (hips - to_world @ take.numbers("place") / 100 / leg) @ to_camera.T
    # The picture shows distance only in units of the focal length.
    place[:, 1] *= FOCAL * max(float(take.details[side]) for side in ("width", "height")) / take.numbers("focal")[0]
    tracks = {
        "seen": seen,
        "frames": to_level @ true_frames(pose),
        "line": rotation.unit(joints[:, limbs[:2, 0]].mean(1) - hips) @ to_level.T,
        "up": np.tile(to_camera[:, 2], (len(hips), 1)),
        "velocity": np.gradient(hips, axis=0) @ to_level.T * motion.fps,
        "heights": np.column_stack([hips[:, 2], ankles[..., 2]]),
        "true_place": place,
        "foot_speeds": rotation.length(np.gradient(ankles, axis=0)) * motion.fps,
        "legs": np.full(len(hips), not take.details["take"].startswith("desk")),
    }
    return {name: track[:: round(motion.fps / camera.FPS)].astype(np.float32) for name, track in tracks.items()}
