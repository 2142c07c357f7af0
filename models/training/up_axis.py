"""Fits `landmarks.up_axis.WEIGHTS` to motion capture that is turned, tilted and shifted as trackers deliver it."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import torch

from blender_ikgat.core import rotation
from blender_ikgat.core.proportions import ADULT_LEG
from blender_ikgat.core.roles import JOINT_OF, LIMB_JOINTS, both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP
from blender_ikgat.core.tracks import Tracks
from blender_ikgat.landmarks import axes, up_axis
from blender_ikgat.landmarks.settings import AXES

from . import clips

LYING_COPIES = 6
"""The oversampling factor for takes in which the performer lies down, which are rare and hard."""
WANDERING = 0.15
"""The share of takes whose place the tracker misjudges."""


def example(clip: clips.Clip, random: np.random.Generator) -> tuple[Array, int, int]:
    """`up_axis.signs` of some of a clip, and the axis that is up."""
    body, first = clip.pose.body, int(random.integers(len(clip.pose) // 2 + 1))
    pose = clip.pose[first : first + int(random.integers(60, 600)) : 3]
    points = pose.positions() * ADULT_LEG / body.leg_length
    points -= points[0, 0] * (1, 1, 0) + random.normal(size=3) * (1, 1, 0) * random.choice([0.05, 0.3, 2])
    forward = pose.turns[len(pose) // 2, 0] @ np.eye(3)[0]
    square = np.pi / 2 * random.integers(4) - np.arctan2(forward[1], forward[0]) + random.normal(0, 0.15)
    turn = rotation.about(UP, square if random.random() < 0.6 else random.uniform(0, 7))
    if random.random() < 0.35:
        turn = rotation.about(np.eye(3)[random.integers(2)], np.radians(random.uniform(-44, 44))) @ turn
    points = points @ turn.T + random.normal(0, 0.004, points.shape)
    if random.random() < WANDERING:
        points += np.cumsum(random.normal(0, 0.6 / np.sqrt(len(points)), (len(points), 1, 3)), 0)
    if (kind := random.random()) < 0.4:
        points -= points[:, :1] if kind < 0.2 else random.uniform(0.5, 2) * UP
    up = int(random.choice(len(AXES), p=np.exp(up_axis.CUSTOM) / np.exp(up_axis.CUSTOM).sum()))
    tracks = {JOINT_OF[role]: points[:, joint] @ axes(AXES[up]) for joint, role in enumerate(body.roles)}
    shown = (tracks, LIMB_JOINTS, both("shoulder", "elbow", "wrist", "hip"))[random.choice(3, p=(0.45, 0.45, 0.1))]
    return *up_axis.signs(Tracks({role: tracks[role] for role in shown})), up


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.training.up_axis", description=__doc__)
    parser.add_argument("folder", type=Path, help="BVH files")
    random, examples = np.random.default_rng(0), []
    for clip in clips.load(parser.parse_args().folder):
        lying = np.median(clip.pose.turns[:, 0, 2, 2]) < 0.5
        examples += [example(clip, random) for _ in range(2 * (LYING_COPIES if lying else 1))]
    signs, nearest, ups = (torch.tensor(np.array(each)) for each in zip(*examples, strict=True))
    weights = torch.zeros(signs.shape[1], dtype=signs.dtype, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.1)
    for _ in range(1000):
        optimiser.zero_grad()
        own, tilted = (weights @ signs).split(len(AXES), 1)
        tilted = torch.where(torch.arange(len(AXES)) == nearest[:, None], tilted, -100)
        scores = torch.logaddexp(own, tilted) + torch.tensor(up_axis.CUSTOM)
        torch.nn.functional.cross_entropy(scores, ups).backward()
        optimiser.step()
    right = (scores.argmax(1) == ups).float().mean()
    print(f"{weights.detach().numpy().round(1).tolist()} finds up in {right:.1%} of {len(ups)} takes")


if __name__ == "__main__":
    main()
