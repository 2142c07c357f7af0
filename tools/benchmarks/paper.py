"""IK-GAT as the paper has it (positions in, orientations out, one pass, no refinement), and its ablations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from blender_ikgat import network, rotation
from blender_ikgat.motion import Landmarks
from blender_ikgat.network.graph import NODES, PARENTS
from blender_ikgat.roles import JOINT_OF
from blender_ikgat.rotation import Array
from blender_ikgat.skeleton import Body
from models.training import export, fit, observe, trust
from models.training.clips import Clip, mirrored
from models.training.model import IKGAT, Shape
from models.training.samples import Samples

from .peers import heading
from .scoring import Solver

SHAPE = Shape(inputs=6, width=228, layers=5, heads=4)
STEPS = 1000
CACHE = Path("build/bench")
_ONWARD = {"hips": "spine", "chest": "neck", "head": "neck", "left_foot": "left_toe", "right_foot": "right_toe"}
"""A second point for the nodes that are beside a joint which is no node."""


@dataclass(frozen=True)
class Variant:
    graph: bool = True
    aligned: bool = True
    kinematics: bool = True


def _positions(landmarks: Landmarks, body: Body) -> Array:
    """(T, N, 6) from the pelvis, at one heading and size."""
    points = [JOINT_OF[role] for node in NODES for role in (node, _ONWARD.get(node, node))]
    at = np.stack([landmarks[point if point in landmarks else "pelvis"] for point in points], 1)
    return (2 * (at - landmarks["pelvis"][:, None]) @ heading(landmarks) / body.leg_length).reshape(len(at), -1, 6)


def _bones(body: Body) -> list[int]:
    return [body.index(role if role in body else "chest") for role in NODES]


def _samples(clips: Sequence[Clip], aligned: bool) -> Samples:
    random, parts = np.random.default_rng(0), []
    for clip in clips:
        pose = mirrored(clip.pose) if random.random() < 0.5 else clip.pose
        landmarks = observe.observe(pose, clip.fps, observe.LAYOUTS["joints"], random.uniform(0, 0.01), random)
        bones = _bones(pose.body)
        turns = rotation.inverse(heading(landmarks))[:, None] @ pose.turns[:, bones]
        if aligned:
            truth = turns @ pose.body.frames[bones]
        else:
            truth = np.concatenate([turns[:, :1], (rotation.inverse(turns[:, PARENTS]) @ turns)[:, 1:]], 1)
        weights = np.tile(trust.weights(pose, clip.family), (len(pose), 1))
        parts.append([values[::2].astype(np.float16) for values in (_positions(landmarks, pose.body), truth, weights)])
    shown, truth, weights = map(np.concatenate, zip(*parts, strict=True))
    still, nobody = np.broadcast_to(np.eye(3, dtype=np.float16), truth.shape), np.zeros(len(truth), int)
    return Samples(shown, still, truth, weights, nobody, nobody)


def _mlp() -> nn.Module:
    """With as many parameters as the graph network."""
    width, size = 319, 6 * len(NODES)
    hidden = [layer for _ in range(3) for layer in (nn.Linear(width, width), nn.ReLU(), nn.LayerNorm(width))]
    return nn.Sequential(
        _Reshape(size), nn.Linear(size, width), nn.ReLU(), *hidden, nn.Linear(width, size), _Reshape(len(NODES), 6)
    )


class _Reshape(nn.Module):
    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.shape = (-1, *shape)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.reshape(self.shape)


def solver(clips: Sequence[Clip], variant: Variant) -> tuple[Solver, int]:
    """Trained on first use. Also returns the number of parameters."""
    torch.manual_seed(0)
    module = IKGAT(SHAPE) if variant.graph else _mlp()
    path = CACHE / f"paper_{variant.graph:d}{variant.aligned:d}{variant.kinematics:d}.onnx"
    if not path.exists():
        recipe = fit.Recipe(STEPS, rate=2e-3, decay=0.1, kinematics=0.5 * variant.kinematics, habits=0, blur=0.02)
        fit.fit(module, _samples(clips, variant.aligned), recipe)
        export.save(module, torch.zeros(2, len(NODES), SHAPE.inputs), path, "paper", {})
    model = network.load(path, "paper")

    def solve(landmarks: Landmarks, body: Body) -> Array:
        shown, bones = _positions(landmarks, body), _bones(body)
        answer = rotation.from_6d(np.concatenate([model.run(shown[i : i + 16]) for i in range(0, len(shown), 16)]))
        if variant.aligned:
            answer = answer @ rotation.inverse(body.frames[bones])
        else:
            for node, parent in enumerate(PARENTS[1:], 1):
                answer[:, node] = answer[:, parent] @ answer[:, node]
        return (
            heading(landmarks)[:, None] @ answer[:, [NODES.index(role) if role in NODES else 0 for role in body.roles]]
        )

    return solve, sum(parameter.numel() for parameter in module.parameters())
