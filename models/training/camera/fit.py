"""The recipe of the camera network, and its error on whole takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from blender_ikgat.core import rotation
from blender_ikgat.network import camera
from blender_ikgat.network.graph import CLAVICLES, LOWERS, NODES, UPPERS
from blender_ikgat.network.view import View

from .. import loop
from ..muon import Muon
from . import loss
from .batches import Batches, Tracks
from .model import CameraIKGAT


@dataclass(frozen=True)
class Recipe:
    steps: int
    rate: float = 4e-3
    decay: float = 0.1
    frames: int = 48
    stretches: int = 16
    causal: bool = False
    seed: int = 0


def fit(network: CameraIKGAT, takes: Sequence[Tracks], recipe: Recipe, report: loop.Report) -> None:
    """Train `network` in place."""
    named = dict(network.named_parameters())
    hidden = {name for name, each in named.items() if name.endswith("weight") and each.ndim > 1}
    hidden -= {name for name in hidden if name.endswith(("head.weight", "score.weight"))}
    optimisers = (
        Muon((each for name, each in named.items() if name in hidden), recipe.decay),
        torch.optim.AdamW([each for name, each in named.items() if name not in hidden], weight_decay=0.01, fused=True),
    )
    batches = Batches(takes)

    def terms(_: int, random: np.random.Generator) -> dict[str, Tensor]:
        features, truth = _batch(batches, recipe, random)
        output = network(features.flatten(0, 1), recipe.stretches)
        return loss.terms(features, output.unflatten(0, (recipe.frames, recipe.stretches)), truth)

    schedule = loop.Schedule(recipe.steps, recipe.rate, "plateau", warm_up=60, seed=recipe.seed)
    loop.train(network, optimisers, terms, schedule, (takes, recipe), report)


def _batch(batches: Batches, recipe: Recipe, random: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
    view, truth = batches.draw(recipe.frames, recipe.stretches, random)
    true, growth = truth["true_place"], truth["true_place"][..., 1:2] / view.place[..., 1:2]
    shift = true - view.place * growth + np.log(growth) * (0, 1, 0)
    truth |= {"shift": rotation.known(shift).clip(-1, 1), "pictured": np.isfinite(growth[..., 0])}
    tensors = {name: torch.from_numpy(np.array(track, np.float32, order="C")) for name, track in truth.items()}
    return torch.from_numpy(camera.describe(view, recipe.causal)), tensors


@torch.no_grad()
def errors(network: CameraIKGAT, takes: Sequence[Tracks]) -> dict[str, float]:
    """Mean degrees on whole takes that show the legs: of the bones' rotations, and of the limbs' directions."""
    found = []
    network.eval()
    for take in (take for take in takes if take["legs"][0]):
        view = View(take["world"], take["confidence"], take["picture"], take["place"])
        features = camera.describe(view, network.causal)
        frames = camera.decode(view, features, network(torch.from_numpy(features)).numpy()).frames
        turns = rotation.distance(frames, take["frames"])[:, np.delete(np.arange(len(NODES)), CLAVICLES)]
        aims = rotation.angle_between(frames[..., 1], take["frames"][..., 1])[:, UPPERS.start : LOWERS.stop]
        found.append((turns.mean(), aims.mean()))
    return dict(zip(("rotations", "limbs"), np.degrees(np.mean(found, 0)).tolist(), strict=True)) if found else {}
