"""Hides the joins in a solved take: where points drop out or come back, and where the whole body is lost."""

from __future__ import annotations

import numpy as np

from ...core import rotation
from ...core.rotation import Array

FADE_SECONDS = 0.4


def bridge(turns: Array, hips: Array, lost: Array) -> None:
    """In place: pass evenly from the pose before each `lost` stretch to the one after it."""
    rows, kept = np.flatnonzero(lost), np.flatnonzero(~lost)
    if len(rows) and len(kept):
        following = np.searchsorted(kept, rows)
        before, after = kept[(following - 1).clip(min=0)], kept[following.clip(max=len(kept) - 1)]
        share = ((rows - before) / np.maximum(after - before, 1)).clip(0, 1)[:, None]
        turns[rows] = rotation.blend(turns[before], turns[after], share)
        hips[rows] = hips[before] + share * (hips[after] - hips[before])


def fade(turns: Array, seen: Array, fps: float) -> None:
    """In place: where the points `seen` (T, L) change, spread each bone's jump over the side that has fewer."""
    counts = seen.sum(1)
    changes = np.flatnonzero(np.diff(counts)) + 1
    edges = np.r_[0, changes, len(turns)]
    for start, change, end in zip(edges, changes, edges[2:], strict=False):
        forwards = counts[change] < counts[change - 1]
        rows = np.arange(change, end) if forwards else np.arange(change - 1, start - 1, -1)
        rows, step = rows[: max(round(FADE_SECONDS * fps), 2)], 1 if forwards else -1
        near, far = turns[rows[0] - step], turns[np.clip(rows[0] - 2 * step, 0, len(turns) - 1)]
        jump = rotation.to_vector(near @ rotation.inverse(turns[rows[0]]))
        # A bone that moves no faster across the join than just beside it has not jumped.
        jump *= (rotation.length(jump) > 2 * rotation.distance(near, far) + np.radians(1))[:, None]
        left = (1 + np.cos(np.pi * np.arange(1, len(rows) + 1) / (len(rows) + 1))) / 2
        turns[rows] = rotation.from_vector(left[:, None, None] * jump) @ turns[rows]
