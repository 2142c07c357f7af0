"""Sources to one output: the unit of work of `ikgat bake`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from .. import ensemble, files, formats, rigs
from ..core.corrections import Correction
from ..core.errors import IKGATError, SourceError
from ..core.motion import Note, Points
from ..pipeline import Bake, Settings


@dataclass(frozen=True)
class Job:
    sources: Mapping[str, Path]
    """By the name of the clip that each becomes."""
    output: Path
    settings: Settings
    """Its corrections count the source's frames from 1, in place of seconds."""
    rig: Path | None = None
    frames: tuple[int, int | None] = (1, None)
    """The first and last of the source's frames, counted from 1."""
    smpl_model: str = "smpl"
    report: Path | None = None
    clip: str = ""

    @property
    def name(self) -> str:
        return next(iter(self.sources.values())).name if len(self.sources) == 1 else f"{len(self.sources)} takes"

    @property
    def written(self) -> list[Path]:
        return [self.output, *filter(None, [self.report])]


@dataclass(frozen=True)
class Outcome:
    summary: str
    notes: tuple[Note, ...] = ()
    failed: bool = False


def run(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """Bake and write. Raises `IKGATError` if a source or the rig is refused."""
    started = time.perf_counter()
    progress(0.0)
    with ExitStack() as stack:
        page = job.report and stack.enter_context(formats.atomic.replacing(job.report))
        takes = {name: _take(job, source) for name, source in job.sources.items()}
        with _naming(job.name):
            bakes = _export(job, takes, progress)
        if page:
            from .. import report

            page.write_text(report.page(next(iter(bakes.values())), job.name), encoding="utf-8")
    frames, took = sum(len(bake.motion) for bake in bakes.values()), time.perf_counter() - started
    if len(bakes) > 1:
        named = (replace(n, text=f"{name}: {n.text}") for name, bake in bakes.items() for n in bake.notes)
        return Outcome(
            f"{len(bakes)} clips, {frames:,} frames in {took:.1f} s", tuple(n for n in named if n.kind == "warning")
        )
    (bake,) = bakes.values()
    return Outcome(f"{frames:,} frames at {bake.motion.fps:.5g} fps in {took:.1f} s: {bake.quality}", bake.notes)


def attempt(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """`run`, for one file among many: whatever goes wrong with it must not stop the rest."""
    try:
        return run(job, progress)
    except IKGATError as error:
        return Outcome(str(error), failed=True)
    except Exception as error:
        return Outcome(f"{job.name}: The bake failed with {error!r}. Bake it alone for details.", failed=True)


def _export(job: Job, takes: Mapping[str, files.Take], progress: Callable[[float], None]) -> dict[str, Bake]:
    steps = files.export_steps(takes, job.output, job.rig, job.smpl_model)
    while True:
        try:
            progress(0.9 * next(steps))
        except StopIteration as done:
            return done.value


def _take(job: Job, source: Path) -> files.Take:
    points, (first, last), settings = files.read(source, job.clip), job.frames, job.settings
    with _naming(source.name):
        if first > len(points.times):
            raise SourceError(f"--frames starts at {first:,}, and the take has {len(points.times):,} frames.")
        points = points[first - 1 : last]
        corrections = tuple(_in_seconds(each, points, first, settings.reading.rate) for each in settings.corrections)
        settings = replace(settings, corrections=corrections)
        if not settings.reading.subject.startswith(ensemble.EVERYONE):
            return points, settings
        people = ensemble.split(points, settings.reading)
        cast = [rigs.recognise(files.read_rig(job.rig, settings), settings.retargeting.bone_map)] if job.rig else []
        return people[settings.reading.subject[1:]], ensemble.settled(settings, people, cast)


def _in_seconds(correction: Correction, points: Points, first: int, rate: float) -> Correction:
    rows = [int(frame) - first for frame in (correction.start, correction.end)]
    if rows[0] >= len(points.times) or rows[1] < 0:
        raise SourceError(f"Frames {correction.start:g} to {correction.end:g} are outside the take. Give others.")
    rows = [min(max(row, 0), len(points.times) - 1) for row in rows]
    start, end = (float(points.times[0] + row / rate if rate else points.times[row]) for row in rows)
    return replace(correction, start=start, end=end)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise SourceError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error
