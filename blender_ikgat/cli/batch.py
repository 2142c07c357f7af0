"""Many sources into one folder: in parallel, past bad files, and on from where an earlier run stopped."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from .. import files, formats
from ..core.errors import IKGATError
from . import console, flags, workers
from .job import Job, Outcome, attempt
from .journal import Journal

_ANIMATIONS = (".fbx", ".glb")


def is_folder_of_takes(source: Path) -> bool:
    """A folder with a file a frame is one take."""
    return os.path.isdir(source) and not formats.sequence.frames(source)  # noqa: PTH112


def plan(sources: Sequence[Path], folder: Path, suffix: str, passed_over: set[Path]) -> dict[Path, Path]:
    """Each take's output. Subfolders are mirrored, and takes that would share a name keep more of their own."""
    takes: dict[Path, tuple[Path, Path]] = {}
    for source in sources:
        many = is_folder_of_takes(source)
        for path in _takes(source, folder if suffix else source, passed_over) if many else [source]:
            takes.setdefault(path.resolve(), (path, path.relative_to(source) if many else Path(path.resolve().name)))
    if not takes:
        raise IKGATError(f"No takes were found. They are files that end in {', '.join(files.SOURCES)}.")
    outputs: dict[Path, Path] = {}
    stems = Counter(_stem(inner).casefold() for _, inner in takes.values())
    used: set[str] = set()
    for path, inner in takes.values():
        name = _stem(inner)
        if stems[name.casefold()] > 1 or (folder / (name + suffix)).resolve() in takes:
            name += "_" + inner.suffix.lstrip(".")
        names = (name + f"_{number}" * (number > 1) for number in count(1))
        name = next(n for n in names if n.casefold() not in used and (folder / (n + suffix)).resolve() not in takes)
        used.add(name.casefold())
        outputs[path] = folder / (name + suffix)
    return outputs


def _stem(path: Path) -> str:
    return str(Path(str(path).removesuffix(".xz")).with_suffix(""))


def _takes(source: Path, folder: Path, passed_over: set[Path]) -> Iterator[Path]:
    nested = source.resolve() in folder.resolve().parents
    sequences: set[Path] = set()
    for path in sorted(source.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(source).parts)
        ours = path.resolve() in passed_over or (nested and folder.resolve() in path.resolve().parents)
        if hidden or ours or path in sequences:
            continue
        if path.is_file() and path.name.lower().endswith((*files.SOURCES, *_ANIMATIONS, ".bvh.xz")):
            sequences.update(frames := formats.sequence.frames(path).values())
            yield path.parent if frames and path.parent != source else path


def run(jobs: Sequence[Job], journal: Journal, cores: int, quiet: bool, done: int) -> int:
    """Bake `jobs`, beside so many that are `done` already. The status is 1 if any take failed."""
    outcomes = workers.in_parallel(jobs, cores) if min(cores, len(jobs)) > 1 else _in_turn(jobs)
    refusals: list[tuple[Job, str]] = []
    try:
        for number, (job, outcome) in enumerate(outcomes, 1):
            if outcome.refusal:
                refusals.append((job, outcome.refusal))
                console.complain(f"[{number}/{len(jobs)}] {outcome.refusal}")
                continue
            journal.add(job, outcome.results)
            for result in () if quiet else outcome.results:
                console.say(f"[{number}/{len(jobs)}] {result.written[0]}: {result.summary}")
                for note in (note for note in result.notes if note.kind == "warning"):
                    console.say(f"  warning: {flags.with_remedy(note)}")
    finally:
        journal.write_table(refusals)
    if not quiet:
        console.say(f"{len(jobs) - len(refusals)} baked, {done} already done, {len(refusals)} failed.")
    return int(bool(refusals))


def _in_turn(jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
    for job in jobs:
        yield job, attempt(job, console.progress(job.name))
