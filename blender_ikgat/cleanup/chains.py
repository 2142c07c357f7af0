"""Which landmark hangs on which, and how repairs are put into words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ..motion import Landmarks
from ..roles import BODY_TREE, FACE, FINGERS, JOINT_OF, SIDES
from ..rotation import Array

MOST_NAMED = 8

_PARENT: dict[str, str | None] = {JOINT_OF[bone]: parent and JOINT_OF[parent] for bone, parent in BODY_TREE.items()}
_PARENT |= dict.fromkeys(("head_top", *FACE), "head")
for _side in SIDES:
    _PARENT |= {f"{_side}_{part}": f"{_side}_ankle" for part in ("heel", "big_toe", "small_toe")}
    _PARENT[f"{_side}_palm"] = f"{_side}_wrist"
    for _finger in FINGERS:
        _joints = [f"{_side}_wrist", *(f"{_side}_{_finger}{number}" for number in (1, 2, 3, 4))]
        _PARENT |= dict(zip(_joints[1:], _joints, strict=False))


def lineage(role: str) -> list[str]:
    """`role` and all that it hangs on, nearest first."""
    parent = _PARENT[role]
    return [role, *lineage(parent)] if parent else [role]


@lru_cache(maxsize=16)
def links(roles: tuple[str, ...]) -> tuple[tuple[int, int], ...]:
    """(point, the nearest point that it hangs on or -1) for each of `roles`, parents first."""
    lines = sorted(map(lineage, roles), key=len)
    return tuple((roles.index(own), next((roles.index(r) for r in above if r in roles), -1)) for own, *above in lines)


def limb_links(roles: tuple[str, ...]) -> list[tuple[int, int]]:
    """The `links` whose length cannot change: those from shoulders and hips outwards that skip no elbow or knee."""
    ends = {"elbow": "shoulder", "wrist": "elbow", "knee": "hip", "ankle": "knee"}
    pairs = ((point, parent, roles[point].partition("_")[2], roles[parent]) for point, parent in links(roles))
    return [
        (point, parent)
        for point, parent, part, above in pairs
        if parent >= 0 and above.endswith(ends.get(part) or ("wrist", "ankle"))
    ]


def runs(flags: Array) -> tuple[Array, Array]:
    """Where each stretch of True in (T,) starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def covered(starts: Array, ends: Array, frames: int) -> Array:
    """(T,) the inverse of `runs`. They may overlap."""
    return np.cumsum(np.bincount(starts, minlength=frames + 1) - np.bincount(ends, minlength=frames + 1))[:frames] > 0


def spans(landmarks: Landmarks, flags: Array) -> tuple[tuple[float, float], ...]:
    """The times of the first and last frame of each stretch in which any of `flags` (T, ...) is set."""
    starts, ends = runs(flags.reshape(len(flags), -1).any(1))
    times = landmarks.start + np.stack([starts, ends - 1], 1) / landmarks.fps
    return tuple(map(tuple, times.tolist()))


def named(roles: Sequence[str], chosen: Iterable[bool]) -> str:
    """The chosen roles as a list in a sentence."""
    names = [role for role, flag in zip(roles, chosen, strict=True) if flag]
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return ", ".join(names[:MOST_NAMED]) + more


def frames(flags: Array) -> str:
    """The number of frames in which any of `flags` (T, ...) is set, in words."""
    count = int(flags.reshape(len(flags), -1).any(1).sum())
    return f"{count} frame{'s' * (count != 1)}"
