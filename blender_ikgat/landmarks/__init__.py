"""From a source's points to landmarks: by role, in metres, upright, right-handed and evenly sampled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..motion import Landmarks, Note, Points
from ..roles import HAND_POINTS, LANDMARKS, SIDES, SPINE, both, opposite
from ..rotation import Array
from . import markers, matching, point_maps, resampling, selection, space
from .selection import DEVICES, Selection, match, subjects
from .settings import Reading
from .space import Space, axes
from .tracks import Tracks, sample, seen

__all__ = ["Interpretation", "axes", "interpret", "match", "point_maps", "subjects", "to_landmarks"]

ORIGINS = ("pelvis", *SPINE, "neck", *both("hip", "hand_root"))
"""The points on which a source may be centred. For any other, 0 0 0 means unseen."""
MIRROR = np.diag([-1.0, 1, 1])
HALF_TURN = np.diag([-1.0, -1, 1])


@dataclass(frozen=True)
class Interpretation:
    """What a source was taken to be."""

    selection: Selection
    space: Space
    fps: float
    even: bool
    """Whether the rows are frames as they stand."""
    devices: bool
    """Whether the points are VR trackers."""


def interpret(points: Points, reading: Reading) -> Interpretation:
    """Work out whatever `reading` leaves open, on a sample of the frames."""
    chosen = selection.select(points, reading)
    roles = {role: name for role, name in chosen.roles.items() if reading.point_map.get(role) != ""}
    frames = sample(len(points.positions))
    tracks = Tracks.of(roles, _gather(points, roles, frames))
    if devices := all(roles.get(role) in points.turns for role in DEVICES):
        found = space.of_devices(tracks, points.turns[roles["head"]][frames], points, reading)
    else:
        selection.check_body(roles, [role for role in roles if seen(tracks[role]).any()], points.names)
        found = space.of_body(tracks, points, reading, filmed=not matching.has_markers(chosen.parts))
    fps, even = (reading.rate, True) if reading.rate else resampling.rate_of(points.times)
    return Interpretation(chosen, found, fps, even, devices)


def to_landmarks(points: Points, reading: Reading, taken: Interpretation | None = None) -> Landmarks:
    """`points` by role. Raises `SourceError` if they make no body. Its notes say what was assumed.

    A stream is interpreted once, and passes that as `taken` with each later frame.
    """
    taken = taken or interpret(points, reading)
    parts, notes = taken.selection.parts, [*points.notes, *taken.selection.notes, *taken.space.notes]
    if reading.rate:  # The file's remarks on its own clock no longer apply.
        notes = [note for note in notes if "--rate" not in note.text]
    from_markers = matching.has_markers(parts)
    if not from_markers:
        parts = taken.selection.roles | {part: name for part, name in parts.items() if part.endswith("hand_root")}
    tracks = Tracks.of(parts, _transformed(_gather(points, parts, slice(None)), taken.space.axes * taken.space.unit))
    if from_markers:
        tracks = markers.joints(tracks, taken.space.size)
        notes.append(Note("assumed", "The points are skin markers. Joint centres were estimated from them."))
    _attach_hands(tracks)

    roles = tuple(role for role in LANDMARKS if role in tracks and reading.point_map.get(role) != "")
    positions = np.stack([tracks[role] for role in roles], 1)
    result = Landmarks(
        roles, positions, _confidence(points, parts, roles, positions), taken.fps, float(points.times[0])
    )
    if taken.devices:
        turn, rest = taken.space.axes, HALF_TURN if taken.space.backwards else np.eye(3)
        turned = {role: points.turns[parts[role]] for role in roles if parts.get(role) in points.turns}
        result = replace(result, turns={role: turn @ turns @ turn.T @ rest for role, turns in turned.items()})
    if not taken.even:
        result = resampling.evened(result, points.times)
        notes.append(Note("assumed", f"The clock is uneven, so the take was resampled at {taken.fps:.4g} fps."))
    if not taken.selection.alone:  # Several takes share one length, to which the shorter ones are padded.
        result = result.cut(0, len(result) - int(seen(result.positions).any(1)[::-1].argmax()))
    return (_mirrored(result) if reading.mirror else result).noted(*notes)


def _gather(points: Points, parts: Mapping[str, str], frames: Array | slice) -> Array:
    """A copy of the points that are `parts`, with NaN for every way of being unseen."""
    column = {name: index for index, name in enumerate(points.names)}
    positions = points.positions[frames].take([column[name] for name in parts.values()], 1)
    positions = positions.astype(np.result_type(positions, np.float32), copy=False)
    zero = (positions[..., 0] == 0) & (positions[..., 1] == 0) & (positions[..., 2] == 0)
    zero &= np.array([part not in ORIGINS for part in parts], bool) | (zero.sum(1, keepdims=True) > 3)
    positions[zero | ~seen(positions)] = np.nan
    return positions


def _transformed(positions: Array, matrix: Array) -> Array:
    return (positions.reshape(-1, 3) @ matrix.T.astype(positions.dtype)).reshape(positions.shape)


def _attach_hands(tracks: Tracks) -> None:
    """A hand tracker has a wrist of its own, often at an origin of its own."""
    for side in SIDES:
        if f"{side}_hand_root" in tracks and f"{side}_wrist" in tracks:
            shift = tracks.bone(side, "hand_root", "wrist")
            for role in (f"{side}_{point}" for point in HAND_POINTS):
                if role in tracks:
                    tracks[role] = tracks[role] + shift


def _confidence(points: Points, parts: Mapping[str, str], roles: tuple[str, ...], positions: Array) -> Array:
    confidence = seen(positions).astype(np.float32)
    if points.confidence is not None:
        for index, role in enumerate(roles):
            if role in parts:
                confidence[:, index] *= np.nan_to_num(points.confidence[:, points.names.index(parts[role])], nan=1)
    return confidence


def _mirrored(landmarks: Landmarks) -> Landmarks:
    return replace(
        landmarks,
        roles=tuple(map(opposite, landmarks.roles)),
        positions=_transformed(landmarks.positions, MIRROR),
        turns={opposite(role): MIRROR @ turns @ MIRROR for role, turns in landmarks.turns.items()},
    )
