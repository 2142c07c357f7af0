"""The training loop of every network: seeded, and resumable from a checkpoint of the very same run."""

from __future__ import annotations

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from blender_ikgat.formats import atomic

CHECKPOINTS: Final = Path("build/checkpoints")
CHECKPOINT_STEPS = 500
CURVES: Final[dict[str, Callable[[float], float]]] = {
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "linear": lambda done: 1 - done,
    "plateau": lambda done: min(1.4 * (1 - done), 1),
}
"""The share of the peak learning rate, by the share of the run that is done."""

Loss = Callable[[int, np.random.Generator], Mapping[str, Tensor]]
"""From a step's number and its own generator to the weighted terms of the loss, whose sum is minimised."""
Report = Callable[[int, dict[str, float]], None]
"""Takes the number of steps done, and the mean of each term since the last report."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    """The peak learning rate."""
    curve: Literal["cosine", "linear", "plateau"] = "cosine"
    warm_up: int = 100
    """The steps over which the learning rate rises to its peak."""
    clip: float = 1.0
    """The largest norm of the gradient."""
    seed: int = 0

    def rate_at(self, step: int) -> float:
        return self.rate * min((step + 1) / self.warm_up, CURVES[self.curve](step / self.steps))


def show(step: int, figures: Mapping[str, float]) -> None:
    print(f"Step {step}:", ", ".join(f"{name} {value:.4g}" for name, value in figures.items()), flush=True)


@contextmanager
def without_denormals() -> Iterator[None]:
    """Numbers near zero, such as vanishing attention weights, would halve the speed of training."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@without_denormals()
def train(
    network: nn.Module,
    optimisers: Sequence[Optimizer],
    loss: Loss,
    schedule: Schedule,
    data: Any,
    report: Report = show,
) -> None:
    """Train `network` in place. An interrupted run carries on to the same result as an unbroken one.

    `data` is everything else that `loss` depends on, in any form that `fingerprint` takes. A checkpoint is named after
    it, the schedule, the first weights, the optimisers' settings and this package's code, so no other run finds it.
    """
    parts: list[nn.Module | Optimizer] = [network, *optimisers]
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    checkpoint = CHECKPOINTS / f"{fingerprint(data, schedule, code, [part.state_dict() for part in parts])}.pt"
    first, totals = 0, defaultdict(list)
    if checkpoint.exists():
        first, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    for step in range(first, schedule.steps):
        random = np.random.default_rng((schedule.seed, step))
        torch.default_generator.manual_seed(int(random.integers(1 << 31)))
        network.train()
        terms = loss(step, random)
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), schedule.clip, error_if_nonfinite=True, foreach=True)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate_at(step)
            optimiser.step()
        for name, term in terms.items():
            totals[name].append(term.item())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
            with atomic.replacing(checkpoint) as draft:
                torch.save([step + 1, *(part.state_dict() for part in parts)], draft)
            network.eval()
            with torch.no_grad():
                report(step + 1, {name: float(np.mean(values)) for name, values in totals.items()})
            totals.clear()
    network.eval()


def fingerprint(*values: Any) -> str:
    """A digest of arrays, tensors and plain values, nested in any lists, tuples, mappings and dataclasses."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(len(piece).to_bytes(8) + piece)
    return digest.hexdigest()[:24]


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, Tensor):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray):
        yield from (repr((value.dtype, value.shape)).encode(), value.tobytes())
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif isinstance(value, list | tuple):
        yield repr(len(value)).encode()
        for item in value:
            yield from _pieces(item)
    elif is_dataclass(value):
        yield from _pieces([getattr(value, name) for name in value.__dataclass_fields__])
    else:
        yield value if isinstance(value, bytes) else repr(value).encode()
