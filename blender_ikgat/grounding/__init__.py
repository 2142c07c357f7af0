"""Where a take stands: one vertical and one floor for everyone in the source, and each one's path and contacts.

A source passes through as far as its estimator trusts it. What is in doubt is fitted to cues: see `path.fit`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from ..core import proportions, rotation
from ..core.motion import Landmarks, Note
from ..core.performance import Viewpoint
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import mean
from . import contacts, drift, floor, path, sightings, support, vertical
from .estimate import Estimate, Sighting, Trust
from .support import Pinned

__all__ = ["Estimate", "Ground", "Grounded", "Pinned", "Sighting", "Trust", "ground"]

NOTICED_FLOOR: Final = 0.1
"""The floor of a level source is left where it is if it is nearer to zero than this many metres."""
STEEPEST_STANCE: Final = np.radians(22)
FROM_THE_FEET: Final = Note("repaired", "The hips never move, so height and travel come from the feet.", code="ground")


@dataclass(frozen=True)
class Ground:
    """What holds for a whole source. A bake finds it on all of the take, and live mode on its first moments."""

    size: float
    """The performer's over an adult's."""
    level: Array | None = None
    """(3, 3) the rotation that takes out the sensor's tilt, if it has any."""
    height: float = 0.0
    """Of the floor, once the take is level."""
    pinned: Pinned = Pinned.NOT
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(
        cls, landmarks: Landmarks, level: str = "auto", trust: Trust | None = None, others: Sequence[Landmarks] = ()
    ) -> Ground:
        """`level` is the setting: "auto", "on" or "off". The `others` stand on the same floor."""
        size, trust = proportions.size(landmarks), trust or Trust()
        if trust.floor or "trunk" not in landmarks.observed:
            return cls(size)
        pinned, turn, notes = support.pinned(landmarks, size, trust.keyed and trust.path), None, []
        travels, everyone = pinned is Pinned.NOT, [landmarks, *others]
        at_zero = travels and floor.is_at_zero(landmarks, size)
        calibrated = trust.level or (at_zero and trust.keyed) or pinned is Pinned.IN_PLACE
        if level == "on" or (level == "auto" and not calibrated):
            up = vertical.find(everyone, travels, believed=at_zero or trust.keyed, insist=level == "on")
            if up is not None and (level == "on" or not at_zero or _outweighs_its_floor(landmarks, up, size)):
                turn, notes = rotation.between(up, UP), [_tilt_note(up)]
        height = float(np.median([floor.height(each.moved(turn), proportions.size(each)) for each in everyone]))
        if pinned is Pinned.WHOLLY or (turn is None and abs(height) < NOTICED_FLOOR * size + 2 * landmarks.noise):
            return cls(size, turn, 0.0, pinned, tuple(notes))
        notes.append(Note("assumed", f"The floor is at {height:.2f} m.", code="ground"))
        return cls(size, turn, height, pinned, tuple(notes))

    def place(self, landmarks: Landmarks) -> Landmarks:
        """Level, and on the floor. Each frame is placed by itself, so this serves live mode too."""
        landmarks = landmarks.moved(self.level)
        if self.pinned is Pinned.WHOLLY:
            return landmarks.moved(shift=np.outer(-floor.support(landmarks, self.size), UP))
        return landmarks.moved(shift=-self.height * UP) if self.height else landmarks


@dataclass(frozen=True)
class Grounded:
    landmarks: Landmarks
    """Level and on the floor, with their contacts."""
    tilt: float = 0.0
    """The degrees that were taken out."""
    viewpoint: Viewpoint | None = None


def ground(everyone: Sequence[Estimate], level: str = "auto", stand: bool = True) -> list[Grounded]:
    """Everyone level, with their contacts. If they are to `stand`, also on the floor and on their fitted paths."""
    main, *others = everyone
    if main.sighting:
        return _before_camera(everyone, level, stand)
    found = Ground.of(main.landmarks, level, main.trust, [each.landmarks for each in others])
    if not stand:
        notes = tuple(note for note in found.notes if note.code == "level")
        found = replace(found, height=0.0, pinned=Pinned.NOT, notes=notes)
    tilt = 0.0 if found.level is None else float(np.degrees(rotation.distance(found.level, np.eye(3))))
    return [Grounded(_on_floor(each, found, stand), tilt) for each in everyone]


def _on_floor(estimate: Estimate, found: Ground, stand: bool) -> Landmarks:
    trust, size = estimate.trust, proportions.size(estimate.landmarks)
    landmarks = replace(found, size=size).place(estimate.landmarks).noted(*found.notes)
    if found.pinned is not Pinned.NOT:
        if cues := list(support.cues(landmarks, size, trust.depth)):
            landmarks = landmarks.moved(shift=path.fit(cues, len(landmarks), landmarks.fps)).noted(FROM_THE_FEET)
    elif stand and not trust.path:
        landmarks = _held(landmarks, list(drift.of_path(landmarks, size)), "along the floor")
    landmarks = replace(landmarks, contacts=contacts.find(landmarks, size))
    if stand and not trust.height and found.pinned is not Pinned.WHOLLY:
        landmarks = _held(landmarks, list(drift.of_height(landmarks, size, lying=not trust.path)), "in height")
    return landmarks


def _held(landmarks: Landmarks, cues: Sequence[path.Cue], where: str) -> Landmarks:
    if not cues:
        return landmarks
    shift = path.fit(cues, len(landmarks), landmarks.fps)
    text = f"Took out {100 * rotation.length(np.ptp(shift, axis=0)):.0f} cm of drift {where}."
    return landmarks.moved(shift=shift).noted(Note("repaired", text, code="ground"))


def _before_camera(everyone: Sequence[Estimate], level: str, stand: bool) -> list[Grounded]:
    seen = [(each.landmarks, each.sighting) for each in everyone if each.sighting]
    found = []
    for (landmarks, sighting), walk in zip(seen, sightings.walks(seen), strict=True):
        planted = contacts.likely(sighting.contacts, landmarks.fps)
        for foot in planted.values():
            foot[1:] &= ~sighting.entries[1:]
        landmarks = replace(landmarks, positions=landmarks.positions * np.float32(walk.size), contacts=planted)
        footing = np.where(sighting.entries, np.nan, sighting.contacts.T)
        landmarks = replace(landmarks, footing=dict(zip(planted, footing, strict=True)))
        landmarks, up = landmarks.moved(shift=stand * walk.path), walk.level[0, 2]
        if level == "off":
            found.append(Grounded(landmarks.moved(walk.level[0].T)))
        else:
            tilt = float(np.degrees(rotation.angle_between(up, UP)))
            found.append(Grounded(landmarks.noted(_tilt_note(up)), tilt, walk.viewpoint if stand else None))
    return found


def _outweighs_its_floor(landmarks: Landmarks, up: Array, size: float) -> bool:
    """Whether to level a take that stands on z = 0: only if it then stands there as well, or the tilt is steep.

    No one stands as steeply as a sensor on a wall looks down, whose axis may well pass through the feet.
    """
    if rotation.angle_between(up, UP) > STEEPEST_STANCE:
        return True
    levelled = landmarks.moved(rotation.between(up, UP))
    before, after = (mean(np.abs(floor.off_zero(each, size))) for each in (landmarks, levelled))
    return floor.is_at_zero(levelled, size) and bool(after < before + floor.FOOT["toe"] * size)


def _tilt_note(up: Array) -> Note:
    tilt = np.degrees(rotation.angle_between(up, UP))
    return Note("assumed", f"Took out {tilt:.0f} degrees of camera tilt.", code="level")
