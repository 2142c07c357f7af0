"""`ikgat stream`: replay a take over OSC, to try live mode with no hardware."""

from __future__ import annotations

import argparse
from pathlib import Path

from .. import files, pipeline
from ..core.steps import finish
from ..live import Sender
from ..live.protocols import HOST, PORT, PROTOCOLS
from . import console, flags


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "stream",
        help="replay a take over OSC",
        usage="%(prog)s FILE [options]",
        description="Replay a take over OSC in its own time, as a tracker would send it.",
    )
    add = parser.add_argument
    add("source", type=Path, metavar="FILE", help=f"The take: {' '.join(files.SOURCES)}")
    add("--protocol", choices=list(PROTOCOLS), default="points", help="The messages to send (default: points)")
    add("--host", default=HOST, help=f"Where to send them (default: {HOST})")
    add("--port", type=int, default=PORT, help=f"(default: {PORT})")
    add("--speed", dest="pace", type=_speed, default=1.0, help="Times real time (default: 1)")
    add("--loop", action="store_true", help="Start again at the end, until Ctrl+C")
    add("--calibration", default="", help="A VR calibration, which says which tracker is which")
    flags.add(parser, ["reading"])
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    landmarks = finish(pipeline.prepare(files.read(arguments.source), flags.settings(arguments)))
    with Sender(landmarks, arguments.protocol, arguments.port, arguments.host) as sender:
        console.say(
            f"Sending {len(landmarks)} frames of {len(landmarks.roles)} points at "
            f"{landmarks.fps * arguments.pace:g} a second to {arguments.host}:{arguments.port}"
        )
        sender.play(arguments.pace)
        while arguments.loop:
            sender.play(arguments.pace)
    return 0


def _speed(text: str) -> float:
    if not 0.01 <= (speed := flags.finite(text)) <= 100:
        raise argparse.ArgumentTypeError(f"{text} is not from 0.01 to 100")
    return speed
