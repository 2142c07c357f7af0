"""Where a body's weight is."""

from __future__ import annotations

from typing import Final

from ..core.roles import both
from ..core.rotation import Array
from ..core.tracks import Tracks, either

GRAVITY: Final = 9.81
SHARES: Final = {"hip": 0.165, "shoulder": 0.17, "knee": 0.08, "ankle": 0.04, "elbow": 0.025, "wrist": 0.02}
"""Of the body's mass, at each joint of one side."""


def centre(tracks: Tracks) -> Array:
    """(T, 3) the centre of mass. A joint that is not seen counts as at the hips."""
    hips = tracks.hips()
    return sum((share * either(tracks[role], hips) for part, share in SHARES.items() for role in both(part)), 0 * hips)
