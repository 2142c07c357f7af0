"""Reading each kind of source through the API, the import operator and the command, beside its usual library."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import ezc3d
import joblib
import numpy as np

import blender_ikgat
from blender_ikgat.addon import quiet
from blender_ikgat.core.motion import Points
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from models.training.observe import observe
from tools import plain_csv, synthetic

from . import long_take

FPS = 30
SIZES = (300, 9000)
"""Frames: ten seconds and five minutes."""
ROUNDS = 3


def _walk(frames: int) -> Points:
    return synthetic.points_of(synthetic.walk(frames / FPS))


def _c3d(path: Path, frames: int) -> None:
    long_take.write_take(path, frames / long_take.FPS / 60)
    markers, file = blender_ikgat.read(path), ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [long_take.FPS]
    file["parameters"]["POINT"]["LABELS"]["value"] = markers.names
    file["data"]["points"] = markers.positions.T.astype(float)
    file.write(str(path))


def _trc(path: Path, frames: int) -> None:
    points = _walk(frames)
    rows = np.c_[1 + np.arange(frames), points.times, points.positions.reshape(frames, -1)]
    header = ["PathFileType\t4", "DataRate\tUnits", f"{FPS}\tm", "Frame#\tTime\t" + "\t\t\t".join(points.names)]
    header.append("\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(points.names)) for axis in "XYZ"))
    np.savetxt(path, rows, "%.6f", "\t", header="\n".join(header), comments="")


def _mediapipe(path: Path, frames: int) -> None:
    pose = synthetic.walk(frames / FPS)
    seen = observe(pose, FPS, [role for role in MEDIAPIPE if role != "-"], 0.004, np.random.default_rng(0))
    world = np.stack([seen[role if role in seen else "nose"] for role in MEDIAPIPE], 1) - pose.hips[:, None]
    world = world[..., [0, 2, 1]] * (1, -1, 1)
    sets = {"pose_world_landmarks": world.round(5), "pose_landmarks": (world / 3 + (0.5, 0.5, 0)).round(5)}
    listed = [
        {
            key: [{"x": x, "y": y, "z": z, "visibility": 0.99} for x, y, z in each[n].tolist()]
            for key, each in sets.items()
        }
        for n in range(frames)
    ]
    path.write_text(json.dumps({"fps": FPS, "frames": listed}))


def _wham(path: Path, frames: int) -> None:
    blender_ikgat.export_smpl(_walk(frames), path.with_suffix(".npz"))
    stored = np.load(path.with_suffix(".npz"))
    joblib.dump({0: {"pose_world": stored["poses"], "trans_world": stored["trans"]}}, path)


def _exported(path: Path, frames: int) -> None:
    blender_ikgat.export({"walk": _walk(frames)}, path)


def _importer(operator: Any) -> Callable[[Path], object]:
    return lambda path: operator(filepath=str(path))


SOURCES: dict[str, tuple[str, Callable[[Path, int], object], str, Callable[[Path], object]]] = {
    "C3D, 39 markers": ("take.c3d", _c3d, "ezc3d", lambda path: ezc3d.c3d(str(path))),
    "TRC": ("take.trc", _trc, "numpy.loadtxt", lambda path: np.loadtxt(path, skiprows=5)),
    "CSV": (
        "take.csv",
        lambda path, frames: plain_csv.write_csv(_walk(frames), path),
        "numpy.loadtxt",
        lambda path: np.loadtxt(path, delimiter=",", skiprows=1),
    ),
    "MediaPipe's JSON": ("take.json", _mediapipe, "json.loads", lambda path: json.loads(path.read_text())),
    "WHAM's pickle": ("take.pkl", _wham, "joblib.load", joblib.load),
    "BVH": ("take.bvh", _exported, "Blender's importer", _importer(bpy.ops.import_anim.bvh)),
    "GLB": ("take.glb", _exported, "Blender's importer", _importer(bpy.ops.import_scene.gltf)),
}
"""Each kind's file, what writes it, and its peer."""


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    lines = ["| source | frames | `read` | Import | `ikgat inspect` | peer | `read` over the peer |", "|---" * 7 + "|"]
    with tempfile.TemporaryDirectory() as folder:
        for title, (name, write, peer, theirs) in SOURCES.items():
            for frames in SIZES:
                with quiet.quietly():
                    write(path := Path(folder, name), frames)
                    doors = blender_ikgat.read, _importer(bpy.ops.ikgat.import_points), theirs
                    api, operator, other = (min(_timed(door, path) for _ in range(ROUNDS)) for door in doors)
                times = " | ".join(f"{1000 * seconds:,.0f}" for seconds in (api, operator, _command(path)))
                lines.append(f"| {title} | {frames:,} | {times} | {1000 * other:,.1f} ({peer}) | {api / other:.2g} |")
    method = (
        f"Milliseconds of processor time for a generated walk, the best of {ROUNDS}. A peer only parses the file. "
        "`read` also finds the points, their gaps and their clock, and for SMPL it poses the body. Import adds the "
        "take to the scene, by role and in metres. The command starts Python, and also grounds and solves the take."
    )
    return "\n".join(["## Reading", "", method, "", *lines])


def _timed(door: Callable[[Path], object], path: Path) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    start = time.process_time()
    door(path)
    return time.process_time() - start


def _command(path: Path) -> float:
    words = [sys.executable, "-m", "blender_ikgat.cli", "inspect", str(path)]
    silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, words, os.environ, file_actions=silent), 0)
    if status:
        raise RuntimeError(f"{path.name} could not be inspected.")
    return usage.ru_utime + usage.ru_stime
