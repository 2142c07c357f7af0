"""`ikgat calibrate`: measure a VR user in a T pose, for `ikgat bake --calibration`."""

from __future__ import annotations

import argparse
from pathlib import Path

from .. import formats
from ..core.errors import IKGATError
from ..estimators import vr
from . import console, flags


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "calibrate",
        help="measure a VR user in a T pose",
        usage="%(prog)s FILE -o OUT.json [options]",
        description="Measure a VR user and their trackers in a take that has a T pose: arms out level, palms down.",
    )
    add = parser.add_argument
    add("source", type=Path, metavar="FILE", help="A take of VR trackers")
    add("-o", "--output", required=True, type=Path, metavar="OUT.json", help="The calibration to write")
    add("--fit", choices=list(vr.FITS), default="height", help="What scales the user to an avatar (default: height)")
    add("--at", type=flags.finite, metavar="SECONDS", help="The T pose's time in the take (default: the best one)")
    flags.add(parser, ["reading"])
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output.suffix.lower() != ".json" or arguments.output.resolve() == arguments.source.resolve():
        raise IKGATError(f"The calibration cannot go into {arguments.output.name}. Give -o a .json file of its own.")
    reading = flags.settings(arguments).reading
    calibration = vr.calibrate(formats.read(arguments.source), reading, arguments.fit, arguments.at)
    calibration.save(arguments.output)
    for role, name in calibration.point_map.items():
        console.say(f"{role}: {name}")
    console.say(f"{arguments.output}: {calibration}")
    return 0
