"""What differs from take to take besides the motion: clothes, girth, light, the room and the sensor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np
from PIL import Image, ImageDraw

from blender_ikgat.core import rotation
from blender_ikgat.core.roles import SPINE
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Body

BACKDROP: Final = 384
GARMENTS: Final = {
    **dict.fromkeys((*SPINE, "clavicle"), (0, 1.0, 0.013)),
    "upper_arm": (0, 1.0, 0.007),
    "forearm": (0, 0.55, 0.004),
    **dict.fromkeys(("hips", "thigh"), (1, 1.0, 0.01)),
    "shin": (1, 0.8, 0.007),
    **dict.fromkeys(("foot", "toe"), (2, 0.7, 0.001)),
}
"""For each part: its garment (top, trousers or shoes), the odds that this reaches it, and metres per unit of girth."""
DYED, OBSTRUCTED = 0.65, 0.08
"""The shares of takes with other clothes than the avatar's own, and with something in front of the legs."""


@dataclass(frozen=True)
class Outfit:
    """Each array has a row for each bone."""

    colours: Array
    cover: Array
    """From 0 to 1: how far the colour hides the avatar's texture."""
    stripes: Array
    """The stripes' wave vector, in radians a metre."""
    contrast: Array
    """Of the stripes."""
    girth: Array
    """Metres by which the skin moves outwards."""

    @classmethod
    def drawn(cls, body: Body, random: np.random.Generator) -> Outfit:
        parts = [GARMENTS.get(role.partition("_")[2] or role, (0, 0, 0)) for role in body.roles]
        garments, odds, swell = map(np.array, zip(*parts, strict=True))
        colours = 0.9 * random.random((3, 1)) ** 2 + random.normal(0, 0.25, (3, 3)) * random.random((3, 1)) ** 2
        colours = colours.clip(0.03, 1)[garments * (random.random() > 0.2)]
        worn = (random.random(3)[garments] < odds) & (random.random() < DYED)
        stripes, contrast = random.normal(0, 100, (3, 3))[garments], 0.6 * random.random(3)[garments] ** 4
        girth = random.uniform(-0.5, 0.6) + 2.5 * random.random() ** 4 + random.normal(0, 0.3, 3)[garments]
        return cls(colours, worn * random.uniform(0.6, 0.95, 3)[garments], stripes, contrast, girth * swell)


@dataclass(frozen=True)
class Scenery:
    sun: Array
    """Towards the light, and as long as it is strong."""
    ambient: float
    tint: Array
    backdrop: Array
    """(BACKDROP, BACKDROP, 4) RGB, stretched over the picture, and 1 where it stands in front of the performer."""
    shutter: float
    """The exposure, as a share of a frame."""
    blur: float
    grain: float

    @classmethod
    def drawn(cls, away: Array, knees: Array, random: np.random.Generator) -> Scenery:
        """`away` is the camera's direction, and `knees` (2,) are at these shares of the picture."""
        sun = rotation.unit(random.normal(0.7 * UP, 0.7) - away * random.uniform(-0.3, 1.3)) * random.uniform(0.3, 0.9)
        backdrop = np.dstack([_room(random), np.zeros((BACKDROP, BACKDROP))]).astype(np.float32)
        if random.random() < OBSTRUCTED:
            box = random.normal(knees, 0.08) + np.outer((-1, 2), random.uniform(0.02, 0.12, 2))
            (left, top), (right, bottom) = (box.clip(0, 1) * BACKDROP).astype(int)
            backdrop[top:bottom, left:right] = (*_colour(random) / 255, 1)
        light = random.uniform(0.3, 0.85), random.uniform(0.88, 1.15, 3)
        shutter, blur, grain = random.random(3) ** (2, 1.5, 2) * (0.5, 1, 0.1)
        return cls(sun, *light, backdrop, shutter, blur, grain)


def _colour(random: np.random.Generator) -> Array:
    return random.normal(random.uniform(20, 235), 30 * random.random(), 3).clip(0, 255).astype(np.uint8)


def _room(random: np.random.Generator) -> Array:
    """A shaded wall with some clutter, over a floor."""
    wall = Image.fromarray(np.array([[_colour(random) for _ in range(3)] for _ in range(2)]))
    wall = wall.resize((BACKDROP, BACKDROP), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(wall)
    for _ in range(int(200 ** random.random())):
        corner, shape = random.uniform(-20, BACKDROP, 2), (pen.rectangle, pen.rectangle, pen.ellipse, pen.line)
        shape[random.integers(4)]([*corner, *(corner + 2 * 60 ** random.random(2))], fill=tuple(_colour(random)))
    pen.rectangle([0, random.uniform(150, 400), BACKDROP, 400], fill=tuple(_colour(random)))
    return (np.asarray(wall) + random.normal(0, 8 * random.random(), (BACKDROP, BACKDROP, 1))) / 255
