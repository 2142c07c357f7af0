"""What the training commands share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import torch

from blender_ikgat.core.errors import IKGATError
from blender_ikgat.formats import atomic

from .clips import Clip


def parser(module: str, description: str | None, output: str) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    add = found.add_argument
    add("mocap", nargs="*", type=Path, help="folders of BVH, with a subfolder for each family of like skeletons")
    add("-o", "--output", type=Path, default=Path(output))
    add("--seed", type=int, default=0)
    return found


def begin(arguments: argparse.Namespace, *outputs: Path) -> None:
    """Refuse outputs that cannot be written, and make the run repeatable."""
    for path in outputs:
        atomic.check(path)
    torch.set_num_threads(1)  # The result then does not depend on the number of cores.
    torch.manual_seed(arguments.seed)


def leaving_out(clips: Sequence[Clip], left_out: Collection[str]) -> tuple[list[Clip], list[Clip]]:
    """The clips to train on, and those of the families in `left_out`."""
    families = {clip.family for clip in clips}
    if not set(left_out) < families:
        raise IKGATError(f"Leave out only some of these families: {', '.join(sorted(families))}.")
    return [clip for clip in clips if clip.family not in left_out], [clip for clip in clips if clip.family in left_out]


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except IKGATError as error:
        sys.exit(str(error))
