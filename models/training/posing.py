"""Trains the posing prior on a folder of BVH: `python -m models.training.posing FOLDER`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from blender_ikgat.core import rotation
from blender_ikgat.core.filters import ease
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.network import posing
from blender_ikgat.network.posing import NODES

from . import clips, command, export, loop, variations
from .muon import Muon

WIDTH, HEADS, LAYERS = 64, 4, 4
BATCH, RATE, DECAY, EXAMPLES = 128, 4e-3, 0.1, 120_000
FAST = 0.6
"""The hips' speed, in metres a second, at which a frame's sampling weight falls to a third. People pose slow frames."""
TURNED = np.radians(25)
"""The standard deviation of the hips' heading, relative to their heading when the drag began."""
FRAME_WEIGHT = 0.12

Examples = tuple[Array, Array, Array]
"""Positions (N, K, 3), frames (N, K, 3, 3) and builds (N, K, 4)."""


class Attention(nn.Module):
    """Every joint attends to every other, with a learned bias for each pair that starts from the skeleton's edges."""

    def __init__(self) -> None:
        super().__init__()
        body = default_body()
        bones = posing.bones(body)
        edges = torch.tensor(np.equal.outer(np.array(body.parents)[bones], bones)).float()
        self.bias = nn.Parameter((edges + edges.T) * torch.arange(HEADS)[:, None, None])
        self.norm, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)
        self.parts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.mix = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, nodes: Tensor) -> Tensor:
        normed = self.norm(nodes)
        query, key, value = (
            part(normed).reshape(-1, len(NODES), HEADS, WIDTH // HEADS).transpose(1, 2) for part in self.parts
        )
        weights = (query @ key.transpose(2, 3) / 4 + self.bias).softmax(-1)
        nodes = nodes + self.out((weights @ value).transpose(1, 2).reshape(-1, len(NODES), WIDTH))
        return nodes + self.mix(nodes)


class Prior(nn.Module):
    def __init__(self, mean: Tensor) -> None:
        super().__init__()
        self.mean, self.joints = nn.Buffer(mean), nn.Parameter(0.5 * torch.randn(len(NODES), WIDTH))
        self.gain = nn.Buffer(torch.tensor([5.0] * 3 + [1] * 8 + [10] * 3 + [3]))
        self.stem, self.head = nn.Linear(posing.INPUTS, WIDTH), nn.Linear(WIDTH, posing.OUTPUTS)
        self.layers = nn.Sequential(*(Attention() for _ in range(LAYERS)), nn.LayerNorm(WIDTH))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.mean + 0.3 * self.head(self.layers(self.stem(inputs * self.gain) + self.joints))


def _rarity(pose: Pose) -> Array:
    """(T,) frames near the floor are rare and hard, so they count up to three times."""
    head = pose.body.rest[pose.body.index("head"), 2]
    crown = pose.hips[:, 2] + pose.turns[:, 0, 2, 2] * (head - pose.body.rest[0, 2])
    return 1 + 2 * ease((0.75 - crown / head) / 0.2)


def draw(source: Sequence[clips.Clip], count: int, random: np.random.Generator) -> Examples:
    """About `count` poses that face -Y, on bodies of many builds. Slow poses and small families count for more."""
    frames = Counter[str]()
    for clip in source:
        frames[clip.family] += len(clip.pose)
    weights = []
    for clip in source:
        speed = rotation.length(np.gradient(clip.pose.hips, axis=0)) * clip.fps
        weights.append(frames[clip.family] ** -0.5 * _rarity(clip.pose) / (1 + 2 * (speed / FAST) ** 2))
    total, found = sum(each.sum() for each in weights), []
    for clip, each in zip(source, weights, strict=True):
        for pose in (clip.pose, clips.mirrored(clip.pose)):
            rows = np.flatnonzero(random.random(len(each)) < count * each / total / 2)
            pose = variations.rebuilt(pose, random)
            body, turns, bones = pose.body, pose.turns[rows], posing.bones(pose.body)
            back = rotation.about(UP, -rotation.heading(turns[:, 0]))[:, None]
            positions = rotation.rotate(back, body.positions(turns, pose.hips[rows])[:, bones]) / posing.size(body)
            found.append(
                (positions, back @ turns[:, bones] @ body.frames[bones], np.tile(posing.build(body), (len(rows), 1, 1)))
            )
    positions, turns, builds = map(np.concatenate, zip(*found, strict=True))
    return positions, turns, builds


def handles(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """(count, K) which joints are placed and which are turned: mostly the feet, with a hand, with all ends, or any."""
    kind, placed = random.random(count), random.random((count, len(NODES))) < 0.3 * random.random((count, 1))
    feet, hands = ([NODES.index(role) for role in both(part)] for part in ("foot", "hand"))
    placed[kind < 0.55] = False
    placed[:, feet] |= random.random((count, 2)) < np.where(kind < 0.55, 1, 0.85)[:, None]
    placed[np.arange(count), random.choice(hands, count)] |= kind < 0.65
    placed[:, [*hands, NODES.index("head")]] |= (kind < 0.25)[:, None]
    placed[:, 0] |= ~placed.any(1) | (kind > 0.88)
    turned = placed & (random.random(placed.shape) < 0.2) & (kind > 0.55)[:, None]
    turned[:, feet] = placed[:, feet] & (random.random((count, 1)) < 0.5)
    return placed, turned


def batch(examples: Examples, count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    rows = random.integers(len(examples[0]), size=count)
    (positions, frames, builds), (placed, turned) = (each[rows] for each in examples), handles(count, random)
    spin = rotation.about(UP, TURNED * random.normal(size=count) * (random.random(count) < 0.4))[:, None]
    positions, frames = (
        rotation.rotate(spin, positions - posing.origin(positions, placed)),
        rotation.to_6d(spin @ frames),
    )
    wanted = np.concatenate([positions, frames], -1, dtype=np.float32)
    return torch.from_numpy(posing.encode(positions, placed, frames, turned, builds)), torch.from_numpy(wanted)


def misses(output: Tensor, wanted: Tensor) -> Tensor:
    """(3,) the mean distance of the position and of each axis."""
    return ((output - wanted).unflatten(-1, (3, 3)).square().sum(-1) + 1e-5).sqrt().mean((0, 1))


def train(learned: Sequence[clips.Clip], checked: Sequence[clips.Clip], steps: int, seed: int) -> Prior:
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    examples = draw(learned, EXAMPLES, random)
    check = batch(draw(checked or learned, 4000, random), 2000, random)
    prior = Prior(batch(examples, 2000, random)[1].mean(0))
    matrices = [each for each in prior.layers.parameters() if each.ndim == 2]
    others = [each for each in prior.parameters() if all(each is not matrix for matrix in matrices)]
    optimisers = Muon(matrices, DECAY), torch.optim.AdamW(others, weight_decay=0)

    def loss(_: int, random: np.random.Generator) -> dict[str, Tensor]:
        inputs, wanted = batch(examples, BATCH, random)
        missed = misses(prior(inputs), wanted)
        return {"position": missed[0], "orientation": FRAME_WEIGHT * missed[1:].sum()}

    def report(step: int, terms: dict[str, float]) -> None:
        loop.show(step, terms | {"validation position": misses(prior(check[0]), check[1])[0].item()})

    schedule = loop.Schedule(steps, RATE, "linear", warm_up=50, seed=seed)
    loop.train(prior, optimisers, loss, schedule, examples, report)
    return prior


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.parser("models.training.posing", __doc__, "out/posing.onnx")
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="FAMILY", help="validate on these instead")
    parser.add_argument("--steps", type=int, default=4000)
    options = parser.parse_args(argv)
    command.begin(options, options.output)
    learned, checked = command.leaving_out(clips.load(*options.mocap), options.leave_out)
    prior = train(learned, checked, options.steps, options.seed)
    metadata = {"features": posing.VERSION, "steps": str(options.steps), "seed": str(options.seed)}
    export.save(prior, torch.zeros(2, len(NODES), posing.INPUTS), options.output, "posing", metadata)


if __name__ == "__main__":
    command.run(main)
