"""IK-GAT for one camera: from a tracker's landmarks to a whole, level body with its rotations, and cues to its path."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any, Final

import numpy as np

from ...core import filters
from ...core.motion import Landmarks
from ...core.roles import HAND_POINTS, both
from ...core.steps import Steps, between
from ...core.tracks import Tracks, seen
from ...grounding import Estimate, Sighting
from .. import gaps
from ..points.cleanup.settings import Cleaning
from ..settings import Solving
from . import assembly, hands, inference, shot

ABSENCE: Final = 1.5
"""Someone who is unseen for more seconds than this has left the picture. A shorter gap is bridged."""


def observe(landmarks: Landmarks, solving: Solving, cleaning: Cleaning) -> Steps[Estimate]:
    """Each appearance in each shot is estimated by itself. In between, the performer waits as they last were."""
    model, cuts = inference.open_model(solving), _cuts(landmarks)
    shots: dict[int, tuple[Landmarks, Sighting]] = {}
    for first, end in list(_appearances(landmarks, cuts)) or [(0, len(landmarks))]:
        work = shot.estimate(model, landmarks.cut(first, end), cleaning.smoothing)
        shots[first] = yield from between(first / len(landmarks), end / len(landmarks), work)
    found, sighting = _spliced(shots, len(landmarks))
    found = hands.attached(replace(found, start=landmarks.start), landmarks, sighting.level @ sighting.turns)
    source = landmarks if sighting.legs.any() else gaps.without(found, assembly.leg_points(found))
    fingers = np.isin(source.roles, both(*HAND_POINTS))  # They come and go as a hand turns, and keep their curl.
    source = gaps.without(source, np.broadcast_to(fingers, source.confidence.shape))
    notes = gaps.report(replace(source, notes=landmarks.notes), gaps.LONGEST).notes
    return Estimate(
        replace(found, notes=(*notes, *found.notes, *model.new_notes())), sighting=replace(sighting, cuts=cuts)
    )


def _cuts(landmarks: Landmarks) -> tuple[int, ...]:
    times = np.array(landmarks.camera.cuts if landmarks.camera else ())
    frames = ((times - landmarks.start) * landmarks.fps).round().astype(int).tolist()
    return tuple(sorted({frame for frame in frames if 0 < frame < len(landmarks)}))


def _appearances(landmarks: Landmarks, cuts: Sequence[int]) -> Iterator[tuple[int, int]]:
    shown = seen(Tracks.of(landmarks.roles, landmarks.positions).middle("shoulder"))
    for first, end in pairwise([0, *cuts, len(landmarks)]):
        if (there := shown[first:end]).any():
            starts, ends = filters.runs(there | filters.brief(~there, ABSENCE * landmarks.fps))
            yield from zip((first + starts).tolist(), (first + ends).tolist(), strict=True)


def _spliced(shots: Mapping[int, tuple[Landmarks, Sighting]], count: int) -> tuple[Landmarks, Sighting]:
    """One take of `count` frames from the shots that start at the given frames."""
    parts, sightings = zip(*shots.values(), strict=True)
    if len(parts[0]) == count:
        return parts[0], sightings[0]
    frames = np.concatenate([first + np.arange(len(part)) for first, part in zip(shots, parts, strict=True)])
    rows = np.maximum(np.searchsorted(frames, np.arange(count), "right") - 1, 0)
    there = frames[rows] == np.arange(count)

    def whole(owners: Sequence[Any], name: str) -> Any:
        first = getattr(owners[0], name)
        if isinstance(first, Mapping):
            return {key: np.concatenate([getattr(each, name)[key] for each in owners])[rows] for key in first}
        return (
            np.concatenate([getattr(each, name) for each in owners])[rows] if isinstance(first, np.ndarray) else first
        )

    found, sighting = (
        replace(owners[0], **{field.name: whole(owners, field.name) for field in fields(owners[0])})
        for owners in (parts, sightings)
    )
    entries = np.isin(np.arange(count), list(shots))
    absent = {name: (getattr(sighting, name).T * there).T for name in ("seen", "velocity", "legs")}
    sighting = replace(sighting, **absent, entries=entries)
    found = replace(found, confidence=found.confidence * there[:, None])
    return replace(found, notes=tuple(note for part in parts for note in part.notes)), sighting
