"""`ikgat bake`: from videos and files of positions to files of rotations."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import files, formats, rigs
from ..core.corrections import Correction
from ..core.errors import IKGATError
from ..files import OUTPUTS
from . import batch, console, flags, job
from .job import Job
from .journal import Journal

MOST_FPS = 2000
_CORRECTIONS = {
    "reject": ("FIRST-LAST", "Ignore the source in these frames, and bridge them"),
    "interpolate": ("LIMB:FIRST-LAST", "Replace the motion of a limb, such as left_arm, by a curve"),
    "smooth": ("LIMB:FIRST-LAST", "Smooth the motion of a limb"),
    "move": ("ROLE:FIRST-LAST:X,Y,Z", "Move a joint, such as left_hand, by so many metres with Z up"),
}


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "bake",
        help="bake takes onto a rig",
        usage="%(prog)s SOURCE... [--rig RIG] -o OUT [options]",
        description="Bake videos and other takes onto a rig. Unit, axes, rate and roles are worked out unless given.",
    )
    add, suffixes = parser.add_argument, " ".join((*files.SOURCES, *formats.SCENES))
    add("sources", nargs="+", type=Path, metavar="SOURCE", help=f"A folder, or a file: {suffixes}")
    add("--rig", type=Path, help=f"The character: .bvh {' '.join(formats.SCENES)}; a mannequin if left out")
    add("-o", "--output", required=True, metavar="OUT", help=f"A folder, or a file: {' '.join(OUTPUTS)}")
    add("--fps", type=_rate, help="The output's frames a second (default: the source's)")
    add("--frames", type=_range, default=(1, None), metavar="FIRST-LAST", help="The source's frames, counted from 1")
    add("--clip", default="", help="Which animation of an FBX, GLB or .blend source (default: the one that plays)")
    add("--join", action="store_true", help="Make one take of the sources, each carrying on from the one before")
    add("--smpl-model", choices=("smpl", "smplx"), default="smpl", help="The body of an .npz output (default: smpl)")
    add("--report", nargs="?", const="", metavar="PAGE", help="Write an HTML report, by default beside the output")
    add("-q", "--quiet", action="store_true", help="Print errors only")
    add = parser.add_argument_group("into a folder").add_argument
    add("--format", choices=[suffix[1:] for suffix in OUTPUTS], default="bvh", help="The outputs' kind (default: bvh)")
    add("-j", "--jobs", type=_workers, default=1, metavar="N", help="Takes to bake at once; 0 is one a core")
    add("--again", action="store_true", help="Also bake the takes that an earlier run finished")
    add("--overwrite", action="store_true", help="Replace other takes' outputs, and files that were changed since")
    add = parser.add_argument_group("corrections, in the source's frames; each may be repeated").add_argument
    for kind, (shape, text) in _CORRECTIONS.items():
        add(f"--{kind}", type=partial(_correction, kind), action="append", dest="corrections", metavar=shape, help=text)
    flags.add(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    output, sources = Path(arguments.output), arguments.sources
    if not os.path.isdir(output):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
        formats.atomic.check(output)
    settings = replace(flags.settings(arguments), corrections=tuple(arguments.corrections or ()))
    first = Job({}, output, settings, arguments.rig, arguments.frames, arguments.smpl_model, clip=arguments.clip)
    names_a_file = output.suffix.lower() in OUTPUTS or files.is_bvh(output)
    many = len(sources) > 1 or batch.is_folder_of_takes(sources[0])
    if output.is_dir() or arguments.output.endswith(("/", os.sep)) or not output.suffix or (many and not names_a_file):
        if arguments.join:
            raise IKGATError("--join makes one take. Give -o a file, such as joined.bvh.")
        return _run_folder(first, arguments)
    if many and arguments.report is not None and not arguments.join:
        raise IKGATError("A report is of one take. Bake into a folder to get one for each.")
    named = _clips(sources, output, _inputs(arguments)) if many else {output.stem: sources[0]}
    if arguments.join and not any(map(batch.is_folder_of_takes, sources)):  # A take may be named twice.
        named = {str(number): source for number, source in enumerate(sources)}
    whole = replace(first, sources=named, report=_page(output, arguments.report), join=arguments.join)
    if whole.is_for_everyone and len(named) > 1:
        raise IKGATError("Each person needs a file of their own. Give -o a folder, or choose one subject.")
    _check([whole], _inputs(arguments))
    outcome = job.run(whole, console.progress(whole.name))
    for result in () if arguments.quiet else outcome.results:
        for note in result.notes:
            console.say(f"{note.kind}: {flags.with_remedy(note)}")
        console.say(f"{result.written[0]}: {result.summary}")
    return 0


def _clips(sources: Sequence[Path], output: Path, others: set[Path]) -> dict[str, Path]:
    """Each take by the name of its clip, which has its subfolder in it only if two would be alike."""
    takes = batch.plan(sources, output.parent, "", others | {output.resolve()})
    named = {clip.name: source for source, clip in takes.items()}
    if len(named) == len(takes):
        return named
    return {str(clip.relative_to(output.parent)).replace(os.sep, "_"): source for source, clip in takes.items()}


def _run_folder(first: Job, arguments: argparse.Namespace) -> int:
    folder, journal = first.output, Journal(first.output)
    if folder.is_file():
        raise IKGATError(f"{folder} is a file. Give -o a folder.")
    if arguments.report:
        raise IKGATError("Into a folder, each take gets a report beside its output. Give --report last, with no name.")
    outputs = batch.plan(arguments.sources, folder, f".{arguments.format}", journal.outputs() | _inputs(arguments))
    jobs = [
        replace(first, sources={output.stem: source}, output=output, report=_page(output, arguments.report))
        for source, output in outputs.items()
    ]
    _check(jobs, _inputs(arguments))
    if first.rig and files.is_bvh(first.rig):  # A bad rig is one error, not one for every take.
        rigs.recognise(formats.bvh.read(first.rig)[0], first.settings.retargeting.bone_map)
    waiting = journal.waiting(jobs, arguments.again, arguments.overwrite)
    return batch.run(waiting, journal, arguments.jobs, arguments.quiet, len(jobs) - len(waiting))


def _inputs(arguments: argparse.Namespace) -> set[Path]:
    """The files other than takes that the command reads."""
    named = [arguments.rig, *arguments.point_map, *arguments.bone_map, arguments.calibration, arguments.model]
    return {Path(path).resolve() for path in named if path}


def _page(output: Path, name: str | None) -> Path | None:
    if name and Path(name).suffix.lower() not in (".html", ".htm"):
        raise IKGATError(f"--report {name} is no .html file. Name one, or give --report last, with no name.")
    return None if name is None else Path(name) if name else output.with_suffix(".html")


def _check(jobs: Sequence[Job], others: set[Path]) -> None:
    """Refuse, before any work, what could not succeed or would destroy an input."""
    inputs = {_identity(path) for path in others.union(*(each.sources.values() for each in jobs))}
    for each in jobs:
        files.check_output(each.output, each.rig, 1 if each.join else len(each.sources))
        for path in each.written:
            formats.atomic.check(path)
            if _identity(path) in inputs:
                raise IKGATError(f"{path} is an input, and would be overwritten. Choose another output.")


def _identity(path: Path) -> object:
    """The same for any two paths to one file: through links and missing folders, and on disks that ignore case."""
    with suppress(OSError):
        if (status := path.resolve().stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)


def _correction(kind: str, text: str) -> Correction:
    """Its start and end are frames."""
    parts = dict(zip(_CORRECTIONS[kind][0].split(":"), text.split(":"), strict=False))
    try:
        if text.count(":") != _CORRECTIONS[kind][0].count(":"):
            raise ValueError(text)
        frames = parts["FIRST-LAST"]
        first, last = (int(frames),) * 2 if frames.isdecimal() else _range(frames)
        x, y, z = map(float, parts.get("X,Y,Z", "0,0,0").split(","))
        return Correction(kind, first, last or sys.maxsize, parts.get("ROLE", parts.get("LIMB", "hips")), (x, y, z))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form {_CORRECTIONS[kind][0]}") from error
    except IKGATError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from error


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
