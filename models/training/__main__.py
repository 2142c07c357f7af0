"""Trains IK-GAT on a folder of BVH files. Run it again after an interruption and it carries on."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from blender_ikgat.core.errors import IKGATError
from blender_ikgat.estimators.points import open_model
from blender_ikgat.network import features, onnx_file
from blender_ikgat.network.graph import NODES
from blender_ikgat.network.model import MODELS

from . import clips, export, fit, losses, samples
from .model import IKGAT, Shape

FINE_TUNING = fit.Recipe(rate=2e-3, decay=0.1, habits=0.0, blur=0.05)
"""One's own skeleton is worth learning, habits and all."""


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m models.training", description=__doc__)
    parser.add_argument("mocap", type=Path, help="a folder of BVH; each subfolder is a family of like skeletons")
    parser.add_argument("-o", "--output", type=Path, default=Path("out/ikgat.onnx"))
    parser.add_argument("--fine-tune", nargs="?", type=Path, const=MODELS / "ikgat.onnx", metavar="MODEL",
                        help="start from this model, or from the shipped one")  # fmt: skip
    parser.add_argument("--leave-out", default="", metavar="FAMILIES", help="validate on these, separated by commas")
    parser.add_argument("--samples", type=int, default=300_000)
    parser.add_argument("--steps", type=int, default=fit.Recipe.steps)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args(argv)


def train(arguments: argparse.Namespace) -> None:
    every, left_out = list(clips.load(arguments.mocap)), set(filter(None, arguments.leave_out.split(",")))
    families = sorted({clip.family for clip in every} - left_out)
    if unknown := left_out - {clip.family for clip in every}:
        raise IKGATError(f"There is no family {', '.join(sorted(unknown))}. Choose from {', '.join(families)}.")
    if not families:
        raise IKGATError(f"{arguments.mocap} holds no humanoid BVH to train on. Name a folder that does.")
    torch.set_num_threads(1)  # The result then does not depend on the number of cores.
    torch.manual_seed(arguments.seed)
    network = opened(arguments.fine_tune) if arguments.fine_tune else IKGAT(Shape())
    recipe = replace(FINE_TUNING if arguments.fine_tune else fit.Recipe(), steps=arguments.steps, seed=arguments.seed)
    drawn = samples.draw([clip for clip in every if clip.family in families], arguments.samples, arguments.seed)
    fit.fit(network, drawn, recipe)
    if not arguments.fine_tune:
        network.temper()
    metadata = {"features": features.VERSION, "families": ",".join(families), "recipe": repr(recipe)}
    export.save(network, torch.zeros(2, len(NODES), features.COUNT), arguments.output, "ikgat", metadata)
    print(f"Wrote {arguments.output}: {sum(p.numel() for p in network.parameters()):,} parameters.")
    for family in sorted(left_out):
        before, after = errors(network, samples.draw([clip for clip in every if clip.family == family], 8000, 1))
        print(f"Left out {family}: {after:.2f}°, against {before:.2f}° by geometry alone.")


def opened(path: Path) -> IKGAT:
    """The network in an exported model."""
    open_model(str(path))
    network, weights = IKGAT(Shape()), onnx_file.parse(path.read_bytes()).weights
    try:
        network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise IKGATError(f"{path.name} has another shape than this network. Train from scratch instead.") from error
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
    try:
        train(parse(None))
    except IKGATError as error:
        sys.exit(str(error))
