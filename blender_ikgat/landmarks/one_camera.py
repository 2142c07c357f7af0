"""One camera's estimate of a body: how it is told from a measurement, and which way up it is.

An estimate has no travel of its own, and its bones slowly change length as the tracker misjudges their depth. A
camera's axes are x right, y down and z away, unless the picture or a script has turned them.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

import numpy as np

from ..core import proportions, rotation
from ..core.roles import LIMB_JOINTS, SIDES, both
from ..core.rotation import Array
from ..core.tracks import Tracks, mean, quantile
from .settings import AXES
from .up_axis import DIRECTIONS, ranked

LEAST_WOBBLE: Final = 0.014
"""Least slow change of an estimated bone's length, as a share of it. It is halved for MediaPipe's layout."""
FEWEST_FRAMES: Final = 12
"""Least number of frames in which wobble can be measured."""
SURE: Final = 0.5
"""Least confidence of a point that counts towards wobble."""
UP_PRIOR: Final = np.array([-4.5, -4.5, -2.5, 0, -2.8, -10])
"""Log odds of each of `AXES` being up in a camera's estimate."""
UP_WEIGHTS: Final = np.array([3.0, 2.2, 1.5, 2.2])
"""Log odds gained by an axis along which the trunk, the thighs, the shins and the upper arms rise."""
_MEDIAPIPE: Final = both("thumb3", "index1", "pinky1", "ear")
_BONES: Final = [f"{side}_{end}" for ends in (("elbow", "wrist"), ("knee", "ankle")) for side in SIDES for end in ends]


def is_mediapipe(roles: Collection[str]) -> bool:
    return all(role in roles for role in _MEDIAPIPE) and "chest" not in roles


def is_lifters(roles: Collection[str], up: str) -> bool:
    """Whether trackers with one camera give this layout. Depth cameras and body models have palms, toes or collars."""
    if any(role in roles for role in both("palm", "toe", "clavicle")):
        return False
    human36m = all(role in roles for role in ("pelvis", "chest", "neck")) and "left_ear" not in roles
    return is_mediapipe(roles) or human36m or up == "-y"


def wobbles(now: Tracks, following: Tracks, confidence: dict[str, Array], allowed: float = 0.0) -> bool:
    """From a sample of frames and the frames after those. Only bones that the tracker is sure of count."""
    scored = any(np.ptp(track) > 0.01 for track in confidence.values())  # The tracker's own visibility came along.
    if len(now.hips()) < FEWEST_FRAMES or (scored and is_mediapipe(now)):
        return is_mediapipe(now)
    return wobble(now, following, confidence) > LEAST_WOBBLE / (1 + is_mediapipe(now)) + allowed


def wobble(now: Tracks, following: Tracks, confidence: dict[str, Array]) -> float:
    """The change of bone lengths that neighbouring frames share, which leaves jitter out."""
    sure = np.stack([confidence.get(end, np.ones(len(now.hips()))) >= SURE for end in _BONES], 1)
    first, second = (proportions.stretch(tracks).clip(-0.15, 0.15) for tracks in (now, following))
    shared = np.where(sure | (sure.mean() < 0.1), first * second, np.nan).ravel()
    chance = 3 * np.sqrt(mean(shared**2) / max(np.isfinite(shared).sum(), 1))
    return float(np.sqrt(np.fmax(mean(shared) - chance, 0)))


def picture_axes(world: Tracks, image: Tracks) -> tuple[Array, float]:
    """(3, 3) from the axes of world landmarks to those of their image landmarks, and the picture's aspect."""
    ours, theirs = (_about_hips(tracks) for tracks in (world, image))
    ours, theirs = (np.nan_to_num(each[np.isfinite(ours[:, 0] + theirs[:, 0])]) for each in (ours, theirs))
    slopes = np.linalg.lstsq(ours, theirs, rcond=None)[0].T
    across = int(np.abs(slopes[0]).argmax())
    down = max({0, 1, 2} - {across}, key=lambda axis: abs(slopes[1, axis]))
    right, below = (np.eye(3)[axis] * np.sign(slopes[row, axis]) for row, axis in enumerate((across, down)))
    away = rotation.cross(right, below)
    if not away.any():
        return np.eye(3), 1.0
    backwards = np.sum(ours @ away * theirs[:, 2]) < 0
    return np.array([right, below, -away if backwards else away]), abs(slopes[1, down] / slopes[0, across])


def _about_hips(tracks: Tracks) -> Array:
    return np.concatenate([tracks[role] - tracks.hips() for role in LIMB_JOINTS])


def up_axes(tracks: Tracks, image: Tracks | None) -> list[tuple[str, float]]:
    """Each of the camera's axes with the probability that it points up, the likeliest first."""
    hips, shoulders, knees = tracks.hips(), tracks.shoulders(), tracks.middle("knee")
    lines = [shoulders - hips, hips - knees, knees - tracks.middle("ankle"), shoulders - tracks.middle("elbow")]
    rising = np.array([mean(rotation.unit(line)) for line in lines])
    scores = UP_PRIOR + DIRECTIONS @ (UP_WEIGHTS @ np.where(np.isnan(rising), rising[0], rising))
    if image is not None:  # Up lies in the picture.
        scores[4:] = -np.inf
    if not _stands_sideways(tracks, image):
        scores[:2] = np.minimum(scores[:2], scores[AXES.index("-y")] - 1)
    return ranked(np.nan_to_num(scores, neginf=-99))


def _stands_sideways(tracks: Tracks, image: Tracks | None) -> bool:
    """Whether a body that is along x throughout stands in a picture that is on its side, and does not lie.

    One who stands turns, crosses the picture, or faces the camera with both arms hanging.
    """
    trunk, across = rotation.unit(tracks.shoulders() - tracks.hips()), mean(rotation.unit(tracks.across("hip")))
    along = np.sign(mean(trunk[:, 0]))
    if not quantile(along * trunk[:, 0], 0.1) > 0.3:
        return False
    arms = min(float(along * mean(rotation.unit(tracks.bone(side, "elbow", "shoulder")))[0]) for side in SIDES)
    crosses = False
    if image is not None:
        heights, length = image.hips()[:, 1], quantile(rotation.length((image.shoulders() - image.hips())[:, :2]))
        crosses = bool(quantile(heights, 0.95) - quantile(heights, 0.05) > length)
    return bool(crosses or rotation.length(across) < 0.9 or (arms > 0.7 and abs(across[1]) > 0.7))


def levelled(up: str, mirrored: bool, pictured: bool) -> Array:
    """(3, 3) from a camera's axes to Blender's front view, with `up` along Z. `pictured` points keep their depth."""
    z = DIRECTIONS[AXES.index(up)]
    if up[1] == "z" or (up == "+y" and not mirrored and not pictured):  # A script turned the points about x.
        x = np.eye(3)[0]
        return np.array([x, rotation.cross(z, x) * (-1 if mirrored else 1), z])
    away = np.eye(3)[2]
    return np.array([rotation.cross(away, z) * (-1 if mirrored else 1), away, z])
