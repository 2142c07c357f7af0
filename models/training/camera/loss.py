"""How far the camera network's output is from the truth. It decodes as `camera.decode` does."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import normalize

from blender_ikgat.network import camera
from blender_ikgat.network.graph import CHEST, HIPS, LOWERS, NODES, UPPERS

from .. import losses

_PARTS = [role.partition("_")[2] or role for role in NODES]
_WHOLE = torch.tensor([{"clavicle": 0.5, "hand": 0.7}.get(part, 1.0) for part in _PARTS])
_AIMED = torch.tensor([part in ("upper_arm", "forearm", "thigh", "shin") for part in _PARTS]).float()
_LEGS = torch.tensor([part in ("thigh", "shin", "foot") for part in _PARTS]).float()
PLANTED, MOVING = 0.13, 0.3
"""The ankle's speeds, in leg lengths a second, between which the contact label falls from one to zero."""


def _size(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-4).sqrt()


def _levelled(vectors: Tensor, up: Tensor) -> Tensor:
    """Turned by the shortest rotation that lays `up` along Z."""
    z = torch.tensor([0.0, 0, 1])
    halfway = normalize(up + z, dim=-1)
    return vectors - 2 * (vectors * halfway).sum(-1, True) * halfway + 2 * (vectors * up).sum(-1, True) * z


def _reach(frames: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """The error in where wrists and ankles are and in how they move, weighted towards quick moves."""
    ends, true_ends = ((each[..., UPPERS, :, 1] + each[..., LOWERS, :, 1]) / 2 for each in (frames, true))
    error, quick = ends - true_ends, 0.5 + 6 * _size(true_ends.diff(dim=0)).clamp(max=0.5)
    return ((_size(error[1:]) + _size(error.diff(dim=0))) * quick * weights[1:, :, UPPERS]).mean()


def _bend(frames: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """The error in how far elbows and knees bend."""
    chords, true_chords = (_size(each[..., UPPERS, :, 1] - each[..., LOWERS, :, 1]) for each in (frames, true))
    return ((chords - true_chords).abs() * weights[..., UPPERS]).mean()


def terms(features: Tensor, output: Tensor, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each weighted term. Everything is (frames, stretches, ...)."""
    bones, body = output[..., :-1, :], output[..., -1, :]
    guides = features[..., :-1, : 3 * camera.GUIDES].unflatten(-1, (1, camera.GUIDES, 3))
    axes = (bones[..., camera.GATES].unflatten(-1, (2, camera.GUIDES, 1)) * guides).sum(-2)
    up = normalize(torch.cat([body[..., camera.TILT], torch.ones_like(body[..., :1])], -1), dim=-1)
    axes = _levelled(axes + bones[..., camera.CORRECTION].unflatten(-1, (2, 3)), up[..., None, None, :])
    frames, true = losses.from_6d(axes.flatten(-2)), truth["frames"]
    weights = 1 - 0.8 * _LEGS * (1 - truth["legs"][..., None])
    error, apart = losses.geodesic(frames, true), frames - true
    line = normalize(frames[..., HIPS, :, 1] + frames[..., CHEST, :, 1] + body[..., camera.LINE], dim=-1)
    aims = (_size(apart[..., 1]) * _AIMED * weights).sum(-1) + _size(apart[..., :2, :, 0]).sum(-1)
    doubt = bones[..., camera.DOUBT] - 1
    heights = body[..., camera.HEIGHTS] / 4 + torch.from_numpy(camera.USUAL_HEIGHTS)
    planted = ((MOVING - truth["foot_speeds"]) / (MOVING - PLANTED)).clamp(0, 1)
    misplaced = camera.PLACE_GAIN * body[..., camera.PLACE] - truth["shift"]
    seen = 0.2 + 0.8 * truth["legs"]
    return {
        "rotation": (error * _WHOLE * weights).mean(),
        "direction": (aims + _size(line - truth["line"])).mean() / 11,
        "change": 0.7 * (_size(apart.diff(dim=0).flatten(-2)) * _WHOLE * weights[1:]).mean(),
        "reach": 0.5 * _reach(frames, true, weights),
        "bend": 0.15 * _bend(frames, true, weights),
        "doubt": 0.03 * (doubt + error.detach() * torch.exp(-doubt)).mean(),
        "tilt": 0.3 * (_size(up - truth["up"]) * (0.2 + 0.8 * truth["pictured"])).mean(),
        "velocity": 0.3 * _size(body[..., camera.VELOCITY] - truth["velocity"]).mean(),
        "height": 0.6 * (_size(heights - truth["heights"]) * seen).mean(),
        "place": 0.6 * ((_size(misplaced) + 3 * misplaced[..., 1].abs()) * truth["pictured"] * seen).mean() / 2,
        "contacts": 0.12
        * (cross_entropy(body[..., camera.CONTACTS], planted, reduction="none").mean(-1) * seen).mean(),
        "legs": 0.02 * cross_entropy(body[..., camera.LEGS], truth["legs"]),
    }
