"""What was tracked, as `Points`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from ..core import rotation
from ..core.lens import USUAL_FOCAL
from ..core.motion import Camera, Note, Points
from ..core.roles import SIDES
from ..core.rotation import Array
from . import hands
from .trails import Trail

NAMES: Final = (
    "nose",
    *(f"{side}_{part}" for side in SIDES for part in ("eye_inner", "eye", "eye_outer")),
    *(f"{side}_ear" for side in SIDES),
    *(f"mouth_{side}" for side in SIDES),
    *(f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "pinky", "index", "thumb") for side in SIDES),
    *(f"{side}_{part}" for part in ("hip", "knee", "ankle", "heel", "foot_index") for side in SIDES),
)
"""MediaPipe's own."""
_KEPT: Final = [index for index, name in enumerate(NAMES) if "_eye_" not in name and "mouth" not in name]
"""The corners of the eyes and mouth have no role in a body."""

Tracks = tuple[Array, Array, Array]
"""(T, N, 3) in metres, (T, N, 3) in pixels, and (T, N) confidence."""


def points(people: Sequence[Trail], times: Array, camera: Camera, notes: Sequence[Note], hands_every: int) -> Points:
    names: list[str] = []
    parts: list[Tracks] = []
    for number, trail in enumerate(people, 1):
        own, body = [NAMES[index] for index in _KEPT], _body(trail, len(times))
        parts.append((body[0][:, _KEPT], body[1][:, _KEPT], body[2][:, _KEPT]))
        for side, name in enumerate(SIDES):
            if hand := _hand(trail, side, times, camera, hands_every):
                parts.append((hand[0] + body[0][:, NAMES.index(f"{name}_wrist"), None], *hand[1:]))
                own += [f"{name}_hand_{index}" for index in range(hands.POINTS)]
        names += [f"Person {number}:{name}" for name in own]
    world, image, confidence = (np.concatenate(tracks, 1) for tracks in zip(*parts, strict=True))
    image /= np.array(camera.size, np.float32)[[0, 1, 0]]
    return Points(tuple(names), world, times, confidence, {}, 1.0, "-y", tuple(notes), "camera", image, camera=camera)


def _body(trail: Trail, frames: int) -> Tracks:
    world, image = np.full((2, frames, len(NAMES), 3), np.nan, np.float32)
    confidence = np.zeros((frames, len(NAMES)), np.float32)
    rows, bodies = list(trail), [sighting.body for sighting in trail.values()]
    world[rows], image[rows] = [body.world for body in bodies], [body.image for body in bodies]
    confidence[rows] = [body.visibility for body in bodies]
    return world, image, confidence


def _hand(trail: Trail, side: int, times: Array, camera: Camera, every: int) -> Tracks | None:
    """Turned into the camera's axes from those of the crop, which looks straight at the hand."""
    jobs = (trail[index].hands[side] if index in trail else None for index in range(len(times)))
    if not (found := hands.tracks([job.result() if job else None for job in jobs], times, every)):
        return None
    world, image, confidence = found
    across = (image[..., :2].mean(1) - np.divide(camera.size, 2)) / (camera.focal or USUAL_FOCAL * max(camera.size))
    towards = rotation.between(np.array([0.0, 0, 1]), np.column_stack([rotation.known(across), np.ones(len(times))]))
    return (world @ towards.swapaxes(1, 2)).astype(np.float32), image, confidence
