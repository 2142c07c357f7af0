"""No bone turns faster than a person's can. A flip is spread over the frames around it."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import rotation
from ..core.rotation import Array

HUMAN: Final = np.radians(2400)
"""Greatest angular speed of a bone, in radians a second: above a sprinter's shin and a boxer's forearm."""
_PASSES: Final = 200
_SLACK: Final = 0.95
"""A step that is too long is shortened to this share of the limit, so that the passes end."""


def apply(turns: Array, most: Array | float) -> None:
    """In place: keep each step of `turns` (T, J, 3, 3) within `most` radians, which may be (T - 1, J)."""
    most = np.broadcast_to(most, (max(len(turns) - 1, 0), turns.shape[1]))
    traces = np.einsum("tjab,tjab->tj", turns[1:], turns[:-1])
    frames, bones = np.nonzero(traces < 1 + 2 * np.cos(np.minimum(most, np.pi)) - 1e-5)
    for _ in range(_PASSES):
        over = _steps(turns, frames, bones) > most[frames, bones]
        if not over.any():
            return
        frames, bones = frames[over], bones[over]
        for parity in (0, 1):  # Two steps that share a frame cannot move it at once.
            at, bone = frames[frames % 2 == parity], bones[frames % 2 == parity]
            share = np.maximum(1 - _SLACK * most[at, bone] / (_steps(turns, at, bone) + 1e-9), 0) / 2
            first, second = turns[at, bone], turns[at + 1, bone]
            turns[at, bone], turns[at + 1, bone] = (rotation.blend(first, second, s) for s in (share, 1 - share))
        near = np.clip(frames + np.arange(-1, 2)[:, None], 0, len(most) - 1)
        frames, bones = np.divmod(np.unique(near * turns.shape[1] + bones), turns.shape[1])


def _steps(turns: Array, frames: Array, bones: Array) -> Array:
    return rotation.distance(turns[frames, bones], turns[frames + 1, bones])
