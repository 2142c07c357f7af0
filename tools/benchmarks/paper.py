"""IK-GAT as the paper has it (positions in, orientations out, one pass, no refinement), in the paper's own setting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from blender_ikgat import network
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import JOINT_OF
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body
from blender_ikgat.network.graph import NODES
from models.training import export, fit, observe, trust
from models.training.clips import Clip, mirrored
from models.training.model import IKGAT, Shape
from models.training.samples import Samples

from . import scoring
from .peers import differential, heading

SHAPE = Shape(inputs=6, width=228, layers=5, heads=4)
FAMILY = "cmu"
ROUND_STEPS, LEAST_GAIN = 1500, 0.02
"""The steps in a round of training, and the least relative gain in validation error for which another follows."""
EXPORTS = Path("build/bench")
_ONWARD = {"hips": "spine", "chest": "neck", "head": "neck", "left_foot": "left_toe", "right_foot": "right_toe"}
"""A second input joint for some nodes, so that the network also sees the joints that are not in its graph."""


def _positions(landmarks: Landmarks, body: Body) -> Array:
    """(T, N, 6) from the pelvis, at one heading and size."""
    points = [JOINT_OF[role] for node in NODES for role in (node, _ONWARD.get(node, node))]
    at = np.stack([landmarks[point if point in landmarks else "pelvis"] for point in points], 1)
    return (2 * (at - landmarks["pelvis"][:, None]) @ heading(landmarks) / body.leg_length).reshape(len(at), -1, 6)


def _bones(body: Body) -> list[int]:
    return [body.index(role if role in body else "chest") for role in NODES]


def _samples(clips: Sequence[Clip]) -> Samples:
    random, parts = np.random.default_rng(0), []
    for clip, pose in ((each, pose) for each in clips for pose in (each.pose, mirrored(each.pose))):
        landmarks = observe.observe(pose, clip.fps, observe.LAYOUTS["joints"], random.uniform(0, 0.01), random)
        bones = _bones(pose.body)
        turns = rotation.inverse(heading(landmarks))[:, None] @ pose.turns[:, bones]
        truth = turns @ pose.body.frames[bones]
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


def run(mocap: Path) -> str:
    torch.set_num_threads(1)
    training, held = ([clip for clip in some if clip.family == FAMILY] or some for some in scoring.split(mocap))
    learned = [clip for number, clip in enumerate(training) if number % 10]
    solvers, rounds = {"**IK-GAT as shipped**": scoring.ours("ikgat"), "`analytic`": scoring.ours("analytic")}, []
    for title, graph in (("IK-GAT as in the paper", True), ("The same with no graph (an MLP)", False)):
        model = _trained(graph, learned, training[::10])
        solvers[f"{title}, {int(model.metadata['parameters']) / 1000:.0f}K"] = partial(_solve, model.run)
        rounds.append(f"{int(model.metadata['steps']):,}")
    solvers["mink"] = differential
    sets = [scoring.takes(some, observe.LAYOUTS["joints"], 0) for some in (training[::10], held)]
    scores = {name: [scoring.score(solver, takes) for takes in sets] for name, solver in solvers.items()}
    rows = [
        [name, *(f"{error:.1f}" for error in (*known.parts, known.mean, new.mean))]
        for name, (known, new) in scores.items()
    ]
    families = ", ".join(sorted({clip.family for clip in learned}))
    parts = (part.replace("_", " ").capitalize() for part in scoring.PARTS)
    return f"""## The paper's form

{scoring.table(["Method", *parts, "Mean", "New performers"], rows)}

Mean degrees from exact joints, in the paper's setting: one skeleton and unseen clips. The paper's form takes positions
alone and is not refined. It was trained on {len(learned)} clips of {families}, and scored on the {len(sets[0])} that
were kept back. The shipped model has trained on those if they are of its own data.
*New performers* is the mean on {len(held)} clips new to all.
Training went in rounds of {ROUND_STEPS:,} steps of 128 frames, each at half the last one's rate, until a round gained
less than {LEAST_GAIN:.0%} on the kept-back clips: {" and ".join(rounds)} steps."""


def _trained(graph: bool, learned: Sequence[Clip], checked: Sequence[Clip]) -> network.Model:
    path = EXPORTS / f"paper_{'graph' if graph else 'mlp'}.onnx"
    torch.manual_seed(0)
    module, samples, errors = IKGAT(SHAPE) if graph else _mlp(), _samples(learned), [np.inf]
    takes = scoring.takes(checked, observe.LAYOUTS["joints"], 0)

    def answer(shown: Array) -> Array:
        return module(torch.from_numpy(shown).float()).detach().numpy()

    while len(errors) < 3 or errors[-1] < (1 - LEAST_GAIN) * errors[-2]:
        rate = 4e-3 / 2 ** len(errors)
        fit.fit(module, samples, fit.Recipe(ROUND_STEPS, rate=rate, decay=0.1, habits=0, blur=0.02, seed=len(errors)))
        errors.append(scoring.score(partial(_solve, answer), takes).mean)
        print(f"{path.name}: {errors[-1]:.2f} degrees", flush=True)
    size = sum(parameter.numel() for parameter in module.parameters())
    about = {"steps": str(ROUND_STEPS * (len(errors) - 1)), "parameters": str(size)}
    export.save(module, torch.zeros(2, len(NODES), SHAPE.inputs), path, "paper", about)
    return network.load(path, "paper")


def _solve(answer: Callable[[Array], Array], landmarks: Landmarks, body: Body) -> Array:
    shown = _positions(landmarks, body)
    frames = rotation.from_6d(np.concatenate([answer(shown[i : i + 16]) for i in range(0, len(shown), 16)]))
    turns = frames @ rotation.inverse(body.frames[_bones(body)])
    return heading(landmarks)[:, None] @ turns[:, [NODES.index(role) if role in NODES else 0 for role in body.roles]]
