"""Points that are places in a picture, with a depth that counts from the hips: back into metres.

The picture's aspect and the depth's scale are those at which the bones best keep a person's proportions. How large the
body is in each frame then tells how far away it is.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from ..core import filters, proportions, rotation
from ..core.lens import DEPTH_GAIN, Lens
from ..core.roles import LIMB_JOINTS, SIDES
from ..core.rotation import Array
from ..core.tracks import Tracks, held, mean, quantile
from .one_camera import is_mediapipe

USUAL_ASPECTS: Final = np.array([16 / 9, 4 / 3, 1, 3 / 4, 9 / 16])
RARITY: Final = np.array([0, 0.5, 1.5, 1.5, 0.3])
"""Negative log prior of each of `USUAL_ASPECTS`."""
FEWEST_PIXELS: Final = 8
"""Least spread of a body's points for them to be pixels."""
FLAT_HIPS: Final = 0.02
"""Tolerance on the hips' depth being zero, as a share of the body's range of depth."""
HELD: Final = 0.04
"""Hips that move by less than this share of what both feet do are held in place, which no picture's are."""
BUILD: Final = 0.09
"""Standard deviation of the log of a bone's length among people of one height."""
DISTANCE_SECONDS: Final = 0.25
"""Radius over which the performer's distance is smoothed."""
UNEVENNESS: Final = 0.012
"""Tolerance on the change of a bone's length that comes from guessing the lens, as a share of it."""
_USUAL: Final = np.array([*np.repeat(list(proportions.LIMB_BONES.values()), 2), proportions.ADULT_TRUNK, 0.35])
"""The lengths of `_bones` in an adult."""


@dataclass(frozen=True)
class Picture:
    centre: Array
    """(2,) in the source's own numbers, as `size` is."""
    size: Array
    """(2,) width and height."""
    aspect: float
    """Width over height."""
    depth: float
    """From the source's depth to shares of the width, at the performer's usual distance."""
    metric: bool
    """Whether the depth is in metres, and so does not grow as the performer comes near."""

    def shares(self, positions: Array) -> Array:
        """(..., 2) from the picture's top left."""
        return 0.5 + (positions[..., :2] - self.centre) / self.size

    def image(self, positions: Array) -> Array:
        """`positions` (T, L, 3) as `Landmarks.image`."""
        return np.dstack([self.shares(positions), positions[..., 2] * self.depth * DEPTH_GAIN]).astype(np.float32)

    def flat(self, positions: Array) -> Array:
        """In shares of the width, along all three axes."""
        return (positions - (*self.centre, 0)) * (1 / self.size[0], 1 / self.size[1] / self.aspect, self.depth)

    def centred(self, tracks: Tracks) -> Tracks:
        """As a tracker's world landmarks are: about the hips and of one size, with the perspective left in."""
        flat = Tracks({part: self.flat(track) for part, track in tracks.items()})
        hips, scale = flat.hips(), proportions.ADULT_LEG / proportions.leg_length(flat) / _growth(flat, 5)
        return Tracks({part: (track - hips) * scale for part, track in flat.items()})

    def unprojected(self, tracks: Tracks, fps: float) -> Tracks:
        """In the camera's space, at an adult's size."""
        lens, flat = Lens(self.aspect), Tracks({part: self.flat(track) for part, track in tracks.items()})
        width = lens.spans[0]
        rays = {part: lens.rays(self.shares(track))[:, [0, 2, 1]] * (1, -1, 1) for part, track in tracks.items()}
        usual = proportions.ADULT_LEG / proportions.leg_length(flat) / width
        distance = np.full((len(flat.hips()), 1), usual)
        for _ in range(4):
            gain = (usual if self.metric else distance) * width
            found = Tracks({part: rays[part] * (distance + track[:, 2:] * gain) for part, track in flat.items()})
            distance = distance / _growth(found, round(DISTANCE_SECONDS * fps))
        return found


def find(positions: Array) -> Picture | None:
    """A first guess, from a sample (T, N, 3) of all of a source's points, if they could be a picture's."""
    flat = positions.reshape(-1, 3)
    middle, spread = (
        quantile(flat),
        quantile(quantile(np.abs(positions - quantile(positions.swapaxes(0, 1))[:, None]).swapaxes(0, 1), 0.9)),
    )
    if not abs(middle[2]) < 4 * spread[2] or not (spread > 0).all():
        return None
    if (np.abs(middle[:2] - (0.5, 0.7)) < (0.45, 0.7)).all() and spread[0] < 0.8:
        return Picture(np.full(2, 0.5), np.ones(2), 1.0, 1.0, False)
    pixels = (middle[:2] > spread[:2] * (0.5, -1)).all() and spread[:2].max() >= FEWEST_PIXELS
    if not pixels and not (quantile(np.abs(positions[..., 2]), 0.9) < 3 * FLAT_HIPS * spread[2]).any():
        return None  # Any other numbers, such as a lifter's from -1 to 1, show by a point whose depth is always zero.
    width, metric = float(6 * spread[:2].max()), bool(spread[:2].max() > 20 * spread[2])
    return Picture(middle[:2], np.full(2, width), 1.0, (width / 7.5 if metric else 1) / width, metric)


def trials(picture: Picture) -> list[Picture]:
    """Aspects and depth scales at which to look for a layout. At a wrong one, the points fit none."""
    gains = (1, 1 / DEPTH_GAIN)
    return [replace(picture, aspect=a, depth=picture.depth * g) for g in gains for a in (1.0, *USUAL_ASPECTS[[0, 4]])]


def fitted(picture: Picture, tracks: Tracks) -> Picture | None:
    """With aspect and depth fitted to a sample of the body. None if the body is not placed as in a picture."""
    hips, depths = tracks.hips(), np.concatenate([track[:, 2] for track in tracks.values()])
    flat = Tracks({part: picture.flat(track) for part, track in tracks.items()})
    centred = quantile(rotation.length(hips)) < 0.2 * quantile(rotation.length(tracks.shoulders() - hips))
    sway, *steps = (
        quantile(rotation.length(track - quantile(track)), 0.9)
        for track in (hips, tracks["left_ankle"], tracks["right_ankle"])
    )
    centred |= sway < HELD * np.minimum(*steps)
    upright = mean(rotation.unit((flat.shoulders() - flat.hips())[:, :2]))[1] < -0.3
    usual = upright or is_mediapipe(tracks)  # A measurement in metres or millimetres may look like a picture otherwise.
    if centred or not usual or not quantile(np.abs(hips[:, 2]), 0.9) < FLAT_HIPS * quantile(np.abs(depths), 0.95) * 2:
        return None
    few = Tracks({role: tracks[role][:: len(hips) // 50 + 1] for role in LIMB_JOINTS})
    gains, found = np.geomspace(0.2, 2.5, 20), []
    for first, rarity in _candidates(picture, quantile(hips)):
        guess = first
        bones = _bones(Tracks({role: guess.flat(track) for role, track in few.items()}))
        rough = min(gains, key=lambda gain: _oddness(bones * (1, 1, gain)))  # With the perspective left out.
        for gain in rough * np.geomspace(0.75, 1.33, 7):
            guess = replace(guess, depth=float(first.depth * gain))
            found.append((_oddness(_bones(guess.unprojected(few, 0))) + rarity, guess))
    return min(found, key=lambda each: each[0])[1]


def _candidates(picture: Picture, hips: Array) -> list[tuple[Picture, float]]:
    """Shares of a picture leave its aspect open. Pixels leave its lens open, and are taken to be centred on `hips`."""
    if picture.size[0] == 1:
        return [(replace(picture, aspect=float(a)), odds) for a, odds in zip(USUAL_ASPECTS, RARITY, strict=True)]
    return [
        (replace(picture, centre=hips[:2], size=picture.size * k, depth=picture.depth / k), 0) for k in (1, 1.5, 2.2)
    ]


def _oddness(bones: Array) -> float:
    """How unlike a person's these `_bones` (T, B, 3) are: in how their lengths change, and in their proportions."""
    odd = np.log(rotation.length(bones) / _USUAL + 1e-9)
    odd -= mean(odd.T)[:, None]
    build = mean(odd)
    return float(len(_USUAL) * np.log(mean(np.abs(odd - build).ravel()) + 0.004) + np.nansum(build**2) / (6 * BUILD**2))


def _bones(tracks: Tracks) -> Array:
    """(T, B, 3) the lines whose lengths hold."""
    limbs = [tracks.bone(side, *ends) for ends in proportions.LIMB_BONES for side in SIDES]
    return np.stack([*limbs, tracks.shoulders() - tracks.hips(), tracks.across("shoulder")], 1)


def _growth(tracks: Tracks, radius: int) -> Array:
    """(T, 1) the body's size over its usual one."""
    lengths = rotation.length(_bones(tracks))
    usual = np.where(np.isnan(lengths), np.nan, quantile(lengths))
    growth = np.nansum(lengths, 1) / np.where(np.isnan(usual).all(1), np.nan, np.nansum(usual, 1))
    return filters.blur(np.nan_to_num(held(growth[:, None]), nan=1), radius)
