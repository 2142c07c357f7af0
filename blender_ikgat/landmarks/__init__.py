"""From a source's points to landmarks: by role, in metres, with Z nearest to up, right-handed and evenly sampled."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core import wording
from ..core.errors import SourceError
from ..core.motion import Landmarks, Note, Points
from ..core.roles import FINGER_TREE, JOINT_OF, LANDMARKS, opposite
from ..core.rotation import Array
from ..core.skeleton import mirrored_axes
from ..core.tracks import Tracks, seen
from . import hands, markers, point_maps, resampling
from .interpretation import Interpretation, gather, interpret
from .selection import match, subjects
from .settings import Reading
from .space import axes

__all__ = [
    "Interpretation",
    "axes",
    "everyone_in",
    "interpret",
    "match",
    "point_maps",
    "points_of",
    "subjects",
    "to_landmarks",
]

MIRROR = np.diag([-1.0, 1, 1])
HALF_TURN = np.diag([-1.0, -1, 1])
_BONE_AT = {joint: bone for bone, joint in JOINT_OF.items()}


def to_landmarks(points: Points, reading: Reading, taken: Interpretation | None = None) -> Landmarks:
    """`points` by role. Raises `SourceError` if they make no body. Its notes say what was assumed.

    A stream is interpreted once, and passes that as `taken` with each later frame.
    """
    taken = taken or interpret(points, reading)
    notes = [note for note in points.notes if not (reading.rate and note.code == "rate")] + [*taken.notes]
    parts, tracks = taken.parts, _tracks(points, taken)
    roles = tuple(role for role in LANDMARKS if role in tracks and reading.point_map.get(role) != "")
    positions = np.stack([tracks[role] for role in roles], 1)
    confidence = _confidence(points, parts, roles, positions)
    turns = {role: track for role, track in _turns(points, taken).items() if role in roles}
    image = _image(points, taken, roles) if taken.kind == "camera" else None
    result = Landmarks(
        roles, positions, confidence, taken.fps, float(points.times[0]), turns, kind=taken.kind, image=image
    )
    result = replace(result, camera=points.camera, drifts=taken.drifts)
    if not taken.even:
        result = resampling.evened(result, points.times)
        text = f"The clock is uneven, so the take was resampled at {taken.fps:.4g} fps."
        notes.append(Note("assumed", text, code="rate"))
    if not taken.selection.alone and taken.kind != "camera":  # Shorter takes are padded to the longest.
        result = result.cut(0, len(result) - int(seen(result.positions).any(1)[::-1].argmax()))
    if taken.unused:
        notes.append(Note("assumed", f"Points with no role: {wording.listed(taken.unused)}.", code="unused"))
    return (_mirrored(result) if reading.mirror else result).noted(*notes)


def everyone_in(points: Points, reading: Reading) -> dict[str, Landmarks]:
    """Each person's landmarks, the main one first, in the unit and axes that the main one shows."""
    main, found = interpret(points, replace(reading, subject="")), {}
    for subject in sorted(subjects(points.names), key=lambda subject: subject != main.selection.subject):
        with suppress(SourceError):  # A prop, or someone who is hardly seen.
            own = replace(reading, subject=subject)
            taken = replace(interpret(points, own), space=main.space, kind=main.kind)
            found[subject] = to_landmarks(points, own, taken)
    return found


def points_of(landmarks: Landmarks) -> Points:
    """The other way, to store or to send. `settings.SETTLED` says how they are read again."""
    times, kept = landmarks.start + np.arange(len(landmarks)) / landmarks.fps, landmarks
    tracks = kept.roles, kept.positions, times, kept.confidence, kept.turns
    return Points(*tracks, 1.0, "+z", kept.notes, kept.kind, kept.image, camera=kept.camera, drifts=kept.drifts)


def _tracks(points: Points, taken: Interpretation) -> Tracks:
    positions, space = gather(points, taken.parts, slice(None)), taken.space
    if taken.picture:
        flat = Tracks.of(taken.parts, positions)
        found = taken.picture.centred(flat) if taken.kind == "camera" else taken.picture.unprojected(flat, taken.fps)
        positions = np.stack(list(found.values()), 1).astype(np.float32)
    if any(space.origin):
        positions = np.subtract(positions, space.origin, out=np.empty(positions.shape, np.float32))
    tracks = Tracks.of(taken.parts, _transformed(positions, space.axes * space.unit))
    if taken.kind == "markers":
        tracks = markers.joints(tracks, space.size) if taken.selection.has_markers else tracks
    hands.attach(tracks)
    return tracks


def _turns(points: Points, taken: Interpretation) -> dict[str, Array]:
    to_blender = taken.space.axes
    if taken.skeleton:
        return taken.skeleton.turns(points, to_blender)
    given = {role: points.turns[name] for role, name in taken.parts.items() if name in points.turns}
    if taken.kind == "trackers":
        rest = to_blender.T @ (HALF_TURN if taken.space.backwards else np.eye(3))
        return {role: to_blender @ turns @ rest for role, turns in given.items()}
    return {role: to_blender @ frames for role, frames in given.items()} if taken.kind == "skeleton" else {}


def _image(points: Points, taken: Interpretation, roles: tuple[str, ...]) -> Array | None:
    parts = {role: taken.parts[role] for role in roles}
    if taken.picture:
        image = taken.picture.image(gather(points, parts, slice(None)))
    elif points.image is not None:
        image = points.image[:, [points.names.index(name) for name in parts.values()]]
    else:
        return None
    if (upright := taken.space.upright) is None or np.array_equal(upright, np.eye(3)):
        return None if upright is None else image
    places = (image[..., :2] - 0.5) @ upright[:2, :2].T + 0.5
    return np.dstack([places, image[..., 2] * upright[2, 2]]).astype(np.float32)


def _transformed(positions: Array, matrix: Array) -> Array:
    return (positions.reshape(-1, 3) @ matrix.T.astype(positions.dtype)).reshape(positions.shape)


def _confidence(points: Points, parts: Mapping[str, str], roles: tuple[str, ...], positions: Array) -> Array:
    confidence = seen(positions).astype(np.float32)
    if points.confidence is not None:
        for index, role in enumerate(roles):
            if role in parts:
                confidence[:, index] *= np.nan_to_num(points.confidence[:, points.names.index(parts[role])], nan=1)
    return confidence


def _mirrored(landmarks: Landmarks) -> Landmarks:
    def own_axes(role: str) -> Array:
        return MIRROR if landmarks.kind == "trackers" or role in FINGER_TREE else mirrored_axes(_BONE_AT[role])

    camera = landmarks.camera
    if camera and camera.turns is not None:
        camera = replace(camera, turns=MIRROR @ camera.turns @ MIRROR)
    return replace(
        landmarks,
        camera=camera,
        roles=tuple(map(opposite, landmarks.roles)),
        positions=_transformed(landmarks.positions, MIRROR),
        turns={opposite(role): MIRROR @ turns @ own_axes(role) for role, turns in landmarks.turns.items()},
        image=None if landmarks.image is None else landmarks.image * (-1, 1, 1) + (1, 0, 0),
    )
