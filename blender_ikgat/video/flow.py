"""Follows corners of the background from a key frame through the frames after it, by Lucas and Kanade's method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from ..core.rotation import Array
from .frames import Frame, sample
from .search import in_boxes

CELL: Final = 30
"""One corner is taken from each square of so many pixels of the thumbnail."""
LEVELS: Final = 3
PATCH: Final = np.arange(-4, 5, dtype=np.float32)
LEAST_TEXTURE: Final = 1.0
"""A corner's mean squared gradient along its weaker axis, in grey levels."""
LEAST_CORRELATION: Final = 0.8
FEWEST: Final = 8
"""With fewer corners, the camera's motion is not known."""
LONGEST_SECONDS: Final = 1.0
"""A new key frame is taken after so long, or once a third of the corners are lost."""
STILL: Final = 0.15
"""While the corners move by fewer pixels than this, the coarse levels are skipped."""
_X, _Y = (grid.ravel() for grid in np.meshgrid(PATCH, PATCH))


@dataclass
class Span:
    """The corners of one key frame. The next span starts on its last frame."""

    first: int
    """The key frame's index."""
    places: list[Array] = field(default_factory=list)
    """For each frame, (N,) from the picture's centre, over its long side. NaN once a corner is lost."""


class Flow:
    """For one shot."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._velocity, self._since, self._enough = 0j, 0.0, 0.0
        self._places: Array = np.zeros(0, complex)
        self._alive: Array = np.zeros(0, bool)

    def add(self, frame: Frame, people: Sequence[Array]) -> None:
        """`people` are the boxes that are not background."""
        levels = _pyramid(frame.thumbnail)
        height, width = levels[0].shape
        boxes = [box * (width / frame.size[0]) for box in people]

        def keep() -> None:
            places = (self._places - complex(width - 1, height - 1) / 2) / max(width, height)
            self.spans[-1].places.append(np.where(self._alive, places, np.nan).astype(np.complex64))

        if self.spans:
            self._follow(levels, boxes)
            keep()
        if not self.spans or frame.time - self._since >= LONGEST_SECONDS or self._alive.sum() < self._enough:
            self._places = _corners(levels[0], boxes)
            self._templates = [_Templates(level, _on_level(self._places, at)) for at, level in enumerate(levels)]
            self._alive, self._since = np.ones(len(self._places), bool), frame.time
            self._enough = max(2 * len(self._places) / 3, FEWEST)
            self.spans.append(Span(frame.index))
            keep()

    def _follow(self, levels: list[Array], boxes: list[Array]) -> None:
        if not self._alive.any():
            return
        places, correlation = self._templates[0].aligned(levels[0], self._places + self._velocity, 1)
        if np.median(abs(places - self._places)[self._alive]) > STILL or np.median(correlation) < LEAST_CORRELATION:
            places = self._places + self._velocity
            for at in reversed(range(LEVELS)):
                start = _on_level(places, at)
                moved, correlation = self._templates[at].aligned(levels[at], start, 3 if at == LEVELS - 1 else 2)
                steps, good = (moved - start) * 2**at, self._alive & (correlation > LEAST_CORRELATION)
                places = places + np.where(good, steps, _median(steps[good]))
        height, width = levels[0].shape
        inside = in_boxes(places, [np.array([3 + 3j, complex(width - 4, height - 4)])])
        self._alive &= (correlation > LEAST_CORRELATION) & inside & ~in_boxes(places, boxes)
        self._velocity, self._places = _median((places - self._places)[self._alive]), places


class _Templates:
    """The key frame's patches on one level, and what turns a difference from each into a step towards it."""

    def __init__(self, level: Array, places: Array) -> None:
        self.patches = _patches(level, places)
        self.norms = np.sqrt(np.square(self.patches).sum(1)) + 1e-6
        slopes = [_patches(level, places + half) - _patches(level, places - half) for half in (0.5, 0.5j)]
        gradients = np.stack(slopes, 1)
        self.steps = np.linalg.inv(gradients @ gradients.swapaxes(1, 2) + np.eye(2, dtype=np.float32)) @ gradients

    def aligned(self, level: Array, places: Array, iterations: int) -> tuple[Array, Array]:
        """The places after some Gauss-Newton steps, and each patch's correlation before the last."""
        for _ in range(iterations):
            patches = _patches(level, places)
            patches *= (self.norms / (np.sqrt(np.square(patches).sum(1)) + 1e-6))[:, None]
            step = (self.steps @ (self.patches - patches)[..., None])[..., 0].clip(-2, 2)
            places = places + step[:, 0] + 1j * step[:, 1]
        return places, (patches * self.patches).sum(1) / self.norms**2


def _patches(level: Array, places: Array) -> Array:
    """(N, pixels) less their means."""
    x, y = places.real.astype(np.float32)[:, None] + _X, places.imag.astype(np.float32)[:, None] + _Y
    (patches,) = sample((level,), x, y, (level.shape[1], level.shape[0]))
    return patches - patches.mean(1, keepdims=True)


def _pyramid(thumbnail: Array) -> list[Array]:
    levels = [np.ascontiguousarray(thumbnail, np.float32)]
    for _ in range(LEVELS - 1):
        rows = levels[-1][:-1:2] + levels[-1][1::2]
        levels.append((rows[:, :-1:2] + rows[:, 1::2]) / 4)
    return levels


def _on_level(places: Array, level: int) -> Array:
    return (places + (0.5 + 0.5j)) / 2**level - (0.5 + 0.5j)


def _median(values: Array) -> complex:
    return complex(np.median(values.real), np.median(values.imag)) if len(values) else 0j


def _corners(level: Array, boxes: list[Array]) -> Array:
    """Shi and Tomasi's corners, sought on blocks of three pixels."""
    down, across = np.gradient(level)
    xx, xy, yy = (_smoothed(_blocks(product, 3).mean((2, 3))) for product in (across**2, across * down, down**2))
    texture = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    rows, columns = np.indices(texture.shape)
    places = 3 * (columns + 1j * rows) + (4 + 4j)
    texture[in_boxes(places, boxes)] = 0
    textures, places = (_blocks(each[1:, 1:], CELL // 3).reshape(-1, (CELL // 3) ** 2) for each in (texture, places))
    best = np.arange(len(textures)), textures.argmax(1)
    return places[best][textures[best] > LEAST_TEXTURE]


def _blocks(values: Array, side: int) -> Array:
    """(rows, columns, side, side). What is left over at the edges is dropped."""
    rows, columns = (size // side for size in values.shape)
    return values[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)


def _smoothed(values: Array) -> Array:
    """The mean of each 3 by 3 window."""
    rows = values[:-2] + values[1:-1] + values[2:]
    return (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
