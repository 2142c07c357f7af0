"""Trains the VR prior on folders of BVH: `python -m models.training.vr FOLDER...`. Run it again to resume."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Final

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import ESSENTIAL, TRACKERS
from blender_ikgat.network.model import MODELS

from . import clips, command, export, loop
from .muon import HAS_BFLOAT16, Muon
from .vr_samples import Sampler

WIDTH, BLOCKS = 352, 2
DROPOUTS: Final = (0.2, 0.05)
"""One for each member of the committee. The second is nearer on most poses, but changes its mind more."""
STEPS, BATCH, DECAY = 1500, 2048, 0.1
"""A longer run fits the families that it is shown better, and those that are left out worse."""
RATE, SCRATCH_RATE = 1e-3, 7e-3
EXAMPLES, ROUND_STEPS = 300_000, 500
"""Fresh examples are drawn in rounds of so many steps. Each time that one is used, other trackers are hidden."""
LIVE: Final = 0.4
"""Share of the examples that are shown no future, as in live mode."""
HEAD_HEIGHT_CM: Final = 155

WEIGHTS: Final = torch.tensor(
    [3.0, *[1.5, 1, 0.3] * 2, *[0.5, 1, 1.5] * 2, *[0.06] * 4, *[0.06] * 6, *[0.02] * 6, *[0.05] * 4]
)
"""Loss weight of each output vector: the pelvis, the limbs' joints, their hinges, and two axes of each frame."""
CONTACT_WEIGHT: Final = 0.06


class Prior(nn.Module):
    """A residual perceptron that standardises its own input."""

    def __init__(self, inputs: Tensor, labels: Tensor, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.mean = nn.Buffer(inputs.mean(0))
        self.gain = nn.Buffer(1 / (inputs.std(0) + 0.01))
        self.centre = nn.Buffer(labels.mean(0))
        self.spread = nn.Buffer(torch.cat([labels[:, :-2].std(0), torch.full((2,), 3.0)]))
        self.stem = nn.Linear(features.INPUTS, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(BLOCKS)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, features.OUTPUTS))

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.stem((inputs - self.mean) * self.gain).relu()
        for block in self.blocks:
            hidden = hidden + block(self._dropout(hidden))
        return self.head(hidden) * self.spread + self.centre

    def _dropout(self, hidden: Tensor) -> Tensor:
        """Shares each mask among 16 examples: drawing one for each costs as much as the layer itself."""
        if not self.training:
            return hidden
        keep = (torch.rand(len(hidden) // 16, WIDTH) > self.dropout).to(hidden.dtype) / (1 - self.dropout)
        return (hidden.view(16, -1, WIDTH) * keep).view_as(hidden)


class Committee(nn.ModuleList):
    """The mean of its members' answers."""

    def forward(self, inputs: Tensor) -> Tensor:
        first, *others = (member(inputs) for member in self)
        return sum(others, first) / len(self)


def worn(count: int) -> tuple[Tensor, Tensor]:
    """(count, K) which trackers are there, and which give an orientation: three, six, or any mix."""
    kind = torch.rand(count, 1)
    seen = torch.rand(count, len(TRACKERS)) < torch.rand(count, 1) * (kind > 0.77)
    seen[:, 3:6] |= (kind > 0.6) & (kind < 0.83)
    seen[:, 1:3] = torch.rand(count, 2) > 0.03
    seen[:, 0] = True
    turned = seen & (torch.rand(seen.shape) > 0.05)
    turned[:, :3] = seen[:, :3]
    return seen, turned


def _owners() -> Tensor:
    """For each input, the column of [seen, turned, foreseen] that hides it. The head's first never does."""
    count = len(TRACKERS)
    now = [[tracker] * 4 + [count + tracker] * (features.NOW - 4) for tracker in range(count)]
    past = [[count + tracker] * features.PAST for tracker in range(len(ESSENTIAL))]
    future = [[2 * count + tracker] * features.FUTURE for tracker in range(len(ESSENTIAL))]
    return torch.tensor([owner for part in (*now, *past, *future, [0] * features.BUILD) for owner in part])


SHOWS = nn.functional.one_hot(_owners(), 2 * len(TRACKERS) + len(ESSENTIAL)).T.float()


def hide(inputs: Tensor, seen: Tensor, turned: Tensor, live: float = LIVE) -> Tensor:
    """`inputs` as `features.encode` gives them with only these trackers and, in the share `live`, with no future."""
    foreseen = turned[:, : len(ESSENTIAL)] & (torch.rand(len(seen), 1) >= live)
    return inputs * (torch.cat([seen, turned, foreseen], 1).float() @ SHOWS)


def misses(output: Tensor, labels: Tensor) -> Tensor:
    """(N, VECTORS) the distance of each output vector from its label."""
    return ((output - labels)[:, :-2].reshape(len(labels), -1, 3).square().sum(-1) + 1e-5).sqrt()


def error_cm(prior: Committee, inputs: Tensor, labels: Tensor, trackers: int) -> float:
    """Of the network alone, before IK, over pelvis, shoulders, elbows, hips, knees and ankles."""
    seen = (torch.arange(len(TRACKERS)) < trackers).expand(len(inputs), -1)
    missed = misses(prior(hide(inputs, seen, seen, 0)), labels)[:, [0, 1, 2, 4, 5, *range(7, features.POINTS)]]
    return HEAD_HEIGHT_CM * missed.mean().item()


def train(
    learned: Sequence[clips.Clip], checked: Sequence[clips.Clip], steps: int, seed: int, start: Path | None = None
) -> Committee:
    """From the weights in `start`, or else from random ones."""
    sampler, count = Sampler(learned), min(EXAMPLES, sum(len(clip.pose) for clip in learned))

    def drawn(source: Sampler, count: int, number: int, vary: bool = True) -> list[Tensor]:
        return [torch.from_numpy(part) for part in source.draw(count, np.random.default_rng((seed, 0, number)), vary)]

    @lru_cache(1)
    def examples(number: int) -> list[Tensor]:
        return drawn(sampler, count, number)

    families = sorted({clip.family for clip in checked})
    checks = {name: drawn(Sampler([c for c in checked if c.family == name]), 8000, 0, False) for name in families}
    torch.manual_seed(seed)
    inputs, labels = drawn(sampler, min(count, 20_000), 0)
    prior = Committee(Prior(hide(inputs, *worn(len(inputs))), labels, dropout) for dropout in DROPOUTS)
    if start:
        export.restore(prior, start)
    matrices = [each for name, each in prior.named_parameters() if each.ndim == 2 and "head" not in name]
    others = [each for each in prior.parameters() if all(each is not matrix for matrix in matrices)]
    optimisers = Muon(matrices, DECAY), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)

    def loss(step: int, _: np.random.Generator) -> dict[str, Tensor]:
        inputs, labels = examples(step // ROUND_STEPS + 1)
        rows = torch.randint(len(inputs), (len(prior) * BATCH,))
        shown, wanted = hide(inputs.index_select(0, rows), *worn(len(rows))), labels.index_select(0, rows)
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            output = torch.cat([member(own) for member, own in zip(prior, shown.split(BATCH), strict=True)])
        contact = nn.functional.binary_cross_entropy_with_logits(output[:, -2:], wanted[:, -2:])
        return {"pose": (misses(output, wanted) @ WEIGHTS).mean(), "contact": CONTACT_WEIGHT * contact}

    def report(step: int, terms: dict[str, float]) -> None:
        errors = {
            f"{name} cm from {trackers}": error_cm(prior, inputs, labels, trackers)
            for name, (inputs, labels) in checks.items()
            for trackers in (3, 6)
        }
        loop.show(step, terms | errors)

    schedule = loop.Schedule(steps, RATE if start else SCRATCH_RATE, "plateau", warm_up=50, seed=seed)
    loop.train(prior, optimisers, loss, schedule, learned, report)
    return prior


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.parser("models.training.vr", __doc__, "out/vr.onnx")
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="FAMILY", help="validate on these instead")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--from-scratch", action="store_true", help="start from random weights, as --leave-out does")
    options = parser.parse_args(argv)
    command.begin(options, options.output)
    learned, checked = command.leaving_out(clips.load(*options.mocap), options.leave_out)
    start = None if options.from_scratch or checked else MODELS / "vr.onnx"
    prior = train(learned, checked, options.steps, options.seed, start)
    metadata = {
        "features": features.VERSION,
        "families": ", ".join(sorted({clip.family for clip in learned})),
        "steps": str(options.steps),
        "seed": str(options.seed),
    }
    export.save(prior, torch.zeros(2, features.INPUTS), options.output, "vr", metadata)


if __name__ == "__main__":
    command.run(main)
