"""The one camera model: a pinhole whose axis passes through the middle of the picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from .rotation import Array

USUAL_FOCAL: Final = 0.8
"""The focal length that is assumed, over the picture's long side: a field of view of 64 degrees."""
DEPTH_GAIN: Final = 2.7
"""MediaPipe's image landmarks overstate depth by this factor."""


@dataclass(frozen=True)
class Lens:
    aspect: float
    """The picture's width over its height."""
    focal: float = USUAL_FOCAL
    """Over the picture's long side."""

    @property
    def spans(self) -> Array:
        """(2,) the width and height of what the picture covers at a distance of one."""
        return np.array([self.aspect, 1]) / (self.focal * max(self.aspect, 1))

    def rays(self, shares: Array) -> Array:
        """(..., 3) the points at a distance of one that are seen at `shares` (..., 2) of the picture from its top left.

        They are in the camera's axes: X right, Y away and Z up.
        """
        right, down = np.moveaxis((shares - 0.5) * self.spans, -1, 0)
        return np.stack([right, np.ones_like(right), -down], -1)
