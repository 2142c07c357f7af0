"""Trains the VR prior on a folder of BVH: `python -m models.training.vr FOLDER`. Run it again to resume."""

from __future__ import annotations

import argparse
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import ESSENTIAL, TRACKERS
from blender_ikgat.network.model import MODELS

from . import clips, export, vr_samples
from .fit import without_denormals

WIDTH, BLOCKS = 352, 2
BATCH, RATE = 512, 2e-3
MEMBERS = {"steady": (0.2, 0.2), "keen": (0.05, 0.04)}
"""The dropout and weight decay of each perceptron. The keen one is nearer on most poses, but changes its mind more."""
EXAMPLES, PASSES = 250_000, 2
"""A round draws so many fresh examples, and passes over them so often, each time with other trackers hidden."""
LIVE = 0.4
HEAD_HEIGHT_CM = 155

WEIGHTS = torch.tensor(
    [3.0, *[1.5, 1, 0.3] * 2, *[0.5, 1, 1.5] * 2, *[0.06] * 4, *[0.06] * 6, *[0.02] * 6, *[0.05] * 4]
)
"""Of each output vector: the pelvis, the limbs' joints, their hinges, and two axes of each of `features.FRAMES`."""
CONTACT_WEIGHT = 0.06


class Prior(nn.Module):
    """A residual perceptron that standardises its own input."""

    def __init__(self, inputs: Tensor, labels: Tensor, dropout: float = 0.0) -> None:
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


def train_round(
    prior: Prior, optimiser: torch.optim.Optimizer, data: Sequence[Tensor], start: float, end: float
) -> None:
    """From `start` to `end` of the schedule, which runs from 0 to 1."""
    inputs, labels = data
    order = torch.cat([torch.randperm(len(inputs)) for _ in range(PASSES)])
    batches = order[: len(order) // BATCH * BATCH].view(-1, BATCH)
    prior.train()
    for progress, batch in zip(np.linspace(start, end, len(batches)), batches, strict=True):
        optimiser.param_groups[0]["lr"] = RATE * min(progress / 0.02 + 0.01, (1 + math.cos(math.pi * progress)) / 2)
        shown, wanted = hide(inputs[batch], *worn(BATCH)), labels[batch]
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            output = prior(shown)
        contact = nn.functional.binary_cross_entropy_with_logits(output[:, -2:], wanted[:, -2:])
        loss = (misses(output, wanted) @ WEIGHTS).mean() + CONTACT_WEIGHT * contact
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


@torch.no_grad()
def validate(prior: Prior, inputs: Tensor, labels: Tensor) -> str:
    """The error of the network alone, before IK, over pelvis, shoulders, elbows, hips, knees and ankles."""
    prior.eval()
    errors = []
    for count in (3, 6):
        seen = (torch.arange(len(TRACKERS)) < count).expand(len(inputs), -1)
        missed = misses(prior(hide(inputs, seen, seen, 0)), labels)[:, [0, 1, 2, 4, 5, *range(7, features.POINTS)]]
        errors.append(f"{HEAD_HEIGHT_CM * missed.mean():.2f} cm from {count}")
    return ", ".join(errors)


def train(
    everything: Sequence[clips.Clip], left_out: Sequence[str], rounds: int, seed: int, checkpoint: Path, member: str
) -> Prior:
    """Each round has a seed of its own, so a resumed run ends as an unbroken one does."""
    (dropout, decay), checkpoint = MEMBERS[member], checkpoint.with_stem(f"{checkpoint.stem}-{member}")
    learned = [clip for clip in everything if clip.family not in left_out]
    examples = min(EXAMPLES, max(BATCH, sum(len(clip.pose) for clip in learned)))

    def draw(source: Sequence[clips.Clip], count: int, number: int, vary: bool = True) -> list[Tensor]:
        random = np.random.default_rng([seed, number])
        return [torch.from_numpy(part) for part in vr_samples.draw(source, count, random, vary)]

    checks = {name: draw([clip for clip in everything if clip.family == name], 4000, 0, False) for name in left_out}
    torch.manual_seed(seed)
    inputs, labels = draw(learned, min(examples, 20_000), 0)
    prior = Prior(hide(inputs, *worn(len(inputs))), labels, dropout)
    optimiser = torch.optim.AdamW(prior.parameters(), RATE, (0.9, 0.98), weight_decay=decay, fused=True)
    run, done = [seed, rounds, sorted(clip.name for clip in learned)], 0
    if checkpoint.exists() and (saved := torch.load(checkpoint, weights_only=True))["run"] == run:
        prior.load_state_dict(saved["prior"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    for number in range(done + 1, rounds + 1):
        torch.manual_seed(seed * 1_000_003 + number)
        train_round(prior, optimiser, draw(learned, examples, number), (number - 1) / rounds, number / rounds)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        state = {"run": run, "done": number, "prior": prior.state_dict(), "optimiser": optimiser.state_dict()}
        torch.save(state, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        scores = (f"{name}: {validate(prior, *check)}" for name, check in checks.items())
        print(f"Round {number} of {rounds} for the {member} member", *scores, sep="; ", flush=True)
    return prior


@without_denormals()
def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m models.training.vr", description=__doc__)
    parser.add_argument("folder", type=Path, help="BVH files; each subfolder is a family")
    parser.add_argument("--out", type=Path, default=MODELS / "vr.onnx")
    parser.add_argument("--checkpoint", type=Path, default=Path("build/vr.pt"))
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="FAMILY", help="validate on these instead")
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(argv)

    everything = list(clips.load(options.folder))
    families = {clip.family for clip in everything}
    if not set(options.leave_out) < families:
        parser.error(
            f"leave out only some of the families in {options.folder}: {', '.join(sorted(families)) or 'none'}"
        )
    prior = Committee(
        train(everything, options.leave_out, options.rounds, options.seed, options.checkpoint, member)
        for member in MEMBERS
    )
    metadata = {
        "features": features.VERSION,
        "families": ", ".join(sorted(families - set(options.leave_out))),
        "rounds": str(options.rounds),
        "seed": str(options.seed),
    }
    export.save(prior, torch.zeros(2, features.INPUTS), options.out, "vr", metadata)


if __name__ == "__main__":
    main()
