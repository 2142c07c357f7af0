"""Runs the benchmarks: all of them into docs/benchmarks.md, or the named ones to the terminal."""

from __future__ import annotations

import argparse
from importlib import import_module
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("topics", nargs="*")
parser.add_argument("--mocap", type=Path, default=Path("../shared/mocap"))
arguments = parser.parse_args()
for topic in arguments.topics:
    print(import_module(f"benchmarks.{topic}").run(arguments.mocap), flush=True)
