"""Convex solids that ride on bones, each stored as a grid that gives the face by which a point is to leave it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from ...core import rotation
from ...core.rotation import Array
from ...core.skeleton import Body

CELLS: Final = 18
"""Along each side of a grid."""
SPAN: Final = 1.5
"""A grid's size over its solid's."""
STEEPEST: Final = 0.55
"""The sine of the steepest face that looks towards an end at which a solid was cut from the trunk."""
NOWHERE: Final = (0.0, 0.0, 0.0, -1e3)
"""The face of a cell beyond such an end, where the next solid takes over."""

_RINGS = np.radians([-66, -45, -26, -11, 0, 11, 26, 45, 66])
_AROUND, _ABOVE = (each.ravel() for each in np.meshgrid(np.arange(20) * np.pi / 10, _RINGS))
_SPHERE = np.stack([np.cos(_AROUND) * np.cos(_ABOVE), np.sin(_AROUND) * np.cos(_ABOVE), np.sin(_ABOVE)], 1)
_DIRECTIONS: Final = np.vstack([_SPHERE, (0, 0, 1), (0, 0, -1)]).astype(np.float32)
_STEPS = ((np.arange(CELLS) + 0.5) / CELLS * 2 - 1) * SPAN
_CENTRES: Final = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij"), -1).reshape(-1, 3).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Solids:
    """S solids, with the axes of the body at rest."""

    names: Array
    """(S,) "trunk", or the role of a head, a thigh or a shin."""
    joints: Array
    """(S,) the bones on which they ride."""
    centres: Array
    """(S, 3) from those bones' starts."""
    halves: Array
    """(S, 3) half their extents."""
    faces: Array
    """(4, S CELLS^3) for each cell, an outward normal and its plane's distance from the centre."""

    @classmethod
    def of(cls, body: Body, parts: Sequence[tuple[str, int, Array, tuple[bool, bool]]]) -> Solids:
        """Each part is a name, a bone, points (N, 3), and whether it was cut off below and above."""
        centres, halves = np.zeros((2, len(parts), 3), np.float32)
        faces = np.zeros((4, len(parts), CELLS**3), np.float32)
        for index, (_, joint, points, cut) in enumerate(parts):
            middle = (points.max(0) + points.min(0)) / 2
            centres[index], halves[index] = middle - body.rest[joint], np.ptp(points, axis=0) / 2 + 1e-4
            faces[:, index] = _faces((points - middle).astype(np.float32), halves[index], *cut).T
        names, joints = np.array([part[0] for part in parts], str), np.array([part[1] for part in parts], int)
        return cls(names, joints, centres, halves, faces.reshape(4, -1))

    def look_up(self, points: Array, solids: Array, scales: Array) -> tuple[Array, Array]:
        """The depths (K, P, N) of `points` (3, K, P, N) in `solids` (K, N), and the normals that lead out.

        Points are from each solid's centre. `scales` (3, K, N) are those of `self.scales`.
        """
        cells = points * scales[:, :, None]
        cells += CELLS / 2
        x, y, z = np.clip(cells, 0, CELLS - 1, out=cells).astype(np.int16)
        faces = self.faces.take((solids * CELLS**3)[:, None] + ((x * CELLS + y) * CELLS + z), 1, mode="clip")
        return faces[3] - np.einsum("ikpn,ikpn->kpn", faces[:3], points), faces[:3]

    @property
    def scales(self) -> Array:
        """(3, S) cells in a metre."""
        return CELLS / (2 * SPAN * self.halves.T)


def _faces(points: Array, half: Array, cut_below: bool, cut_above: bool) -> Array:
    """(CELLS^3, 4) the face of the points' hull through which the ray from its centre to each cell passes.

    The nearest face would flip from one side to another as a deeply buried hand moves. This one turns steadily.
    """
    rise = _DIRECTIONS[:, 2]
    normals = rotation.unit(_DIRECTIONS[~(cut_below & (rise < -STEEPEST) | cut_above & (rise > STEEPEST))] / half)
    distances = np.maximum((normals @ points.T).max(1), 0.05 * half.min())
    faces = np.column_stack([normals, distances])[(_CENTRES @ (normals * half / distances[:, None]).T).argmax(1)]
    faces[cut_below & (_CENTRES[:, 2] < -1) | cut_above & (_CENTRES[:, 2] > 1)] = NOWHERE
    return faces
