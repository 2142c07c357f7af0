"""The posing prior's input and output, shared by the posing tool and by training.

A node is a joint. Lengths are in head heights, seen from the floor under the handles with the body facing -Y, and
orientations are bone-aligned frames.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import rotation
from ..core.roles import BODY_TREE, both
from ..core.rotation import Array
from ..core.skeleton import Body

VERSION: Final = "1"
NODES: Final = (
    "hips",
    "chest",
    "head",
    *both("clavicle", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"),
)
INPUTS, OUTPUTS = 15, 9
"""In: a position and a frame, each with whether it is given, and the bone's build. Out: a position and a frame."""
_FEET: Final = [NODES.index(role) for role in both("foot")]


def bones(body: Body) -> Array:
    """The bone of each node. One that the body lacks has the next one up."""
    found = []
    for node in NODES:
        role: str | None = node
        while role not in body.roles:
            role = BODY_TREE[role or ""]
        found.append(body.roles.index(role))
    return np.array(found)


def size(body: Body) -> float:
    return float(body.rest[body.index("head"), 2])


def build(body: Body) -> Array:
    """(K, 4) each node's offset in its parent's frame, and its height at rest if it is of the trunk or a leg."""
    own = bones(body)
    above = np.maximum(np.array(body.parents)[own], 0)
    offsets = rotation.rotate(rotation.inverse(body.frames[above]), body.offsets[own])
    heights = body.rest[own, 2] * [not node.endswith(("forearm", "hand")) for node in NODES]
    return np.column_stack([offsets, heights]) / size(body)


def origin(positions: Array, placed: Array) -> Array:
    """(N, 1, 3) on the floor under the feet that are `placed` (N, K), or else under all that is."""
    weights = placed * 1e-4
    weights[:, _FEET] += placed[:, _FEET]
    return (weights[:, None] @ positions) / (weights.sum(1)[:, None, None] + 1e-12) * (1, 1, 0)


def encode(positions: Array, placed: Array, frames: Array, turned: Array, builds: Array) -> Array:
    """(N, K, INPUTS) from positions (N, K, 3) about the `origin` and frames (N, K, 6), where they are given."""
    given = placed[..., None], turned[..., None]
    builds = np.broadcast_to(builds, (*placed.shape, 4))
    return np.concatenate([positions * given[0], given[0], frames * given[1], given[1], builds], -1, dtype=np.float32)
