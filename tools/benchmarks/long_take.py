"""An hour of skin markers at 120 Hz from C3D to BVH, beside six minutes: peak memory, and the cost of a frame."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import c3d
import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import FORWARD, UP
from tools import synthetic

COMMAND = ("-m", "blender_ikgat.cli")
FPS = 120
MINUTES = (6, 60)
LOOP = 1320
"""Frames in ten strides, after which the walk repeats further on."""
NOISE = 0.0005

# Plug-in Gait: each marker's bone, and its place from that bone's start in a T pose, in centimetres.
_MIDDLE = {
    "C7": ("chest", 0, 7, 18),
    "T10": ("chest", 0, 11, -8),
    "CLAV": ("chest", 0, -6, 13),
    "STRN": ("chest", 0, -11, -4),
    "RBAK": ("chest", -8, 11, 5),
}
_LEFT = {
    "FHD": ("head", 6, -8, 10),
    "BHD": ("head", 6, 8, 10),
    "SHO": ("chest", 18, 0, 17),
    "UPA": ("upper_arm", 15, 0, 5),
    "ELB": ("forearm", 0, 0, 4),
    "FRM": ("forearm", 12, 0, 4),
    "WRA": ("hand", 0, -3, 0),
    "WRB": ("hand", 0, 3, 0),
    "FIN": ("hand", 8, 0, 2),
    "ASI": ("hips", 12, -6, 3),
    "PSI": ("hips", 5, 10, 5),
    "THI": ("thigh", 8, 0, -22),
    "KNE": ("shin", 6, 0, 0),
    "TIB": ("shin", 5, 0, -22),
    "ANK": ("foot", 4, 0, 0),
    "HEE": ("foot", 0, 6, -4),
    "TOE": ("foot", 0, -14, -4),
}
MARKERS = _MIDDLE | {
    side[0].upper() + name: (bone if bone in ("head", "chest", "hips") else f"{side}_{bone}", sign * x, y, z)
    for side, sign in (("left", 1), ("right", -1))
    for name, (bone, x, y, z) in _LEFT.items()
}


def write_take(path: Path, minutes: float) -> int:
    """A walk round a wide circle, with jitter and a short gap in every loop. Returns the number of frames."""
    pose, random = synthetic.walk((LOOP + 1) / FPS, FPS), np.random.default_rng(0)
    bones = [pose.body.index(bone) for bone, *_ in MARKERS.values()]
    places = np.array([place for _, *place in MARKERS.values()]) / 100
    loop = (pose.positions()[:, bones] + rotation.rotate(pose.turns[:, bones], places))[:LOOP]
    ahead = (pose.hips[LOOP] - pose.hips[0]) @ FORWARD
    frames, radius = round(minutes * 60 * FPS), 200.0

    # The library writes the header of a one-frame take; the frames are then appended without holding them all.
    writer = c3d.Writer(point_rate=FPS)
    writer.set_point_labels(list(MARKERS))
    writer.add_frames([(np.zeros((len(MARKERS), 5), np.float32), np.zeros((0, 0)))])
    writer.point_group.set("LONG_FRAMES", "", 4, "<f", frames)
    with path.open("w+b") as file, warnings.catch_warnings(action="ignore"):  # It misses analog data.
        writer.write(file)
        header = c3d.Reader(file).header
        file.seek(8)
        file.write(min(frames, 2**16 - 1).to_bytes(2, "little"))
        file.seek((header.data_block - 1) * 512)
        for lap, first in enumerate(range(0, frames, LOOP)):
            angle = (lap * ahead + loop @ FORWARD) / radius
            markers = (radius - loop[..., :1]) * np.stack([-np.cos(angle), -np.sin(angle), 0 * angle], -1)
            markers += loop[..., 2:] * UP + (radius, 0, 0) + random.normal(0, NOISE, loop.shape)
            records = np.concatenate([1000 * markers, np.zeros((LOOP, len(MARKERS), 1))], -1)
            records[600:612, lap % len(MARKERS), 3] = -1
            file.write(records[: frames - first].astype("<f4").tobytes())
    return frames


_MEASURE = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))"""
"""A child's peak memory is never below its parent's size, so a small process starts the one that is measured."""


def process(*words: object) -> tuple[float, float]:
    """The processor seconds and the peak bytes of Python run with these arguments."""
    said = subprocess.check_output([sys.executable, "-c", _MEASURE, sys.executable, *map(str, words)])
    seconds, peak = map(float, said.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def run(mocap: Path) -> str:
    lines = ["| take | frames | processor time | a frame | against six minutes | peak memory |", "|---" * 6 + "|"]
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for minutes in MINUTES:
            frames = write_take(Path(folder, "take.c3d"), minutes)
            seconds, peak = process(*COMMAND, "bake", Path(folder, "take.c3d"), "-o", Path(folder, "take.bvh"))
            costs.append(seconds / frames)
            cells = f"{seconds:.1f} s | {1e6 * costs[-1]:.0f} µs | {costs[-1] / costs[0]:.2f} | {peak / 1e9:.2f} GB"
            lines.append(f"| {minutes} minutes | {frames:,} | {cells} |")
    method = (
        f"`ikgat bake` with default settings, from a C3D file of {len(MARKERS)} Plug-in Gait markers at {FPS} Hz "
        "(a generated walk with jitter and gaps) to BVH on the mannequin, start-up included."
    )
    return "\n".join(["## Long takes", "", method, "", *lines])
