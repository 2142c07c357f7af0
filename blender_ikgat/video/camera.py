"""The camera's rotation, its lens and whether it travels, from the background's corners.

Distances in the picture are over its long side. The axes are the camera's: X right, Y away and Z up.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.rotation import Array
from .flow import FEWEST, Span

NOISE: Final = 0.0006
"""A corner's usual error."""
STILL_SHARE: Final = 0.35
"""If so many corners stay within `NOISE`, the camera is still, and the others are on things that move."""
LEAST_SPREAD: Final = 0.08
"""Corners that lie closer together may all be on one moving thing."""
TRIPOD: Final = np.radians(0.5)
"""A camera that never turns further is taken as fixed."""
PARALLAX: Final = (0.003, 0.007)
"""What no rotation explains of a second's flow: at most this in a hand's sway, and at least this in a walk."""
FOCALS: Final = np.geomspace(0.3, 3.0, 34)
FOCAL_CONTRAST: Final = 1.3
"""A focal length is believed if those a third longer and shorter both fit so many times worse."""


def focal_length(spans: Sequence[Span]) -> float:
    """The one under which the flow is most like a rotation, or 0 if the camera does not turn enough to show it."""
    ends = [np.stack([span.places[0], span.places[-1]]) for span in spans if _moves(span)]
    ends = sorted(ends, key=lambda places: -np.nan_to_num(np.fmax.reduce(abs(places[1] - places[0]))))[:30]
    if not (ends := [places for places in ends if np.isfinite(places[1]).sum() >= FEWEST]):
        return 0.0
    misfit = np.zeros(len(FOCALS))
    for places in ends:
        rays = _rays(places[:, None, np.isfinite(places[1])], FOCALS[:, None])
        residuals = _rigid(rays[1], rays[0], NOISE / FOCALS[:, None])[1] * FOCALS[:, None]
        misfit += np.log(np.median(residuals, 1) + NOISE / 2) / len(ends)
    best = int(misfit.argmin())
    if not 4 <= best < len(FOCALS) - 4 or misfit[[best - 4, best + 4]].min() < misfit[best] + np.log(FOCAL_CONTRAST):
        return 0.0
    before, at, after = misfit[best - 1 : best + 2]
    return float(FOCALS[best] * (FOCALS[1] / FOCALS[0]) ** ((before - after) / (2 * (before - 2 * at + after))))


def motion(spans: Sequence[Span], times: Array, focal: float) -> tuple[Array | None, Array | None]:
    """`Camera.turns` and `Camera.travels`."""
    turns, travels = np.tile(np.eye(3), (len(times), 1, 1)), np.zeros(len(times))
    for span in spans:
        rows = slice(span.first, span.first + len(span.places))
        own, travels[rows] = _of_span(span, np.ptp(times[rows]), focal) if _moves(span) else (np.eye(3), 0.0)
        turns[rows] = turns[span.first] @ own
    if rotation.distance(turns, np.eye(3)).max() < TRIPOD and not travels.any():
        return None, None
    return turns, travels


def _moves(span: Span) -> bool:
    key = span.places[0]
    if len(key) < FEWEST or key.std() < LEAST_SPREAD:
        return False
    furthest = np.fmax.reduce(abs(np.stack(span.places) - key))[np.isfinite(span.places[len(span.places) // 2])]
    return bool((furthest < NOISE).sum() < STILL_SHARE * len(furthest))


def _of_span(span: Span, seconds: float, focal: float) -> tuple[Array, float]:
    """From each frame's axes to the key frame's, and how surely the camera is carried along."""
    rays, noise = _rays(np.stack(span.places), focal), NOISE / focal
    known = int((rays.any(2).sum(1) >= FEWEST).sum())  # Corners are only ever lost, so these frames come first.
    held, rays = np.minimum(np.arange(len(rays)), known - 1), rays[:known]
    turns, residuals = _rigid(rays, rays[0], noise)
    last = rays[-1].any(1)
    flow = np.median(rotation.length(rays[-1] - rays[0])[last])
    # A lens's distortion and a rolling shutter leave a small share of any flow unexplained.
    parallax = focal * (np.quantile(residuals[-1, last], 0.6) - 0.02 * flow) / max(seconds, 0.3)
    travels = float(filters.ease(np.interp(parallax, PARALLAX, (0, 1))))
    if travels:
        turns = rotation.blend(turns, _with_parallax(rays[:, last], turns, noise), travels)
    return turns[held], travels


def _rays(places: Array, focal: Array | float) -> Array:
    """(..., 3) unit vectors. Zero for a corner that is lost."""
    return rotation.known(rotation.unit(np.stack(np.broadcast_arrays(places.real, focal, -places.imag), -1)))


def _rigid(rays: Array, key: Array, noise: Array | float) -> tuple[Array, Array]:
    """The rotations (F, 3, 3) that take most of `rays` (F, N, 3) to `key`, and each ray's residual."""
    weights = np.ones(rays.shape[:2])
    for scale in (30, 10, 5, 3, 2, 2):
        turns = rotation.nearest((weights[..., None] * key).swapaxes(1, 2) @ rays)
        residuals = rotation.length(rays @ turns.swapaxes(1, 2) - key)
        weights = 1 / (1 + (residuals / (scale * noise)) ** 2)
    return turns, residuals


def _with_parallax(rays: Array, turns: Array, noise: float) -> Array:
    """The rotations of a camera that also travels: the last frame gives each corner's depth, and those the rest."""
    key = rays[0]
    last, direction = _epipolar(rays[-1], key, turns[-1], noise)
    seen = rays[-1] @ last.T
    away = rotation.reject(direction, seen)
    nearness = rotation.dot(key - seen, away) / (rotation.dot(away, away) + 1e-3)
    weights = np.ones(rays.shape[:2])
    for scale in (30, 10, 3, 3):
        seen = rays @ turns.swapaxes(1, 2)
        by_turn = np.cross(np.eye(3), seen[..., None, :])
        by_shift = nearness[:, None, None] * (np.eye(3) - seen[..., None] * seen[..., None, :])
        slopes = np.concatenate([by_turn, by_shift], 2).swapaxes(1, 2).reshape(len(rays), 6, -1)
        misses = (key - seen).reshape(len(rays), -1)
        steps = _least_squares(slopes, misses, weights.repeat(3, 1))
        left = (misses - (steps[:, None] @ slopes)[:, 0]).reshape(seen.shape)
        weights = 1 / (1 + rotation.dot(left, left) / (scale * noise) ** 2)
        turns = rotation.from_vector(steps[:, :3]) @ turns
    return turns


def _epipolar(rays: Array, key: Array, turn: Array, noise: float) -> tuple[Array, Array]:
    """The rotation, and the direction of travel, that put each ray in one plane with its key ray and that direction.

    Gauss-Newton from many directions, since the fit has local minima.
    """
    angles = np.stack(np.meshgrid(np.linspace(0, np.pi, 8, endpoint=False), (-0.7, 0.0, 0.7)), -1).reshape(-1, 2)
    directions = rotation.unit(np.column_stack([np.cos(angles[:, 0]), np.sin(angles[:, 0]), angles[:, 1]]))
    turns = np.tile(turn, (len(directions), 1, 1))
    for scale in (100, 100, 30, 30, 10, 10, 5, 3, 3, 2, 2, 2):
        seen, normals = rays @ turns.swapaxes(1, 2), rotation.cross(directions[:, None], key)
        sizes = rotation.length(normals)[..., None] + 0.02
        misses = rotation.dot(seen, normals / sizes)
        weights = 1 / (1 + (misses / (scale * noise)) ** 2)
        by_direction = rotation.reject(rotation.cross(key, seen), directions[:, None])
        slopes = np.concatenate([rotation.cross(seen, normals), by_direction], 2) / sizes
        steps = _least_squares(slopes.swapaxes(1, 2), -misses, weights)
        turns, directions = rotation.from_vector(steps[:, :3]) @ turns, rotation.unit(directions + steps[:, 3:])
    best = np.log(weights).sum(1).argmax()
    return turns[best], directions[best]


def _least_squares(slopes: Array, targets: Array, weights: Array) -> Array:
    """(B, P) from slopes (B, P, N), with a little damping."""
    weighted = slopes * weights[:, None]
    normal = weighted @ slopes.swapaxes(1, 2) + 1e-5 * np.eye(slopes.shape[1])
    return np.linalg.solve(normal, weighted @ targets[..., None])[..., 0]
