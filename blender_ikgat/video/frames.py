"""One frame of a video, and the squares that are cut from it for the networks.

A place in the picture is a complex number, x + iy, in pixels of the upright picture from its top left.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.rotation import Array


class Region(NamedTuple):
    """A square at any angle."""

    centre: complex
    across: complex
    """From its left edge to its right."""

    def place(self, shares: Array) -> Array:
        """Where in the picture some places in the square are. Those run from 0 at its top left to 1 + i."""
        return self.centre + self.across * (shares - (0.5 + 0.5j))

    def upright(self, points: Array) -> Array:
        """Points (N, 3) in the square's axes, in those of the picture."""
        turned = as_complex(points) * (self.across / abs(self.across))
        return np.stack([turned.real, turned.imag, points[:, 2]], 1).astype(np.float32)

    def pixels(self, shares: Array) -> Array:
        """As `place`, for points (N, 3) with a depth."""
        corner = self.place(np.zeros(1))[0]
        return self.upright(shares * abs(self.across)) + np.array([corner.real, corner.imag, 0], np.float32)


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


@dataclass(frozen=True)
class Frame:
    """The picture stays as the decoder left it. Only what is cut from it is turned upright and converted to RGB."""

    index: int
    time: float
    size: tuple[int, int]
    """Width and height of the upright picture."""
    planes: tuple[Array, ...]
    """Y, U and V, the last two at half size. Their rows may run on past the picture's edge."""
    quarter_turns: int
    """Anticlockwise, that make the planes upright."""
    to_rgb: Array
    """(3, 4) from Y, U, V and 1 to red, green and blue from 0 to 1."""
    tone_curve: Array | None
    """(256,) for HDR that would look washed out without one."""
    thumbnail: Array
    """Small, grey and upright."""

    def crop(self, region: Region, side: int, black_outside: bool = False) -> Array:
        """(3, side, side) RGB from 0 to 1. Past the picture's edge, the edge is repeated."""
        stored = self.size[::-1] if self.quarter_turns % 2 else self.size
        centre, step = self._stored(region.centre), region.across * 1j**self.quarter_turns / side
        steps = np.arange(side, dtype=np.float32) - side // 2
        x, y = _grid(centre, step, steps)
        outside = (x < 0) | (y < 0) | (x > stored[0]) | (y > stored[1]) if black_outside else None
        (luma,) = sample(self.planes[:1], x, y, stored)
        x, y = _grid((centre - (0.5 + 0.5j)) / 2, step / 2, steps[::2] + 0.5)
        chroma = np.stack(sample(self.planes[1:], x, y, (stored[0] // 2, stored[1] // 2)))
        colour = np.tensordot(self.to_rgb[:, 1:3], chroma, 1) + self.to_rgb[:, 3, None, None]
        rgb = colour.repeat(2, 2).repeat(2, 1)
        rgb += luma * self.to_rgb[0, 0]
        rgb.clip(0, 1, out=rgb)
        if self.tone_curve is not None:
            rgb = self.tone_curve.take((255 * rgb + 0.5).astype(np.uint8))
        return rgb if outside is None else rgb * ~outside

    def holds(self, places: Array) -> Array:
        return (places.real >= 0) & (places.imag >= 0) & (places.real < self.size[0]) & (places.imag < self.size[1])

    def yuv(self, places: Array) -> Array:
        """(..., 3) the pixels at some places, from 0 to 255."""
        stored, (luma, *chroma) = self._stored(places), self.planes
        x, y = stored.real.astype(int).clip(0, luma.shape[1] - 1), stored.imag.astype(int).clip(0, len(luma) - 1)
        return np.stack([luma[y, x], *(plane[y // 2, (x // 2).clip(0, plane.shape[1] - 1)] for plane in chroma)], -1)

    def _stored(self, places: Any) -> Any:
        """From the upright picture to the planes."""
        middle = complex(self.size[0] - 1, self.size[1] - 1) / 2
        stored = complex(middle.imag, middle.real) if self.quarter_turns % 2 else middle
        return (places - middle) * 1j**self.quarter_turns + stored


def _grid(centre: complex, step: complex, steps: Array) -> tuple[Array, Array]:
    along, down = float(step.real) * steps, float(step.imag) * steps
    return (float(centre.real) + along) - down[:, None], (float(centre.imag) + down) + along[:, None]


def sample(planes: tuple[Array, ...], x: Array, y: Array, size: tuple[int, int]) -> list[Array]:
    """Bilinear samples of planes of one shape, whose picture has this width and height."""
    x, y = x.clip(0, size[0] - 1.001), y.clip(0, size[1] - 1.001)
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    row = planes[0].shape[1]
    corner = (top * row + left).astype(np.intp)
    found = []
    for flat in (plane.ravel() for plane in planes):
        a, b, c, d = (flat[shift:].take(corner).astype(np.float32, copy=False) for shift in (0, 1, row, row + 1))
        a += (b - a) * x
        c += (d - c) * x
        a += (c - a) * y
        found.append(a)
    return found
