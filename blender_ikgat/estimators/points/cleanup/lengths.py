"""Bones that change length."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....core import rotation, wording
from ....core.motion import Landmarks, Note
from ....core.rotation import Array
from ....core.tracks import held, mean, quantile, sample
from ... import links

BONE_DRIFT, LEAST_DRIFT = 0.04, 0.012
"""The deviation of a bone's length that is left alone: as a share of it, and in metres."""


def steady_arms(landmarks: Landmarks) -> Landmarks:
    """Arms' bones that drift by more than the jitter keep their direction and get their usual length.

    The legs are left alone, for that would unplant the feet.
    """
    sampled, wanted = landmarks.positions[sample(len(landmarks))], {}
    for point, parent in links.bones(landmarks.roles):
        lengths = rotation.length(sampled[:, point] - sampled[:, parent])
        usual = quantile(lengths)
        drift = np.sqrt(mean((lengths - usual) ** 2))
        tolerance = max(BONE_DRIFT * usual, 2.5 * landmarks.noise, LEAST_DRIFT)
        if landmarks.roles[point].endswith(("elbow", "wrist")) and drift > tolerance:
            wanted[point] = float(usual)
    if not wanted:
        return landmarks
    positions, shifts = landmarks.positions.copy(), dict[int, Array]()
    for point, parent in links.parents(landmarks.roles):
        if parent in shifts:
            shifts[point] = shifts[parent]
        if point in wanted:
            bone = landmarks.positions[:, point] - landmarks.positions[:, parent]
            shifts[point] = shifts.get(point, 0) + np.nan_to_num(held(wanted[point] * rotation.unit(bone) - bone))
        if point in shifts:
            positions[:, point] += shifts[point]
    names = wording.named(landmarks.roles, (point in wanted for point in range(len(landmarks.roles))))
    note = Note("repaired", f"Steadied the bones that end at {names}.", code="lengths")
    return replace(landmarks, positions=positions).noted(note)
