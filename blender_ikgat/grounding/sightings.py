"""The paths of everyone whom one camera sees, on one floor. Weights are inverse variances, from validation takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Landmarks
from ..core.performance import Viewpoint
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.skeleton import UP
from ..core.tracks import Tracks
from . import floor, path
from .estimate import Sighting
from .path import HORIZONTAL, VERTICAL, Cue, Pace, Place

VELOCITY: Final = 1.0
"""Weight of the network's velocity."""
FOOTHOLD: Final = np.array([6.0, 6.0, 1.0])
"""Weight of a planted foot's staying where it is."""
PICTURE: Final = np.array([20.0, 0.8, 30.0])
"""Weight of the place in the picture, which shows sideways and upwards well, and distance badly."""
USUAL_DISTANCE, KNOWN_LENS = 4.0, 2.0
"""The metres from the camera at which distance has that weight, and the factor on it if the lens is known."""
WAIST_UP: Final = np.array([20.0, 0.1, 30.0])
"""Weight of the place in the picture with no legs in view, where a lean looks like a change of distance."""
HEIGHT: Final = 10.0
"""Weight of the network's height."""
FLOOR: Final = 100.0
"""Weight of the foot-on-floor term."""
FLOOR_SLOPE: Final = 0.042
"""The spread of places, in metres, at which the floor's slope in the picture is half believed."""
DOWN, DOWN_SECONDS = 0.5, 0.8
"""A body rests on its lowest point if its hips stay within so many metres of it for this long, or it is upside down."""
RECLINED: Final = 0.25
"""Greatest sine of a lying trunk's slope, and of the angle by which its front faces down."""
BACK, BENCH = 0.1, 0.25
"""Metres from a lying trunk's joints to the floor, and the least height of a back that lies on a bench instead."""
SCALE_PRIOR, LENS_PRIOR = 0.4, 0.5
"""The integral of the squared pace, in m²/s, at which the steps are half believed on the scale and on the lens."""
AFOOT: Final = 0.6
"""Share of the time on a planted foot from which the steps count in full. A skater's or a leaper's show no scale."""
MOST_UNLIKE: Final = 1.6
"""People who would differ in size by more than this factor stand on different levels."""
BUILD: Final = 0.07
"""Standard deviation of the logarithm of an adult's size."""
FOOTING: Final = 0.03
"""That of the floor's height under one person, in metres, as the picture shows it."""

_FROM_BLENDER: Final = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""From the axes of a Blender camera to ours."""

Seen = tuple[Landmarks, Sighting]


@dataclass(frozen=True)
class Walk:
    path: Array
    """(T, 3) of the middle of the hips."""
    size: float
    """The performer's over that of the others."""
    level: Array
    """(T, 3, 3) as in `Sighting`, but the same for everyone."""
    viewpoint: Viewpoint | None


def walks(everyone: Sequence[Seen]) -> list[Walk]:
    """The take is centred on the origin. After a cut, it goes on from where the main performer stood."""
    count, fps, main = len(everyone[0][0]), everyone[0][0].fps, everyone[0][1]
    paths, places, level = (
        np.zeros((len(everyone), count, 3)),
        np.zeros((len(everyone), count, 3)),
        np.zeros((count, 3, 3)),
    )
    sizes, focals = [], []
    for first, end in pairwise([0, *main.cuts, count]):
        shot = [(landmarks.cut(first, end), sighting[first:end]) for landmarks, sighting in everyone]
        up = sum((sighting.seen + 1e-6) @ sighting.level[:, 2] for _, sighting in shot)
        level[first:end] = rotation.between(np.asarray(up), UP)
        paths[:, first:end], places[:, first:end], size, lens = _shot(shot, level[first])
        if first:
            paths[:, first:end] += (paths[0, first - 1] - paths[0, first]) * HORIZONTAL
        sizes.append(size)
        focals.append(main.focal * lens)
    paths -= paths.mean((0, 1)) * HORIZONTAL
    found = []
    for own, place, size in zip(paths, places, np.mean(sizes, 0), strict=True):
        matrices = np.tile(np.eye(4), (count, 1, 1))
        matrices[:, :3, :3] = level @ main.turns @ _FROM_BLENDER
        for first, end in pairwise([0, *main.cuts, count]):
            matrices[first:end, :3, 3] = filters.blur_within(
                (own - place)[first:end], min(round(fps / 3), end - first - 1)
            )
        found.append(Walk(own, float(size), level, Viewpoint(matrices, focals[0]) if main.focal else None))
    return found


def _shot(everyone: Sequence[Seen], level: Array) -> tuple[Array, Array, Array, float]:
    """Each one's path, place from the camera and size, and the factor on the focal length."""
    count, fps = len(everyone[0][0]), everyone[0][0].fps
    sightings, steps = [sighting for _, sighting in everyone], [list(_steps(*each)) for each in everyone]
    heights, trust = np.array([_height(*each) for each in everyone]).swapaxes(0, 1)

    def fitted(person: int, *more: Cue) -> Array:
        on_floor = Place(heights[person, :, None], np.outer(trust[person], VERTICAL))
        return path.fit([*steps[person], on_floor, *more], count, fps)

    walked = np.array([fitted(person) for person in range(len(everyone))])
    if not sightings[0].focal:
        return walked, walked, np.ones(len(everyone)), 1.0
    places = np.array([sighting.place @ level.T for sighting in sightings])
    away = rotation.unit(level @ sightings[0].turns[:, :, 1].mean(0))
    scale, lens = _calibration(sightings, places, walked, away, fps)
    places = scale * (places + (lens - 1) * (places @ away)[..., None] * away)
    trusted = trust * [sighting.seen for sighting in sightings]
    sizes = _sizes(heights - places[..., 2], trusted * [sighting.legs for sighting in sightings])[:, None, None]
    in_room, paths = places + _camera_path(sightings, (walked - places) * sizes) / sizes, []
    for person, (sighting, place) in enumerate(zip(sightings, in_room, strict=True)):
        seen = np.column_stack([place[:, :2], _above_floor(place, heights[person], trusted[person] + 1e-6)])
        paths.append(fitted(person, Place(seen, _picture_weights(sighting))))
    return np.array(paths) * sizes, places * sizes, sizes.ravel(), lens


def _picture_weights(sighting: Sighting) -> Array:
    """(T, 3). Distance is judged by size, so its error grows with it."""
    whole = np.tile(PICTURE, (len(sighting.place), 1))
    whole[:, 1] *= (USUAL_DISTANCE / np.maximum(rotation.length(sighting.place), USUAL_DISTANCE / 2)) ** 2
    whole[:, 1] *= KNOWN_LENS if sighting.focal_known else 1
    return np.where(sighting.legs[:, None], whole, WAIST_UP) * sighting.seen[:, None]


def _camera_path(sightings: Sequence[Sighting], cameras: Array) -> Array:
    """(T, 3) while the camera travels, it goes where everyone's steps put it: `cameras` (N, T, 3)."""
    weights = np.array([each.seen[1:] & each.seen[:-1] for each in sightings])[..., None]
    travels = np.array([1 - each.still[1:] for each in sightings])[..., None]
    steps = (weights * travels * np.diff(cameras, axis=1)).sum(0) / np.maximum(weights.sum(0), 1)
    return np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0)


def _steps(landmarks: Landmarks, sighting: Sighting) -> Iterator[Cue]:
    unbroken = ~sighting.entries[1:, None]
    steps = (sighting.velocity[1:] + sighting.velocity[:-1]) / (2 * landmarks.fps)
    yield Pace(steps + np.outer(np.diff(sighting.ground), UP), VELOCITY * unbroken)
    for side, load in zip(SIDES, sighting.contacts.T**2, strict=True):
        weights = np.outer(load[1:] * load[:-1], FOOTHOLD) * unbroken
        yield Pace(-np.diff(landmarks[f"{side}_ankle"], axis=0), weights)


def _height(landmarks: Landmarks, sighting: Sighting) -> tuple[Array, Array]:
    """(T,) the hips' height above the floor, by the pose and by what rests on the floor, and its weight."""
    heights = floor.soles(landmarks, 1.0)
    lowest = np.fmin.reduce(heights, 1)
    tracks = Tracks.of(landmarks.roles, landmarks.positions)
    bearing = [*(heights[:, floor.foot_points(landmarks, side)].min(1) for side in SIDES), _bed(tracks, lowest)]
    upside_down = tracks.shoulders()[:, 2] < 0
    down = sighting.legs & ((-lowest < DOWN) | upside_down)
    down &= ~filters.brief(down, DOWN_SECONDS * landmarks.fps)
    loads = FLOOR * np.array([*sighting.contacts.T**2 * ~down, 2 * down])
    trust = HEIGHT + loads.sum(0)
    return sighting.ground + (HEIGHT * sighting.height - (loads * bearing).sum(0)) / trust, trust


def _bed(tracks: Tracks, lowest: Array) -> Array:
    """(T,) the floor under a body that is down: its `lowest` point, or its back if it lies on that or on its side."""
    trunk = rotation.unit(tracks.shoulders() - tracks.hips())
    facing = rotation.cross(rotation.unit(tracks.across("shoulder")), trunk)[:, 2]
    back = np.minimum(tracks.hips(), tracks.shoulders())[:, 2] - BACK
    reclines = filters.ease(2 - np.abs(trunk[:, 2]) / RECLINED) * filters.ease(2 + facing / RECLINED)
    return lowest + reclines * filters.ease(3 - 2 * (back - lowest) / BENCH) * np.maximum(back - lowest, 0)


def _calibration(
    sightings: Sequence[Sighting], places: Array, walked: Array, away: Array, fps: float
) -> tuple[float, float]:
    """The factors on the picture's scale and on its focal length at which it shows the travel that the steps do."""
    axes = rotation.unit(np.array([rotation.cross(away, UP), away * HORIZONTAL]))
    products, squares = np.zeros(2), np.zeros(2)
    for sighting, place, steps in zip(sightings, places, walked, strict=True):
        usable, afoot = (
            filters.blur(each, round(fps / 2))[1:, None]
            for each in (sighting.still * sighting.seen * sighting.legs, sighting.contacts.max(1))
        )
        weights = usable**4 * filters.ease(afoot / AFOOT)
        seen, stepped = (
            filters.blur(np.diff(each @ axes.T, axis=0) * ~sighting.entries[1:, None], round(fps)) * fps
            for each in (place, steps)
        )
        products += (weights * seen * stepped).sum(0) / fps
        squares += (weights * stepped**2).sum(0) / fps
    scale = (squares[0] + SCALE_PRIOR) / (products[0] + SCALE_PRIOR)
    lens = 1.0 if sightings[0].focal_known else (squares[1] + LENS_PRIOR) / (scale * products[1] + LENS_PRIOR)
    return float(np.clip(scale, 0.75, 1.35)), float(np.clip(lens, 0.6, 1.8))


def _sizes(cameras: Array, weights: Array) -> Array:
    """A larger person is further away than they look. `cameras` (N, T), its height above each one's floor, shows it."""
    above, known = (weights * cameras).sum(1) / (weights.sum(1) + 1e-9), weights.any(1)
    if known.sum() < 2 or above[known].min() * MOST_UNLIKE <= abs(above[known].max()):
        return np.ones(len(cameras))
    logs = np.log(np.where(known, above, 1))
    belief = BUILD**2 / (BUILD**2 + (FOOTING / above[known].mean()) ** 2)
    return np.exp(belief * known * (logs[known].mean() - logs))


def _above_floor(place: Array, height: Array, trust: Array) -> Array:
    """The hips' height by the picture, over the one plane that best agrees with `height`."""
    along = np.column_stack([np.ones(len(place)), place[:, :2] - place[:, :2].mean(0)])
    weighted = along.T * trust / trust.sum()
    plane = np.linalg.solve(weighted @ along + np.diag([0, 1, 1]) * FLOOR_SLOPE**2, weighted @ (place[:, 2] - height))
    return place[:, 2] - along @ plane
