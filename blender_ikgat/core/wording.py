"""The pieces of a note: which points it is about, and when."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

import numpy as np

from . import filters
from .motion import Landmarks, Pose
from .roles import PARTS, SIDES
from .rotation import Array

MOST_NAMED: Final = 8


def spans(take: Landmarks | Pose, flags: Array) -> tuple[tuple[float, float], ...]:
    """The times of the first and last frame of each stretch in which any of `flags` (T, ...) is set."""
    starts, ends = filters.runs(flags.reshape(len(flags), -1).any(1))
    times = take.start + np.stack([starts, ends - 1], 1) / take.fps
    return tuple(map(tuple, times.tolist()))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)


def named(roles: Sequence[str], chosen: Iterable[bool]) -> str:
    """The chosen roles as a list in a sentence."""
    return listed([role.replace("_", " ") for role, flag in zip(roles, chosen, strict=True) if flag])


def limbs(roles: Sequence[str], chosen: Iterable[bool]) -> str:
    """The parts of the body that the chosen roles are on, as briefly as can be."""
    parts = dict.fromkeys(limb_of(role) for role, flag in zip(roles, chosen, strict=True) if flag)
    return " and ".join(parts) if len(parts) < 3 else "body"


def limb_of(role: str) -> str:
    side, _, part = role.partition("_")
    if role in PARTS["head"]:
        return "head"
    on_leg = part in ("hip", "knee", "ankle", "heel", "toe", "big_toe", "small_toe")
    return f"{side} {'leg' if on_leg else 'arm'}" if side in SIDES else "trunk"


def frames(flags: Array) -> str:
    """The number of frames in which any of `flags` (T, ...) is set, in words."""
    count = int(flags.reshape(len(flags), -1).any(1).sum())
    return f"{count} frame{'s' * (count != 1)}"
