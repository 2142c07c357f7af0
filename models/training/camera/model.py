"""IK-GAT over time, in PyTorch.

A node for each bone attends to its neighbours in the skeleton and looks at frames before and after. One more node, the
body, is linked to all of them. Activations are (node, row, channel), where a row is a frame of one of `stride` takes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, relu

from blender_ikgat.network import camera
from blender_ikgat.network.graph import NODES, PARENTS

from ..model import PerNode

_LINKED = np.eye(len(NODES))[PARENTS]
_EDGES = np.stack([_LINKED, _LINKED.T + np.eye(len(NODES))[camera.OPPOSITE]]).clip(0, 1)
"""The edges of each attention head: to a bone's parent, and to its children and its mirror image."""
_PORT = 6
"""The width of the messages between each bone and the body's node."""
DROPOUT = 0.12


@dataclass(frozen=True)
class Shape:
    width: int = 32
    body: int = 208
    steps: tuple[int, ...] = (1, 2, 4, 8, 2, 1)
    """How many frames apart each layer looks."""
    causal: bool = False


class OverTime(nn.Module):
    """A filter for each channel, over frames one and two steps away on either side, or up to four steps before."""

    def __init__(self, width: int, step: int, causal: bool, reach: int) -> None:
        super().__init__()
        ahead = range(reach + 1, 2 * reach + 1) if causal else range(-1, -reach - 1, -1)
        self.lags = [step * lag for lag in (*range(1, reach + 1), *ahead)]
        self.taps = nn.Parameter(torch.randn(len(self.lags), width) * 0.3)

    def forward(self, x: Tensor, stride: int) -> Tensor:
        total = x
        for tap, lag in enumerate(self.lags):
            rows = lag * stride  # A frame with no such neighbour stands in for it.
            parts = (x[:, :rows], x[:, :-rows]) if lag > 0 else (x[:, -rows:], x[:, rows:])
            total = total + self.taps[tap] * torch.cat(parts, 1)
        return total


class Attention(nn.Module):
    """One head: each node takes a weighted mean of its neighbours, by the edge and by how much each has to say."""

    linked: Tensor

    def __init__(self, width: int, edges: np.ndarray) -> None:
        super().__init__()
        self.value, self.score = nn.Linear(width, width // 2, bias=False), nn.Linear(width, 1)
        self.edge = nn.Parameter(torch.zeros(edges.shape))
        self.register_buffer("linked", torch.tensor(edges + 0.2 * np.eye(len(edges))).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        edges, weights = torch.sigmoid(self.edge) * self.linked, torch.sigmoid(self.score(x)) + 1e-3
        total = edges @ (self.value(x) * weights).reshape(len(NODES), -1)
        shares = edges @ weights.reshape(len(NODES), -1)
        scales = torch.tensor(1.0) / shares.reshape(len(NODES), -1, 1)  # A division for each channel is slow to train.
        return total.reshape(len(NODES), -1, self.value.out_features) * scales


def _dropped(x: Tensor, stride: int) -> Tensor:
    """Dropout that spares or drops a channel for all the frames of a take."""
    kept = dropout(x.new_ones(stride, x.shape[-1]), DROPOUT)
    return (x.unflatten(1, (-1, stride)) * kept).flatten(1, 2)


class Layer(nn.Module):
    def __init__(self, shape: Shape, step: int) -> None:
        super().__init__()
        width, body, ports = shape.width, shape.body, len(NODES) * _PORT
        self.norm, self.time = nn.LayerNorm(width), OverTime(width, step, shape.causal, 1)
        self.heads = nn.ModuleList(Attention(width, edges) for edges in _EDGES)
        self.tell, self.gather = PerNode(width, _PORT, 1, bias=False), nn.Linear(ports, body)
        self.body_norm, self.body_time = nn.LayerNorm(body), OverTime(body, step, shape.causal, 2)
        self.body_in, self.body_out = nn.Linear(body, body), nn.Linear(body, body)
        self.scatter = nn.Linear(body, ports)
        self.mix = nn.Linear(2 * width + _PORT, 2 * width, bias=False)
        self.bias = nn.Parameter(torch.zeros(len(NODES), 1, 2 * width))
        self.out = nn.Linear(2 * width, width)

    def forward(self, bones: Tensor, body: Tensor, stride: int) -> tuple[Tensor, Tensor]:
        normed = self.norm(bones)
        body = body + self.gather(self.tell(normed).transpose(0, 1).reshape(1, -1, len(NODES) * _PORT))
        hidden = relu(self.body_in(self.body_time(self.body_norm(body), stride)))
        if self.training:
            hidden = _dropped(hidden, stride)
        heard = self.scatter(hidden).reshape(-1, len(NODES), _PORT).transpose(0, 1)
        messages = torch.cat([self.time(normed, stride), *(head(normed) for head in self.heads), heard], -1)
        return bones + self.out(relu(self.mix(messages) + self.bias)), body + self.body_out(hidden)


class CameraIKGAT(nn.Module):
    """From `camera.describe`'s features to what `camera.decode` reads, both (rows, N + 1, channels)."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.causal = shape.causal
        self.stem, self.body_stem = PerNode(camera.INPUTS, shape.width, 1), nn.Linear(camera.INPUTS, shape.body)
        self.layers = nn.ModuleList(Layer(shape, step) for step in shape.steps)
        self.norm, self.body_norm = nn.LayerNorm(shape.width), nn.LayerNorm(shape.body)
        self.head, self.body_head = PerNode(shape.width, camera.OUTPUTS, 0.05), nn.Linear(shape.body, camera.OUTPUTS)
        with torch.no_grad():
            self.body_head.weight *= 0.05
            self.body_head.bias.zero_()
            assert self.head.bias is not None
            self.head.bias[:3, :, 1] = self.head.bias[3:, :, 2] = self.head.bias[:, :, camera.GUIDES] = 1

    def forward(self, x: Tensor, stride: int = 1) -> Tensor:
        x = x.transpose(0, 1)
        bones, body = self.stem(x[:-1]), self.body_stem(x[-1:])
        for layer in self.layers:
            bones, body = layer(bones, body, stride)
        return torch.cat([self.head(self.norm(bones)), self.body_head(self.body_norm(body))]).transpose(0, 1)
