"""A performer as one camera sees them: what the camera network is shown, whichever tracker it came from.

The camera's axes are Blender's front view: X to the right, Y away and Z up. Lengths are in leg lengths.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from ..core import rotation
from ..core.lens import DEPTH_GAIN, Lens
from ..core.roles import FACE, both, opposite
from ..core.rotation import Array

POINTS = (*FACE, *both("shoulder", "elbow", "wrist", "index1", "pinky1", "thumb3"))
POINTS += both("hip", "knee", "ankle", "heel", "big_toe")
HIPS, SHOULDERS = ([POINTS.index(role) for role in both(part)] for part in ("hip", "shoulder"))
LEGS = [POINTS.index(role) for role in both("knee", "ankle")]
TRUNK = 0.6
"""From hip to shoulder, by which a take is sized: trackers see it even where they only guess the legs."""

OPPOSITE = [POINTS.index(opposite(role)) for role in POINTS]
_MIRROR = np.array([-1, 1, 1], np.float32)
_AWAY = np.array([0.0, 1, 0])


@dataclass(frozen=True)
class View:
    """Time is the first axis. NaN stands for whatever the source lacks."""

    world: Array
    """(..., P, 3) the tracker's metric points, from the middle of the hips."""
    confidence: Array
    """(..., P) from 0 to 1."""
    picture: Array
    """(..., P, 3) its image landmarks, at the same scale and from the same origin."""
    place: Array
    """(..., 3) the hips from the camera, by where and how large the performer is in the picture."""

    @classmethod
    def of(cls, world: Array, confidence: Array, image: Array | None, lens: Lens | None = None) -> View:
        """From `POINTS` in any unit, and image landmarks: x and y as shares of the picture, and z on x's scale."""
        world = world - world[:, HIPS].mean(1, keepdims=True)
        trunk = rotation.length(world[:, SHOULDERS] - world[:, HIPS]).mean(1)
        world = world * (TRUNK / np.median(trunk[trunk > 0]))
        if image is None or np.isnan(image[:, HIPS, :2]).all():
            return cls(world, confidence, np.full_like(world, np.nan), np.full_like(world[:, 0], np.nan))
        lens = lens or lens_of(world, confidence, image)
        weights = (confidence + 0.05) * np.isfinite(world[..., 0] + image[..., 0])
        depths = image[..., 2] * lens.spans[0] / DEPTH_GAIN
        image = lens.rays(image[..., :2])
        ray = image[:, HIPS].mean(1)
        image[..., 1] = depths
        hips = image[:, HIPS].mean(1)
        ours, theirs = (_spread(points[..., ::2], weights).sum(1, keepdims=True) for points in (world, image))
        distance = np.sqrt(ours / (theirs + 1e-12))
        # The tracker sees a crop about the performer, as if the camera had turned to look at them.
        to_camera = rotation.inverse(rotation.between(_AWAY, rotation.known(ray)))
        picture = (image - hips[:, None]) * distance[:, None]
        picture = np.where(np.isnan(picture[..., :1]), np.nan, np.where(np.isnan(picture), world, picture))
        return cls(world @ to_camera, confidence, picture @ to_camera, ray * distance)

    def __len__(self) -> int:
        return len(self.world)

    def map(self, change: Callable[[Array], Array]) -> View:
        """With `change` applied to each array."""
        return View(*(change(getattr(self, field.name)) for field in fields(self)))

    def mirrored(self) -> View:
        world, picture = (points[..., OPPOSITE, :] * _MIRROR for points in (self.world, self.picture))
        return View(world, self.confidence[..., OPPOSITE], picture, self.place * _MIRROR)

    def turned_round(self, frames: Array) -> View:
        """With front taken for back in `frames` (T,): the same picture, with the sides and the depths exchanged."""

        def chosen(track: Array, signs: Array | float) -> Array:
            track = track.copy()
            track[frames] = track[frames][:, OPPOSITE] * signs
            return track

        world, picture = (chosen(points, 1 - 2 * _AWAY) for points in (self.world, self.picture))
        return View(world, chosen(self.confidence, 1), picture, self.place)


def lens_of(world: Array, confidence: Array, image: Array) -> Lens:
    """With the aspect at which the image landmarks have the shape of the world landmarks."""
    weights = (confidence + 0.05) * np.isfinite(world[..., 0] + image[..., 0])
    across, down = np.sqrt(_spread(image[..., :2], weights).sum(0) / _spread(world[..., ::2], weights).sum(0))
    return Lens(float(np.clip(down / across, 0.3, 3.3)))


def _spread(points: Array, weights: Array) -> Array:
    """(T, C) the weighted variance of each coordinate over the points."""
    points, shares = rotation.known(points), (weights / (weights.sum(1, keepdims=True) + 1e-9))[..., None]
    return (shares * (points - (shares * points).sum(1, keepdims=True)) ** 2).sum(1)
