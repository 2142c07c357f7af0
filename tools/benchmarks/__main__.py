"""Runs the benchmarks, or the named ones, and writes their sections of docs/benchmarks.md."""

from __future__ import annotations

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

TOPICS = (
    "camera",
    "accuracy",
    "paper",
    "robustness",
    "network",
    "bake",
    "export",
    "feet",
    "solvers",
    "vr",
    "live",
    "long_take",
)
PAGE, SECTIONS = Path("docs/benchmarks.md"), Path("build/bench")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument(
        "--mocap", type=Path, required=True, help="a folder of BVH, beside the folder webcam of filmed takes"
    )
    parser.add_argument("--here", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no benchmark {', '.join(unknown)}: choose from {', '.join(TOPICS)}")
    if not arguments.mocap.is_dir():
        parser.error(f"{arguments.mocap} is no folder: name one that holds BVH files, as in `make bench MOCAP=...`")
    if arguments.here:
        arguments.here.write_text(import_module(f"tools.benchmarks.{arguments.topics[0]}").run(arguments.mocap).strip())
        sys.stdout.flush()
        os._exit(0)  # Blender can hang on its way out.

    SECTIONS.mkdir(parents=True, exist_ok=True)
    for topic in arguments.topics or TOPICS:
        # A process each, so that one's threads and memory do not weigh on the next.
        result = SECTIONS / f"{topic}.md"
        command = [sys.executable, "-m", __package__, topic, "--mocap", str(arguments.mocap), "--here", str(result)]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
        print(result.read_text(), end="\n\n", flush=True)
        write(topic, result.read_text())


def write(topic: str, text: str) -> None:
    """Replace one section of the page, and keep the others."""
    parts = re.split(r"<!-- (\w+) -->\n", PAGE.read_text() if PAGE.exists() else "")
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {topic: text}
    head = f"# Benchmarks\n\n`make bench` writes this page. It was run on {os.cpu_count()} cores of {processor()}."
    body = (f"<!-- {name} -->\n{sections[name].strip()}" for name in TOPICS if name in sections)
    PAGE.write_text("\n\n".join([head, *body]) + "\n")


def processor() -> str:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return f"{found[1] if found else platform.processor()}, under {platform.system()}"


if __name__ == "__main__":
    main()
