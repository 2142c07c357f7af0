"""Gathers a live run's frames, which come when they will, at an even rate."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.errors import SourceError
from ..core.motion import Motion
from ..core.rotation import Array

LONGEST_GAP_SECONDS = 0.25
"""Longest gap that is interpolated. Through a longer one the pose is held, as it was on the screen."""


class Recording:
    """Frames from one `Solver`, resampled to `fps`. The first one that is added is the first key."""

    def __init__(self, fps: float) -> None:
        self.fps = fps
        self._first: Motion | None = None
        self._last: tuple[float, Array, Array] = (0.0, np.zeros(0), np.zeros(0))
        self._rotations: list[Array] = []
        self._locations: list[Array] = []

    def __len__(self) -> int:
        return len(self._rotations)

    def add(self, motion: Motion) -> None:
        rotations, locations = (np.concatenate(list(part.values())) for part in (motion.rotations, motion.locations))
        if self._first is None:
            self._first, self._last = motion, (motion.start - 1 / self.fps, rotations, locations)
        time, old_rotations, old_locations = self._last
        rotations = np.where(rotation.dot(rotations, old_rotations)[:, None] < 0, -rotations, rotations)
        span = min(max(motion.start - time, 1e-9), LONGEST_GAP_SECONDS)
        while (due := self._first.start + len(self) / self.fps) <= motion.start + 1e-6:
            share = min(max(1 - (motion.start - due) / span, 0), 1)
            self._rotations.append(
                rotation.unit(old_rotations + share * (rotations - old_rotations)).astype(np.float32)
            )
            self._locations.append(old_locations + share * (locations - old_locations))
        self._last = motion.start, rotations, locations

    def motion(self) -> Motion:
        if self._first is None:
            raise SourceError("Nothing was recorded: the source never moved. Play the timeline, or start the sender.")
        return Motion(
            dict(zip(self._first.rotations, np.stack(self._rotations, 1), strict=True)),
            dict(zip(self._first.locations, np.stack(self._locations, 1), strict=True)),
            self.fps,
            self._first.start,
        )
