"""Where the performer's hands touch the body or each other, and where that is on a character of another build."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from ...core import rotation
from ...core.filters import ease
from ...core.motion import Pose
from ...core.proportions import ADULT_LEG
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import Body
from ...ik.draft import Draft
from . import sampling
from .shape import FOREARM, TRUNK, Shape

ALWAYS: Final = ("head", "hips", "chest")
ON_REQUEST: Final = both("thigh", "shin", "upper_arm")
"""The parts that a hand can be kept on."""
TOUCHING, CLEAR = 0.07, 0.12
"""Metres from an adult's hand to the skin: it touches within the first, and not beyond the second."""
TOGETHER, APART = 0.1, 0.22
"""The same between the two palms."""
PALMS: Final = 0.05
"""Metres between the middles of an adult's palms when they are pressed together."""
PALM, FINGERS = 0.085, 0.08
"""Metres from an adult's wrist to the middle of the hand, and from there to the fingertips."""
PASSING: Final = 0.35
"""Metres a second up to which a hand can rest on the trunk. At twice this it only passes by."""
BENT: Final = np.radians(35)
"""An arm that is straighter than this hangs beside the trunk, and does not rest on it."""


class Capsule(NamedTuple):
    """A part of the body, in the bone-aligned frame of its bone."""

    joint: int
    centre: Array
    half_length: float
    """Along Y."""
    radii: Array
    """(3,)"""

    def nearest(self, points: Array) -> tuple[Array, Array, Array]:
        """Each (N, 3): the share of the half axis beside each point, the way out to it, and that way as on a sphere."""
        points = points - self.centre
        way = np.outer(rotation.clip(points[:, 1] / (self.half_length + 1e-9), -1, 1), (0, 1, 0))
        out = points - way * self.half_length
        return way, out, rotation.unit(out / self.radii)


@dataclass(frozen=True)
class Touches:
    """For each hand, in each of F frames."""

    weights: Array
    """(2, F) from 0 to 1: how surely it is on the body."""
    goals: Array
    """(2, F, 3) where its palm then belongs, in the world."""
    parts: Array
    """(2, F) the name of the solid that it is on."""
    gaps: Array
    """(2, F) how far from that solid it may be."""
    together: Array
    """(F,) from 0 to 1: how surely the hands are at each other."""
    between: Array
    """(F, 3) from the right palm to the left one then."""


def none(count: int) -> Touches:
    zeros = np.zeros((2, count, 3))
    return Touches(zeros[..., 0], zeros, np.full((2, count), ""), zeros[..., 0], zeros[0, :, 0], zeros[0])


def find(performer: Pose, pose: Pose, shape: Shape, parts: tuple[str, ...]) -> Touches:
    """`pose` is the same frames on the character."""
    body, theirs = performer.body, performer.positions()
    size, hands = body.leg_length / ADULT_LEG, body.limbs[:2, 2]
    scale, thickness = size * _arm_length(pose.body) / _arm_length(body), shape.spheres[1][:, FOREARM:].mean(1)
    along = rotation.rotate(performer.turns[:, hands], body.frames[hands, :, 1].astype(np.float32)).swapaxes(0, 1)
    palms = theirs[:, hands].swapaxes(0, 1) + PALM * size * along
    bones = rotation.unit(np.diff(theirs[:, body.limbs[:2]], axis=2).swapaxes(0, 1))
    bent = ease(2 * (np.arccos(rotation.clip(rotation.dot(bones[:, :, 0], bones[:, :, 1]), -1, 1)) / BENT - 1))
    if len(pose) > 1:  # A hand that swings past the trunk does not rest on it.
        beside = rotation.rotate(rotation.inverse(performer.turns[:, 0]), palms - theirs[:, 0])
        bent = bent * ease(2 - rotation.length(np.gradient(beside, axis=1)) * performer.fps / (PASSING * size))
    (weights, total, gaps), goals = np.zeros((3, 2, len(pose))), np.zeros((2, len(pose), 3))
    names, draft = np.full(weights.shape, "", "U16"), Draft(pose)
    for part in parts:
        own, other, on_trunk = _capsule(_adult(body), part), _capsule(shape, part), part in ALWAYS[1:]
        offsets = palms - theirs[:, own.joint]
        reach = rotation.length(own.centre) + own.half_length + own.radii.max() + (CLEAR + FINGERS) * size
        near = (rotation.length(offsets) < reach) & [[part != role] for role in both("upper_arm")]
        at = hand, frames = np.nonzero(near & (bent > 0) if on_trunk else near)
        if not len(frames):
            continue
        axes = rotation.inverse(performer.turns[frames, own.joint])
        local, pointing = (rotation.rotate(axes, each[at]) @ body.frames[own.joint] for each in (offsets, along))
        way, out, bearing = own.nearest(local)
        gap = (rotation.length(out) - rotation.length(bearing * own.radii)) / size
        beyond = thickness[hand] + np.maximum(gap - PALMS / 2, 0) * scale
        goal = other.centre + way * other.half_length + bearing * other.radii + rotation.unit(out) * beyond[:, None]
        goal = rotation.rotate(pose.turns[frames, other.joint], goal @ pose.body.frames[other.joint].T)
        gap -= FINGERS * np.maximum(-rotation.dot(rotation.unit(out), pointing), 0)  # Fingers that point there reach.
        weight = ease((CLEAR - gap) / (CLEAR - TOUCHING)) * (bent[at] if on_trunk else 1)
        share = weight / (np.maximum(gap, 0) + 0.02) ** 2  # The nearest part counts most.
        goals[at] += share[:, None] * (draft.position(other.joint)[frames] + goal)
        best = share > total[at]
        names[hand[best], frames[best]] = "trunk" if on_trunk else part
        gaps[hand[best], frames[best]] = np.maximum(gap[best] - TOUCHING, 0) * scale
        weights[at], total[at] = np.maximum(weights[at], weight), total[at] + share
    apart = rotation.length(palms[0] - palms[1]) / size
    wanted = thickness.sum() * np.minimum(apart / PALMS, 1) + np.maximum(apart - PALMS, 0) * scale
    between = rotation.unit(palms[0] - palms[1]) * wanted[:, None]
    goals /= total[..., None] + 1e-12
    return Touches(weights, goals, names, gaps, ease((APART - apart) / (APART - TOGETHER)), between)


def _arm_length(body: Body) -> float:
    return float(rotation.length(body.offsets[body.limbs[:2, 1:]]).sum())


@lru_cache(maxsize=2)
def _adult(body: Body) -> Shape:
    return Shape.at_rest(sampling.mannequin(body), body)


@lru_cache(maxsize=64)
def _capsule(shape: Shape, part: str) -> Capsule:
    """Its axis runs between joints, which mean the same on any body, and its girth is the skin's."""
    body, joint = shape.body, shape.body.index(part)
    own = shape.share(*TRUNK if part in ALWAYS[1:] else (part,)) >= 0.5
    points = (shape.points[own] - body.rest[joint]) @ body.frames[joint]
    shoulder, hip = body.rest[body.limbs[::2, 0], 2] - body.rest[joint, 2]
    waist, length = (shoulder + hip) / 2, rotation.length(sampling.tips(body)[joint] - body.rest[joint])
    low, high = {"hips": (hip, waist), "chest": (waist, shoulder - (shoulder - hip) / 5)}.get(part, (0, length))
    if part != "head":
        points = points[(points[:, 1] >= low) & (points[:, 1] <= high)]
    if len(points) < 4:
        points = np.array([(-1, 0, -1), (1, 0, 1)]) * 0.03 * shape.height + [(0, low, 0), (0, high, 0)]
    centre, radii = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2 + 1e-6
    if part == "head":
        return Capsule(joint, centre, 0.0, radii)
    centre[1], radii[1] = (low + high) / 2, radii[::2].min()
    return Capsule(joint, centre, (high - low) / 2, radii)
