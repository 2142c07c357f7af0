"""The graph that IK-GAT works on: the bones that every humanoid shares, each linked to its parent."""

from __future__ import annotations

import numpy as np

from ..core.roles import both

NODES = (
    "hips",
    "chest",
    "head",
    *(bone for part in ("clavicle", "upper_arm", "thigh", "forearm", "shin", "hand", "foot") for bone in both(part)),
)
"""Ordered so that the bones that are solved together lie together."""

HIPS, CHEST, HEAD = range(3)
TRUNK, CLAVICLES, UPPERS, LOWERS, ENDS = slice(0, 2), slice(3, 5), slice(5, 9), slice(9, 13), slice(13, 17)
"""The last three each hold left arm, right arm, left leg and right leg, as `roles.LIMBS` does."""

PARENTS = np.array([HIPS, HIPS, CHEST, CHEST, CHEST, 3, 4, HIPS, HIPS, *range(5, 13)])
"""The hips are their own parent."""
