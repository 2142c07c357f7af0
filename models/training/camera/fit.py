"""The camera network's training loop: seeded, and resumable from its last checkpoint."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from blender_ikgat.core import rotation
from blender_ikgat.formats import atomic
from blender_ikgat.network import camera
from blender_ikgat.network.graph import CLAVICLES, LOWERS, NODES, UPPERS
from blender_ikgat.network.view import View

from ..fit import without_denormals
from ..muon import Muon
from . import loss
from .batches import Batches, Tracks
from .model import CameraIKGAT

CHECKPOINT_STEPS = 500
WARM_UP = 60


@dataclass(frozen=True)
class Recipe:
    steps: int
    rate: float = 4e-3
    decay: float = 0.1
    frames: int = 48
    stretches: int = 16
    causal: bool = False
    seed: int = 0


@without_denormals()
def fit(
    network: CameraIKGAT,
    takes: Sequence[Tracks],
    recipe: Recipe,
    checkpoint: Path,
    report: Callable[[int, dict[str, float]], None],
) -> None:
    """Train `network` in place, on from `checkpoint` if that exists."""
    named = dict(network.named_parameters())
    hidden = {name for name, each in named.items() if name.endswith("weight") and each.ndim > 1}
    hidden -= {name for name in hidden if name.endswith(("head.weight", "score.weight"))}
    optimisers = (
        Muon((each for name, each in named.items() if name in hidden), recipe.decay),
        torch.optim.AdamW([each for name, each in named.items() if name not in hidden], weight_decay=0.01, fused=True),
    )
    parts: list[Any] = [network, *optimisers]
    first, batches, totals = 0, Batches(takes), Counter[str]()
    if checkpoint.exists():
        first, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    def terms(features: Tensor, truth: dict[str, Tensor]) -> dict[str, Tensor]:
        output = network(features.flatten(0, 1), recipe.stretches)
        return loss.terms(features, output.unflatten(0, (recipe.frames, recipe.stretches)), truth)

    for step in range(first, recipe.steps):
        torch.manual_seed(recipe.seed * recipe.steps + step)
        network.train()
        found = terms(*_batch(batches, recipe, np.random.default_rng((recipe.seed, step))))
        network.zero_grad()
        torch.stack(list(found.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = recipe.rate * min((step + 1) / WARM_UP, 1, 1.4 * (1 - step / recipe.steps))
            optimiser.step()
        totals.update({name: term.item() for name, term in found.items()} | {"steps": 1})
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            with atomic.replacing(checkpoint) as draft:
                torch.save([step + 1, *(part.state_dict() for part in parts)], draft)
            steps = totals.pop("steps")
            report(step + 1, {name: total / steps for name, total in totals.items()})
            totals.clear()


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
