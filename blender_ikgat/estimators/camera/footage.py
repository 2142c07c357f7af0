"""One shot of one performer, as the camera network and the fit to the picture are shown it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.lens import USUAL_FOCAL, Lens
from ...core.motion import Landmarks
from ...core.roles import BODY_HAND, both
from ...core.rotation import Array
from ...core.skeleton import LEFT, UP
from ...core.tracks import Tracks, mean
from ...landmarks import one_camera
from ...network.view import HIPS, OPPOSITE, POINTS, View, lens_of

FACING: Final = 0.6
"""A performer whose mean direction is this long keeps facing one way."""
FAR: Final = 20.0
"""Leg lengths from the camera at which perspective hardly shows."""
WIDEST_PAN: Final = np.radians(30)
"""The network is shown a camera that stands still, until the real one has turned this far from it."""


@dataclass(frozen=True)
class Footage:
    view: View
    """As a steady camera would see it."""
    steady: Array
    """(T, 3, 3) from that camera's axes to the source's."""
    lens: Lens | None = None
    rays: Array | None = None
    """(T, P, 3) unit vectors from the camera to `POINTS`, in the source's axes. None with no picture."""

    @classmethod
    def of(cls, landmarks: Landmarks) -> Footage:
        camera, heading = landmarks.camera, _heading(landmarks)
        world, confidence, image = tracks_of(landmarks.moved(heading))
        steady = np.broadcast_to(heading.T, (len(landmarks), 3, 3))
        if image is None or np.isnan(image[:, HIPS, :2]).all():
            return cls(View.of(world, confidence, None), steady)
        if camera:
            lens = Lens(camera.size[0] / camera.size[1], camera.focal / max(camera.size) or USUAL_FOCAL)
        else:
            lens = lens_of(world, confidence, image)
        view, rays = View.of(world, confidence, image, lens), rotation.unit(lens.rays(image[..., :2]))
        if not camera or camera.turns is None:
            return cls(view, steady, lens, rays)
        steady = _steadied(camera.turns, landmarks.fps)
        shake = rotation.inverse(camera.turns) @ steady
        place = (view.place[:, None] @ shake)[:, 0]
        view = replace(view, world=view.world @ shake, picture=view.picture @ shake, place=place)
        return cls(view, steady, lens, rays @ rotation.inverse(camera.turns))

    @property
    def blind(self) -> View:
        """With the world landmarks alone."""
        return replace(self.view, picture=self.view.picture * np.nan, place=self.view.place * np.nan)

    def from_afar(self, level: Array) -> tuple[Array, Array]:
        """With no picture: the rays to the world landmarks from a distant camera, and the hips' place, once `level`."""
        to_level, place = level @ self.steady[0], np.array([0, FAR, 0])
        return rotation.unit(self.view.world + place) @ to_level.T, np.tile(to_level @ place, (len(self.view), 1))

    def lowered(self, shifts: Array) -> View:
        """With the performer's place less `shifts` (T, 3), which are in the source's axes."""
        return replace(self.view, place=self.view.place - (shifts[:, None] @ self.steady)[:, 0])

    def turned_round(self, frames: Array) -> Footage:
        """With front taken for back in `frames` (T,)."""
        rays = None if self.rays is None else np.where(frames[:, None, None], self.rays[:, OPPOSITE], self.rays)
        return replace(self, view=self.view.turned_round(frames), rays=rays)


def tracks_of(landmarks: Landmarks) -> tuple[Array, Array, Array | None]:
    """What `View.of` takes. Gaps are bridged, and have no confidence. A point that is never seen stays NaN."""
    own = dict(zip(both(*BODY_HAND), both(*BODY_HAND.values()), strict=True))
    roles = [own[role] if own.get(role, "") in landmarks else role for role in POINTS]
    columns = np.array([landmarks.roles.index(role) if role in landmarks else -1 for role in roles])

    def gathered(tracks: Array) -> Array:
        never = np.isnan(tracks[..., 0]).all(0) | (columns < 0)
        return np.where(never[:, None], np.nan, filters.bridged(tracks))

    world, image = landmarks.positions[:, columns], None
    if landmarks.image is not None:
        image = np.where(np.isnan(world), np.nan, landmarks.image[:, columns])
        image = np.dstack([gathered(image[..., :2]), gathered(image[..., 2:])])
    return gathered(world), landmarks.confidence[:, columns] * (columns >= 0), image


def _steadied(turns: Array, fps: float) -> Array:
    slow, usual = rotation.from_6d(filters.blur(rotation.to_6d(turns), round(2 * fps))), rotation.nearest(turns.sum(0))
    share = np.minimum(WIDEST_PAN / (rotation.distance(slow, usual) + 1e-9), 1)
    return rotation.blend(slow, np.broadcast_to(usual, slow.shape), share)


def _heading(landmarks: Landmarks) -> Array:
    """From the source's axes to the camera's: MediaPipe's are the same, and any other's faces the performer."""
    if one_camera.is_mediapipe(landmarks.roles) or landmarks.image is not None:
        return np.eye(3)
    left = np.nan_to_num(mean(Tracks.sampled(landmarks).sideways())) * (1, 1, 0)
    quarters = np.round(rotation.angle_about(UP, left, LEFT) / (np.pi / 2)) * (rotation.length(left) >= FACING)
    return rotation.about(UP, quarters * np.pi / 2).round()
