"""The performer's size: the one measurement that reading, clean-up, the solvers and the mannequin all go by."""

from __future__ import annotations

from typing import Final

import numpy as np

from . import rotation
from .motion import Landmarks
from .roles import SIDES
from .rotation import Array
from .tracks import Tracks, mean, quantile

LIMB_BONES: Final = {
    ("hip", "knee"): 0.42,
    ("knee", "ankle"): 0.42,
    ("shoulder", "elbow"): 0.29,
    ("elbow", "wrist"): 0.25,
}
"""An adult's, in metres, as `skeleton.default_body` has them."""
ADULT_LEG: Final = LIMB_BONES["hip", "knee"] + LIMB_BONES["knee", "ankle"]
ADULT_TRUNK: Final = 0.51
ADULT_KNUCKLE: Final = 0.09
"""From the wrist."""


def span(start: Array, end: Array, noise: float = 0.0) -> float:
    """The usual distance between two tracks, less what `noise` adds to it. NaN if they are never seen together."""
    return float(np.sqrt(np.maximum(quantile(rotation.length(end - start)) ** 2 - 4 * noise**2, 0)))


def limb_lengths(tracks: Tracks, noise: float = 0.0) -> Array:
    """(4, 2) the upper and the lower bone of each of `roles.LIMBS`."""
    bones = [*LIMB_BONES][2:], [*LIMB_BONES][:2]
    ends = ([tracks[f"{side}_{end}"] for end in bone] for limb in bones for side in SIDES for bone in limb)
    return np.array([span(start, end, noise) for start, end in ends]).reshape(4, 2)


def leg_length(tracks: Tracks) -> float:
    """Thigh plus shin, going by the arms, the trunk or the hands where no leg is seen. NaN if nothing is."""
    usual = np.reshape([*LIMB_BONES.values()], (2, 2))
    lengths = limb_lengths(tracks)
    sizes = float(mean((lengths[2:] / usual[0]).ravel())), float(mean((lengths[:2] / usual[1]).ravel()))
    if np.isnan(sizes).all():
        hands = np.array([span(tracks[f"{side}_wrist"], tracks[f"{side}_index1"]) for side in SIDES])
        sizes = span(tracks.hips(), tracks.shoulders()) / ADULT_TRUNK, float(mean(hands)) / ADULT_KNUCKLE
    return ADULT_LEG * sizes[bool(np.isnan(sizes[0]))]


def size(landmarks: Landmarks) -> float:
    """The performer's size over an adult's."""
    leg = leg_length(Tracks.sampled(landmarks))
    return leg / ADULT_LEG if leg > 0 else 1.0


def stretch(tracks: Tracks) -> Array:
    """(T, 8) the logarithm of each limb bone's length over its usual one: left arm, right arm, left leg, right leg."""
    bones = [*LIMB_BONES][2:], [*LIMB_BONES][:2]
    lengths = np.stack([rotation.length(tracks.bone(s, *bone)) for limb in bones for s in SIDES for bone in limb], 1)
    return np.log((lengths + 1e-9) / (quantile(lengths) + 1e-9))
