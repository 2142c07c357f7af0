"""The network's speed, frame by frame and in batches."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from blender_ikgat import network
from blender_ikgat.core.rotation import Array
from blender_ikgat.estimators import points
from blender_ikgat.network import features
from blender_ikgat.network.graph import NODES
from tools import synthetic

from . import peers

FRAMES, ROUNDS = 2048, 15
PAPER_RATE = 650

Runner = Callable[[Array], Array]
Job = tuple[int, Callable[[], object]]
"""An amount of work, and what does it."""


def run(mocap: Path) -> str:
    shown = np.random.default_rng(0).normal(0, 0.4, (FRAMES, len(NODES), features.COUNT)).astype(np.float32)
    model = network.load(None, "ikgat")
    live, mink, single, batched = _rates(
        [_live(), _mink(), *(_batches(model.run, n, shown) for n in (1, points.BATCH))]
    )
    return f"""## The network

Frame by frame on one thread, from positions to local rotations, IK-GAT solves {live:,.0f} frames a second:
{live / mink:.1f} times as many as mink in the same run ({mink:,.0f}).
The paper gives {PAPER_RATE}, on another processor. The network alone takes {single:,.0f} frames a second one at a time,
and {batched:,.0f} in a bake's batches of {points.BATCH}.
Each figure is the best of {ROUNDS} rounds, in which all take turns."""


def _rates(jobs: list[Job]) -> list[float]:
    """Each job's work in a second. They take turns, so that a busy spell of the machine falls on all alike."""
    best = [0.0] * len(jobs)
    for _ in range(ROUNDS):
        for index, (amount, work) in enumerate(jobs):
            start = time.perf_counter()
            work()
            best[index] = max(best[index], amount / (time.perf_counter() - start))
    return best


def _batches(runner: Runner, size: int, shown: Array) -> Job:
    return len(shown), lambda: [runner(shown[start : start + size]) for start in range(0, len(shown), size)]


def _live() -> Job:
    pose = synthetic.walk(20)
    landmarks = synthetic.landmarks_of(pose)
    solver = points.FrameSolver(pose.body, landmarks.roles)
    return len(pose), lambda: [pose.body.to_local(solver.step(at).turns) for at in landmarks.positions]


def _mink() -> Job:
    pose = synthetic.walk(10)
    landmarks = synthetic.landmarks_of(pose)
    return len(pose) + peers.FIRST_STEPS // peers.STEPS - 1, lambda: peers.differential(landmarks, pose.body)
