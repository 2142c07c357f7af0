"""Cues to the path of a source that is centred on the hips: its feet give the pace, and its leaps the flight."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core import filters, rotation
from ..core.motion import Landmarks
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.tracks import Tracks, held, pinned_axes, quantile
from . import floor, mass
from .path import HORIZONTAL, VERTICAL, Cue, Pace, Place

BEARING: Final = {"knee": 1.0, "wrist": 1.0, "elbow": 1.0, "hip": 12.0, "shoulder": 6.0}
"""Besides the feet, the joints that bear one who kneels, crawls, sits or lies, each with its load beside a foot's."""
SUPPORT: Final = 0.045
"""Height scale, in metres, of the exponential by which a raised foot's share of the load falls."""
SLIP: Final = 0.6
"""Difference from the body's pace, in metres a second, at which a supporting point's weight halves."""
ROLLING: Final = 5.0
"""Preference for the points that imply a faster pace, as an exponent: a landing or rolling foot understates it."""
PACE_SECONDS: Final = (0.4, 0.25, 0.15, 0.1, 0.04)
"""Smoothing time of the pace in each pass, from coarse to fine."""
LEAP_SPEED, LONGEST_FLIGHT = 0.3, 1.1
"""Least vertical speed of a take-off or landing, in metres a second, and the longest flight, in seconds."""
PUSH_OFF: Final = 0.6
"""Speed along the floor, in metres a second, below which a flight is straight up: a rolling foot feigns as much."""
STRIDE_SECONDS: Final = 0.4
RUNNING: Final = (1.6, 2.2)
"""Between these speeds of the feet, in metres a second, a walk becomes a run."""
ANKLES_SHARE: Final = 0.8
"""Take-off speed that the ankles add in a hard jump, relative to the legs'. It is assumed where no toe is tracked."""
UNDERSTATED: Final = 1.35
"""Greatest ratio of the true take-off speed to the one that sampled joints show. The flight's time gives the rest."""
FALLING: Final = 0.45 * mass.GRAVITY
"""Least mean downward acceleration, from push-off to landing, for a leap to count as a flight."""


class Pinned(Enum):
    """How a source holds the hips."""

    NOT = auto()
    IN_PLACE = auto()
    """On one spot of the floor, but at their true height."""
    WHOLLY = auto()


def pinned(landmarks: Landmarks, size: float, keyed: bool = False) -> Pinned:
    axes = pinned_axes(Tracks.sampled(landmarks), size)
    if axes.all():
        return Pinned.WHOLLY
    if not axes[:2].all() or keyed:  # A clip that walks on the spot is meant to.
        return Pinned.NOT
    return Pinned.WHOLLY if np.ptp(floor.support(landmarks, size)) < 0.1 * size else Pinned.IN_PLACE


def cues(landmarks: Landmarks, size: float, depth: bool) -> Iterator[Cue]:
    """To the shift of `landmarks` that stand on the floor in every frame. `depth` is that of `Trust`."""
    points = [point for side in SIDES for point in floor.foot_points(landmarks, side)]
    if len(landmarks) < 3 or not np.isfinite(landmarks.positions[:, points]).any():
        return
    weight = np.nan_to_num(held(mass.centre(Tracks.of(landmarks.roles, landmarks.positions)))).astype(float)
    toes = any(landmarks.roles[point].endswith("toe") for point in points)
    flight = _jumps(weight[:, 2], landmarks.fps, size, toes)
    feet, heights = len(points), floor.soles(landmarks, size)
    borne = np.array([BEARING.get(role.partition("_")[2], 0.0) for role in landmarks.roles])
    points += np.flatnonzero((borne > 0) & (heights < 4 * SUPPORT * size).any(0)).tolist()
    above = heights[:, points]
    # Trackers differ on where the points of a foot sit.
    above[:, :feet] -= np.nan_to_num(np.minimum(quantile(above[:, :feet], 0.1), 0.1 * size))
    steps = np.diff(weight[:, None, :2] - landmarks.positions[:, points, :2], axis=0)
    flight += _running(steps[:, :feet], landmarks.fps, size) * (_strides(weight[:, 2], landmarks.fps) - flight)
    lifted = np.maximum(above[1:] + above[:-1], 0) / 2 + (flight[1:] + flight[:-1])[:, None] / 2
    low = np.nan_to_num(np.exp(-np.minimum(lifted / (SUPPORT * size), 60)) + 0 * steps[..., 0])
    afoot = filters.blur(low[:, feet:].sum(1, keepdims=True), round(STRIDE_SECONDS * landmarks.fps)) < 0.05
    low[:, feet:] *= borne[points[feet:]]
    steps, loads = np.nan_to_num(steps), low
    rolling = ROLLING * depth * afoot  # Off for cameras: depth noise inflates speed.
    for seconds in PACE_SECONDS:
        total = loads.sum(1, keepdims=True) + 1e-9
        wanted = np.einsum("tp,tpi->ti", loads, steps) / total
        # With no foot down the body keeps its momentum. If that goes on, as when it lies or hangs, it comes to rest.
        trust = np.minimum(total, 1)
        pace = filters.fit_curve(wanted * trust / (trust + 1e-4), trust + 1e-4, (seconds * landmarks.fps) ** 2)
        # A swinging foot can skim the floor. It gives itself away by not moving as the support does.
        # A foot that lands or rolls is still going forwards, so the points that imply a faster pace count for more.
        off = (steps - pace[:, None]) * landmarks.fps / (SLIP * size)
        ahead = rotation.dot(
            off, pace[:, None] / (rotation.length(pace)[:, None, None] + 1.5 * SLIP * size / landmarks.fps)
        )
        loads = low * np.exp(rolling * ahead.clip(-3, 2)) / (1 + rotation.length(off) ** 4)
    in_flight = filters.blur((flight[1:, None] > 0) * 1.0, round(0.1 * landmarks.fps)) > 1e-6
    pace *= 1 - in_flight / (1 + (rotation.length(pace)[:, None] * landmarks.fps / (PUSH_OFF * size)) ** 4)
    yield Pace(np.pad(pace - np.diff(weight[:, :2], axis=0), ((0, 0), (0, 1))), HORIZONTAL * 1e3)
    yield Place(flight[:, None], VERTICAL * 1e3)
    yield Place(0.0, np.outer(np.arange(len(flight)) == 0, HORIZONTAL * 1e3))


def _running(steps: Array, fps: float, size: float) -> Array:
    """(T,) from 0 in a walk to 1 in a run, by the `steps` (T - 1, P, 2) with which the feet pass the body."""
    speeds = filters.blur(np.nan_to_num(rotation.length(steps)).mean(1) * fps / size, round(STRIDE_SECONDS * fps))
    return np.pad(filters.ease((speeds - RUNNING[0]) / (RUNNING[1] - RUNNING[0])), (0, 1), "edge")


def _strides(heights: Array, fps: float) -> Array:
    """As `_jumps`, for a runner, whose weight keeps its height while both feet are drawn up."""
    reach = max(round(STRIDE_SECONDS * fps / 2), 1)
    highest = sliding_window_view(np.pad(heights, reach, "edge"), 2 * reach + 1).max(1)
    return np.maximum(filters.blur(highest, reach) - heights, 0)


def _jumps(heights: Array, fps: float, size: float, toes: bool) -> Array:
    """(T,) how far the body is off the floor, from the `heights` that its weight would have if it never left it."""
    speeds = np.diff(filters.blur(heights, round(fps / 60))) * fps
    leaps, landings = (_peaks(sign * speeds, LEAP_SPEED * size) for sign in (1, -1))
    flight = np.zeros(len(heights))
    for leap in leaps:
        for landing in landings[(landings > leap) & (landings - leap < LONGEST_FLIGHT * fps)]:
            seconds = (landing - leap) / fps
            change = speeds[leap] - speeds[landing]
            if not toes:
                change *= 1 + ANKLES_SHARE * filters.ease(change / size - 1)
            if change > FALLING * seconds:
                rows = np.arange(leap + 1, landing + 1)
                share = (rows - leap - 0.5) / (landing - leap)
                first, last = heights[leap : leap + 2].mean(), heights[landing : landing + 2].mean()
                speed = min(UNDERSTATED * change, mass.GRAVITY * seconds) / 2
                arc = first + share * (last - first) + speed * seconds * share * (1 - share)
                flight[rows] = np.maximum(flight[rows], arc - heights[rows])
    return flight


def _peaks(values: Array, least: float) -> Array:
    """The highest frame of each stretch that is above `least`."""
    stretches = zip(*filters.runs(values > least), strict=True)
    return np.array([start + values[start:end].argmax() for start, end in stretches], int)
