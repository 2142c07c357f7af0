"""The true vertical of a take whose Z is roughly up.

Three things show it. Over time a standing body's weight is above its feet, planted feet lie in one level plane, and
their soles are flat. Each can mislead (a performer who leans, stairs, high heels), so they vote under a robust cost.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

import numpy as np

from ..core import proportions, rotation
from ..core.motion import Landmarks
from ..core.roles import SIDES, both
from ..core.rotation import Array, cross, dot, unit
from ..core.skeleton import UP
from ..core.tracks import Tracks, either, mean, quantile, sample
from . import contacts, floor, mass

MOST_TILT: Final = np.radians(62)
LEAST_TILT: Final = np.radians(1.5)
BALANCE_AHEAD, BALANCE_ASIDE = np.radians(3.5), np.radians(2)
"""Standard deviations of the mean line from the feet to the centre of mass, about the vertical."""
MOST_LEAN: Final = np.radians(18)
"""Largest tilt that counts as the performer's own lean on a floor at zero, unless the footfalls show it too."""
WALKING: Final = 1.8
"""Speed, in metres a second, above which a performer leans into the motion."""
WEIGHT_AHEAD: Final = 0.045
"""Distance of a standing adult's centre of mass ahead of the ankles, in metres."""
STANDING_REACH, STRAIGHT = 0.72, np.radians(25)
"""Least distance from hips to ankle of a standing adult, in metres, and largest angle between trunk and legs."""
LEAST_STANDING: Final = 0.1
"""Least share of standing frames for balance to be a cue."""
LEAST_PLANTED, FEWEST_PLANTED = 0.3, 12
"""Least share and number of frames with a still foot. With fewer, as in a run, the lower foot stands in."""
FOOTFALL: Final = 0.012
"""Standard deviation of a planted ankle's height, in metres."""
SOLE_PITCH: Final = np.radians(8)
"""Standard deviation of the pitch of the line from heel to toe."""
MARGIN, MARGIN_IF_BELIEVED = 1.2, 5.0
"""Least fall in cost for a tilt to be taken out: as a rule, and where the source's floor is at zero."""
VETO: Final = 3.0
"""Rise in the cost of posture at which a sloping floor is a real slope."""


class _Cue(NamedTuple):
    """A direction that should be level, and the standard deviation of its slope."""

    direction: Array
    deviation: float


def find(everyone: Sequence[Landmarks], travels: bool, believed: bool, insist: bool = False) -> Array | None:
    """The vertical, or None if the take is level as it is or does not show it.

    Footfalls count only if the source measures where the body `travels`. A `believed` source looks calibrated.
    """
    found = [_cues(landmarks, travels) for landmarks in everyone]
    posture, footfalls = [cue for own, _, _ in found for cue in own], [cue for _, own, _ in found for cue in own]
    cues, rough = [*footfalls, *posture], found[0][2]
    if not cues:
        return None
    up = UP
    for reach in (MOST_TILT, MOST_TILT / 15):
        steps = np.linspace(-reach, reach, 41)
        turns = np.stack([*np.meshgrid(steps, steps), np.zeros((41, 41))], -1).reshape(-1, 3)
        candidates = rotation.rotate(rotation.from_vector(turns[rotation.length(turns) <= reach]), up)
        up = candidates[_cost(cues, candidates, rough).argmin()]
    gain, balanced, shown = (
        _cost(some, UP, UP) - _cost(some, up, up) if some else 0.0 for some in (cues, posture, footfalls)
    )
    tilt = rotation.angle_between(up, UP)
    if believed:
        worth = gain > MARGIN_IF_BELIEVED and shown > -MARGIN and (shown > 2 * MARGIN_IF_BELIEVED or tilt > MOST_LEAN)
    else:
        worth = gain > MARGIN and tilt > LEAST_TILT
    return up if (worth and balanced > -VETO) or insist else None


def _cues(landmarks: Landmarks, travels: bool) -> tuple[list[_Cue], list[_Cue], Array]:
    """One person's cues from posture and from footfalls, and the vertical by their posture alone."""
    frames, size = sample(len(landmarks)), proportions.size(landmarks)
    tracks = Tracks.of(landmarks.roles, landmarks.positions[frames].astype(float) / size)
    legs = landmarks.observed & {*both("leg")}
    pace = _pace(landmarks, frames) / size
    posture = list(_balance(tracks, pace, len(landmarks) / landmarks.fps) if legs else _trunk(tracks))
    rough = unit(cross(posture[0].direction, posture[1].direction)) if posture else UP
    footfalls: list[_Cue] = []
    if travels and all(role in landmarks for role in both("ankle")):
        ankles = np.stack([tracks[role] for role in both("ankle")], 1)
        planted = np.stack([contacts.still(landmarks, side, size)[frames] for side in SIDES], 1)
        # Which foot is the lower depends on the vertical, and one who stoops gives a false one.
        trials = [list(_footfalls(ankles, planted, up)) for up in (rough, UP)]
        footfalls = max(trials, key=lambda cues: sum(1 / cue.deviation for cue in cues))
    flat_footed = (posture or footfalls) and pace < WALKING  # A runner lands on the toes.
    return [*posture, *(_soles(tracks, rough) if flat_footed else ())], footfalls, rough


def _cost(cues: list[_Cue], ups: Array, usual: Array) -> Array:
    """Student's t with three degrees of freedom. Where the cues leave a direction open, `usual` decides it."""
    errors = np.arcsin(np.clip(ups @ np.array([cue.direction for cue in cues]).T, -1, 1))
    return 2 * np.log1p((errors / [cue.deviation for cue in cues]) ** 2 / 3).sum(-1) + 0.5 * (1 - ups @ usual)


def _square_to(up: Array, lefts: Array, ahead: float, aside: float) -> Iterator[_Cue]:
    """Two cues which say that `up` is the vertical. A performer who turns about evens their two deviations out."""
    left = np.nan_to_num(mean(lefts))
    facing, left = float(rotation.length(left)), unit(rotation.reject(left + 1e-6 * rotation.perpendicular(up), up))
    yield _Cue(left, aside)
    yield _Cue(cross(up, left), aside + facing * (ahead - aside))


def _pace(landmarks: Landmarks, frames: Array) -> float:
    """How fast the feet pass the hips in the brisker part of the take, in metres a second."""
    now, later = (
        Tracks.of(landmarks.roles, landmarks.positions[(frames + step).clip(max=len(landmarks) - 1)]) for step in (0, 2)
    )
    strides = [each.across("ankle") for each in (now, later)]
    return float(np.nan_to_num(quantile(rotation.length(strides[1] - strides[0]), 0.75))) * landmarks.fps / 4


def _balance(tracks: Tracks, pace: float, seconds: float) -> Iterator[_Cue]:
    hips, lefts = tracks.hips(), unit(tracks.across("hip"))
    ankles = np.stack([tracks[role] for role in both("ankle")], 1)
    line = unit(hips - tracks.middle("ankle"))
    standing = (rotation.length(hips[:, None] - ankles).max(1) > STANDING_REACH) & (line[:, 2] > np.cos(MOST_TILT))
    standing &= rotation.angle_between(tracks.shoulders() - hips, line) < STRAIGHT
    if standing.mean() >= LEAST_STANDING:
        up, ankles = unit(quantile(line[standing])), ankles[standing]
        lifted = ankles @ up - (ankles @ up).min(1, keepdims=True)
        load = np.exp(-((lifted / 0.15) ** 2))[..., None]
        stance = mass.centre(tracks)[standing] - (load * ankles).sum(1) / load.sum(1)
        stance -= WEIGHT_AHEAD * np.nan_to_num(unit(cross(lefts[standing], up)))
        haste = max(1, pace / WALKING) ** 3
        # One who starts, stops or turns leans by their mean acceleration over gravity.
        lean = pace / (mass.GRAVITY * max(seconds * standing.mean(), 1))
        ahead, aside = np.hypot(haste * np.array([BALANCE_AHEAD, BALANCE_ASIDE]), lean * (haste > 1))
        yield from _square_to(unit(mean(stance)), lefts[standing], ahead, aside)


def _trunk(tracks: Tracks) -> Iterator[_Cue]:
    """With no legs, all there is to go by is that people mostly hold their trunk upright."""
    line = mean(unit(tracks.shoulders() - tracks.hips()))
    if line[2] > np.cos(MOST_TILT):
        yield from _square_to(unit(line), unit(tracks.across("shoulder")), 3 * BALANCE_AHEAD, 2 * BALANCE_ASIDE)


def _footfalls(ankles: Array, planted: Array, up: Array) -> Iterator[_Cue]:
    """The two directions in which the `ankles` (T, 2, 3) of planted feet spread."""
    heights = ankles @ up
    if planted.any(1).sum() < max(LEAST_PLANTED * len(ankles), FEWEST_PLANTED):
        planted = heights == heights.min(1, keepdims=True)
    spots = ankles[planted & (heights < heights.min(1, keepdims=True) + 2 * floor.FOOT["ankle"])]
    if len(spots) < 4:
        return
    across = rotation.perpendicular(up)
    axes, weights = np.array([across, cross(up, across)]), np.ones(len(spots))
    for _ in range(5):  # Heels that rise, and feet that rest on something, are weighted out.
        offsets = spots - np.average(spots, 0, weights)
        flat = offsets @ axes.T
        scatter = (flat.T * weights) @ flat / weights.sum()
        slope = np.linalg.solve(scatter + FOOTFALL**2 * np.eye(2), (flat.T * weights) @ (offsets @ up) / weights.sum())
        residuals = offsets @ up - flat @ slope
        weights = 1 / (1 + (residuals / FOOTFALL) ** 2)
    deviation = max(FOOTFALL, 1.5 * float(np.median(np.abs(residuals))))
    spreads, directions = np.linalg.eigh(scatter)
    for spread, direction in zip(np.sqrt(np.maximum(spreads, 1e-12)), directions.T, strict=True):
        if spread > 4 * deviation:
            yield _Cue(unit(direction @ axes + (direction @ slope) * up), deviation / spread)


def _soles(tracks: Tracks, up: Array) -> Iterator[_Cue]:
    heels = np.stack([tracks[role] for role in both("heel")], 1)
    toes = np.stack([either(tracks[f"{side}_big_toe"], tracks[f"{side}_toe"]) for side in SIDES], 1)
    soles = unit(toes - heels)[np.arange(len(heels)), np.nan_to_num(dot(heels, up)).argmin(1)]
    if rotation.length(usual := quantile(soles)) > 0.8:  # The performer faces one way.
        yield _Cue(unit(usual), SOLE_PITCH)
