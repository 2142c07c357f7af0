"""Which way elbows and knees face, which is the twist of the limb.

A bent limb shows it by the plane of its three joints. A straight one shows nothing, so it takes the twist of the
moments around it, and failing those the twist that is usual where it points.
"""

from __future__ import annotations

import numpy as np

from ...core import filters, rotation
from ...core.rotation import Array

CARRY_SECONDS = 0.23
"""How far into a straight span the twist of a bent limb carries."""
_CARRIED, _FAINT = 0.7, 0.05
"""How much of it does, and the weight of evidence at which that is halved."""

_SIDES, _LIMBS = np.array([1, -1, 1, -1]), np.arange(4)

# In the trunk's frame (X left, Y up, Z forward): the middle of each limb's range, with its hinge there. Swinging from
# here gives a natural twist everywhere but straight opposite, where no limb reaches.
_MIDDLE = rotation.unit(np.array([[0.6, -0.7, 0.4], [-0.6, -0.7, 0.4], [0.1, -1, 0.4], [-0.1, -1, 0.4]]))
_AHEAD = rotation.unit(rotation.cross(_MIDDLE, np.array([[-0.25, 0.2, 1], [0.25, 0.2, 1], [0, 0, -1], [0, 0, -1]])))
USUAL = rotation.rotate(rotation.about(_MIDDLE, _SIDES * np.radians([-12, -12, 0, 0])), _AHEAD)
_MIDDLE_AND_USUAL = np.stack([_MIDDLE, USUAL])[:, None]

# A limb's plane starts to tell its twist at one bend, and tells all of it so much further on. Elbows give
# sideways, and more one way than the other, so there is a pair of values for a plane on either side of the usual one.
_STRAIGHT = np.radians([[7, 7, 10, 10], [0, 0, 10, 10]])
_RAMP = np.radians([[33, 33, 18, 18], [14, 14, 18, 18]])
_ASKEW = np.radians(26)
"""How much more bend a plane needs if it is square to the usual one. A lesser bend is the joint's give, or noise."""

_BLURRED = 25.0
"""Radians that each metre of noise adds to the ramp."""

_SLIGHT = np.radians(16)
_WANDER = {np.radians(6): (0.17, 0.22), _SLIGHT: (0.3, 0.42)}
"""While a limb is bent by less than a key, its end moves sideways, for what it moves in its plane, by less than the
first value if the joint is a pure hinge, and by more than the second if it has play."""
_LEAST_BEND, _LEAST_FLEXING = np.radians([1, 0.7])
_EXACT = 3e-4
"""The noise, in metres, above which the plane of a slight bend says nothing."""


def find(first: Array, second: Array, roots: Array, noise: float, fps: float) -> tuple[Array, Array, Array]:
    """Each limb's hinge, and the axis about which it is bent times the angle, both (T, 4, 3), and (T, 4) from 0 to 1
    how surely the hinge is exact.

    `first` and `second` are the directions of its bones, and `roots` (T, 4, 3, 3) the frames that it hangs from.
    """
    middle, usual = rotation.rotate(roots, _MIDDLE_AND_USUAL)
    # The shortest swing from `middle` to `first`, as a reflection.
    halfway = rotation.unit(middle + first)
    usual = usual - 2 * rotation.dot(usual, halfway)[..., None] * halfway
    normal = rotation.cross(first, second)
    sine = rotation.length(normal)
    angle = np.arctan2(sine, rotation.dot(first, second))
    normal, sideways = normal / (sine[..., None] + 1e-12), rotation.cross(first, usual)
    agrees = rotation.dot(usual, normal)
    twist = np.arctan2(rotation.dot(sideways, normal), agrees)

    side = (twist * _SIDES <= 0) * 4 + _LIMBS
    shown = (angle - _STRAIGHT.take(side) - _ASKEW * (1 - agrees)) / (_RAMP.take(side) + _BLURRED * noise)
    shown = rotation.clip(shown, 0, 1)
    exact = np.zeros(shown.shape)
    if fps and noise < _EXACT:  # A pure hinge shows its twist at any bend, even one that is slightly backwards.
        exact = _is_hinge(first, normal, angle) * np.clip(angle / _LEAST_BEND - 1, 0, 1)
        backwards = (agrees < 0) & (angle < _SLIGHT)
        twist = np.where(backwards & (exact > 0), twist - np.copysign(np.pi, twist), twist)
        shown += exact * (1 - shown)
    twist *= shown
    if radius := round(CARRY_SECONDS * fps):
        around = filters.blur(shown**2 * twist, radius) / (filters.blur(shown**2, radius) + _FAINT)
        twist += (1 - shown) * _CARRIED * around
    return np.cos(twist)[..., None] * usual + np.sin(twist)[..., None] * sideways, normal * angle[..., None], exact


def _is_hinge(first: Array, normal: Array, angle: Array) -> Array:
    """(4,) from 0 to 1, whether elbows and whether knees are pure hinges, as those of many skeletons are."""
    turning = np.abs(rotation.dot(rotation.cross(normal[:-1], normal[1:]), first[1:]))
    changes, found = (turning * np.minimum(angle[1:], angle[:-1]), np.abs(np.diff(angle, axis=0))), np.ones(2)
    for bend, (least, most) in _WANDER.items():
        slight = np.maximum(angle[1:], angle[:-1]) < bend
        sideways, flexing = ((slight * change).reshape(-1, 2, 2).sum((0, 2)) for change in changes)
        found *= filters.ease((most - (sideways + _LEAST_FLEXING) / (flexing + 1e-9)) / (most - least))
    return found.repeat(2)
