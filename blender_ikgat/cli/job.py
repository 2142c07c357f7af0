"""Sources to one output, or to one for each person: the unit of work of `ikgat bake`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import files, formats, joining, pipeline, rigs, video
from ..core.corrections import Correction
from ..core.errors import IKGATError, SourceError
from ..core.motion import Note, Points
from ..core.steps import Steps, between
from ..pipeline import Bake, Settings
from . import console

TRACKING_SHARE = 0.9
"""Of the time from a video to its output."""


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
    join: bool = False
    """Whether the sources become one take. `frames` and the corrections then count the frames of that."""

    @property
    def name(self) -> str:
        return next(iter(self.sources.values())).name if len(self.sources) == 1 else f"{len(self.sources)} takes"

    @property
    def written(self) -> list[Path]:
        return [self.output, *filter(None, [self.report])]

    @property
    def is_for_everyone(self) -> bool:
        """If so, each person's output has their name after the stem."""
        return self.settings.reading.subject == pipeline.EVERYONE


@dataclass(frozen=True)
class Result:
    """What went into one output."""

    written: list[Path]
    """The output, and then its report."""
    summary: str
    notes: tuple[Note, ...] = ()
    figures: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    results: tuple[Result, ...] = ()
    refusal: str = ""


def run(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """Bake and write. Raises `IKGATError` if a source or the rig is refused."""
    return Outcome(tuple(console.follow(_steps(job), progress)))


def attempt(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    """`run`, for one file among many: whatever goes wrong with it must not stop the rest."""
    try:
        return run(job, progress)
    except IKGATError as error:
        return Outcome(refusal=str(error))
    except Exception as error:
        return Outcome(refusal=f"{job.name}: The bake failed with {error!r}. Bake it alone for details.")


def _steps(job: Job) -> Steps[list[Result]]:
    started, sources = time.perf_counter(), {}
    reading = TRACKING_SHARE if any(map(video.is_video, job.sources.values())) else 0.0
    for number, (name, source) in enumerate(job.sources.items()):
        start, end = (reading * done / len(job.sources) for done in (number, number + 1))
        sources[name] = yield from between(start, end, files.read_steps(source, job.clip))
    return (yield from between(reading, 1, _baked(job, sources, started)))


def _baked(job: Job, sources: Mapping[str, Points], started: float) -> Steps[list[Result]]:
    results = []
    if job.join:
        rig = files.read_rig(job.rig, job.settings) if job.rig else None
        with _naming(job.name):
            points, settings = yield from between(0, 0, joining.take(list(sources.values()), rig, job.settings))
        takes = {job.output.stem: _take(replace(job, settings=settings), points, job.name)}
    else:
        takes = {name: _take(job, points, job.sources[name].name) for name, points in sources.items()}
    with _naming(job.name):
        outputs = list(_for_each_person(job, takes)) if job.is_for_everyone else [(job, takes)]
        for number, (own, clips) in enumerate(outputs):
            bakes = yield from between(number / len(outputs), (number + 1) / len(outputs), _write(own, clips))
            results.append(_result(own, bakes, time.perf_counter() - started))
            started = time.perf_counter()
    return results


def _write(job: Job, takes: Mapping[str, files.Take]) -> Steps[dict[str, Bake]]:
    with ExitStack() as stack:
        page = job.report and stack.enter_context(formats.atomic.replacing(job.report))
        bakes = yield from between(0, 0.9, files.export_steps(takes, job.output, job.rig, job.smpl_model))
        if page:
            from .. import report

            points, _ = next(iter(takes.values()))
            page.write_text(report.page(next(iter(bakes.values())), job.name, points), encoding="utf-8")
    return bakes


def _result(job: Job, bakes: Mapping[str, Bake], took: float) -> Result:
    frames = sum(len(bake.motion) for bake in bakes.values())
    if len(bakes) > 1:
        named = (replace(n, text=f"{name}: {n.text}") for name, bake in bakes.items() for n in bake.notes)
        warnings = tuple(note for note in named if note.kind == "warning")
        return Result(job.written, f"{len(bakes)} clips, {frames:,} frames in {took:.1f} s", warnings)
    (bake,) = bakes.values()
    fps, quality = bake.motion.fps, bake.quality
    figures = {"frames": frames, "fps": fps, "seconds": (frames - 1) / fps, "slide_cm_s": quality.slide}
    figures |= {"into_floor_cm": quality.penetration, "flips": quality.flips}
    figures |= {f"doubt_{limb}_deg": float(doubt.mean()) for limb, doubt in quality.doubt.items()}
    return Result(job.written, f"{frames:,} frames at {fps:.5g} fps in {took:.1f} s: {quality}", bake.notes, figures)


def _for_each_person(job: Job, takes: Mapping[str, files.Take]) -> Iterator[tuple[Job, dict[str, files.Take]]]:
    """All on one floor, and at one scale."""
    ((points, settings),) = takes.values()
    reading, retargeting = settings.reading, settings.retargeting
    cast = [rigs.recognise(files.read_rig(job.rig, settings), retargeting.bone_map)] if job.rig else []
    scale = retargeting.travel_scale or pipeline.travel_scale(points, reading, cast)
    shared = replace(settings, retargeting=replace(retargeting, travel_scale=scale), together=True)
    subjects = pipeline.people(points, reading)
    named = all(map(str.isalnum, subjects)) and len({each.casefold() for each in subjects}) == len(subjects)
    inputs = [path for path in (*job.sources.values(), job.rig) if path]
    for number, subject in enumerate(subjects, 1):
        stem = f"{job.output.stem}_{subject if named else number}"
        own = replace(job, output=job.output.with_stem(stem), report=job.report and job.report.with_stem(stem))
        if own.output.exists() and any(map(own.output.samefile, inputs)):
            raise IKGATError(f"{own.output} is an input, and would be overwritten. Choose another output.")
        yield own, {stem: (points, replace(shared, reading=replace(reading, subject=subject)))}


def _take(job: Job, points: Points, name: str) -> files.Take:
    (first, last), settings = job.frames, job.settings
    with _naming(name):
        if first > len(points.times):
            raise SourceError(f"--frames starts at {first:,}, and the take has {len(points.times):,} frames.")
        points = points[first - 1 : last]
        corrections = tuple(_in_seconds(each, points, first, settings.reading.rate) for each in settings.corrections)
        return points, replace(settings, corrections=corrections)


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
