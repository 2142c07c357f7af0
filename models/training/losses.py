"""Rotations and their errors, in PyTorch."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import normalize

from blender_ikgat.network.features import REACH

_REACH = torch.tensor(REACH, dtype=torch.float32)


def from_6d(columns: Tensor) -> Tensor:
    """As `rotation.from_6d`."""
    y = normalize(columns[..., 3:], dim=-1)
    z = normalize(torch.linalg.cross(columns[..., :3], y), dim=-1)
    return torch.stack([torch.linalg.cross(y, z), y, z], -1)


def from_vector(vectors: Tensor) -> Tensor:
    """About each vector by nearly its length (Cayley's form, which is smooth at zero)."""
    half = vectors / 2
    skew = torch.linalg.cross(torch.eye(3).expand(*half.shape, 3), half[..., None, :])
    square = half.square().sum(-1)[..., None, None]
    return ((1 - square) * torch.eye(3) + 2 * (half[..., :, None] * half[..., None, :] + skew)) / (1 + square)


def geodesic(a: Tensor, b: Tensor) -> Tensor:
    """The angle between rotations, rounded off near zero so that it has a gradient there."""
    chord = ((a - b).square().sum((-1, -2)) / 8 + 1e-5).sqrt()
    return 2 * torch.asin(chord.clamp(max=0.9999))


def kinematic(a: Tensor, b: Tensor) -> Tensor:
    """How far apart two sets of world frames (B, N, 3, 3) put the joints of a standard body, in leg lengths."""
    apart = _REACH @ (a - b).transpose(-1, -2).flatten(1, 2)
    return (apart.square().sum(-1) + 1e-6).sqrt()
