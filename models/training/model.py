"""IK-GAT in PyTorch.

Activations are laid out (node, frame, channel). Then a projection is one matrix product, and so is summing the
messages along the skeleton's few edges, where dense attention would spend its time on pairs that are not linked.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.network import features
from blender_ikgat.network.graph import ENDS, LOWERS, NODES, PARENTS, UPPERS

IDENTITY_6D = (1.0, 0, 0, 0, 1, 0)
LIMB_TWIST, HAND = 0.35, 0.15
"""The shares kept of the corrections to limbs' twist and to hands, which carry over poorly to other skeletons."""

_LINKS = {(child, int(parent)) for child, parent in enumerate(PARENTS)}
_EDGES = np.array(sorted(_LINKS | {link[::-1] for link in _LINKS} | {(node, node) for node in range(len(NODES))}))
"""(E, 2) target and source: parent and child both ways, and each node to itself."""


@dataclass(frozen=True)
class Shape:
    inputs: int = features.COUNT
    width: int = 32
    layers: int = 3
    heads: int = 2


class PerNode(nn.Module):
    """A linear map with its own weights for each node: a hand's features do not mean what a hip's do."""

    def __init__(self, inputs: int, outputs: int, gain: float, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(len(NODES), inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(len(NODES), 1, outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight if self.bias is None else x @ self.weight + self.bias


class Attention(nn.Module):
    """One layer: graph attention, a rectifier, normalisation, and the layer's input added back."""

    targets: Tensor
    sources: Tensor
    collect: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.width = shape.heads, shape.width
        self.project = nn.Linear(shape.width, shape.width)
        self.as_source = nn.Linear(shape.width, shape.heads, bias=False)
        self.as_target = nn.Linear(shape.width, shape.heads, bias=False)
        # Each head starts out leaning on one kind of edge, so that parent, child and self can be told apart.
        kinds = np.sign(_EDGES[:, 0] - _EDGES[:, 1])[:, None] % 3 == np.arange(shape.heads) % 3
        self.edge = nn.Parameter(2 * torch.tensor(kinds, dtype=torch.float32)[:, None])
        self.norm = nn.LayerNorm(shape.width)
        self.register_buffer("targets", torch.tensor(_EDGES[:, 0]), persistent=False)
        self.register_buffer("sources", torch.tensor(_EDGES[:, 1]), persistent=False)
        self.register_buffer("collect", torch.eye(len(NODES))[:, self.targets].contiguous(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        edges, nodes, channels = len(_EDGES), len(NODES), self.width // self.heads
        scores = self.as_source(x).index_select(0, self.sources) + self.as_target(x).index_select(0, self.targets)
        # A softmax over each node's edges, with the sigmoid in place of the exponential so that it cannot overflow.
        weights = torch.sigmoid(nn.functional.leaky_relu(scores, 0.2) + self.edge - 2).reshape(edges, -1)
        weights = weights / (self.collect @ weights + 1e-6).index_select(0, self.targets)
        messages = self.project(x).index_select(0, self.sources).reshape(edges, -1, channels)
        gathered = self.collect @ (messages * weights.reshape(edges, -1, 1)).reshape(edges, -1)
        return x + self.norm(torch.relu(gathered.reshape(nodes, -1, self.width)))


class IKGAT(nn.Module):
    """From features (B, N, F) to a rotation for each node, in the 6D form (B, N, 6)."""

    identity: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = PerNode(shape.inputs, shape.width, gain=2)
        self.layers = nn.Sequential(*(Attention(shape) for _ in range(shape.layers)))
        self.hidden = nn.Linear(shape.width, shape.width)
        self.head = PerNode(shape.width, 6, gain=0.01)
        self.skip = PerNode(shape.inputs, 6, gain=0.01, bias=False)
        self.register_buffer("identity", torch.tensor(IDENTITY_6D), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        x = x.transpose(0, 1)
        deep = self.head(torch.relu(self.hidden(self.layers(torch.relu(self.stem(x))))))
        return (deep + self.skip(x) + self.identity).transpose(0, 1)

    @torch.no_grad()
    def temper(self) -> None:
        """Scale down the corrections that do not carry over to other skeletons. Done once, after training."""
        shares = torch.ones(len(NODES), 1, 6)
        shares[UPPERS, :, 2] = shares[LOWERS, :, 2] = LIMB_TWIST  # The X column's lean towards Z is the twist.
        shares[ENDS][:2] = HAND
        for parameter in (*self.head.parameters(), *self.skip.parameters()):
            parameter.mul_(shares)
