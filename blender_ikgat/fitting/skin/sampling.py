"""From a character's vertices to its `Skin`: which of them to read, and which belong to the body."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Final

import numpy as np

from ... import rigs
from ...core import rotation
from ...core.roles import FINGER_TREE, both
from ...core.rotation import Array
from ...core.skeleton import FORWARD, LEFT, UP, Body, Rig, Skin
from ...rigs.stance import Stance

SPACING: Final = 1 / 45
"""Between the vertices that are read, as a share of the skeleton's size."""
MOST: Final = 12_000
"""The most vertices that are read."""
STRAY: Final = 3.0
"""A vertex this many times as far from its bone as is usual there belongs to a prop, a tail or a horn."""
_LOOSE: Final = re.compile(
    r"hair|ponytail|twintail|pigtail|braid|cloak|backpack|ribbon|scarf|weapon|sword|shield|quiver|髪|尻尾|マント"
    r"|\b(cape|pack|bag|tail|wing|prop|staff|gun|rifle|bow|axe)s?\b"
)
_WORD_BREAK: Final = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")
_ADULT: Final[dict[str, float | tuple[float, float]]] = {
    "hips": (0.16, 0.11), "spine": (0.14, 0.1), "chest": (0.15, 0.11), "neck": 0.05, "head": (0.078, 0.096),
    "upper_arm": 0.045, "forearm": 0.036, "hand": (0.014, 0.042), "thigh": 0.075, "shin": 0.05,
}  # fmt: skip
"""Half the width and half the depth of each part of an adult, in metres."""


@lru_cache(maxsize=4096)
def is_loose(name: str) -> bool:
    """Whether a bone or a mesh is named as hair, a cape, a pack or a prop."""
    return bool(_LOOSE.search(_WORD_BREAK.sub(" ", name).lower()))


def thinned(points: Array, rig: Rig) -> Array:
    """The rising indices of one of `points` (N, 3) in each cell of a grid, and of the lowest under each foot."""
    body, local = rigs.body_of(rig), Stance.of(rig).to_body(points)
    cells = np.floor(local / (SPACING * np.ptp(body.rest[:, 2]))).astype(np.int64) @ (1, 1 << 20, 1 << 40)
    chosen = np.unique(cells, return_index=True)[1]
    found = [chosen[:: len(chosen) // MOST + 1]]
    ankles, steps = body.rest[body.limbs[2:, 2]], np.linspace(-1, 1, 5)
    down = np.stack(np.meshgrid(steps, steps, (-1, -0.3)), -1).reshape(-1, 3)
    low = np.flatnonzero(local[:, 2] < ankles[:, 2].max())
    for foot in (low[local[low, 0] > 0], low[local[low, 0] <= 0]):
        found += [foot[(down @ local[foot].T).argmax(1)]] if len(foot) else []
    return np.unique(np.concatenate(found))


def skinned(rig: Rig, points: Array, weights: Mapping[str, Array], stand_in: bool = False) -> Rig:
    """`rig` with the skin that these `points` of the world make. `weights` is by role, with "" for what is no body."""
    roles = [role for role, own in weights.items() if role and own.any()]
    if not roles:
        return rig
    table = np.stack([weights[role] for role in roles], 1)
    own = table.sum(1) > weights.get("", 0)
    points, table = points[own], table[own] / table[own].sum(1, keepdims=True)
    body, local = rigs.body_of(rig), Stance.of(rig).to_body(points)
    bones = np.array([body.index(bone_of(role)) for role in roles])[table.argmax(1)]
    away = _distances(local, body.rest[bones], tips(body)[bones])
    own = np.ones(len(points), bool)
    for bone in np.unique(bones):
        reach = STRAY * np.median(away[bones == bone]) + 0.05 * body.leg_length
        own[bones == bone] = (away[bones == bone] < reach) | body.roles[bone].endswith(("foot", "toe"))
    feet = {rig.roles[role]: points[bones == body.index(role)] for role in both("foot", "toe") if role in body}
    rig = replace(rig, soles={name: at for name, at in feet.items() if len(at) and not stand_in})
    shares = dict(zip(roles, table[own].T.astype(np.float32), strict=True))
    return replace(rig, skin=Skin(Stance.of(rig).to_body(points[own]), shares, stand_in))


def bone_of(role: str) -> str:
    """The bone of the body that a role is part of: a finger is part of its hand."""
    return f"{role.partition('_')[0]}_hand" if role in FINGER_TREE else role


def tips(body: Body) -> Array:
    """(J, 3) where the bones end: at their first child, or where an adult's head, hand, foot or toe would."""
    ends, arm = body.rest.copy(), rotation.length(body.offsets[body.limbs[0, 1:]]).sum()
    for joint, role in enumerate(body.roles):
        if joint in body.parents:
            ends[joint] = body.rest[body.parents.index(joint)]
        else:
            size = 0.3 * arm if role.endswith("hand") else body.leg_length * (0.08 if role.endswith("toe") else 0.2)
            ends[joint] += size * body.frames[joint, :, 1]
    return ends


def nearest_roles(rig: Rig, bones: Array) -> list[str]:
    """For bones that start and end at `bones` (B, 2, 3) on the body at rest, the role that each lies along."""
    body = rigs.body_of(rig)
    away = _distances(bones[:, :, None], body.rest, tips(body)).sum(1)
    return [body.roles[joint] for joint in away.argmin(1)]


def mannequin(body: Body, girth: Mapping[str, float] | None = None) -> Skin:
    """An adult's rounded limbs about the bones of `body`. `girth` is a factor for parts such as "thigh" or "head"."""
    ends, size, parts = tips(body), body.leg_length / 0.84, {}
    around, along = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(0, 1, 7))
    for joint, role in enumerate(body.roles):
        part = role.split("_", 1)[-1].rstrip("123")
        if part in ("foot", "toe"):
            corners = np.stack(np.meshgrid((-0.04, 0.04), (-0.05, 0.05), (0, 0.04)), -1).reshape(-1, 3)
            parts[role] = body.rest[joint] * (1, 1, 0) + size * corners @ np.array([LEFT, FORWARD, UP])
        elif part in _ADULT:
            wide, deep = np.broadcast_to(_ADULT[part], 2) * size * (factor := (girth or {}).get(part, 1.0))
            start, reach, swell = body.rest[joint], ends[joint] - body.rest[joint], np.ones_like(along)
            if part == "head":
                start, reach = start - 0.35 * reach + 0.035 * size * FORWARD, 1.35 * factor * reach
                swell = np.sqrt(1.1 - (2 * along - 1) ** 2)
            elif part == "hips":
                start, reach = start - 0.13 * size * UP, reach + 0.13 * size * UP
            rings = np.stack([wide * swell * np.cos(around), 0 * along, deep * swell * np.sin(around)], -1)
            parts[role] = (start + along[..., None] * reach + rings @ body.frames[joint].T).reshape(-1, 3)
    owners = np.repeat(list(parts), [len(at) for at in parts.values()])
    return Skin(np.concatenate([*parts.values()]), {role: np.float32(1) * (owners == role) for role in parts})


def _distances(points: Array, start: Array, end: Array) -> Array:
    """From points to line segments."""
    along = end - start
    way = np.clip(rotation.dot(points - start, along) / (rotation.dot(along, along) + 1e-12), 0, 1)
    return rotation.length(points - start - way[..., None] * along)
