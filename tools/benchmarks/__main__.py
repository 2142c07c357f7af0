"""Runs the benchmarks, or the named ones, and writes their sections of docs/benchmarks.md."""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from models.training import generated

TOPICS = (
    "video",
    "camera",
    "accuracy",
    "paper",
    "robustness",
    "network",
    "reading",
    "bake",
    "editing",
    "export",
    "feet",
    "skin",
    "solvers",
    "vr",
    "live",
    "long_take",
)
PAGE, SECTIONS = Path("docs/benchmarks.md"), Path("build/bench")
NO_MOCAP = (
    f"No motion capture was named, so these figures are of generated motion. They go to {SECTIONS}, and {PAGE} stays "
    "as it is. Name a folder of BVH with MOCAP=. models/README.md says where to get some."
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--mocap", type=Path, help="a folder of BVH. With none, generated motion stands in")
    parser.add_argument("--here", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no benchmark {', '.join(unknown)}: choose from {', '.join(TOPICS)}")
    if arguments.mocap and not arguments.mocap.is_dir():
        parser.error(f"{arguments.mocap} is no folder: name one that holds BVH files, as in `make bench MOCAP=...`")
    if arguments.here:
        arguments.here.write_text(import_module(f"tools.benchmarks.{arguments.topics[0]}").run(arguments.mocap).strip())
        sys.stdout.flush()
        os._exit(0)  # Blender can hang on its way out.

    if not arguments.mocap:
        print(NO_MOCAP, end="\n\n", flush=True)
    mocap = arguments.mocap or generated.folder()
    SECTIONS.mkdir(parents=True, exist_ok=True)
    for topic in arguments.topics or TOPICS:
        # A process each, so that one's threads and memory do not weigh on the next.
        result = SECTIONS / f"{topic}.md"
        command = [sys.executable, "-m", __package__, topic, "--mocap", str(mocap), "--here", str(result)]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
        print(result.read_text(), end="\n\n", flush=True)
        if arguments.mocap:
            write(topic, result.read_text())


def write(topic: str, text: str) -> None:
    """Replace one section of the page, and keep the others."""
    for picture in re.findall(r"\]\((images/.+?)\)", text):
        if (SECTIONS / picture).exists():
            shutil.copy(SECTIONS / picture, PAGE.parent / picture)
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
