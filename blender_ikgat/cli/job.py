"""One source to one output: the unit of work of `ikgat bake`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from .. import formats, pipeline
from ..errors import IKGATError, RigError, SourceError
from ..motion import Note, Points
from ..pipeline import Bake, Settings
from ..skeleton import Rig

BLENDER_RIGS = (".blend", ".fbx", ".glb", ".gltf", ".vrm")
BLENDER_OUTPUTS = (".blend", ".fbx", ".glb")
OUTPUTS = (".bvh", ".npz", *BLENDER_OUTPUTS)


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    settings: Settings
    rig: Path | None = None
    frames: tuple[int, int | None] = (1, None)
    """The first and last of the source's frames, counted from 1."""
    smpl_model: str = "smpl"
    report: Path | None = None

    @property
    def written(self) -> list[Path]:
        return [self.output, *filter(None, [self.report])]

    @property
    def needs_blender(self) -> bool:
        return self.output.suffix.lower() in BLENDER_OUTPUTS or (self.rig is not None and not is_bvh(self.rig))


@dataclass(frozen=True)
class Outcome:
    summary: str
    notes: tuple[Note, ...] = ()
    failed: bool = False


def is_bvh(path: Path) -> bool:
    return path.name.lower().endswith((".bvh", ".bvh.xz"))


def check_rig(path: Path) -> None:
    if not path.is_file():
        raise RigError(f"{path}: There is no such file.")
    if not is_bvh(path) and path.suffix.lower() not in BLENDER_RIGS:
        raise RigError(f"{path.name} is of no known kind of rig. Use .bvh, {', '.join(BLENDER_RIGS)}.")


def check_blender() -> None:
    if find_spec("bpy") is None:
        raise IKGATError("Rigs and outputs other than BVH need Blender as a module. Run pip install bpy.")


def headless() -> ModuleType:
    """The part of the add-on that opens and saves characters."""
    check_blender()
    from ..addon import headless

    return headless


def run(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """Bake and write. Raises `IKGATError` if the source or the rig is refused."""
    started = time.perf_counter()
    progress(0.0)
    try:
        bake = _bake(job, progress)
    except SourceError as error:
        if str(error).startswith(job.source.name):
            raise
        raise SourceError(f"{job.source.name}: {error}") from error
    if job.report:
        from .. import report

        report.write(job.report, bake, job.source.name)
    misfit = bake.misfit(pipeline.GLANCE)
    fit = f", limbs within {np.nanmean(misfit):.1f} degrees of the points" if np.isfinite(misfit).any() else ""
    took = time.perf_counter() - started
    return Outcome(f"{len(bake.motion):,} frames at {bake.motion.fps:.5g} fps in {took:.1f} s{fit}", bake.notes)


def attempt(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """`run`, for one file among many: whatever goes wrong with it must not stop the rest."""
    try:
        return run(job, progress)
    except IKGATError as error:
        return Outcome(str(error), failed=True)
    except Exception as error:
        return Outcome(f"{job.source.name}: The bake failed with {error!r}. Bake it alone for details.", failed=True)


def _bake(job: Job, progress: Callable[[float], None]) -> Bake:
    if job.output.suffix.lower() == ".npz":
        from .. import smpl

        return smpl.export(_points(job), job.output, job.settings, job.smpl_model)
    if job.needs_blender:
        return headless().bake_file(_points(job), job.rig, job.output, job.settings)
    rig: Rig | None = formats.bvh.read(job.rig)[0] if job.rig else None
    steps = pipeline.bake_steps(_points(job), rig, job.settings)
    while True:
        try:
            progress(0.9 * next(steps))
        except StopIteration as done:
            formats.bvh.write(job.output, done.value.rig, done.value.motion)
            return done.value


def _points(job: Job) -> Points:
    points, (first, last) = formats.read(job.source), job.frames
    if first > len(points.times):
        raise SourceError(f"--frames starts at {first:,}, and the take has {len(points.times):,} frames.")
    part = slice(first - 1, last)
    return replace(
        points,
        positions=points.positions[part],
        times=points.times[part],
        confidence=None if points.confidence is None else points.confidence[part],
        turns={name: turns[part] for name, turns in points.turns.items()},
    )
