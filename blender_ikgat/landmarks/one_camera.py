"""One camera's estimate of a body: how it is told from a measurement, and which way up it is.

An estimate has no travel of its own, and its bones slowly change length as the tracker misjudges their depth. A
camera's axes are x right, y down and z away, unless the picture or a script has turned them.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import permutations, product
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
UP_PRIOR: Final = np.array([-4.5, -4.5, -3.2, 0, -2.8, -10])
"""Log odds of each of `AXES` being up in a camera's estimate."""
UP_WEIGHTS: Final = np.array([3.0, 2.2, 1.5, 2.2])
"""Log odds gained by an axis along which the trunk, the thighs, the shins and the upper arms rise."""
OWN_AXES: Final = 0.5
"""Margin, in summed correlation with the image landmarks, by which other axes must beat the camera's own."""
SURELY_TURNED: Final = 0.9
"""Least probability at which a picture is taken to be on its side or upside down."""
STANDING: Final = 0.6
"""Least cosine between up and the trunk, thighs and shins of one who stands, in four frames of five."""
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
    spreads = np.linalg.norm(theirs, axis=0), np.linalg.norm(ours, axis=0)
    correlations = theirs.T @ ours / (np.outer(*spreads) + 1e-12)

    def score(axes: Array) -> float:
        return float((axes * correlations).sum() + OWN_AXES * (np.trace(axes) == 3) + 0.01 * np.linalg.det(axes))

    best = max(
        (np.diag(signs) @ order for order in permutations(np.eye(3)) for signs in product((1, -1), repeat=3)), key=score
    )
    across, down, _ = spreads[0] / (np.abs(best) @ spreads[1] + 1e-12)
    return best, float(down / across) if across else 1.0


def _about_hips(tracks: Tracks) -> Array:
    return np.concatenate([tracks[role] - tracks.hips() for role in LIMB_JOINTS])


def up_axes(tracks: Tracks, image: Tracks | None) -> list[tuple[str, float]]:
    """Each of the camera's axes with the probability that it points up, the one to use first."""
    hips, shoulders, knees = tracks.hips(), tracks.shoulders(), tracks.middle("knee")
    lines = [shoulders - hips, hips - knees, knees - tracks.middle("ankle"), shoulders - tracks.middle("elbow")]
    rising = np.array([mean(rotation.unit(line)) for line in lines])
    scores = UP_PRIOR + DIRECTIONS @ (UP_WEIGHTS @ np.where(np.isnan(rising), rising[0], rising))
    if image is not None:  # Up lies in the picture.
        scores[4:] = -np.inf
    scores[AXES.index("-y")] = np.fmax(scores[AXES.index("-y")], 0)  # Any pose can be filmed, a handstand too.
    for index, direction in enumerate(DIRECTIONS[:2]):  # People crawl and lie far more often than a video is turned.
        straight = all(quantile(rotation.unit(line) @ direction, 0.2) > STANDING for line in lines[:3])
        if not (straight and _stands(tracks, image, direction)):
            scores[index] = -np.inf
    found = ranked(np.nan_to_num(scores, neginf=-99))
    turned = found[0][0][1] == "x" or image is not None
    return sorted(found, key=lambda each: each[0] != "-y") if turned and found[0][1] < SURELY_TURNED else found


def _stands(tracks: Tracks, image: Tracks | None, up: Array) -> bool:
    """Whether a straight body that is across the picture stands along `up`, and does not lie.

    One who stands turns, crosses the picture, or faces the camera with both arms hanging.
    """
    across = mean(rotation.unit(tracks.across("hip")))
    arms = min(float(mean(rotation.unit(tracks.bone(side, "elbow", "shoulder"))) @ up) for side in SIDES)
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
