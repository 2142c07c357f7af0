"""Live mode in Blender: the cost of a step, and ten minutes of a stream over loopback."""

from __future__ import annotations

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import blender_ikgat
from blender_ikgat import live, rigs
from blender_ikgat.addon.actions import mannequin
from blender_ikgat.addon.live import running
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP
from blender_ikgat.estimators.vr.tracking import TRACKERS, worn_by
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from tools import synthetic

RATE, MINUTES = 120, 10
STEPS, ROUNDS = 600, 5
FRAMES_A_POLL = 4
"""Of the long stream: as if Blender drew 30 frames a second while the sender sent 120."""


def run(mocap: Path) -> str:
    if not hasattr(bpy.types.Object, "ikgat"):
        blender_ikgat.register()
    walk = synthetic.walk(STEPS / RATE, RATE)
    sources = {f"{len(walk.body.roles)} points, IK-GAT": synthetic.points_of(walk, RATE)}
    sources |= {f"{count} VR trackers": worn_by(walk, TRACKERS[:count], RATE) for count in (3, 6, 11)}
    rows = []
    for title, points in sources.items():
        runs = np.array([_costs(points) for _ in range(ROUNDS)])
        tails = np.percentile(runs, 99, axis=1)
        rows.append(f"| {title} | {np.median(runs):.1f} | {tails.min():.1f} | {tails.max():.1f} |")
    return "\n".join(
        [
            "## Live mode\n",
            "| Source | Step, median ms | 99th percentile, best run | Worst run |",
            "|---|---|---|---|",
            *rows,
            "\nA step reads a frame from the port, filters and solves it, poses the skinned mannequin and lets Blender "
            f"evaluate the scene. {RATE} Hz allows {1000 / RATE:.1f} ms. Drawing is not included. "
            f"Each source is run {ROUNDS} times, for {STEPS} steps. Only the machine's other load differs.\n",
            "| Minute | Memory, MB | Step, median ms | Frames behind the sender, at most | Dropped |",
            "|---|---|---|---|---|",
            *_long_stream(),
            f"\n{MINUTES} minutes of three trackers at {RATE} Hz, sent without waiting for the clock, with a step "
            f"after every {FRAMES_A_POLL} frames.",
        ]
    )


def _costs(points: Points) -> Array:
    """Milliseconds for each step, but for the first few, in which the stream is recognised."""
    with _streaming(points) as (sender, _):
        return 1000 * np.array([_step(sender, [frame]) for frame in range(STEPS)])[10:]


@contextmanager
def _streaming(points: Points) -> Iterator[tuple[live.Sender, Any]]:
    """A live mannequin, and a sender to it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    armature: Any = mannequin.add(rigs.mannequin_for(), bpy.context)
    with live.Listener(0) as probe:
        armature.ikgat_live.input, armature.ikgat_live.port = "osc", probe.port
    session = running.start(armature, bpy.context.scene)
    try:
        with live.Sender(to_landmarks(points, Reading()), port=probe.port) as sender:
            yield sender, session
    finally:
        running.stop()


def _step(sender: live.Sender, frames: list[int], offset: int = 0) -> float:
    """Seconds. The listener's clock is the stream's, so that nothing has to wait."""
    for frame in frames:
        sender.send(frame)
    session: Any = running.session
    session.feed.clock = lambda: (offset + frames[-1]) / RATE
    start = time.process_time()
    running.tick()
    bpy.context.evaluated_depsgraph_get()
    if session.fault:
        raise RuntimeError(session.fault)
    return time.process_time() - start


def _long_stream() -> Iterator[str]:
    """The same minute, over and over: a walk round a circle."""
    walk = synthetic.walk(60, RATE)
    angles = np.linspace(0, 2 * np.pi, len(walk), endpoint=False)
    turn, radius = rotation.about(UP, angles), -walk.hips[-1, 1] / (2 * np.pi)
    round_ = replace(walk, turns=turn[:, None] @ walk.turns, hips=walk.hips * UP - radius * turn[..., 0])
    points = worn_by(round_, fps=RATE)
    with _streaming(points) as (sender, session):
        for minute in range(1, MINUTES + 1):
            costs, behind = [], 0
            for frames in np.arange(len(walk)).reshape(-1, FRAMES_A_POLL).tolist():
                costs.append(_step(sender, frames, (minute - 1) * len(walk)))
                head = session.points.positions[0, session.points.names.index("head")]
                recent = points.positions[frames[-1] - np.arange(RATE), 0]
                behind = max(behind, int(rotation.length(recent - head).argmin()))
            if minute in (1, 2, 5, MINUTES):
                dropped = session.feed.listener.dropped
                yield f"| {minute} | {_megabytes():.1f} | {1000 * np.median(costs):.1f} | {behind} | {dropped} |"


def _megabytes() -> float:
    """Resident now, where the system tells. Elsewhere the most so far."""
    if (status := Path("/proc/self/statm")).exists():
        return int(status.read_text().split()[1]) * resource.getpagesize() / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
