"""A performer as one camera sees them: what the camera network is shown, whichever tracker it came from.

The camera's axes are Blender's front view: X to the right, Y away and Z up. Lengths are in leg lengths.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from ..core import rotation
from ..core.roles import FACE, both, opposite
from ..core.rotation import Array

POINTS = (*FACE, *both("shoulder", "elbow", "wrist", "index1", "pinky1", "thumb3"))
POINTS += both("hip", "knee", "ankle", "heel", "big_toe")
HIPS, SHOULDERS = ([POINTS.index(role) for role in both(part)] for part in ("hip", "shoulder"))
TRUNK = 0.6
"""From hip to shoulder, by which a take is sized: trackers see it even where they only guess the legs."""
FOCAL = 0.8
"""The focal length that is assumed, over the picture's long side: a field of view of 64 degrees."""
DEPTH_GAIN = 2.7
"""MediaPipe's image landmarks overstate depth by this factor."""

_OPPOSITE = [POINTS.index(opposite(role)) for role in POINTS]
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
    def of(cls, world: Array, confidence: Array, image: Array | None) -> View:
        """From `POINTS` in any unit, and image landmarks: x and y as shares of the picture, and z on x's scale."""
        world = world - world[:, HIPS].mean(1, keepdims=True)
        trunk = rotation.length(world[:, SHOULDERS] - world[:, HIPS]).mean(1)
        world = world * (TRUNK / np.median(trunk[trunk > 0]))
        if image is None or np.isnan(image[:, HIPS, :2]).all():
            return cls(world, confidence, np.full_like(world, np.nan), np.full_like(world[:, 0], np.nan))
        image = (image[..., [0, 2, 1]] - (0.5, 0, 0.5)) * (1, 1 / DEPTH_GAIN, -1)
        weights = (confidence + 0.05) * np.isfinite(world[..., 0] + image[..., 0])
        ours, theirs = _spread(world, weights), _spread(image, weights)
        across, _, down = np.sqrt(theirs.sum(0) / ours.sum(0))
        aspect = np.clip(down / across, 0.3, 3.3)
        lens = np.array([aspect, aspect, 1]) / (FOCAL * max(aspect, 1))
        distance = np.sqrt(ours[:, ::2].sum(1) / ((theirs * lens**2)[:, ::2].sum(1) + 1e-12))[:, None]
        image *= lens
        hips = image[:, HIPS].mean(1)
        ray = np.stack([hips[:, 0], np.ones(len(hips)), hips[:, 2]], 1)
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
        world, picture = (points[..., _OPPOSITE, :] * _MIRROR for points in (self.world, self.picture))
        return View(world, self.confidence[..., _OPPOSITE], picture, self.place * _MIRROR)

    def turned_round(self, frames: Array) -> View:
        """With front taken for back in `frames` (T,): the same picture, with the sides and the depths exchanged."""

        def chosen(track: Array, signs: Array | float) -> Array:
            track = track.copy()
            track[frames] = track[frames][:, _OPPOSITE] * signs
            return track

        world, picture = (chosen(points, 1 - 2 * _AWAY) for points in (self.world, self.picture))
        return View(world, chosen(self.confidence, 1), picture, self.place)


def _spread(points: Array, weights: Array) -> Array:
    """(T, 3) the weighted variance of each coordinate over the points."""
    points, shares = rotation.known(points), (weights / (weights.sum(1, keepdims=True) + 1e-9))[..., None]
    return (shares * (points - (shares * points).sum(1, keepdims=True)) ** 2).sum(1)
