"""Many sources into one folder: in parallel, past bad files, and on from where an earlier run stopped."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial
from itertools import count
from pathlib import Path

from .. import formats
from ..core.errors import IKGATError
from . import console, flags, workers
from .job import Job, Outcome, attempt

JOURNAL = ".ikgat-done.json"
JOURNAL_VERSION = 1
_ANIMATIONS = (".fbx", ".glb")


class Journal:
    """Which outputs in a folder are finished, each with a digest of all that went into it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            stored = json.loads((folder / JOURNAL).read_bytes())
            version, self.done = int(stored["version"]), dict(stored.get("done", {}))
        except (OSError, ValueError, LookupError, TypeError):  # With no record, everything is baked again.
            version, self.done = JOURNAL_VERSION, {}
        if version > JOURNAL_VERSION:
            raise IKGATError(f"{folder / JOURNAL} is of version {version}, from a newer ikgat. Update, or delete it.")

    def outputs(self) -> set[Path]:
        return {(self.folder / name).resolve() for name in self.done}

    def has(self, job: Job) -> bool:
        return self.done.get(self._name(job)) == _digest(job) and all(path.is_file() for path in job.written)

    def add(self, job: Job) -> None:
        self.done[self._name(job)] = _digest(job)
        formats.atomic.write_text(self.folder / JOURNAL, json.dumps({"version": JOURNAL_VERSION, "done": self.done}))

    def _name(self, job: Job) -> str:
        return job.output.relative_to(self.folder).as_posix()


def _digest(job: Job) -> str:
    named = [Path(value) for value in astuple(job.settings.solving) if isinstance(value, str) and value]
    files = [path for path in (*job.sources.values(), job.rig, *named) if path and path.exists()]
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr((state, job.settings, job.frames, job.smpl_model, job.clip)).encode()).hexdigest()[:32]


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
        raise IKGATError(f"No takes were found. They are files that end in {', '.join(formats.SUFFIXES)}.")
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
        if path.is_file() and path.name.lower().endswith((*formats.SUFFIXES, *_ANIMATIONS, ".bvh.xz")):
            sequences.update(frames := formats.sequence.frames(path).values())
            yield path.parent if frames and path.parent != source else path


def run(jobs: Sequence[Job], journal: Journal, cores: int, again: bool, quiet: bool) -> int:
    """Bake what is not yet done. The status is 1 if any take failed."""
    waiting = [job for job in jobs if again or not journal.has(job)]
    outcomes = workers.in_parallel(waiting, cores) if min(cores, len(waiting)) > 1 else _in_turn(waiting)
    failures = 0
    for done, (job, outcome) in enumerate(outcomes, 1):
        if outcome.failed:
            failures += 1
            console.complain(f"[{done}/{len(waiting)}] {outcome.summary}")
            continue
        journal.add(job)
        if not quiet:
            console.say(f"[{done}/{len(waiting)}] {job.output}: {outcome.summary}")
            for note in outcome.notes:
                if note.kind == "warning":
                    console.say(f"  warning: {flags.with_remedy(note)}")
    if not quiet:
        console.say(f"{len(waiting) - failures} baked, {len(jobs) - len(waiting)} already done, {failures} failed.")
    return int(failures > 0)


def _in_turn(jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
    for job in jobs:
        yield job, attempt(job, partial(console.progress, job.name))
