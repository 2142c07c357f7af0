"""Named tracks of points, and statistics over them that hold with any points missing."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from . import filters, rotation
from .motion import Landmarks
from .roles import LIMB_JOINTS, SIDES, both
from .rotation import Array

STILL_HIPS = 0.0045
"""Hips that stray by fewer metres than this, along an axis, are held there. On a treadmill they sway further."""
AT_ORIGIN = 0.06
"""Hips that keep within so many metres of the origin are held there too, however much they jitter."""


class Tracks(dict[str, Array]):
    """(T, 3) for each part. One that is absent reads as never seen."""

    @classmethod
    def of(cls, parts: Iterable[str], positions: Array) -> Tracks:
        return cls(zip(parts, positions.swapaxes(0, 1), strict=True))

    @classmethod
    def sampled(cls, landmarks: Landmarks) -> Tracks:
        return cls.of(landmarks.roles, landmarks.positions[sample(len(landmarks))])

    def __missing__(self, part: str) -> Array:
        return np.full_like(next(iter(self.values())), np.nan)

    def first(self, *parts: str) -> Array:
        """The first of `parts` that is present."""
        return self[next((part for part in parts if part in self), "")]

    def middle(self, part: str) -> Array:
        return (self[f"left_{part}"] + self[f"right_{part}"]) / 2

    def across(self, part: str) -> Array:
        """From the right one to the left one."""
        return self[f"left_{part}"] - self[f"right_{part}"]

    def bone(self, side: str, start: str, end: str) -> Array:
        return self[f"{side}_{end}"] - self[f"{side}_{start}"]

    def among(self, *parts: str) -> Array:
        """In each frame, the first of `parts` that is seen. A pair stands for its middle, and then for either one."""
        middles = (self[part] if part in self else self.middle(part) for part in parts)
        if not np.isnan(first := next(middles)).any():
            return first
        return either(first, *middles, *(self[role] for part in parts for role in both(part) if role in self))

    def hips(self) -> Array:
        hips = self.among("hip", "pelvis", "spine")
        return hips if seen(hips).any() else 0.55 * self.among("knee") + 0.45 * self.shoulders()

    def shoulders(self) -> Array:
        return either(self.among("shoulder", "neck"), self.first("chest", "head", "nose"))

    def sideways(self) -> Array:
        """The direction to the points that are labelled left. Limbs can cross, so they count for little."""
        pairs = {"hip": 1, "shoulder": 1, "clavicle": 1, "ear": 0.5, "eye": 0.5}
        pairs |= dict.fromkeys(("elbow", "wrist", "knee", "ankle"), 0.1)
        return rotation.unit(np.sum([share * np.nan_to_num(self.across(part)) for part, share in pairs.items()], 0))


def sample(frames: int, most: int = 240) -> Array:
    """Frames spread over a take, on which to decide things. Uneven strides keep clear of a gait's period."""
    if frames <= most:
        return np.arange(frames)
    return ((np.arange(most) + np.arange(most) * 0.618 % 1) * (frames / most)).astype(int)


def seen(positions: Array) -> Array:
    """Which of (..., 3) are finite."""
    return np.isfinite(positions[..., 0] + positions[..., 1] + positions[..., 2])


def either(*tracks: Array) -> Array:
    """In each frame, the first of `tracks` that is seen."""
    result = tracks[0]
    for track in tracks[1:]:
        result = np.where(np.isnan(result), track, result)
    return result


def quantile(values: Array, share: float = 0.5) -> Array:
    """Along the first axis, leaving NaN out. Far quicker than `np.nanquantile`, and silent where all is NaN."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    ordered = np.sort(values, 0)
    if not np.isnan(ordered[-1]).any():
        return ordered[round(share * (len(values) - 1))]
    index = np.round(share * np.maximum((~np.isnan(values)).sum(0) - 1, 0)).astype(int)
    return np.take_along_axis(ordered, index[None], 0)[0]


def mean(values: Array) -> Array:
    """Along the first axis, leaving NaN out. NaN where all is."""
    count = (~np.isnan(values)).sum(0, dtype=values.dtype)
    return np.nansum(values, 0) / np.where(count, count, np.nan)


def leftward(tracks: Tracks) -> Array:
    """(T, 3) towards the body's left in right-handed axes, whatever the points' labels say, and longer where surer.

    Knees bend backwards, feet and noses point forwards, and elbows mostly bend forwards.
    """

    def bend(first: Array, second: Array) -> Array:
        return np.nan_to_num(rotation.cross(rotation.unit(first), rotation.unit(second)))

    shoulders = tracks.shoulders()
    total = bend(shoulders - tracks.hips(), tracks["nose"] - either(tracks.middle("ear"), shoulders)) * 0.6
    for side in SIDES:
        shin = tracks.bone(side, "knee", "ankle")
        foot = tracks.first(f"{side}_big_toe", f"{side}_toe") - tracks.first(f"{side}_heel", f"{side}_ankle")
        total += bend(tracks.bone(side, "hip", "knee"), shin) - 0.5 * bend(shin, foot)
        total -= 0.25 * bend(tracks.bone(side, "shoulder", "elbow"), tracks.bone(side, "elbow", "wrist"))
    return total


def held(track: Array) -> Array:
    """(T, C) with gaps crossed in straight lines and ends held. A track that is never seen stays NaN."""
    return track if np.isnan(track).any(1).all() else filters.bridged(track[:, None])[:, 0]


def filtered(values: Array, kernel: Array) -> Array:
    """(T, C) through a symmetric filter. The ends are continued at their own slope, so travel keeps its pace."""
    reach = len(kernel) // 2
    result, kernel = np.empty_like(values), kernel / kernel.sum()
    for column in range(values.shape[1]):
        padded = np.pad(values[:, column], reach, "reflect", reflect_type="odd")
        result[:, column] = np.convolve(padded, kernel, "valid")
    return result


_HIPS = [LIMB_JOINTS.index(role) for role in both("hip")]


def pinned_axes(tracks: Tracks, size: float) -> Array:
    """(3,) the axes along which the source holds the body's centre still, on a performer `size` times an adult."""
    strays = [quantile(rotation.length(foot - quantile(foot)), 0.9) for foot in (tracks[r] for r in both("ankle"))]
    stepping = np.fmax(*strays) > 3 * STILL_HIPS * size  # If not, the performer is simply standing still.
    held_axes, body = np.zeros(3, bool), quantile(np.stack([tracks[role] for role in LIMB_JOINTS], 1))
    heights = np.concatenate([body, -body], 1) / size
    if ((np.abs(heights[_HIPS].mean(0) - 0.12) < 0.08) & (np.fmin.reduce(heights) > -0.03)).any():
        return held_axes  # Hips that sit or lie on a floor at zero have every reason to be still.
    for centre in (tracks.hips(), *(tracks[role] for role in ("pelvis", "neck") if role in tracks)):
        if quantile(rotation.length(centre), 0.9) < AT_ORIGIN * size:
            return np.ones(3, bool)
        held_axes |= stepping & (quantile(np.abs(centre - quantile(centre)), 0.9) < STILL_HIPS * size)
    return held_axes
