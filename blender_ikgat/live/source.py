"""A stream's points as landmarks: it is interpreted once, and each frame is then read the same way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.motion import Landmarks, Points
from ..core.rotation import Array
from ..estimators import trust_of
from ..grounding import Ground
from ..landmarks import interpret, to_landmarks
from ..landmarks.settings import Reading

JUMP = 0.6
"""Metres. In a single frame, feet that are lower than this are taken to be in a jump and not on a raised floor."""


class Source:
    def __init__(self, sample: Points, reading: Reading) -> None:
        present = {role: name for role, name in reading.point_map.items() if not name or name in sample.names}
        single = len(sample.times) == 1
        self.reading = replace(reading, point_map=present)
        self._names, self._turned = sample.names, frozenset(sample.turns)
        self.taken = replace(interpret(sample, self.reading), even=True)
        landmarks = to_landmarks(sample, self.reading, self.taken)
        self.roles = landmarks.roles
        self.ground = Ground.of(landmarks, "off" if single else reading.level, trust_of(landmarks))
        if single and 0 < self.ground.height < JUMP:
            self.ground = replace(self.ground, height=0.0)

    def knows(self, points: Points) -> bool:
        known = points.names == self._names or {*points.names} <= {*self._names}
        return known and points.turns.keys() <= self._turned

    def landmarks(self, points: Points) -> Landmarks:
        """The last frame, always with the same roles."""
        last = points[-1:] if len(points.times) > 1 else points
        if last.names != self._names or last.turns.keys() != self._turned:
            last = _arranged(last, self._names, self._turned)
        found = to_landmarks(last, self.reading, self.taken)
        if found.roles == self.roles:
            return found
        positions = _columns(found.positions, found.roles, self.roles)
        return replace(found, roles=self.roles, positions=positions, confidence=np.isfinite(positions[..., 0]) * 1.0)


def joined(frames: Sequence[Points], times: Array | None = None) -> Points:
    """Frames as one take, with every point that any of them has, at their own times or at `times`."""
    names = tuple(dict.fromkeys(name for frame in frames for name in frame.names))
    turned = frozenset(name for frame in frames for name in frame.turns)
    frames = [
        frame if frame.names == names and frame.turns.keys() == turned else _arranged(frame, names, turned)
        for frame in frames
    ]

    def whole(tracks: list[Array | None]) -> Array | None:
        return None if any(track is None for track in tracks) else np.concatenate(tracks)  # type: ignore[arg-type]

    return replace(
        max(frames, key=lambda frame: len(frame.rest.names) if frame.rest else 0),
        positions=np.concatenate([frame.positions for frame in frames]),
        times=np.concatenate([frame.times for frame in frames]) if times is None else times,
        turns={name: np.concatenate([frame.turns[name] for frame in frames]) for name in names if name in turned},
        confidence=whole([frame.confidence for frame in frames]),
        image=whole([frame.image for frame in frames]),
    )


def _arranged(frame: Points, names: tuple[str, ...], turned: frozenset[str]) -> Points:
    confidence, image = (
        None if t is None else _columns(t, frame.names, names) for t in (frame.confidence, frame.image)
    )
    turns = {name: frame.turns.get(name, np.full((1, 3, 3), np.nan)) for name in turned}
    positions = _columns(frame.positions, frame.names, names)
    return replace(frame, names=names, positions=positions, confidence=confidence, turns=turns, image=image)


def _columns(track: Array, names: tuple[str, ...], wanted: tuple[str, ...]) -> Array:
    columns = dict(zip(names, range(len(names)), strict=True))
    return np.concatenate([track, np.full_like(track[:, :1], np.nan)], 1)[:, [columns.get(name, -1) for name in wanted]]
