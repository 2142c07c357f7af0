"""Where a take goes: its path over the floor, and the way that it faces."""

from __future__ import annotations

import numpy as np

from .. import filters
from ..rotation import Array

_SWAY_SECONDS = 0.5
"""Movement quicker than this is the hips' own sway, and slower is travel."""


def path(hips: Array, fps: float) -> Array:
    """(T, 3) the hips' steady progress along the floor. It starts and ends exactly under them."""
    radius = min(round(_SWAY_SECONDS * fps), len(hips) - 1)
    carried_on = np.pad(hips * (1, 1, 0), [(radius, radius), (0, 0)], mode="reflect", reflect_type="odd")
    return filters.blur(carried_on, radius)[radius : radius + len(hips)]


def heading(turns: Array, fps: float) -> Array:
    """(T,) the steady angle about Z by which the hips' turns (T, 3, 3) face away from -Y."""
    cosine_sine = np.stack([turns[:, 0, 0] + turns[:, 1, 1], turns[:, 1, 0] - turns[:, 0, 1]], -1)
    cosine, sine = filters.blur(cosine_sine, round(_SWAY_SECONDS * fps)).T
    return np.arctan2(sine, cosine)
