"""A plain figure, built from ellipsoids and capsules, to film when there are no avatars."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.roles import SIDES
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body, default_body

from .avatars import Avatar

SKIN, HAIR, SHIRT, TROUSERS, LIPS = range(5)
_SKINS: Final = np.array([(235, 190, 165), (95, 60, 45)])
_RINGS, _SEGMENTS = 8, 10

Solid = tuple[str, int, tuple[float, ...], tuple[float, ...], float]
"""Its bone, its material, and in the bone's frame its centre, its radii and the length of its straight middle."""


def built(random: np.random.Generator) -> Avatar:
    body, (sphere, faces) = default_body(), _sphere()
    vertices, normals, bones, materials = [], [], [], []
    for role, material, centre, radii, length in _solids(body):
        bone, shape = body.index(role), sphere * radii + np.outer(np.sign(sphere[:, 1]), (0, length / 2, 0))
        vertices.append(body.rest[bone] + (shape + centre) @ body.frames[bone].T)
        normals.append(rotation.unit(sphere / radii) @ body.frames[bone].T)
        bones.append(bone)
        materials.append(material)
    skin = _SKINS[0] + random.random() * (_SKINS[1] - _SKINS[0])
    colours = np.array([skin, (45, 32, 25), *random.uniform(20, 220, (2, 3)), skin * (0.8, 0.5, 0.5)], np.uint8)
    triangles = np.concatenate([faces + len(sphere) * number for number in range(len(bones))])
    weights = np.eye(len(body.roles))[np.repeat(bones, len(sphere))]
    surface = np.zeros((len(triangles), 3, 2)), np.repeat(materials, len(faces)), colours[:, None, None]
    return Avatar(body, np.concatenate(vertices), np.concatenate(normals), weights, triangles, *surface)


def _solids(body: Body) -> Iterator[Solid]:
    yield "hips", TROUSERS, (0, -0.02, 0), (0.17, 0.12, 0.11), 0
    yield "spine", SHIRT, (0, 0.08, 0), (0.15, 0.1, 0.1), 0.16
    yield "chest", SHIRT, (0, 0.04, 0), (0.175, 0.11, 0.11), 0.08
    yield "neck", SKIN, (0, 0.04, 0), (0.05, 0.05, 0.05), 0.08
    yield "head", SKIN, (0, 0.055, 0.01), (0.075, 0.11, 0.095), 0
    yield "head", HAIR, (0, 0.09, -0.01), (0.083, 0.09, 0.1), 0
    yield "head", SKIN, (0, 0.04, 0.1), (0.014, 0.024, 0.018), 0
    yield "head", LIPS, (0, 0, 0.087), (0.026, 0.008, 0.01), 0
    limbs = {"upper_arm": (SHIRT, 0.05), "forearm": (SKIN, 0.037), "thigh": (TROUSERS, 0.08), "shin": (TROUSERS, 0.055)}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        yield "head", HAIR, (0.032 * sign, 0.07, 0.09), (0.014, 0.008, 0.008), 0
        yield "head", SKIN, (0.076 * sign, 0.05, 0), (0.01, 0.028, 0.016), 0
        yield f"{side}_hand", SKIN, (0, 0.08, 0), (0.017, 0.09, 0.042), 0
        yield f"{side}_foot", HAIR, (0, 0.07, 0.042), (0.045, 0.05, 0.038), 0.16
        for part, (material, radius) in limbs.items():
            length = float(rotation.length(body.offsets[body.index(f"{side}_{part}") + 1]))
            yield f"{side}_{part}", material, (0, length / 2, 0), (radius,) * 3, length


def _sphere() -> tuple[Array, Array]:
    """The vertices of a unit sphere whose poles are on Y, and its triangles."""
    down, around = np.meshgrid(np.linspace(0, np.pi, _RINGS), np.linspace(0, 2 * np.pi, _SEGMENTS + 1), indexing="ij")
    vertices = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1)
    row = _SEGMENTS + 1
    corners = np.arange(down.size).reshape(down.shape)[:-1, :-1].reshape(-1, 1, 1)
    return vertices.reshape(-1, 3), (corners + np.array([(0, 1, row), (1, row + 1, row)])).reshape(-1, 3)
