"""Corrections, a loop and a join through the panel, the API and the command, each beside the take's first bake."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import blender_ikgat as ikgat
from blender_ikgat import pipeline
from blender_ikgat.addon import quiet
from blender_ikgat.core.motion import Points
from blender_ikgat.landmarks.layouts import MEDIAPIPE

from . import camera
from .scoring import table

SECONDS, RATE, ROUNDS = (10, 120), 30, 3
JOBS = ("First bake", "Move", "Smooth", "Reject", "Loop", "Join")
FIRST, LAST, LIFT = 100, 106, (0.0, 0.0, 0.1)
"""The frames that each correction covers, and how far a move lifts the hand."""

Work = Callable[[], object]


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        ikgat.register()
    filmed, rows, shares = camera.takes_for(mocap)[:2], [], []
    with tempfile.TemporaryDirectory() as folder, quiet.quietly():
        for seconds in SECONDS:
            files = [_written(each.points, seconds, Path(folder, f"take{n}.csv")) for n, each in enumerate(filmed)]
            for title, door in (("Panel", _panel), ("API", _api), ("Command", _command)):
                times = np.min([[_timed(work) for work in door(files)] for _ in range(ROUNDS)], 0)
                edits = (f"{1000 * each:,.0f} ({each / times[0]:.2f})" for each in times[1:])
                rows.append([f"{seconds} s", title, f"{1000 * times[0]:,.0f}", *edits])
                shares += [times[1] / times[0]] * (door is _panel)
    return f"""## Editing

In Blender, moving a hand in a two-minute webcam take costs {shares[-1]:.2f} of that take's first bake.

{table(["Take", "Through", *JOBS], rows)}

Milliseconds of processor time, the best of {ROUNDS} runs, and in brackets the share of the first bake. The take is
MediaPipe's landmarks, baked onto the mannequin, which has its skin in the panel. A move starts from the fitted take, a
smooth or a loop from the performance, and a reject from the source. The join is of two such takes, both baked before.
The command starts afresh each time, and its figures include reading the source and writing a BVH file."""


def _written(points: Points, seconds: int, path: Path) -> Path:
    """Played back and forth for so long, as a table of world and image landmarks."""
    assert points.image is not None and points.confidence is not None
    count, axes = seconds * RATE, ("world_x", "world_y", "world_z", "visibility", "x", "y", "z")
    values = np.dstack([points.positions, points.confidence, points.image]).reshape(len(points.times), -1)
    values = np.column_stack([np.arange(count) / RATE, np.pad(values, ((0, count), (0, 0)), "reflect")[:count]])
    header = ["time", *(f"{number}_{axis}" for number in range(len(MEDIAPIPE)) for axis in axes)]
    np.savetxt(path, values, "%.5f", ",", header=",".join(header), comments="")
    return path


def _timed(work: Work) -> float:
    def spent() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    before = spent()
    work()
    return spent() - before


def _panel(files: list[Path]) -> Iterator[Work]:
    """The work of each of `JOBS`. What lies between them is not timed."""
    operators = bpy.ops.ikgat
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = RATE
    operators.add_mannequin()
    pipeline.CACHE.clear()
    operators.import_points(filepath=str(files[1]), bake=True)
    operators.import_points(filepath=str(files[0]), bake=False)
    yield operators.bake
    middle = {"frame": (FIRST + LAST) // 2, "hold": (LAST - FIRST) // 2}
    for kind in ("move", "smooth", "reject"):
        yield partial(operators.add_correction, kind=kind, role="left_hand", offset=LIFT, **middle)
        operators.remove_correction(index=0)
    bpy.context.object.ikgat.retargeting.loop = True
    yield operators.bake
    bpy.context.object.ikgat.retargeting.loop = False
    operators.bake()
    yield lambda: operators.join_takes(first=0, second=1)


def _api(files: list[Path]) -> Iterator[Work]:
    first, second = map(ikgat.read, files)
    pipeline.CACHE.clear()
    rig, plain = ikgat.bake(second).rig, ikgat.Settings()
    fixes = [
        ikgat.Correction(kind, FIRST / RATE, LAST / RATE, "left_hand", LIFT) for kind in ("move", "smooth", "reject")
    ]
    looped = replace(plain, retargeting=ikgat.Retargeting(loop=True))
    for settings in (plain, *(replace(plain, corrections=(fix,)) for fix in fixes), looped):
        yield partial(ikgat.bake, first, rig, settings)
    yield lambda: ikgat.bake_joined([first, second], rig)


def _command(files: list[Path]) -> Iterator[Work]:
    frames, output = f"{FIRST}-{LAST}", files[0].with_suffix(".bvh")
    for flags in (
        [],
        ["--move", f"left_hand:{frames}:{','.join(map(str, LIFT))}"],
        ["--smooth", f"left_arm:{frames}"],
        ["--reject", frames],
        ["--loop"],
        [str(files[1]), "--join"],
    ):
        command = [sys.executable, "-m", "blender_ikgat.cli", "bake", str(files[0]), *flags, "-o", str(output)]
        output.unlink(missing_ok=True)
        yield partial(subprocess.run, command, check=True, capture_output=True)
