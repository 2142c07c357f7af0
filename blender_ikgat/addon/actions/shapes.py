"""The mannequin's skin, as rounded tubes about its bones. A stripe down the front of each limb shows its twist."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core import roles, rotation
from ...core.rotation import Array
from ...core.skeleton import FORWARD, LEFT, UP

SKIN, STRIPE, JOINT = range(3)
"""The materials."""
AROUND = 18
"""The faces around a tube. The first and the last face its front."""

Profile = Sequence[tuple[float, float, float]]
"""Rings: the share of the way along, then half the width and half the depth in metres, on an adult of 1.75 m."""

_ARC = np.linspace(0, np.pi, 11)
_BALL = np.column_stack([(1 - np.cos(_ARC)) / 2, np.sin(_ARC), np.sin(_ARC)])
_LIMBS: dict[tuple[str, str], tuple[float, Profile]] = {
    ("upper_arm", "forearm"): (0.050, ((0.07, 0.044, 0.044), (0.35, 0.048, 0.045), (0.93, 0.034, 0.033))),
    ("forearm", "hand"): (0.034, ((0.07, 0.033, 0.033), (0.28, 0.038, 0.040), (0.95, 0.020, 0.027))),
    ("thigh", "shin"): (0.066, ((0.06, 0.070, 0.074), (0.3, 0.076, 0.082), (0.94, 0.049, 0.052))),
    ("shin", "foot"): (0.048, ((0.06, 0.046, 0.048), (0.3, 0.053, 0.058), (0.75, 0.034, 0.037), (0.96, 0.029, 0.032))),
}
"""From a bone and its child to the radius of the ball at its start, and its profile."""
_TRUNK = (
    (-0.12, 0.05, 0.05),
    (-0.02, 0.13, 0.095),
    (0.1, 0.155, 0.105),
    (0.22, 0.142, 0.095),
    (0.34, 0.124, 0.086),
    (0.48, 0.130, 0.092),
    (0.62, 0.146, 0.106),
    (0.76, 0.158, 0.110),
    (0.9, 0.160, 0.088),
    (0.97, 0.125, 0.066),
    (1.02, 0.05, 0.045),
)
_HEAD = np.column_stack([_BALL[:, 0], _BALL[:, 1:] ** 0.8 * (0.85 + 0.25 * _BALL[:, :1]) * (0.078, 0.096)])
_FOOT = (
    (-0.36, 0.026, 0.026),
    (-0.1, 0.036, 0.040),
    (0.3, 0.039, 0.036),
    (0.8, 0.046, 0.023),
    (1.15, 0.045, 0.018),
    (1.48, 0.030, 0.013),
)
_FINGER = ((-0.1, 0.008, 0.008), (0.4, 0.0095, 0.0095), (1.0, 0.0075, 0.0075))


@dataclass(frozen=True)
class Tube:
    rings: Array
    """(R, AROUND, 3). The first and the last ring are points."""
    weights: Mapping[str, Array | float]
    """For each bone role that moves it, one weight or one for each ring."""
    materials: Array
    """(R - 1, AROUND) of the faces."""


def skin(at: Mapping[str, Array], tips: Mapping[str, Array], size: float) -> Iterator[Tube]:
    """The tubes of a body in a T pose, whose bones start `at` and end at `tips`, and that is `size` times an adult."""
    shoulders = float(rotation.length(at["left_upper_arm"] - at["right_upper_arm"])) / 0.36
    trunk = _tube("hips", at["left_thigh"] * (0, 1, 1), at["neck"], FORWARD, _TRUNK, (shoulders, size), STRIPE)
    spine = [role for role in ("hips", *roles.SPINE) if role in at]
    middles = [(at[role][2] + tips[role][2]) / 2 for role in spine]
    shares = [np.interp(trunk.rings[:, 0, 2], middles, own) for own in np.eye(len(spine))]
    yield Tube(trunk.rings, dict(zip(spine, shares, strict=True)), trunk.materials)
    neck = ((-0.2, 0.042, 0.042), (1.3, 0.038, 0.038))
    yield _tube("neck", at["neck"], at["head"], FORWARD, neck, size, JOINT, JOINT)
    chin = at["head"] + size * (0.012 * FORWARD - 0.045 * UP)
    head = _tube("head", chin, chin + 0.225 * size * UP, FORWARD, _HEAD, size)
    head.materials[5:7, [-3, -2, -1, 0, 1, 2]] = JOINT  # A visor.
    yield head
    for side in roles.SIDES:
        for (upper, lower), (radius, profile) in _LIMBS.items():
            role = f"{side}_{upper}"
            yield _ball(role, at[role], radius * size)
            yield _tube(role, at[role], at[f"{side}_{lower}"], FORWARD, profile, size, STRIPE)
        yield from _hand(side, at, tips, size)
        yield from _foot(side, at, size)


def _hand(side: str, at: Mapping[str, Array], tips: Mapping[str, Array], size: float) -> Iterator[Tube]:
    hand, outwards = f"{side}_hand", LEFT if side == "left" else -LEFT
    fingers = [role for role in roles.FINGER_TREE if role in at and role.startswith(side)]
    palm = ((0.12, 0.024, 0.016), (0.45, 0.040, 0.017), (1.0, 0.042, 0.014))
    mitten = () if fingers else ((1.5, 0.039, 0.011), (1.85, 0.026, 0.008))
    yield _ball(hand, at[hand], 0.024 * size)
    yield _tube(hand, at[hand], at[hand] + 0.09 * size * outwards, UP, palm + mitten, size, STRIPE)
    for role in fingers:
        yield _tube(role, at[role], tips[role], UP, _FINGER, size)
    if not fingers:
        base = at[hand] + size * (0.03 * outwards + 0.022 * FORWARD)
        yield _tube(hand, base, base + size * (0.055 * outwards + 0.05 * FORWARD - 0.01 * UP), UP, _FINGER, 1.4 * size)


def _foot(side: str, at: Mapping[str, Array], size: float) -> Iterator[Tube]:
    foot, toe = f"{side}_foot", f"{side}_toe"
    shoe = _tube(foot, at[foot] * (1, 1, 0), at[toe] * (1, 1, 0), UP, _FOOT, size)
    lifts = -shoe.rings[..., 2].min(1)
    lifts[[0, -1]] = lifts[[1, -2]]  # The sole is flat on the floor.
    on_toe = np.clip((shoe.rings[:, 0] - at[toe]) @ FORWARD / (0.05 * size) + 0.5, 0, 1)
    yield _ball(foot, at[foot], 0.033 * size)
    yield Tube(shoe.rings + lifts[:, None, None] * UP, {foot: 1 - on_toe, toe: on_toe}, shoe.materials)


def _ball(role: str, centre: Array, radius: float) -> Tube:
    return _tube(role, centre - radius * UP, centre + radius * UP, FORWARD, _BALL, radius, JOINT, JOINT)


def _tube(
    role: str,
    start: Array,
    end: Array,
    front: Array,
    profile: Profile | Array,
    scale: float | tuple[float, float],
    stripe: int = SKIN,
    material: int = SKIN,
) -> Tube:
    rings = np.array(profile, float)
    rings[:, 1:] *= scale
    if rings[0, 1] > 1e-6:  # Round off the open ends.
        bulges = 0.3 * rings[[0, -1], 1:].min(1) / rotation.length(end - start)
        rings = np.vstack([(rings[0, 0] - bulges[0], 0, 0), rings, (rings[-1, 0] + bulges[1], 0, 0)])
    axes, angles = rotation.frame(front, end - start), np.linspace(0, 2 * np.pi, AROUND, endpoint=False)
    depth, width = np.outer(rings[:, 2], np.cos(angles)), np.outer(rings[:, 1], np.sin(angles))
    centres = start + np.outer(rings[:, 0], end - start)
    materials = np.full((len(rings) - 1, AROUND), material)
    materials[:, [0, -1]] = stripe
    return Tube(
        centres[:, None] + depth[..., None] * axes[:, 0] + width[..., None] * axes[:, 2], {role: 1.0}, materials
    )
