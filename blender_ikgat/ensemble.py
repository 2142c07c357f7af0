"""Several people in one source, each on a character of their own, on one floor and at one scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from . import rigs
from .core import proportions
from .core.errors import SourceError
from .core.motion import Points
from .core.skeleton import Rig
from .core.tracks import Tracks
from .grounding import Ground
from .landmarks import interpret, points_of, subjects, to_landmarks
from .landmarks.settings import SETTLED, Reading
from .pipeline import Settings

EVERYONE = "*"
"""As the subject, it asks for all of them."""


def split(points: Points, reading: Reading) -> dict[str, Points]:
    """Each person's landmarks, in the unit, axes and ground that the most complete body shows."""
    main = interpret(points, replace(reading, subject=""))
    ground, found = Ground.of(to_landmarks(points, reading, main), reading.level), {}
    for subject in sorted(subjects(points.names), key=lambda subject: subject != main.selection.subject):
        with suppress(SourceError):  # A prop, or someone who is hardly seen.
            own = replace(reading, subject=subject)
            landmarks = to_landmarks(points, own, replace(interpret(points, own), space=main.space))
            moves = landmarks.kind != "camera"
            found[subject] = points_of(ground.place(landmarks).noted(*ground.notes) if moves else landmarks)
    return found


def travel_scale(people: Sequence[Points], characters: Sequence[Rig]) -> float:
    """The characters' mean size over the performers'."""
    theirs = [proportions.leg_length(Tracks.of(each.names, each.positions)) for each in people]
    return float(np.mean([rigs.body_of(rig).leg_length for rig in characters]) / np.nanmean(theirs))


def settled(settings: Settings, people: Mapping[str, Points], characters: Sequence[Rig]) -> Settings:
    """`settings` for those `people`."""
    own = settings.retargeting.travel_scale
    scale = own or (travel_scale(list(people.values()), characters) if characters else 1.0)
    reading = replace(settings.reading, **SETTLED, level="off", rate=0.0, mirror=False, point_map={})
    return replace(settings, reading=reading, retargeting=replace(settings.retargeting, travel_scale=scale))
