"""The outermost points of each region of the skin, and how high the lowest of them is in a pose."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from ...core import rotation
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import Body
from ...ik.draft import Draft
from . import sampling

REGIONS: Final = ("seat", "back", "head", *both("elbow", "hand", "knee", "foot"))
_HALVES: Final = {
    "upper_arm": ("back", "elbow"), "forearm": ("elbow", "hand"), "hand": ("hand", "hand"),
    "thigh": ("seat", "knee"), "shin": ("knee", "foot"), "foot": ("foot", "foot"), "toe": ("foot", "foot"),
    "hips": ("seat", "seat"), "spine": ("seat", "seat"), "head": ("head", "head"),
}  # fmt: skip
"""The regions of each bone's first and second half. Any other bone is part of the back."""
_STEPS = np.linspace(-1, 1, 5)
_CUBE = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS), -1).reshape(-1, 3)
_OUTWARDS: Final = _CUBE[np.abs(_CUBE).max(1) == 1]


@dataclass(frozen=True, eq=False)
class Outline:
    joints: Array
    """(M,) the bones that move its points, the one that moves them most first."""
    levers: Array
    """(K, 4 M) for each of those bones, a point's offset from it and a one, both times its weight."""
    reach: float
    """The furthest that any point is from the start of the first bone."""


def of(body: Body, points: Array, weights: Array) -> dict[str, Outline]:
    """By region, for `points` (N, 3) at rest and their `weights` (J, N). A region with no skin has its joint alone."""
    owners, along = weights.argmax(0), sampling.tips(body) - body.rest
    far = rotation.dot(points - body.rest[owners], along[owners]) > rotation.dot(along, along)[owners] / 2
    blended = weights.max(0) < 0.85  # Such vertices come to stand out where a joint bends.
    members: dict[str, list[Array]] = defaultdict(list)
    for joint in np.unique(owners):
        side, _, part = body.roles[joint].replace("_", " ", 1).rpartition(" ")
        first, second = (n if n in REGIONS else f"{side}_{n}" for n in _HALVES.get(part, ("back", "back")))
        for region, half in {first: ~far, second: far}.items() if first != second else ((first, True),):
            groups = (np.flatnonzero((owners == joint) & half & (blended == each)) for each in (False, True))
            members[region] += [group[_outermost(points[group])] for group in groups if len(group)]
    found = {}
    bare = ("hips", "chest", "head", *both("forearm", "hand", "shin", "foot"))
    for region, joint in zip(REGIONS, map(body.index, bare), strict=True):
        if not members[region]:
            found[region] = Outline(np.array([joint]), np.array([[0, 0, 0, 1]], np.float32), 0.0)
            continue
        own = np.concatenate(members[region])
        shares = weights[:, own] * (weights[:, own] > 0.02)
        joints = np.argsort(-shares.sum(1))[: shares.any(1).sum()]
        offsets = points[own, None] - body.rest[joints]
        levers = np.dstack([offsets, np.ones(offsets.shape[:2])]) * (shares[joints] / shares.sum(0)).T[..., None]
        reach = float(rotation.length(offsets[:, 0]).max())
        found[region] = Outline(joints, levers.reshape(len(own), -1).astype(np.float32), reach)
    return found


def _outermost(points: Array) -> Array:
    scaled = (points - points.mean(0)) / (np.ptp(points, axis=0) + 1e-6)
    return np.unique((_OUTWARDS @ scaled.T).argmax(1))


class Heights:
    """How high above `ground` (T,) each region's lowest point is, in a draft as it stands now."""

    def __init__(self, draft: Draft, outlines: Mapping[str, Outline], ground: Array | float = 0.0) -> None:
        body, self._outlines = draft.body, outlines
        self._rows = rows = np.empty((len(body.roles), 4, len(draft)), np.float32)
        rows[:, :3], rows[0, 3] = draft.pose().turns[:, :, 2].transpose(1, 2, 0), draft.hips[:, 2] - ground
        offsets = body.offsets[1:].astype(np.float32)
        for joint, (parent, offset) in enumerate(zip(body.parents[1:], offsets, strict=True), 1):
            rows[joint, 3] = rows[parent, 3] + offset @ rows[parent, :3]

    @property
    def joints(self) -> Array:
        """(J, T) the same of each bone's start."""
        return self._rows[:, 3]

    def __getitem__(self, region: str) -> Array:
        """(T,)"""
        return self._lowest(self._outlines[region], self._rows)

    def depth(self, *regions: str) -> Array:
        """(T,) how far the deepest of these regions is under the ground, or 0. Only frames near it are looked at."""
        deepest = np.zeros(self._rows.shape[-1], np.float32)
        for outline in map(self._outlines.__getitem__, regions):
            near = np.flatnonzero(self._rows[outline.joints[0], 3] < 1.2 * outline.reach)
            if len(near):
                deepest[near] = np.maximum(deepest[near], -self._lowest(outline, self._rows)[near])
        return deepest

    @staticmethod
    def _lowest(outline: Outline, rows: Array) -> Array:
        rows = rows[outline.joints].reshape(outline.levers.shape[1], -1)
        blocks = (outline.levers @ rows[:, first : first + 512] for first in range(0, rows.shape[1], 512))
        return np.concatenate([block.min(0) for block in blocks])
