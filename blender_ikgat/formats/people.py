"""A tracker lists people in no fixed order. Each body is given back to the one who stood there a moment before."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Note, Points
from ..core.rotation import Array
from ..core.tracks import mean, quantile

LEAP: Final = 0.6
"""Nobody's centre moves further in a frame than this share of the usual distance from it to their points."""


def rethreaded(points: Points) -> Points:
    slots: dict[str, list[int]] = defaultdict(list)
    for column, name in enumerate(points.names):
        slots[name.rpartition(":")[0]].append(column)
    parts = {tuple(points.names[column].rpartition(":")[2] for column in columns) for columns in slots.values()}
    if len(slots) < 2 or len(parts) > 1 or points.turns:
        return points
    columns = np.array(list(slots.values()))
    bodies = points.positions[:, columns]
    centres = mean(np.moveaxis(bodies, 2, 0))
    size = quantile(
        rotation.length(bodies[:: len(bodies) // 50 + 1] - centres[:: len(bodies) // 50 + 1, :, None]).ravel()
    )
    order = _order(centres, LEAP * float(size))
    if not (changes := int(np.diff(order, axis=0).any(1).sum())):
        return points
    taken = np.empty(points.positions.shape[:2], int)
    taken[:, columns] = columns[order]
    rows = np.arange(len(taken))[:, None]
    confidence, image = (None if each is None else each[rows, taken] for each in (points.confidence, points.image))
    note = Note("repaired", f"The people change places in the file {changes} times, and were put back.", code="people")
    positions = points.positions[rows, taken]
    return replace(points, positions=positions, confidence=confidence, image=image, notes=(*points.notes, note))


def _order(centres: Array, leap: float) -> Array:
    """(T, S) the slot that each person is in. It changes only where a centre leaps or appears."""
    count, seen = centres.shape[1], np.isfinite(centres[..., 0])
    order = np.tile(np.arange(count), (len(centres), 1))
    events = (rotation.length(np.diff(centres, axis=0)) > leap) | (seen[1:] & ~seen[:-1])
    last, since = np.full((count, 3), np.nan), 0
    for frame in np.flatnonzero(events.any(1)) + 1:
        now = order[frame - 1]
        for person in np.flatnonzero(seen[since:frame, now].any(0)):
            last[person] = centres[since + np.flatnonzero(seen[since:frame, now[person]])[-1], now[person]]
        costs = np.nan_to_num(rotation.length(last[:, None] - centres[frame]), nan=3 * leap)
        costs[np.arange(count), now] -= leap / 2  # In doubt, people stay in their slots.
        for _ in range(count):
            person, slot = np.unravel_index(costs.argmin(), costs.shape)
            order[frame:, person], costs[person], costs[:, slot] = slot, np.inf, np.inf
        since = frame
    return order
