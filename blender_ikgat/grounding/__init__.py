"""Where a take stands: its true vertical, its floor, its travel and its foot contacts, decided together."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core import proportions, rotation
from ..core.motion import Landmarks, Note
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import mean
from . import contacts, floor, travel, vertical

NOTICED_FLOOR = 0.1
"""A floor that is nearer to zero than this many metres is not worth a note."""
STEEPEST_STANCE = np.radians(22)


@dataclass(frozen=True)
class Ground:
    """What holds for a whole take. A bake finds it on all of the take, and live mode on its first moments."""

    size: float
    """The performer's over an adult's."""
    level: Array | None = None
    """(3, 3) the rotation that takes out the sensor's tilt, if it has any."""
    height: float = 0.0
    """Of the floor, once the take is level."""
    pinned: travel.Pinned = travel.Pinned.NOT
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, landmarks: Landmarks, level: str = "auto") -> Ground:
        """`level` is the setting: "auto", "on" or "off"."""
        size = proportions.size(landmarks)
        if landmarks.kind == "trackers" or "trunk" not in landmarks.observed:  # A VR system knows its own floor.
            return cls(size)
        pinned, turn, notes = travel.pinned(landmarks, size), None, []
        at_zero = pinned is travel.Pinned.NOT and floor.is_at_zero(landmarks, size)
        believed = at_zero or landmarks.kind == "skeleton"
        calibrated = landmarks.kind == "markers" or (at_zero and landmarks.kind == "skeleton")
        if level == "on" or (level == "auto" and not calibrated and pinned is not travel.Pinned.IN_PLACE):
            up = vertical.find(landmarks, size, pinned is travel.Pinned.NOT, believed, insist=level == "on")
            if up is not None and (level == "on" or not at_zero or _outweighs_its_floor(landmarks, up, size)):
                turn, notes = rotation.between(up, UP), [tilt_note(up)]
        height = floor.height(landmarks.moved(turn), size)
        if pinned is travel.Pinned.WHOLLY or abs(height) < NOTICED_FLOOR * size + 2 * landmarks.noise:
            return cls(size, turn, 0.0, pinned, tuple(notes))
        notes.append(Note("assumed", f"The floor is at {height:.2f} m.", code="ground"))
        return cls(size, turn, height, pinned, tuple(notes))

    def place(self, landmarks: Landmarks) -> Landmarks:
        """Level, and on the floor. Each frame is placed by itself, so this serves live mode too."""
        landmarks = landmarks.moved(self.level)
        if self.pinned is travel.Pinned.WHOLLY:
            return landmarks.moved(shift=np.outer(-floor.support(landmarks, self.size), UP))
        return landmarks.moved(shift=-self.height * UP) if self.height else landmarks


def _outweighs_its_floor(landmarks: Landmarks, up: Array, size: float) -> bool:
    """Whether to level a take that stands on z = 0: only if it then stands there as well, or the tilt is steep.

    No one stands as steeply as a sensor on a wall looks down, whose axis may well pass through the feet.
    """
    if rotation.angle_between(up, UP) > STEEPEST_STANCE:
        return True
    levelled = landmarks.moved(rotation.between(up, UP))
    before, after = (mean(np.abs(floor.off_zero(each, size))) for each in (landmarks, levelled))
    return floor.is_at_zero(levelled, size) and bool(after < before + floor.FOOT["toe"] * size)


def tilt_note(up: Array) -> Note:
    tilt = np.degrees(rotation.angle_between(up, UP))
    return Note("assumed", f"Took out {tilt:.0f} degrees of camera tilt.", code="level")


def ground(landmarks: Landmarks, level: str = "auto", stand: bool = True) -> Landmarks:
    """The take level, with its contacts. If it is to `stand`, also on the floor and with any lost travel recovered."""
    found = Ground.of(landmarks, level)
    if not stand:
        notes = tuple(note for note in found.notes if note.code == "level")
        found = replace(found, height=0.0, pinned=travel.Pinned.NOT, notes=notes)
    landmarks = found.place(landmarks).noted(*found.notes)
    if found.pinned is not travel.Pinned.NOT:
        landmarks = travel.recover(landmarks, found.size)
    landmarks = replace(landmarks, contacts=contacts.find(landmarks, found.size))
    steady = not stand or found.pinned is travel.Pinned.WHOLLY or landmarks.kind in ("markers", "trackers", "skeleton")
    return landmarks if steady else floor.without_drift(landmarks, found.size)
