"""The training loop: seeded, and resumable from its last checkpoint."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.network import features
from blender_ikgat.network.graph import HEAD, NODES

from . import losses
from .samples import Samples

CHECKPOINT_STEPS = 500
_UNDECAYED = re.compile("skip|norm")
_HABIT = math.radians(15)


@dataclass(frozen=True)
class Recipe:
    steps: int = 1200
    batch: int = 128
    rate: float = 4e-3
    decay: float = 3.0
    kinematics: float = 0.5
    """The weight of the forward-kinematics term."""
    habits: float = 0.1
    """The price of explaining an error as a skeleton's habit. See `Habits`; 0 does without them."""
    blur: float = 0.12
    """Noise added to the features, which hides the fine detail by which a skeleton could be recognised."""
    seed: int = 0


class Habits(nn.Module):
    """A constant turn of each bone for each skeleton, learned beside the network and then thrown away.

    Captures carry such offsets (a head that is always pitched, a knee hinge that is turned out). With nowhere else to
    put them, the network learns to recognise the skeleton, and then imposes some skeleton's offsets on every user.
    """

    def __init__(self, skeletons: int) -> None:
        super().__init__()
        self.offsets = nn.Parameter(torch.zeros(skeletons, len(NODES), 3))

    def forward(self, skeleton: Tensor, shown: Tensor) -> Tensor:
        """(B, N, 3, 3). An offset shows only about the axes that the points do not measure."""
        doubt = 1 / (1 + torch.expm1(4 * shown[..., features.SURENESS]) * _HABIT**2)
        # Where the neck's rest is known, its bend shows the head's offset, and that is worth learning.
        doubt[:, HEAD] *= (shown[:, HEAD, features.NOD[2:]] == 0).all(-1, keepdim=True)
        return losses.from_vector(self.offsets.index_select(0, skeleton) * doubt)


@contextmanager
def without_denormals() -> Iterator[None]:
    """Numbers near zero, such as vanishing attention weights, would halve the speed of training."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@without_denormals()
def fit(
    network: nn.Module,
    samples: Samples,
    recipe: Recipe,
    checkpoint: Path | None = None,
    report: Callable[[int, float], None] = lambda step, degrees: None,
) -> None:
    """Train `network` in place. If `checkpoint` exists, carry on from it, to the same result as an unbroken run."""
    habits = Habits(int(samples.skeleton.max()) + 1)
    # Decay is strong, and is for the deep layers alone: the linear path is what best holds on other skeletons.
    deep = {name for name, _ in network.named_parameters() if name.endswith("weight") and not _UNDECAYED.search(name)}
    decayed = [parameter for name, parameter in network.named_parameters() if name in deep]
    others = [parameter for name, parameter in network.named_parameters() if name not in deep]
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": [*others, *habits.parameters()], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=recipe.decay, betas=(0.9, 0.98), fused=True)
    parts: dict[str, Any] = {"network": network, "habits": habits, "optimiser": optimiser}
    first = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    network.train()
    errors = []
    for step in range(first, recipe.steps):
        random = np.random.default_rng((recipe.seed, step))
        torch.default_generator.manual_seed(int(random.integers(1 << 31)))
        for group in optimiser.param_groups:
            group["lr"] = recipe.rate * min((step + 1) / 100, (1 + math.cos(math.pi * step / recipe.steps)) / 2)
        loss, degrees = _loss(network, habits, samples[random.integers(len(samples), size=recipe.batch)], recipe)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        errors.append(degrees)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            if checkpoint:
                draft = checkpoint.with_suffix(".part")
                torch.save({"step": step + 1} | {name: part.state_dict() for name, part in parts.items()}, draft)
                draft.replace(checkpoint)
            report(step + 1, float(np.mean(errors[-CHECKPOINT_STEPS:])))
    network.eval()


def _loss(network: nn.Module, habits: Habits, batch: Samples, recipe: Recipe) -> tuple[Tensor, float]:
    shown, frames, truth, weights = (
        torch.from_numpy(values).float() for values in (batch.features, batch.frames, batch.truth, batch.weights)
    )
    habit = habits(torch.from_numpy(batch.skeleton), shown) if recipe.habits else torch.eye(3)
    answer = losses.from_6d(network(shown + recipe.blur * torch.randn(shown.shape)))
    error = (losses.geodesic(answer @ habit, truth) * weights).sum() / weights.sum()
    loss = error + recipe.habits * (losses.geodesic(habit, torch.eye(3)) * weights).mean()
    if recipe.kinematics:
        taught = torch.where(weights[..., None, None] > 0, answer, truth)
        loss = loss + recipe.kinematics * losses.kinematic(frames @ taught, frames @ truth).mean()
    return loss, math.degrees(error.item())
