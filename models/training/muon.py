"""Muon (Jordan et al. 2024): momentum whose update to each weight matrix is made orthogonal.

PyTorch's own takes no stacks of matrices, and always works in bfloat16, which many processors only emulate.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Updates are scaled to AdamW's size, so that both take the same rate and decay."""

    def __init__(self, matrices: Iterable[Tensor], decay: float) -> None:
        alike = defaultdict(list)
        for matrix in matrices:
            alike[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in alike.values()], {"lr": 0.0, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            gradients = torch.stack([matrix.grad for matrix in group["params"]])
            velocity = self.state[group["params"][0]].setdefault("velocity", torch.zeros_like(gradients))
            updates = _orthogonal(gradients.lerp(velocity.lerp_(gradients, 1 - MOMENTUM), MOMENTUM))
            for matrix, update in zip(group["params"], updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["decay"])
                matrix.sub_(update, alpha=0.2 * group["lr"] * max(update.shape[-2:]) ** 0.5)


def _orthogonal(x: Tensor) -> Tensor:
    if x.shape[-2] > x.shape[-1]:
        return _orthogonal(x.mT).mT
    x = x / (x.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    x = x.bfloat16() if HAS_BFLOAT16 else x
    for _ in range(5):
        gram = x @ x.mT
        x = _NEWTON_SCHULZ[0] * x + (_NEWTON_SCHULZ[1] * gram + _NEWTON_SCHULZ[2] * gram @ gram) @ x
    return x.float()
