"""The recipe of the camera network, and its error on whole takes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from blender_ikgat.core import rotation
from blender_ikgat.network import camera
from blender_ikgat.network.graph import CLAVICLES, LOWERS, UPPERS
from blender_ikgat.network.view import View

from .. import loop
from ..muon import HAS_BFLOAT16, Muon
from . import loss
from .batches import Batches
from .model import CameraIKGAT
from .takes import Tracks

FRAMES, STRETCHES = 48, 16
"""The shape of a batch."""


@dataclass(frozen=True)
class Recipe:
    steps: int
    rate: float
    decay: float = 0.1
    causal: bool = False
    seed: int = 0


def fit(network: CameraIKGAT, takes: Sequence[Tracks], recipe: Recipe, held: Sequence[Tracks] = ()) -> None:
    """Train `network` in place, and print its errors on `held` as it goes."""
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
        output = _run(network, features.flatten(0, 1))
        return loss.terms(features, output.unflatten(0, (FRAMES, STRETCHES)), truth)

    def report(step: int, found: dict[str, float]) -> None:
        loop.show(step, {"loss": sum(found.values())} | errors(network, held))

    schedule = loop.Schedule(recipe.steps, recipe.rate, "linear", warm_up=60, seed=recipe.seed)
    loop.train(network, optimisers, terms, schedule, (takes, recipe), report)


def _run(network: CameraIKGAT, rows: Tensor) -> Tensor:
    """Wholly in bfloat16 where the processor has it. Autocast would spend the gain on conversions."""
    dtype = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
    weights = {name: each.to(dtype) for name, each in (*network.named_parameters(), *network.named_buffers())}
    return torch.func.functional_call(network, weights, (rows.to(dtype), STRETCHES)).float()


def _batch(batches: Batches, recipe: Recipe, random: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
    view, truth = batches.draw(FRAMES, STRETCHES, random)
    true, growth = truth["true_place"], truth["true_place"][..., 1:2] / view.place[..., 1:2]
    shift = true - view.place * growth + np.log(growth) * (0, 1, 0)
    truth |= {"shift": rotation.known(shift).clip(-1, 1), "pictured": np.isfinite(growth[..., 0])}
    tensors = {name: torch.from_numpy(np.array(track, np.float32, order="C")) for name, track in truth.items()}
    return torch.from_numpy(camera.describe(view, recipe.causal)), tensors


@torch.no_grad()
def errors(network: CameraIKGAT, takes: Sequence[Tracks]) -> dict[str, float]:
    """The means of `_errors` over whole takes."""
    network.eval()
    found = defaultdict(list)
    for take in takes:
        view = View(take["world"], take["confidence"], take["picture"], take["place"])
        features = camera.describe(view, network.causal)
        answer = camera.decode(view, features, network(torch.from_numpy(features)).numpy())
        for name, error in _errors(answer, take).items():
            found[name].append(error.mean())
    return {name: float(np.mean(means)) for name, means in sorted(found.items())}


def _errors(answer: camera.Answer, truth: Tracks) -> Tracks:
    """Angles in degrees, the hips' velocity in leg lengths a second, and the Brier score of the contacts."""
    ours, theirs = answer.frames[..., 1], truth["frames"][..., 1]
    aims = np.degrees(rotation.angle_between(ours, theirs))
    if not truth["legs"][0]:
        return {"arms from the waist up": np.hstack([aims[:, UPPERS][:, :2], aims[:, LOWERS][:, :2]])}
    bends, true_bends = (rotation.angle_between(each[:, UPPERS], each[:, LOWERS]) for each in (ours, theirs))
    return {
        "rotations": np.degrees(np.delete(rotation.distance(answer.frames, truth["frames"]), CLAVICLES, 1)),
        "limbs": aims[:, UPPERS.start : LOWERS.stop],
        "knees": np.degrees(np.abs(bends - true_bends)[:, 2:]),
        "velocity": rotation.length(answer.velocity - truth["velocity"]),
        "contacts": np.square(answer.contacts - (truth["foot_speeds"] < (loss.PLANTED + loss.MOVING) / 2)),
    }
