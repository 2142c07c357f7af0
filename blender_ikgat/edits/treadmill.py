"""Travel for a take that walks or runs on the spot: the ground moves under it as its supporting foot does."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Note
from ..core.performance import Performance
from ..core.rotation import Array
from . import feet
from .root_motion import FLOOR, steadied

# Lengths are in leg lengths.
SOLE: Final = 0.025
"""Height above the belt at which a point's weight in the estimate falls to 1 / e."""
SLIP: Final = 0.3
"""Speed over the belt, per second, at which a point's weight halves. A slower point counts as planted."""
WINDOW_SECONDS: Final = 1.0
"""Radius over which the belt's velocity is averaged."""
PASSES: Final = 4
"""Of the reweighted mean, each less swayed by a swinging foot that skims the belt."""
LEAST_HEIGHT: Final = 0.4
"""Least height of the hips above the feet. A swimmer's are lower."""
LEAST_DISTANCE: Final = 0.7
"""Least travel of a belt: about one step."""
LEAST_STRAIGHTNESS: Final = 0.9
"""Least ratio of a belt's net travel to its path length. Feet that shuffle about give less."""
MOST_DRIFT: Final = 0.35
"""Greatest ratio of the hips' path length to the belt's. Those of a skater go as far as the feet slide."""


def over_ground(performance: Performance) -> Performance:
    """With the belt's travel added, and the feet planted where they ride it. Any other take is returned as it is."""
    pose = performance.pose
    leg, points = pose.body.leg_length, feet.points(pose)
    if len(pose) < 3 or np.median(pose.hips[:, 2] - points[..., 2].min((1, 2))) < LEAST_HEIGHT * leg:
        return performance
    velocities = np.gradient(points, axis=0) * pose.fps / leg
    heights = np.maximum(points[..., 2] - np.percentile(points[..., 2], 10, axis=0), 0) / leg
    belt = _belt(velocities, np.exp(-heights / SOLE), round(WINDOW_SECONDS * pose.fps))
    steps = -(belt[1:] + belt[:-1]) / 2 * leg / pose.fps
    distance, drift = rotation.length(steps.sum(0)), rotation.length(np.diff(steadied(pose).path, axis=0)).sum()
    if distance < max(LEAST_DISTANCE * leg, LEAST_STRAIGHTNESS * rotation.length(steps).sum(), drift / MOST_DRIFT):
        return performance
    travel = np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0)
    riding = ((rotation.length(velocities - belt[:, None, None]) < SLIP) & (heights < 2 * SOLE)).any(2)
    text = f"The take stays on one spot, so its {distance / pose.scale:.1f} m of travel come from its steps."
    pose = replace(pose, hips=pose.hips + travel, contacts=dict(zip(feet.FEET, riding.T, strict=True)))
    pose = pose.noted(Note("assumed", text, code="root_motion"))
    return replace(performance, pose=pose, landmarks=performance.landmarks.moved(shift=travel / pose.scale))


def _belt(velocities: Array, lowness: Array, radius: int) -> Array:
    """(T, 3) a robust moving mean of the feet's `velocities` (T, 2, 2, 3), weighted by `lowness` (T, 2, 2)."""
    weights = lowness / (1 + (velocities[..., 2] / SLIP) ** 2)
    share = weights
    for _ in range(PASSES):
        total = filters.blur(share.sum((1, 2)), radius)[:, None] + 1e-9
        belt = filters.blur(np.einsum("tfp,tfpi->ti", share, velocities), radius) / total * FLOOR
        share = weights / (1 + (rotation.length(velocities - belt[:, None, None]) / SLIP) ** 2)
    return belt
