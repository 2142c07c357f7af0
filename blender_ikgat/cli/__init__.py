"""The `ikgat` command. Each subcommand is a module whose `add_parser` sets `run(arguments)` as a default."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any, NoReturn

from ..core.errors import IKGATError
from ..landmarks.settings import AXES
from .console import complain

COMMANDS = ("bake", "inspect", "stream", "calibrate")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # Slow to import, and rarely wanted.

        print("ikgat", version("blender-ikgat"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 0 for success, 1 for input that was refused and 2 for a wrong command line."""
    words = _with_axes_joined(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="ikgat", description="Turn a video, or tracked 3D positions, into bone rotations on any rig.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [word for word in words[:1] if word in COMMANDS] or COMMANDS:
        import_module(f".{name}", __package__).add_parser(subparsers)
    arguments = parser.parse_args(words or ["--help"])
    try:
        with _ending_as_interrupted():
            return arguments.run(arguments) or 0
    except IKGATError as error:
        complain(str(error))
    except MemoryError:
        complain("There is not enough memory for this take. Bake a part of it with --frames.")
    except BrokenPipeError:  # The reader, `head` perhaps, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        with suppress(OSError):  # The terminal may be gone.
            complain("Stopped.")
        return 130
    return 1


@contextmanager
def _ending_as_interrupted() -> Iterator[None]:
    """A closed terminal or a kill ends the command as Ctrl-C does, so that no half-written file is left."""
    with ExitStack() as usual:
        for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
            if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup it stays ignored.
                usual.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def _with_axes_joined(words: Sequence[str]) -> list[str]:
    """`--up -y` as `--up=-y`, since argparse would take the axis for a flag. A bare `y` is `+y`."""
    joined: list[str] = []
    for word in words:
        axis = word.lower().rjust(2, "+")
        if joined[-1:] == ["--up"] and axis in AXES:
            joined[-1] += f"={axis}"
        else:
            joined.append(word)
    return joined
