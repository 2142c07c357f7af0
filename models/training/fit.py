"""The recipe and the loss of IK-GAT for measured points."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from blender_ikgat.network import features
from blender_ikgat.network.graph import HEAD, NODES

from . import loop, losses
from .loop import without_denormals  # noqa: F401
from .samples import Samples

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
    """The weight of the penalty on each skeleton's constant offsets. See `Habits`; 0 does without them."""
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


def fit(network: nn.Module, samples: Samples, recipe: Recipe) -> None:
    """Train `network` in place."""
    habits = Habits(int(samples.skeleton.max()) + 1)
    # Decay is strong, and is for the deep layers alone: the linear path is what best holds on other skeletons.
    deep = {name for name, _ in network.named_parameters() if name.endswith("weight") and not _UNDECAYED.search(name)}
    decayed = [parameter for name, parameter in network.named_parameters() if name in deep]
    others = [parameter for name, parameter in network.named_parameters() if name not in deep]
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": [*others, *habits.parameters()], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=recipe.decay, betas=(0.9, 0.98), fused=True)
    loop.train(
        nn.ModuleList([network, habits]),
        [optimiser],
        lambda _, random: _loss(network, habits, samples[random.integers(len(samples), size=recipe.batch)], recipe),
        loop.Schedule(recipe.steps, recipe.rate, seed=recipe.seed),
        (samples, recipe),
    )


def _loss(network: nn.Module, habits: Habits, batch: Samples, recipe: Recipe) -> dict[str, Tensor]:
    shown, frames, truth, weights = (
        torch.from_numpy(values).float() for values in (batch.features, batch.frames, batch.truth, batch.weights)
    )
    habit = habits(torch.from_numpy(batch.skeleton), shown) if recipe.habits else torch.eye(3)
    answer = losses.from_6d(network(shown + recipe.blur * torch.randn(shown.shape)))
    taught = torch.where(weights[..., None, None] > 0, answer, truth)
    return {
        "rotation": (losses.geodesic(answer @ habit, truth) * weights).sum() / weights.sum(),
        "offsets": recipe.habits * (losses.geodesic(habit, torch.eye(3)) * weights).mean(),
        "kinematics": recipe.kinematics * losses.kinematic(frames @ taught, frames @ truth).mean(),
    }
