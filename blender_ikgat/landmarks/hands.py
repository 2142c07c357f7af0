"""Hands as hand trackers give them: 21 points about an origin of their own, with or without a body."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Final

import numpy as np

from ..core import rotation
from ..core.roles import HAND_POINTS, SIDES, both
from ..core.rotation import Array
from ..core.tracks import Tracks, mean, quantile

POINTS: Final = ("wrist", *HAND_POINTS)
"""In the order of MediaPipe, OpenPose and Apple Vision."""


def alone(roles: Collection[str]) -> bool:
    """Whether `roles` hold a whole hand, and no trunk."""
    whole = any(all(f"{side}_{point}" in roles for point in ("wrist", "index1", "index4", "pinky1")) for side in SIDES)
    return whole and not any(role in roles for role in both("shoulder", "hip"))


def by_shape(names: Sequence[str], positions: Array) -> tuple[str, dict[str, str]]:
    """A title and a map for one or two unnamed hands (T, 21 or 42, 3). The title is empty if they are none."""
    if len(names) not in (len(POINTS), 2 * len(POINTS)):
        return "", {}
    hands = positions.reshape(len(positions), -1, len(POINTS), 3).swapaxes(0, 1)
    if not all(map(_is_hand, hands)):
        return "", {}
    leftness = [_leftness(hand) for hand in hands]
    sides = SIDES if leftness[0] > (leftness[1] if len(hands) > 1 else 0) else SIDES[::-1]
    roles = [f"{side}_{point}" for side in sides for point in POINTS]
    return "two hands" if len(hands) > 1 else f"a {sides[0]} hand", dict(zip(roles, names, strict=False))


def attach(tracks: Tracks) -> None:
    """In place: move each hand from its tracker's own wrist onto the body's."""
    for side in SIDES:
        if f"{side}_hand_root" in tracks and f"{side}_wrist" in tracks:
            shift = tracks.bone(side, "hand_root", "wrist")
            for role in (f"{side}_{point}" for point in HAND_POINTS):
                if role in tracks:
                    tracks[role] = tracks[role] + shift


def _is_hand(hand: Array) -> bool:
    """The four knuckles are about equally far from the wrist, and each finger's bones are shorter than that."""
    fingers = hand[:, 5:].reshape(len(hand), 4, 4, 3)
    palms = quantile(rotation.length(fingers[:, :, 0] - hand[:, :1]))
    bones = quantile(rotation.length(np.diff(fingers, axis=2)))
    return bool(palms.min() > 0.65 * palms.max() and 0.08 * palms.max() < bones.min() < bones.max() < 0.7 * palms.max())


def _leftness(hand: Array) -> float:
    """Positive for a left hand in right-handed axes: thumb and fingertips are on the palm's side of it."""
    out_of_palm = rotation.unit(rotation.cross(hand[:, 17] - hand[:, 0], hand[:, 5] - hand[:, 0]))
    return float(mean(rotation.dot((hand[:, 4::4] - hand[:, :1]).sum(1), out_of_palm)))
