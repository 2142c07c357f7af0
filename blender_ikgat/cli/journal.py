"""The record of an output folder: which take made each file, from what, and with which figures."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from glob import escape
from itertools import count
from pathlib import Path
from typing import Any, Final, TypedDict

from .. import formats
from ..core.errors import IKGATError
from .job import Job, Result

JOURNAL: Final = ".ikgat-done.json"
TABLE: Final = "ikgat_summary.csv"
VERSION: Final = 2


class Entry(TypedDict):
    """One take's bake. Paths are from the folder."""

    source: str
    digest: str
    """Of all that went into it."""
    files: dict[str, str]
    """The checksum of each file that it wrote."""
    rows: list[dict[str, Any]]
    """Its part of the table."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            stored = json.loads((folder / JOURNAL).read_bytes())
            version, done = int(stored["version"]), dict(stored.get("done", {}))
        except (OSError, ValueError, LookupError, TypeError):  # With no record, everything is baked again.
            version, done = VERSION, {}
        if version > VERSION:
            raise IKGATError(f"{folder / JOURNAL} is of version {version}, from a newer ikgat. Update, or delete it.")
        self._done: dict[str, Entry] = {name: _entry(name, each) for name, each in done.items()}

    def outputs(self) -> set[Path]:
        names = (name for entry in self._done.values() for name in entry["files"])
        return {(self.folder / name).resolve() for name in (*names, TABLE)}

    def waiting(self, jobs: Sequence[Job], again: bool, overwrite: bool) -> list[Job]:
        """Those of `jobs` that are not done. Unless told to `overwrite`, none replaces a file but its own."""
        by_source: dict[tuple[str, str], str] = {
            (entry["source"], Path(name).suffix): name for name, entry in self._done.items()
        }
        reserved, found = {str(job.output).casefold() for job in jobs}, []
        for job in jobs:
            name = by_source.get((self._source(job), job.output.suffix), "")
            if name and not again and self._is_done(job, self._done[name]):
                continue
            if not overwrite:
                own = self._unchanged(self._done[name]) if name else set()
                earlier = [_moved(job, self.folder / name)] if name else []
                choices = (each for group in (earlier, [job], _renamed(job, reserved)) for each in group)
                job = next(each for each in choices if _in_the_way(each) <= own)
            reserved.add(str(job.output).casefold())
            found.append(job)
        return found

    def add(self, job: Job, results: Sequence[Result]) -> None:
        files = {self._name(path): _checksum(path) for result in results for path in result.written}
        rows = [
            {"output": self._name(result.written[0])}
            | {name: round(value, 3) for name, value in result.figures.items()}
            | {"warnings": " ".join(note.text for note in result.notes if note.kind == "warning")}
            for result in results
        ]
        self._done.pop(name := self._name(job.output), None)  # A take's latest entry comes last.
        self._done[name] = Entry(source=self._source(job), digest=_digest(job), files=files, rows=rows)
        formats.atomic.write_text(self.folder / JOURNAL, json.dumps({"version": VERSION, "done": self._done}))

    def write_table(self, refusals: Sequence[tuple[Job, str]]) -> None:
        """A row for each output that is in the folder, from any run, and for each take that this run refused."""
        rows = [{"source": entry["source"]} | row for entry in self._done.values() for row in entry["rows"]]
        if not (rows := [row for row in rows if (self.folder / row["output"]).exists()]):
            return
        rows += [{"source": self._source(job), "error": refusal} for job, refusal in refusals]
        columns = dict.fromkeys(name for row in rows for name in row if name not in ("warnings", "error"))
        table = csv.DictWriter(text := io.StringIO(), [*columns, "warnings", "error"])
        table.writeheader()
        table.writerows({name: _inert(cell) for name, cell in row.items()} for row in sorted(rows, key=_order))
        formats.atomic.write_text(self.folder / TABLE, "\ufeff" + text.getvalue())  # Excel then reads it as UTF-8.

    def _is_done(self, job: Job, entry: Entry) -> bool:
        return entry["digest"] == _digest(job) and all((self.folder / name).is_file() for name in entry["files"])

    def _unchanged(self, entry: Entry) -> set[Path]:
        """Its files that nobody has saved over since."""
        paths = {self.folder / name: checksum for name, checksum in entry["files"].items()}
        return {path for path, checksum in paths.items() if path.is_file() and _checksum(path) == checksum}

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _source(self, job: Job) -> str:
        """From the folder, so that a project can be moved whole."""
        source, folder = next(iter(job.sources.values())).resolve(), self.folder.resolve()
        return Path(os.path.relpath(source, folder) if source.anchor == folder.anchor else source).as_posix()


def _entry(name: str, stored: Any) -> Entry:
    """Version 1 does not say which take made an output, so that output is kept."""
    is_whole = isinstance(stored, dict) and stored.keys() == Entry.__required_keys__
    return stored if is_whole else Entry(source="", digest="", files={name: ""}, rows=[])


def _moved(job: Job, output: Path) -> Job:
    return replace(job, output=output, report=job.report and output.with_suffix(job.report.suffix))


def _renamed(job: Job, reserved: set[str]) -> Iterator[Job]:
    """With a number after its name."""
    outputs = (job.output.with_stem(f"{job.output.stem}-{number}") for number in count(2))
    return (_moved(job, output) for output in outputs if str(output).casefold() not in reserved)


def _in_the_way(job: Job) -> set[Path]:
    """The files that `job` might replace."""
    if job.is_for_everyone:
        return {each for path in job.written for each in path.parent.glob(f"{escape(path.stem)}_*{path.suffix}")}
    return set(filter(os.path.lexists, job.written))


def _digest(job: Job) -> str:
    named = [Path(value) for value in astuple(job.settings.solving) if isinstance(value, str) and value]
    given = [path for path in (*job.sources.values(), job.rig, *named) if path and path.exists()]
    files = [file for path in given for file in formats.sequence.frames(path).values() or [path]]
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    asked = (state, job.settings, job.frames, job.smpl_model, job.clip, bool(job.report))
    return hashlib.sha256(repr(asked).encode()).hexdigest()[:32]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _order(row: dict[str, Any]) -> tuple[str, str]:
    return row["source"], row.get("output", "")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
