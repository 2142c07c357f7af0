"""Draws a take straight into the square that the tracker asks for, so no whole picture is ever made."""

from __future__ import annotations

from typing import Final

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.video.frames import Region

from .avatars import Avatar
from .framing import Camera
from .scenery import BACKDROP, Outfit, Scenery

PASSES: Final = ((0.0, 0.3j), (-0.5, -0.3 - 0.2j), (0.5, 0.3 - 0.2j))
"""Each pass's time, as a share of the exposure, and its offset in pixels. Their mean has motion blur and soft edges."""


class Renderer:
    """Stands in for a frame of a video: set `frame`, and the tracker calls `crop`."""

    def __init__(self, avatar: Avatar, pose: Pose, camera: Camera, random: np.random.Generator) -> None:
        self.frame = 0
        self._avatar, self._camera, self._random = avatar, camera, random
        joints, outfit = pose.positions(), Outfit.drawn(avatar.body, random)
        knees = camera.project(joints[:, pose.body.limbs[2:, 1]])[0].mean()
        self._scenery = Scenery.drawn(camera.axes[0, 1], np.array([knees.real, knees.imag]) / camera.size, random)

        # Linear blend skinning as one product: levers (V, 4 J) times a frame's bones (4 J, 3).
        skin = avatar.vertices + avatar.normals * (avatar.weights @ outfit.girth)[:, None]
        levers = np.dstack([skin[:, None] - avatar.body.rest, np.ones(avatar.weights.shape)])
        self._levers = (levers * avatar.weights[..., None]).reshape(len(skin), -1).astype(np.float32)
        self._bones = np.concatenate([rotation.inverse(pose.turns), joints[:, :, None]], 2).reshape(len(pose), -1, 3)
        self._speeds, self._suns = np.gradient(self._bones, axis=0), self._scenery.sun @ pose.turns

        bones = avatar.weights.argmax(1)[avatar.triangles[:, 0]]
        self._cloth = np.column_stack([outfit.colours, outfit.cover, outfit.contrast])[bones].astype(np.float32)
        self._phases = rotation.dot(skin[avatar.triangles], outfit.stripes[bones][:, None])

    def crop(self, region: Region, side: int) -> Array:
        """(3, side, side) RGB from 0 to 1. Past the picture's edge, the edge is repeated."""
        scenery, (width, height) = self._scenery, self._camera.size
        actor = self._actor(region, side)
        steps = np.arange(side, dtype=np.float32) / side
        places = region.place(steps + 1j * steps[:, None]).ravel()
        x, y = places.real.clip(0, width - 1), places.imag.clip(0, height - 1)
        inside = _in_crop(x + 1j * y, region, side)
        column, row = (part.round().clip(0, side - 1).astype(int) for part in (inside.real, inside.imag))
        actor = actor.take(row * side + column, 0)
        room = (y * (BACKDROP / height)).astype(int) * BACKDROP + (x * (BACKDROP / width)).astype(int)
        room = scenery.backdrop.reshape(-1, 4).take(room, 0)
        actor, room = actor.T.copy(), room.T.copy()
        picture = room[:3] + (actor[:3] - actor[3] * room[:3]) * (1 - room[3])
        picture += scenery.grain * (self._random.random(side * side, np.float32) - 0.5)
        picture = picture.clip(0, 1).reshape(3, side, side)
        for lines in (picture, picture, picture.swapaxes(1, 2), picture.swapaxes(1, 2)):
            lines[:, 1:-1] += scenery.blur / 4 * (lines[:, :-2] + lines[:, 2:] - 2 * lines[:, 1:-1])
        return picture

    def _actor(self, region: Region, side: int) -> Array:
        """(side², 4) the performer's premultiplied colour and coverage."""
        avatar, scenery = self._avatar, self._scenery
        light = rotation.dot(avatar.weights @ self._suns[self.frame], avatar.normals).clip(0) + scenery.ambient
        corners = np.dstack([avatar.uvs, light[avatar.triangles], self._phases]).astype(np.float32)
        layer = np.zeros((side * side, 4), np.float32)
        for time, offset in PASSES:
            bones = self._bones[self.frame] + time * scenery.shutter * self._speeds[self.frame]
            spots, depths = self._camera.project(self._levers @ bones.astype(np.float32), self.frame)
            pixels, faces, shares = rasterise(_in_crop(spots, region, side) + offset, depths, avatar.triangles, side)
            u, v, lit, phase = np.einsum("nk,nkc->cn", shares, corners[faces])
            rows, columns = (
                (t * n // 1).astype(int) % n for t, n in zip((v, u), avatar.textures.shape[1:], strict=False)
            )
            texels, cloth = avatar.textures[avatar.materials[faces], rows, columns] / 255, self._cloth[faces]
            dyed = cloth[:, :3] * (1 + cloth[:, 4:] * np.sin(phase)[:, None])
            colours = (texels + cloth[:, 3:4] * (dyed - texels)) * lit[:, None] * scenery.tint
            layer[pixels] += np.column_stack([colours.clip(0, 1), np.ones(len(pixels))]) / len(PASSES)
        return layer


def _in_crop(places: Array, region: Region, side: int) -> Array:
    return (places - region.centre) * (side / region.across) + complex(side, side) / 2


def rasterise(spots: Array, depths: Array, triangles: Array, side: int) -> tuple[Array, Array, Array]:
    """The pixels of a square that a mesh covers, the nearest triangle at each, and its barycentric weights (N, 3).

    `spots` has the vertices as x + iy in pixels. Every pixel in each triangle's bounding box is tested at once.
    """
    x, y, z = (values.astype(np.float32)[triangles.T] for values in (spots.real, spots.imag, depths))
    left, top = (np.ceil(each.min(0)).clip(0, side).astype(int) for each in (x, y))
    right, bottom = (np.floor(each.max(0) + 1).clip(0, side).astype(int) for each in (x, y))
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    counts = (right - left) * (bottom - top) * (np.abs(area) > 1e-6) * (z.min(0) > 0.1)
    faces = np.repeat(np.arange(len(triangles)), counts)
    row, column = np.divmod(np.arange(len(faces)) - (np.cumsum(counts) - counts)[faces], (right - left)[faces])
    row, column = row + top[faces], column + left[faces]
    x, y = x.take(faces, 1) - column.astype(np.float32), y.take(faces, 1) - row.astype(np.float32)
    shares = (x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]) / area[faces]
    inside = np.flatnonzero(shares.min(0) > -1e-4)
    pixels, faces, shares = (row * side + column)[inside], faces[inside], shares.take(inside, 1)
    depth, nearest = (shares * z.take(faces, 1)).sum(0), np.full(side * side, np.inf, np.float32)
    np.minimum.at(nearest, pixels, depth)
    front = np.flatnonzero(depth == nearest[pixels])
    return pixels[front], faces[front], shares.take(front, 1).T
