"""Takes for the camera network: MediaPipe's landmarks beside the truth, in the terms of a `camera.Answer`."""

from __future__ import annotations

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.lens import USUAL_FOCAL
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP
from blender_ikgat.formats import atomic, bvh
from blender_ikgat.landmarks import axes
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from blender_ikgat.network.camera import FPS
from blender_ikgat.network.view import HIPS, POINTS, SHOULDERS, View

from ..loop import fingerprint
from ..samples import true_frames
from ..studio.framing import Camera

Tracks = dict[str, Array]
"""Arrays by name, whose first axis is time."""

CACHE: Final = Path("build/takes")
_CUTOFFS, _GAINS = np.repeat([(0.1, 0.5, 0.05), (40, 0, 80)], (3, 1, 3), 1)
"""MediaPipe's one-euro filters of world landmarks, visibility and image landmarks: in hertz, and per unit of speed."""


def measured(seen: Array, pose: Pose, camera: Camera, legs: bool) -> Tracks:
    """At the network's rate. `seen` (T, 33, 7) has world landmarks, visibility, and image landmarks as shares."""
    leg, limbs = pose.body.leg_length, pose.body.limbs
    to_camera = np.broadcast_to(camera.axes, (len(pose), 3, 3))
    to_level = rotation.between(to_camera[..., 2], UP) @ to_camera
    joints = pose.positions() / leg
    hips, ankles = joints[:, limbs[2:, 0]].mean(1), joints[:, limbs[2:, 2]]
    place = rotation.rotate(to_camera, hips - camera.place / leg)
    place[:, 1] *= USUAL_FOCAL * max(camera.size) / camera.focal  # A picture shows distance only over focal length.
    tracks = {
        "seen": seen[:, [MEDIAPIPE.index(role) for role in POINTS]],
        "frames": to_level[:, None] @ true_frames(pose),
        "line": rotation.rotate(to_level, rotation.unit(joints[:, limbs[:2, 0]].mean(1) - hips)),
        "up": to_camera[..., 2],
        "velocity": rotation.rotate(to_level, np.gradient(hips, axis=0)) * pose.fps,
        "heights": np.column_stack([hips[:, 2], ankles[..., 2]]),
        "true_place": place,
        "foot_speeds": rotation.length(np.gradient(ankles, axis=0)) * pose.fps,
        "legs": np.full(len(hips), legs),
    }
    return {name: track[:: round(pose.fps / FPS)].astype(np.float32) for name, track in tracks.items()}


def viewed(take: Tracks, smooth: bool = False) -> Tracks:
    """With the fields of a `View` in place of `seen`. If `smooth`, as MediaPipe's own pipeline would have given it."""
    tracks = dict(take)
    seen = tracks.pop("seen")
    filled = _smoothed(filters.bridged(seen)) if smooth else filters.bridged(seen)
    confidence = np.where(np.isnan(seen[..., 3]), 0, filled[..., 3])
    return tracks | vars(View.of(filled[..., :3] @ axes("-y").T, confidence, filled[..., 4:]))


def _smoothed(seen: Array) -> Array:
    def share(cutoff: Array | float) -> Array | float:
        return 1 / (1 + FPS / (2 * np.pi * cutoff))

    trunk = np.median(np.linalg.norm(seen[:, SHOULDERS, 4:6] - seen[:, HIPS, 4:6], axis=-1))
    sizes = np.repeat([1, 3.4 * trunk], (4, 3))  # The filter measures speeds in the picture against the body's height.
    smoothed, speed = seen.copy(), 0 * seen[0]
    for frame in range(1, len(seen)):
        speed += share(1.0) * ((seen[frame] - seen[frame - 1]) * FPS / sizes - speed)
        smoothed[frame] = smoothed[frame - 1] + share(_CUTOFFS + _GAINS * abs(speed)) * (
            seen[frame] - smoothed[frame - 1]
        )
    return smoothed


def recorded(folder: Path) -> Iterator[tuple[str, Tracks]]:
    """The clip's name and the tracks of each take that was tracked elsewhere. `models/README.md` has the layout."""
    if not (table := folder / "takes.tsv").is_file():
        raise IKGATError(f"{folder} has no takes.tsv. Name a folder of recorded takes, as models/README.md describes.")
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        landmarks, truth = (folder / f"{row['take']}.{kind}.xz" for kind in ("csv", "bvh"))
        cached = CACHE / f"{fingerprint(row, landmarks.read_bytes(), truth.read_bytes())}.npz"
        if not cached.exists():
            with atomic.replacing(cached) as draft:
                np.savez(draft, **_read(landmarks, truth, row))
        with np.load(cached) as saved:
            yield row["clip"], dict(saved)


def _read(landmarks: Path, truth: Path, row: dict[str, str]) -> Tracks:
    with lzma.open(landmarks, "rt") as text:
        table = np.genfromtxt(text, delimiter=",", skip_header=1)
    rig, motion = bvh.read(truth)
    place, (right, down, away) = (
        np.array(row[column].split(), float).reshape(-1, 3) @ axes("+y").T for column in ("place", "axes")
    )
    size = int(row["width"]), int(row["height"])
    camera = Camera(size, float(row["focal"]), place[0] / 100, np.array([right, away, -down]))
    seen = table[:, 1:].reshape(len(table), len(MEDIAPIPE), -1)
    return measured(seen, rigs.pose_of(rigs.recognise(rig), motion), camera, not row["take"].startswith("desk"))
