"""Which bones of a clip are worth learning from."""

from __future__ import annotations

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.network.graph import NODES, PARENTS

FROZEN = np.radians(1.5)
"""The least range of local rotation for a clavicle or hand to count as captured."""

_KEYFRAMED = {"upper_arm": 0.3, "forearm": 0.3, "hand": 0.3, "thigh": 0.3, "shin": 0.3}
DOUBTS = {
    "100style": {"head": 0.1},  # Its head is pitched far down.
    "cmu": {"head": 0.3},  # Its necks zigzag.
    "cmu_daz": {"head": 0.1, "clavicle": 0.0, "hand": 0.5},  # The head is off, and wrists only twist.
    "o3de": {"upper_arm": 0.3, "forearm": 0.3, "hand": 0.3},  # Its elbow hinge is far off, and wrists are quiet.
    "quaternius": _KEYFRAMED,
    "mesh2motion": _KEYFRAMED,
}
"""The weight of bones with known faults, in public captures by the name of their folder."""


def weights(pose: Pose, family: str) -> Array:
    """(N,) from 0 to 1 for each of `graph.NODES`."""
    parts = [role.removeprefix("left_").removeprefix("right_") for role in NODES]
    trust = np.array([DOUBTS.get(family, {}).get(part, 1.0) for part in parts])
    for node, role in enumerate(NODES):
        if role not in pose.body:
            trust[node] = 0
        elif parts[node] in ("clavicle", "hand"):
            bone, parent = pose.body.index(role), pose.body.index(NODES[PARENTS[node]])
            local = rotation.inverse(pose.turns[:, parent]) @ pose.turns[:, bone]
            trust[node] *= rotation.distance(local, local[0]).max() > FROZEN
    return trust
