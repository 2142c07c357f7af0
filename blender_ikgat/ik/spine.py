"""The bones between hips and chest, and between chest and head, however many a body has."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.roles import NECK, SPINE
from ..core.rotation import Array
from ..core.skeleton import Body

CHAINS = (("hips", SPINE[:-1], "chest"), ("chest", NECK, "head"))
"""The spine and the neck, each as the bone before it, its own bones, and the bone after it."""


def shares(lengths: Array) -> Array:
    """How much of a chain's whole bend each of its bones has taken: the more, the further along its middle is."""
    lengths = lengths + 1e-9
    return (np.cumsum(lengths) - lengths / 2) / lengths.sum() * 0.8 + 0.1 if len(lengths) else np.zeros(0)


def shares_of(body: Body, chain: list[int]) -> Array:
    return shares(rotation.length(body.offsets[[bone + 1 for bone in chain]]))


def lean(body: Body, turns: Array, line: Array) -> None:
    """In place: swing the spine so that the line from the hip joints to the shoulders follows `line` (T, 3)."""
    chain = [body.index(role) for role in SPINE[:-1] if role in body]
    if not chain:
        return
    joints = body.positions(turns, np.zeros((len(turns), 3), turns.dtype))
    starts = joints[:, body.limbs[:, 0]]
    now = (starts[:, 0] + starts[:, 1] - starts[:, 2] - starts[:, 3]) / 2
    spine = joints[:, chain[-1] + 1] - joints[:, chain[0]]
    gap = rotation.reject(rotation.unit(line) * rotation.length(now)[:, None] - now, rotation.unit(now))
    # A short spine would have to fold sharply, so it takes up only part of the gap.
    reach = np.minimum(2.5 * rotation.length(spine) / (rotation.length(now) + 1e-9), 1)[:, None]
    turns[:, chain] = rotation.between(spine, spine + reach * gap)[:, None] @ turns[:, chain]
