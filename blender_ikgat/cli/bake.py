"""`ikgat bake`: from files of positions to files of rotations."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import formats, rigs
from ..errors import IKGATError
from . import batch, console, flags, job
from .job import OUTPUTS, Job

MOST_FPS = 2000


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "bake",
        help="bake takes onto a rig",
        usage="%(prog)s SOURCE... [--rig RIG] -o OUT [options]",
        description="Bake takes onto a rig. Unit, axes, rate and the points' roles are worked out unless given.",
    )
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="SOURCE", help=f"A folder, or a file: {' '.join(formats.SUFFIXES)}")
    add("--rig", type=Path, help=f"The character: .bvh {' '.join(job.BLENDER_RIGS)}; a mannequin if left out")
    add("-o", "--output", required=True, metavar="OUT", help=f"A folder, or a file: {' '.join(OUTPUTS)}")
    add("--fps", type=_rate, help="The output's frames a second (default: the source's)")
    add("--frames", type=_range, default=(1, None), metavar="FIRST-LAST", help="The source's frames, counted from 1")
    add("--smpl-model", choices=("smpl", "smplx"), default="smpl", help="The body of an .npz output (default: smpl)")
    add("--report", nargs="?", const="", metavar="PAGE", help="Write an HTML report, by default beside the output")
    add("-q", "--quiet", action="store_true", help="Print errors only")
    add = parser.add_argument_group("into a folder").add_argument
    add("--format", choices=[suffix[1:] for suffix in OUTPUTS], default="bvh", help="The outputs' kind (default: bvh)")
    add("-j", "--jobs", type=_workers, default=1, metavar="N", help="Takes to bake at once; 0 is one a core")
    add("--again", action="store_true", help="Also bake the takes that an earlier run finished")
    flags.add(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    output, sources, rig = Path(arguments.output), arguments.sources, arguments.rig
    first = Job(sources[0], output, flags.settings(arguments), rig, arguments.frames, arguments.smpl_model)
    names_a_file = output.suffix.lower() in OUTPUTS or job.is_bvh(output)
    many = len(sources) > 1 or sources[0].is_dir()
    if output.is_dir() or arguments.output.endswith(("/", os.sep)) or not output.suffix or (many and not names_a_file):
        return _run_folder(first, arguments)
    if many:
        raise IKGATError(f"Several takes cannot go into {output.name}. Give -o a folder, and --format.")
    if not names_a_file:
        raise IKGATError(f"{output.name} is of no known kind of output. Use {', '.join(OUTPUTS)}, or a folder.")

    only = replace(first, report=_page(output, arguments.report))
    _check([only])
    outcome = job.run(only, partial(console.progress, only.source.name))
    if not arguments.quiet:
        for note in outcome.notes:
            console.say(f"{note.kind}: {note.text}")
        console.say(f"{output}: {outcome.summary}")
    return 0


def _run_folder(first: Job, arguments: argparse.Namespace) -> int:
    folder, journal = first.output, batch.Journal(first.output)
    if folder.is_file():
        raise IKGATError(f"{folder} is a file. Give -o a folder.")
    if arguments.report:
        raise IKGATError("Into a folder, each take gets a report beside its output. Give --report last, with no name.")
    inputs = [first.rig, *map(Path, arguments.point_map + arguments.bone_map), Path(arguments.calibration)]
    passed_over = journal.outputs() | {path.resolve() for path in inputs if path}
    outputs = batch.plan(arguments.sources, folder, f".{arguments.format}", passed_over)
    jobs = [
        replace(first, source=source, output=output, report=_page(output, arguments.report))
        for source, output in outputs.items()
    ]
    _check(jobs)
    if first.rig and job.is_bvh(first.rig):  # A bad rig is one error, not one for every take.
        rigs.recognise(formats.bvh.read(first.rig)[0], first.settings.retargeting.bone_map)
    return batch.run(jobs, journal, arguments.jobs, arguments.again, arguments.quiet)


def _page(output: Path, name: str | None) -> Path | None:
    if name and Path(name).suffix.lower() not in (".html", ".htm"):
        raise IKGATError(f"--report {name} is no .html file. Name one, or give --report last, with no name.")
    return None if name is None else Path(name) if name else output.with_suffix(".html")


def _check(jobs: Sequence[Job]) -> None:
    """Refuse, before any work, what could not succeed or would destroy an input."""
    first = jobs[0]
    if first.rig:
        job.check_rig(first.rig)
        if first.output.suffix.lower() == ".npz":
            raise IKGATError("An .npz output holds SMPL's own skeleton. Leave out --rig.")
    if first.needs_blender:
        job.check_blender()
    inputs = {_identity(path) for each in jobs for path in (each.source, each.rig) if path and path.exists()}
    for path in (path for each in jobs for path in each.written):
        if path.exists() and _identity(path) in inputs:
            raise IKGATError(f"{path} is an input, and would be overwritten. Choose another output.")


def _identity(path: Path) -> object:
    """The same for any two paths to one file, through links and on disks that ignore case."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _rate(text: str) -> float:
    if not 0.1 <= (rate := flags.finite(text)) <= MOST_FPS:
        raise argparse.ArgumentTypeError(f"{text} is not between 0.1 and {MOST_FPS}")
    return rate


def _range(text: str) -> tuple[int, int | None]:
    if found := re.fullmatch(r"(\d*)[-:](\d*)", text):
        first, last = int(found[1] or 1), int(found[2]) if found[2] else None
        if first >= 1 and (last is None or last >= first):
            return first, last
    raise argparse.ArgumentTypeError(f"{text!r} is no range such as 1-250, or 100- for all from there on")


def _workers(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not 0 or more")
    return int(text) or os.cpu_count() or 1
