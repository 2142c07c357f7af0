"""A skin as the few shapes that the fit works on: solids to stay out of, spheres on the arms, and outermost points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final
from weakref import WeakKeyDictionary

import numpy as np

from ...core.motion import Pose
from ...core.roles import FINGER_TREE, NECK, SIDES, SPINE, both
from ...core.rotation import Array
from ...core.skeleton import FORWARD, Body, Skin
from ...edits.settings import Retargeting
from ...rigs import Binding
from . import outlines, sampling
from .outlines import Outline
from .solids import Solids

TRUNK: Final = ("hips", *SPINE, *NECK, *both("clavicle"))
BANDS: Final = ((0.0, 0.45), (0.28, 0.72), (0.55, 1.0))
"""The trunk's solids, as shares of its height. They overlap, so that no gap opens as it bends."""
SHARED: Final = 0.3
"""A vertex is part of a solid if the solid's bones have at least this share of its weight."""
FOREARM: Final = 3
"""Of an arm's spheres, this many are on the forearm and the rest on the hand."""


@dataclass(frozen=True, eq=False)
class Shape:
    body: Body
    points: Array
    """(N, 3) on the body at rest, with the fingers as the take holds them."""
    weights: Array
    """(J, N)"""

    @classmethod
    def of(cls, skin: Skin, binding: Binding, fingers: Mapping[str, Array]) -> Shape:
        """`fingers` are those of a `Pose`. Each is taken in its usual pose. The result is kept with the skin."""
        known = binding.finger_frames if fingers else {}
        usual = {role: fingers[role][:: len(fingers[role]) // 32 + 1].mean(0) for role in known if role in fingers}
        key = np.array([*usual.values()]).round(3).tobytes()
        if _shapes.get(skin, (None,))[0] != key:
            _shapes[skin] = key, replace(cls.at_rest(skin, binding.body), points=_curled(skin, binding, usual))
        return _shapes[skin][1]

    @classmethod
    def at_rest(cls, skin: Skin, body: Body) -> Shape:
        weights = np.zeros((len(body.roles), len(skin.points)), np.float32)
        for role, own in skin.weights.items():
            weights[body.index(sampling.bone_of(role))] += own
        return cls(body, skin.points, weights)

    @cached_property
    def height(self) -> float:
        return float(max(self.points[:, 2].max(), self.body.rest[:, 2].max()))

    @cached_property
    def foot_length(self) -> float:
        """From the ankle to the tip of the shoe."""
        ahead = (self.points[self.share(*both("foot", "toe")) >= 0.5] - self.body.rest[self.body.limbs[2, 2]]) @ FORWARD
        return float(ahead.max(initial=0.1 * self.body.leg_length))

    def share(self, *roles: str) -> Array:
        """(N,) the weight of these bones together."""
        return self.weights[[self.body.index(role) for role in roles if role in self.body]].sum(0)

    @cached_property
    def solids(self) -> Solids:
        body, parts = self.body, []
        if (trunk := self.share(*TRUNK) >= SHARED).sum() > 8:
            levels = (self.points[:, 2] - self.points[trunk, 2].min()) / (np.ptp(self.points[trunk, 2]) + 1e-9)
            spine = [body.index(role) for role in ("hips", *SPINE) if role in body]
            for low, high in BANDS:
                band = trunk & (levels >= low) & (levels <= high)
                joint = spine[self.weights[spine][:, band].sum(1).argmax()] if high < 1 else spine[-1]
                parts.append(("trunk", joint, band, (low > 0, high < 1)))
        for role in ("head", *both("thigh", "shin")):
            parts.append((role, body.index(role), self.share(role) >= SHARED, (False, False)))
        return Solids.of(body, [(name, j, self.points[own], cut) for name, j, own, cut in parts if own.sum() > 3])

    @cached_property
    def spheres(self) -> tuple[Array, Array]:
        """The centres (2, P, 3) of each arm's, from its elbow or its wrist, and their radii (2, P)."""
        body, found = self.body, []
        for side, (_, forearm, hand) in zip(SIDES, body.limbs, strict=False):
            for joint, rows in ((forearm, (1,) * FOREARM), (hand, (1, 2, 2))):
                axes, own = body.frames[joint], self.share(f"{side}_{'hand' if joint == hand else 'forearm'}") >= 0.5
                bone = np.outer(np.linspace(0.1, 0.9, 4), sampling.tips(body)[joint] - body.rest[joint])
                points = self.points[own] - body.rest[joint] if own.sum() > 3 else bone
                found += [(*axes @ centre, radius) for centre, radius in _packed(points @ axes, rows)]
        spheres = np.array(found, np.float32).reshape(2, -1, 4)
        return spheres[..., :3], spheres[..., 3]

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        return outlines.of(self.body, self.points, self.weights)


_shapes: WeakKeyDictionary[Skin, tuple[bytes, Shape]] = WeakKeyDictionary()


def shape_of(binding: Binding, pose: Pose, settings: Retargeting, measured: bool = False) -> Shape | None:
    """The character's own. A bare rig has none, and the mannequin's is not held against `measured` joints.

    Both are fitted all the same if the user asks to keep the contacts.
    """
    skin = binding.rig.skin
    if settings.keep_contacts:
        skin = skin or sampling.mannequin(binding.body)
    elif skin and skin.stand_in and measured:
        return None
    return Shape.of(skin, binding, pose.fingers) if skin else None


def _curled(skin: Skin, binding: Binding, fingers: Mapping[str, Array]) -> Array:
    """The skin's points with the fingers in these frames (3, 3), and all else at rest."""
    rig, stance, points = binding.rig, binding.stance, skin.points.copy()
    moves: dict[str | None, Array] = {}
    for role, parent in FINGER_TREE.items():
        step = np.eye(4)
        if role in fingers:
            before, own = stance.facing.T @ binding.finger_frames[role]
            joint = stance.to_body(rig.heads[rig.index(rig.roles[role])])
            step[:3, :3] = before @ fingers[role] @ own.T
            step[:3, 3] = joint - step[:3, :3] @ joint
        moves[role] = move = moves.get(parent, np.eye(4)) @ step
        if role in skin.weights:
            on = np.flatnonzero(skin.weights[role])
            points[on] += skin.weights[role][on, None] * (skin.points[on] @ (move[:3, :3].T - np.eye(3)) + move[:3, 3])
    return points


def _packed(points: Array, rows: tuple[int, ...]) -> list[tuple[Array, float]]:
    """Spheres that fill a limb along Y, with so many side by side in each slice."""
    spheres, first, step = [], points[:, 1].min(), np.ptp(points[:, 1]) / len(rows)
    for number, count in enumerate(rows):
        away = np.abs(points[:, 1] - first - (number + 0.5) * step)
        own = points[away <= max(0.5 * step, np.sort(away)[min(7, len(away) - 1)]) + 1e-9] * (1, 0, 1)
        variances, axes = np.linalg.eigh(np.cov(own.T, bias=True))
        _, thin, wide = np.sqrt(2 * np.abs(variances))  # The half axes of an ellipse with these variances.
        radius = float((thin + wide) / 2 if count == 1 else thin)
        start, end = first + min(radius, step / 2), first + len(rows) * step - radius
        centre = own.mean(0) + np.array([0, start + (end - start) * number / (len(rows) - 1), 0])
        spheres += [(centre + aside * (wide - radius) * axes[:, 2], radius) for aside in ((0,), (-1, 1))[count - 1]]
    return spheres
