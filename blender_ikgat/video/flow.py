"""Follows corners of the background from a key frame through the frames after it, by Lucas and Kanade's method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.rotation import Array
from .frames import Frame
from .search import in_boxes

CELL: Final = 30
"""One corner is taken from each square of so many pixels of the thumbnail."""
LEVELS: Final = 3
REACH: Final = 4
"""Pixels from a patch's centre to its edge."""
LEAST_TEXTURE: Final = 1.0
"""A corner's mean squared gradient along its weaker axis, in grey levels."""
LEAST_CORRELATION: Final = 0.8
FEWEST: Final = 8
"""With fewer corners, the camera's motion is not known."""
LONGEST_SECONDS: Final = 1.0
"""A new key frame is taken after so long, or once a third of the corners are lost."""
STILL, NEAR = 0.15, 0.7
"""Pixels by which the corners miss their predicted places. Under the first, one step finds them. Under the second, the
finest level alone does."""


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
        height, width = frame.thumbnail.shape
        boxes = [box * (width / frame.size[0]) for box in people]

        def keep() -> None:
            places = (self._places - complex(width - 1, height - 1) / 2) / max(width, height)
            self.spans[-1].places.append(np.where(self._alive, places, np.nan).astype(np.complex64))

        if self.spans:
            self._follow(frame.thumbnail, boxes)
            keep()
        if not self.spans or frame.time - self._since >= LONGEST_SECONDS or self._alive.sum() < self._enough:
            levels = _pyramid(frame.thumbnail)
            self._places = _corners(levels[0], boxes)
            self._templates = [_Templates(level, _on_level(self._places, at)) for at, level in enumerate(levels)]
            self._alive, self._since = np.ones(len(self._places), bool), frame.time
            self._enough = max(2 * len(self._places) / 3, FEWEST)
            self.spans.append(Span(frame.index))
            keep()

    def _follow(self, picture: Array, boxes: list[Array]) -> None:
        if not self._alive.any():
            return
        predicted = self._places + self._velocity
        places, correlation = self._templates[0].aligned(picture, predicted, 1)
        miss = np.median(np.where(correlation > LEAST_CORRELATION, abs(places - predicted), np.inf)[self._alive])
        if miss > NEAR:
            places = predicted
            for at, level in reversed(list(enumerate(_pyramid(picture)))):
                start = _on_level(places, at)
                moved, correlation = self._templates[at].aligned(level, start, 3 if at == LEVELS - 1 else 2)
                steps, good = (moved - start) * 2**at, self._alive & (correlation > LEAST_CORRELATION)
                places = places + np.where(good, steps, _median(steps[good]))
        elif miss > STILL:
            places, correlation = self._templates[0].aligned(picture, places, 2)
        height, width = picture.shape
        margin = complex(REACH, REACH)
        inside = in_boxes(places, [np.array([margin, complex(width - 1, height - 1) - margin])])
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
    """(N, pixels) less their means. One that would cross the picture's edge is moved inside."""
    windows = sliding_window_view(level, (2 * REACH + 2, 2 * REACH + 2))
    corners = np.stack([places.imag, places.real]) - REACH
    whole, shares = np.divmod(corners.clip(0, np.array(windows.shape[:2])[:, None] - 0.001), 1)
    down, across = shares.astype(np.float32)[..., None, None]
    around = windows[tuple(whole.astype(int))].astype(np.float32, copy=False)
    rows = around[:, :-1] + down * (around[:, 1:] - around[:, :-1])
    patches = (rows[..., :-1] + across * (rows[..., 1:] - rows[..., :-1])).reshape(len(places), (2 * REACH + 1) ** 2)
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
