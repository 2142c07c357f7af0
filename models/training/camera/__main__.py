"""Films motion capture on avatars, and trains IK-GAT for one camera on it. Run it again to resume."""

from __future__ import annotations

import argparse
import re
import sys
import zlib
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Final

import numpy as np
import torch

from blender_ikgat.core.errors import IKGATError
from blender_ikgat.network import camera
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS

from .. import clips, command, export, loop
from ..studio import avatars, figure, filming
from . import fit, takes
from .model import CameraIKGAT, Shape

KINDS: Final = ("camera", "camera_live")
TAKES, TRIAL_TAKES = 1500, 40
"""How many takes are filmed: from motion capture, and from generated motion."""
HELD_CLIPS, HELD_AVATARS, HELD_TAKES = 16, 9, 10
"""One in so many of each is for validation."""
STEPS_PER_TAKE, LIVE_SHARE = 4, 0.15
RATE, SCRATCH_RATE = 6e-4, 4e-3
RETAINED: Final = 0.25
"""Share of the first weights in the result. The mix errs less than either on takes that are unlike the new ones."""
NO_AVATARS: Final = (
    "No avatars were named, so plain built figures are filmed. The tracker errs otherwise on them than on people. "
    "Name a folder of rigged, textured people with AVATARS=. models/README.md says where to get some."
)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = command.parser("models.training.camera", __doc__, "out")
    add = parser.add_argument
    add("--avatars", type=Path, metavar="FOLDER", help=f"rigged, textured people: {', '.join(avatars.SUFFIXES)}")
    add("--takes", type=int, help=f"how many to film (default: {TAKES}, or {TRIAL_TAKES} with no motion capture)")
    add("--recorded", type=Path, nargs="+", default=[], metavar="FOLDER", help="more takes, tracked elsewhere")
    add("--steps", type=int, help=f"default: {STEPS_PER_TAKE} for each filmed take")
    add("--from-scratch", action="store_true", help="start from random weights and not from the shipped ones")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    command.begin(arguments, *(arguments.output / f"{kind}.onnx" for kind in KINDS))
    count = arguments.takes or (TAKES if arguments.mocap else TRIAL_TAKES)
    learned, held = gathered(arguments, count)
    print(f"{len(learned)} sets of landmarks to train on, and {len(held)} to validate on.", flush=True)
    steps, rate = arguments.steps or STEPS_PER_TAKE * count, SCRATCH_RATE if arguments.from_scratch else RATE
    recipes = (
        fit.Recipe(steps, rate, seed=arguments.seed),
        fit.Recipe(max(round(LIVE_SHARE * steps), 1), rate, causal=True, seed=arguments.seed + 1),
    )
    weights = None
    for kind, recipe in zip(KINDS, recipes, strict=True):
        network = CameraIKGAT(Shape(causal=recipe.causal))
        if not arguments.from_scratch:
            export.restore(torch.nn.Sequential(network), MODELS / f"{kind}.onnx")
        elif weights:
            network.load_state_dict(weights)
        loop.show(0, fit.errors(network, held))
        first = deepcopy(network.state_dict())
        fit.fit(network, learned, recipe, held)
        if not arguments.from_scratch:
            network.load_state_dict({k: now.lerp(first[k], RETAINED) for k, now in network.state_dict().items()})
        save(network, arguments.output / f"{kind}.onnx", recipe)
        weights = network.state_dict()


def gathered(arguments: argparse.Namespace, count: int) -> tuple[list[takes.Tracks], list[takes.Tracks]]:
    """The takes to train on, and those to validate on: of other clips and, if there are enough, of other avatars."""
    recorded = [(_is_held(clip), take) for folder in arguments.recorded for clip, take in takes.recorded(folder)]
    every = list(clips.load(*arguments.mocap))
    if arguments.avatars:
        cast = [avatars.read(path) for path in avatars.listing(arguments.avatars)]
    else:
        print(NO_AVATARS, file=sys.stderr)
        cast = [figure.built(np.random.default_rng(number)) for number in range(HELD_AVATARS)]
    found: list[list[takes.Tracks]] = []
    for held, number in ((False, count), (True, -(-count // HELD_TAKES))):
        performed = [clip for clip in every if _is_held(f"{clip.family}/{clip.name}") == held] or every
        people = [each for index, each in enumerate(cast) if (index % HELD_AVATARS == 4) == held] or cast
        filmed = list(filming.filmed(performed, people, number, 2 * arguments.seed + held))
        # Our tracker's landmarks are raw, and those of MediaPipe's own pipeline are smoothed.
        found.append([takes.viewed(take, smooth) for take in filmed for smooth in (False, True)])
        found[-1] += [takes.viewed(take) for is_held, take in recorded if is_held == held]
    if not found[0]:
        raise IKGATError("The tracker found nobody in the takes. Use avatars that look more like people.")
    return found[0], found[1]


def _is_held(clip: str) -> bool:
    """Files such as walk-1.bvh and walk-2.bvh are pieces of one clip, and stay together."""
    return zlib.crc32(re.sub(r"(-\d+)?\.bvh.*", "", clip).encode()) % HELD_CLIPS == 0


def save(network: CameraIKGAT, path: Path, recipe: fit.Recipe) -> None:
    example, metadata = torch.zeros(camera.SHORTEST, len(NODES) + 1, camera.INPUTS), {"recipe": repr(recipe)}
    export.save(
        torch.nn.Sequential(network), example, path, KINDS[network.causal], metadata | {"features": camera.VERSION}
    )
    print(f"Wrote {path}.", flush=True)


if __name__ == "__main__":
    command.run(main)
