"""How far each limb is probably from the truth, going by its points."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from ..core import proportions, rotation, wording
from ..core.motion import Landmarks, Note
from ..core.performance import LIMB_NAMES
from ..core.roles import JOINT_OF, LIMBS
from ..core.rotation import Array
from ..core.tracks import Tracks, quantile, seen

UNSEEN: Final = np.radians(45)
"""How far out a bone is when its points are missing."""
STRETCHED: Final = 0.25
"""A bone is stretched when the logarithm of its length is this far from the usual one."""
ODD_LENGTH: Final = 0.55
"""The same for its usual length beside a person's: then one of its ends is the wrong point."""
SHORTEST_STRETCH: Final = 0.15
"""Seconds. A bone that is stretched for less is not worth a note."""
TWIST: Final = np.radians(9)
"""The mean error of a limb's twist when it is solved from exact joints, which do not show it."""


def of_limbs(landmarks: Landmarks) -> dict[str, Array]:
    """As `Performance.doubt`."""
    bones = np.hypot(bone_doubt(landmarks), 0 if landmarks.turns else TWIST).astype(np.float32)
    return dict(zip(LIMB_NAMES, bones.reshape(-1, 4, 2).mean(2).T, strict=True))


def bone_doubt(landmarks: Landmarks) -> Array:
    """(T, 8) radians, for the upper and lower bone of each of `roles.LIMBS`."""
    tracks, columns = Tracks.of(landmarks.roles, landmarks.positions), []
    if landmarks.kind == "trackers":
        return np.repeat(np.stack([_tracked_doubt(tracks, limb) for limb in LIMBS], 1), 2, 1)
    stretch = np.abs(proportions.stretch(tracks)) + _odd_lengths(landmarks)
    sure = dict(zip(landmarks.roles, landmarks.confidence.T, strict=True))
    for index, (bone, child) in enumerate(pair for limb in LIMBS for pair in (limb[:2], limb[1:])):
        start, end = JOINT_OF[bone], JOINT_OF[child]
        if start in landmarks.doubt:
            doubt = landmarks.doubt[start]
        else:  # A point that is wrong along its bone is about as wrong across it.
            jitter = landmarks.noise / max(float(quantile(rotation.length(tracks[end] - tracks[start]))), 1e-3)
            unsure = 1 - np.minimum(sure.get(start, 0), sure.get(end, 0))
            doubt = np.sqrt(jitter**2 + 2 * np.minimum(stretch[:, index], 1) ** 2 + (0.6 * UNSEEN * unsure) ** 2)
        columns.append(np.where(seen(tracks[start] + tracks[end]), doubt, UNSEEN))
    return np.nan_to_num(np.stack(columns, 1), nan=UNSEEN)


def _tracked_doubt(tracks: Tracks, limb: tuple[str, ...]) -> Array:
    """About what `make bench` finds for a limb with a tracker on its middle joint, on its end alone, or on neither."""
    middle, end = (seen(tracks[JOINT_OF[bone]]) for bone in limb[1:])
    return np.radians(np.where(end, np.where(middle, 3, 12), 22))


def _odd_lengths(landmarks: Landmarks) -> Array:
    """(8,) by how much each bone's usual length is unlike the others', where that is more than builds explain."""
    adult = np.array([*proportions.LIMB_BONES.values()]).reshape(2, 2)[[1, 1, 0, 0]]
    odd = np.log(proportions.limb_lengths(Tracks.sampled(landmarks)) / adult + 1e-9).ravel()
    odd = np.nan_to_num(np.abs(odd - quantile(odd)))
    return odd * (odd > ODD_LENGTH) * (landmarks.kind != "skeleton")


def stretch_notes(landmarks: Landmarks) -> Iterator[Note]:
    tracks, ends = Tracks.of(landmarks.roles, landmarks.positions), [JOINT_OF[b] for limb in LIMBS for b in limb[1:]]
    starts = [JOINT_OF[bone] for limb in LIMBS for bone in limb[:2]]
    stretched = (np.abs(proportions.stretch(tracks)) > STRETCHED) | (_odd_lengths(landmarks) > 0)
    for start, end, flags in zip(starts, ends, stretched.T, strict=True):
        if landmarks.kind != "trackers" and flags.sum() > SHORTEST_STRETCH * landmarks.fps:
            lengths = rotation.length(tracks[end] - tracks[start])
            span = " to ".join(dict.fromkeys(f"{bound(lengths):.2f}" for bound in (np.nanmin, np.nanmax)))
            apart = f"{span} m from the {start.partition('_')[2]}"
            text = f"{end.replace('_', ' ').capitalize()}: {apart}. Check that it is the right point."
            yield Note("warning", text, wording.spans(landmarks, flags), "stretch", f"{wording.limb_of(end)} stretched")
