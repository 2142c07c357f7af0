"""Trains IK-GAT for one camera on folders of filmed takes. Run it again after an interruption and it carries on."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import torch

from blender_ikgat.core.errors import IKGATError
from blender_ikgat.network import camera
from blender_ikgat.network.graph import NODES

from .. import export
from . import fit, takes
from .model import CameraIKGAT, Shape

STEPS, LIVE_STEPS = 28_000, 2000


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m models.training.camera", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, help="each with takes.tsv, and NAME.csv.xz and NAME.bvh.xz for each take")
    add("-o", "--output", type=Path, default=Path("out"), help="the folder for camera.onnx and camera_live.onnx")
    add("--steps", type=int, default=STEPS)
    add("--live-steps", type=int, default=LIVE_STEPS, help="of the causal form, which starts from the other's weights")
    add("--seed", type=int, default=0)
    return parser.parse_args(argv)


def train(arguments: argparse.Namespace) -> None:
    torch.set_num_threads(1)  # The result then does not depend on the number of cores.
    torch.manual_seed(arguments.seed)
    filmed = list(takes.listing(arguments.folders))
    learned, held_out = ([takes.read(take) for take in filmed if take.held_out == held] for held in (False, True))
    if not learned:
        raise IKGATError("There are no takes to train on. Name a folder of filmed takes.")
    print(f"{len(learned)} takes, and {len(held_out)} of other clips to validate on.", flush=True)
    recipes = {
        "camera": fit.Recipe(arguments.steps, seed=arguments.seed),
        "camera_live": fit.Recipe(arguments.live_steps, rate=2.5e-3, causal=True, seed=arguments.seed + 1),
    }
    weights = None
    for kind, recipe in recipes.items():
        network = CameraIKGAT(Shape(causal=recipe.causal))
        if weights:
            network.load_state_dict(weights)

        def report(step: int, terms: dict[str, float], network: CameraIKGAT = network) -> None:
            found = terms | fit.errors(network, held_out)
            print(f"Step {step}:", *(f"{name} {value:.4g}" for name, value in found.items()), flush=True)

        fit.fit(network, learned, recipe, report)
        metadata = {"features": camera.VERSION, "takes": str(len(learned)), "recipe": repr(recipe)}
        example = torch.zeros(camera.SHORTEST, len(NODES) + 1, camera.INPUTS)
        export.save(torch.nn.Sequential(network), example, arguments.output / f"{kind}.onnx", kind, metadata)
        print(f"Wrote {kind}.onnx: {sum(each.numel() for each in network.parameters()):,} parameters.", flush=True)
        weights = network.state_dict()


if __name__ == "__main__":
    try:
        train(parse(None))
    except IKGATError as error:
        sys.exit(str(error))
