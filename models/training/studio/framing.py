"""Where the camera stands."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import FORWARD, UP

from .performing import wander

SIZES: Final = ((1280, 720), (1280, 720), (960, 720), (720, 1280))
FIELD_OF_VIEW: Final = np.radians([42, 88])
HANDHELD: Final = 0.1
"""The share of takes in which the camera shakes."""
_DISTANCES: Final = 0.6 * 1.06 ** np.arange(62)


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    focal: float
    """In pixels."""
    place: Array
    axes: Array
    """(3, 3) or (T, 3, 3), whose rows point right, away and up."""

    def project(self, points: Array, frame: int | slice = slice(None)) -> tuple[Array, Array]:
        """Points (..., N, 3) in the picture, as x + iy in pixels from its top left, and their depths."""
        axes = self.axes[frame] if self.axes.ndim == 3 else self.axes
        right, away, up = np.moveaxis((points - self.place) @ rotation.inverse(axes), -1, 0)
        return complex(*self.size) / 2 + self.focal * (right - 1j * up) / np.maximum(away, 0.1), away


def set_up(pose: Pose, desk: bool, random: np.random.Generator) -> Camera:
    """A camera, mostly in front, that keeps in view the body, or all but its feet, or at a desk its head and chest."""
    size = SIZES[random.integers(len(SIZES))]
    focal = max(size) / 2 / np.tan(random.uniform(*FIELD_OF_VIEW) / 2)
    aside = random.normal(0, 0.25 if desk else 0.52) if desk or random.random() < 0.6 else random.uniform(0, 2 * np.pi)
    front = rotation.about(UP, rotation.heading(pose.turns[:, pose.body.index("chest")].mean(0)) + aside) @ FORWARD
    shown = _shown(pose, desk, random)
    centre, usual = (shown.min(0) + shown.max(0)) / 2, desk or random.random() < 0.8
    height = centre[2] + random.uniform(-0.3, 0.3) if desk else random.uniform(*((0.6, 1.9) if usual else (0.1, 3.2)))
    margin = random.uniform(*((0, 0.14) if desk or random.random() < 0.8 else (0.1, 0.3)))
    askew = rotation.from_vector(random.normal(0, np.radians([2, 1.3, 3])))
    shake = np.radians(random.random()) * (random.random() < HANDHELD) * wander(len(pose), 0.7, (3,), random)
    for distance in _DISTANCES:
        place = centre * (1, 1, 0) + distance * front + height * UP
        axes = askew @ rotation.frame(rotation.cross(centre - place, UP), centre - place).T
        spots = Camera(size, focal, place, axes).project(shown)[0]
        furthest = np.abs(np.stack([spots.real, spots.imag], 1) / size - 0.5).max()
        if furthest < 0.5 - margin and axes[1, 2] > -0.65:
            break
    return Camera(size, focal, place, rotation.from_vector(shake) @ axes)


def _shown(pose: Pose, desk: bool, random: np.random.Generator) -> Array:
    """(N, 3) the points that must be in the picture."""
    body, joints = pose.body, pose.positions()
    if desk:
        kept = np.isin(
            body.roles, ("chest", *both("upper_arm"), *("hips", *both("forearm")) * (random.random() < 0.35))
        )
    else:
        kept = ~np.isin(body.roles, both("foot", "toe")) | (random.random() > 0.08)
    crown = joints[:, body.index("head")] + 0.2 * pose.turns[:, body.index("head")] @ UP
    return np.concatenate([joints[:, kept].reshape(-1, 3), crown])
