"""A `Body` as a `Chain`, with human limits and with each part as ready to give way as it is in a person."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import Body
from . import joint_limits
from .chain import Chain

DRIFT = 0.004
"""`Chain.drift` of a body: how readily the hips travel."""
# The cost of rotating each joint. The trunk's is high because its lever is long: at a lower one the body would lean
# where an elbow could bend.
_LIMBS = {"upper_arm": 1, "forearm": 0.7, "hand": 1, "thigh": 1.5, "shin": 0.7, "foot": 1, "toe": 2, "clavicle": 20}
_TRUNK = {"hips": 140, "neck": 10, "neck1": 10, "head": 4}
_SPINE = 100


def chain_of(body: Body) -> Chain:
    """The chain whose frames are the body's turns times `body.frames`."""
    offsets = rotation.rotate(rotation.inverse(body.frames[list(body.parents)]), body.offsets)
    stiffness = [_LIMBS.get(role.partition("_")[2]) or _TRUNK.get(role, _SPINE) for role in body.roles]
    return Chain(body.parents, offsets, joint_limits.of(body), np.outer(stiffness, np.ones(3)), DRIFT)


def rooted(chain: Chain, frames: Array, positions: Array) -> Chain:
    """With the root's values counted from these frames (N, 3, 3) and positions (N, 3).

    Then no heading or somersault comes near the pole of its swing.
    """
    centres, offsets = (np.repeat(each[None], len(frames), 0) for each in (chain.limits.centres, chain.offsets))
    centres[:, 0], offsets[:, 0] = frames, positions
    return replace(chain, offsets=offsets, limits=replace(chain.limits, centres=centres))
