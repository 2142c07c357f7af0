"""Trains IK-GAT on a folder of BVH files. Run it again after an interruption and it carries on."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from blender_ikgat.estimators.points import open_model
from blender_ikgat.network import features
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS

from . import clips, command, export, fit, losses, samples
from .model import IKGAT, Shape

FINE_TUNING = fit.Recipe(rate=2e-3, decay=0.1, habits=0.0, blur=0.05)
"""Regularisation is weak, so that the network learns the offsets of the user's own skeleton."""


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = command.parser("models.training", __doc__, "out/ikgat.onnx")
    parser.add_argument("--fine-tune", nargs="?", type=Path, const=MODELS / "ikgat.onnx", metavar="MODEL",
                        help="start from this model, or from the shipped one")  # fmt: skip
    parser.add_argument("--leave-out", default="", metavar="FAMILIES", help="validate on these, separated by commas")
    parser.add_argument("--samples", type=int, help="default: 300,000, or 20,000 with no motion capture")
    parser.add_argument("--steps", type=int, default=fit.Recipe.steps)
    return parser.parse_args(argv)


def train(arguments: argparse.Namespace) -> None:
    command.begin(arguments, arguments.output)
    left_out = set(filter(None, arguments.leave_out.split(",")))
    learned, held = command.leaving_out(clips.load(*arguments.mocap), left_out)
    families = sorted({clip.family for clip in learned})
    network = opened(arguments.fine_tune) if arguments.fine_tune else IKGAT(Shape())
    recipe = replace(FINE_TUNING if arguments.fine_tune else fit.Recipe(), steps=arguments.steps, seed=arguments.seed)
    drawn = samples.draw(learned, arguments.samples or (300_000 if arguments.mocap else 20_000), arguments.seed)
    fit.fit(network, drawn, recipe)
    if not arguments.fine_tune:
        network.temper()
    metadata = {"features": features.VERSION, "families": ",".join(families), "recipe": repr(recipe)}
    export.save(network, torch.zeros(2, len(NODES), features.COUNT), arguments.output, "ikgat", metadata)
    print(f"Wrote {arguments.output}: {sum(p.numel() for p in network.parameters()):,} parameters.")
    for family in sorted(left_out):
        before, after = errors(network, samples.draw([clip for clip in held if clip.family == family], 8000, 1))
        print(f"Left out {family}: {after:.2f}°, against {before:.2f}° by geometry alone.")


def opened(path: Path) -> IKGAT:
    """The network in an exported model."""
    open_model(str(path))
    export.restore(network := IKGAT(Shape()), path)
    return network


@torch.no_grad()
def errors(network: IKGAT, drawn: samples.Samples) -> tuple[float, float]:
    """Mean degrees without and with the network's correction."""
    shown, truth = torch.from_numpy(drawn.features).float(), torch.from_numpy(drawn.truth).float()
    before, after = (
        np.degrees(np.average(losses.geodesic(answer, truth).numpy(), weights=drawn.weights.astype(float)))
        for answer in (torch.eye(3), losses.from_6d(network(shown)))
    )
    return float(before), float(after)


if __name__ == "__main__":
    command.run(lambda: train(parse(None)))
