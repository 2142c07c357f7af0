"""Between two keyed poses, a hand or foot that is in one place in both stays there."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..core import rotation
from ..core.filters import ease
from ..core.motion import Motion, Pose
from ..core.roles import LIMBS
from ..core.rotation import Array
from ..core.skeleton import UP, Rig
from ..ik.draft import Draft
from ..rigs import Binding
from .humanoid import Figure
from .puppet import channels_of

SAME_PLACE = 0.01
"""Greatest distance, in leg lengths, between the two places of a joint that is meant to stay put."""
NOTICED = 5e-4
"""Least change in a quaternion that is worth a key."""
PASSES = 4
"""Of the soft two-bone IK. A straight limb gives only a part of the way each time."""


def between(rig: Rig, span: Motion, pins: Collection[str]) -> Motion:
    """Keys for the bones that must bend to hold the roles `pins` through `span`, from one keyed pose to the next."""
    binding = Binding(rig)
    body, figure = binding.body, Figure(binding, span, {})
    pose = Pose(body, *binding.pose(span.rotations, span.locations))
    draft, at, shares = Draft(pose), pose.positions(), ease(np.linspace(0, 1, len(pose)))

    def eased(bone: int) -> Array:
        return rotation.blend(pose.turns[[0] * len(pose), bone], pose.turns[-1, bone], shares)

    for limb, end in enumerate(body.limbs[:, 2].tolist()):
        tips = [bone for bone, parent in enumerate(body.parents) if parent == end]  # A foot may roll on its ball.
        still = [j for j in (*tips, end) if rotation.length(at[-1, j] - at[0, j]) < SAME_PLACE * body.leg_length]
        if LIMBS[limb][2] not in pins or not still:
            continue
        for bone in (end, *tips):
            draft[bone] = eased(bone)
        pivot = at[0, still[0]] + np.outer(shares, at[-1, still[0]] - at[0, still[0]])
        for _ in range(PASSES):
            draft.reach(limb, pivot - draft.carried(end, body.rest[still[0]] - body.rest[end]))
    held = draft.pose()
    motion = figure.motion(figure.chain.values_of(held.turns @ figure.rest, held.hips + binding.stance.floor * UP))
    changes = {name: track - rotation.unit(channels_of(span, name)[0]) for name, track in motion.rotations.items()}
    bent = [name for name, change in changes.items() if np.abs(change).max() > NOTICED]
    return Motion({name: motion.rotations[name] for name in bent}, {}, span.fps)
