"""Generated clips, which stand in when there is no motion capture. They have true rotations, but little variety."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np

from blender_ikgat import rigs
from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import LEFT
from blender_ikgat.fitting import keying
from blender_ikgat.formats import atomic, bvh
from blender_ikgat.rigs.binding import Binding
from tools import synthetic

from . import variations

FOLDER: Final = Path("build/generated")
FPS, SECONDS = 30.0, 6
SPLITS = ("train",) * 10 + ("test",) * 3
"""That of each clip in a family."""
FAMILIES: Final = {"walking": (1.0, 1.5), "slow_walking": (0.4, 0.9), "marking_time": (0.0, 0.0)}
"""The range of each family's stride, in leg lengths."""


def folder() -> Path:
    """A folder of BVH with its clips.tsv, as a user's might be. It is written anew, and always the same."""
    random, rows = np.random.default_rng(0), ["file\tfamily\tsplit"]
    for family, strides in FAMILIES.items():
        for number, split in enumerate(SPLITS):
            pose, name = performed(random.uniform(*strides), random), f"{family}/{family}{number:02}.bvh"
            rig = rigs.rig_of(pose.body)
            bvh.write(FOLDER / name, rig, keying.keys(pose, Binding(rig)))
            rows.append(f"{name}\t{family}\t{split}")
    atomic.write_text(FOLDER / "clips.tsv", "\n".join(rows))
    return FOLDER


def performed(stride: float, random: np.random.Generator) -> Pose:
    """Someone of a random build who gestures, looks about and crouches as they go."""
    pace, heading = random.uniform(0.7, 1.2), random.uniform(0, 2 * np.pi)
    pose = synthetic.walk(SECONDS * pace, FPS / pace, heading=heading, stride=stride)
    pose = variations.fidgeting(_bending_elbows(replace(pose, fps=FPS), random), FPS, random)
    return variations.rebuilt(variations.crouching(pose, FPS, random), random)


def _bending_elbows(pose: Pose, random: np.random.Generator) -> Pose:
    body, (_, forearms, hands) = pose.body, pose.body.limbs[:2].T
    keys = random.uniform(0, 1.2, (SECONDS + 1, 2)) ** 2
    bends = filters.blur(filters.sampled(keys, np.arange(len(pose)) / FPS), 6)
    turns = pose.turns.copy()
    turns[:, forearms] = turns[:, hands] = turns[:, forearms] @ rotation.about(body.frames[forearms] @ LEFT, bends)
    return replace(pose, turns=turns)
