"""Bones, and whole bodies, that change size."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import filters, rotation
from ..grounding import floor
from ..landmarks.tracks import LIMB_BONES, Tracks, held, mean, quantile, sample
from ..motion import Landmarks, Note
from ..roles import SIDES
from ..rotation import Array
from . import chains

BODY_DRIFT = 1.25
"""A body whose larger frames are this many times its smaller ones is seen in perspective."""
BONE_DRIFT = 0.04
"""The deviation of a bone's length, as a share of it, that is left alone."""
DRIFT_SECONDS = 0.25


def steady_size(landmarks: Landmarks) -> Landmarks:
    """A body that grows as it nears the camera keeps one size. Its travel means nothing, so the hips stay at zero."""
    sampled = _sizes(Tracks.sampled(landmarks))
    smallest, largest = quantile(sampled, 0.1), quantile(sampled, 0.9)
    if not largest > BODY_DRIFT * smallest:
        return landmarks
    tracks = Tracks.of(landmarks.roles, landmarks.positions)
    sizes = filters.blur(held(_sizes(tracks)[:, None]), round(DRIFT_SECONDS * landmarks.fps))
    smallest, usual, largest = (quantile(sizes[:, 0], share) for share in (0.1, 0.5, 0.9))
    if not largest > BODY_DRIFT * smallest > 0:  # It was only jitter.
        return landmarks
    positions = landmarks.positions - held(tracks.hips())[:, None]
    positions *= (usual / sizes)[..., None]
    note = Note("repaired", f"The body changes size {largest / smallest:.1f}-fold, and was brought to one size.")
    return replace(landmarks, positions=positions).noted(note)


def _sizes(tracks: Tracks) -> Array:
    """(T,) over an adult's, by the middle one of the limbs' bones."""
    sizes = [rotation.length(tracks.bone(side, *ends)) / usual for ends, usual in LIMB_BONES.items() for side in SIDES]
    return quantile(np.array(sizes))


def steady_bones(landmarks: Landmarks, size: float) -> Landmarks:
    """Limbs' bones that drift by more than the jitter keep their direction and get their usual length.

    Where the source measures the feet against the world, the legs are left alone: that would unplant the feet.
    """
    ends = ("elbow", "wrist", "knee", "ankle") if floor.is_centred(landmarks, size) else ("elbow", "wrist")
    sampled, wanted = landmarks.positions[sample(len(landmarks))], {}
    for point, parent in chains.limb_links(landmarks.roles):
        lengths = rotation.length(sampled[:, point] - sampled[:, parent])
        usual = quantile(lengths)
        drift = np.sqrt(mean((lengths - usual) ** 2))
        if landmarks.roles[point].endswith(ends) and drift > max(BONE_DRIFT * usual, 2.5 * landmarks.noise, 0.012):
            wanted[point] = float(usual)
    if not wanted:
        return landmarks
    positions, shifts = landmarks.positions.copy(), dict[int, Array]()
    for point, parent in chains.links(landmarks.roles):
        if parent in shifts:
            shifts[point] = shifts[parent]
        if point in wanted:
            bone = landmarks.positions[:, point] - landmarks.positions[:, parent]
            shifts[point] = shifts.get(point, 0) + np.nan_to_num(held(wanted[point] * rotation.unit(bone) - bone))
        if point in shifts:
            positions[:, point] += shifts[point]
    names = chains.named(landmarks.roles, (point in wanted for point in range(len(landmarks.roles))))
    return replace(landmarks, positions=positions).noted(Note("repaired", f"Steadied the bones that end at {names}."))
