"""What tells a good bake from a bad one, measured on the keys as they play."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters, proportions, rotation, wording
from ..core.motion import Landmarks, Note, Pose
from ..core.roles import JOINT_OF, LIMBS, both
from ..core.rotation import Array
from ..core.tracks import Tracks, quantile, seen
from ..ik.draft import Draft
from .feet.foot import LEDGE, Foot

LIMB_NAMES: Final = (*both("arm"), *both("leg"))
DOUBTFUL: Final = np.radians(35)
"""A limb that is probably further than this from the truth is marked."""
UNSEEN: Final = np.radians(45)
"""How far out a bone is when its points are missing."""
SHORTEST_DOUBT: Final = 0.15
"""Seconds. Anything shorter is not worth a marker."""
STRETCHED: Final = 0.25
"""A bone is stretched when the logarithm of its length is this far from the usual one."""
ODD_LENGTH: Final = 0.55
"""The same for its usual length beside a person's: then one of its ends is the wrong point."""
FLIP: Final = np.radians(1500)
"""Radians a second by which a bone must outrun its speed just before and after, to have flipped."""


@dataclass(frozen=True)
class Quality:
    doubt: Mapping[str, Array]
    """(T,) for each of `LIMB_NAMES`: the degrees by which it is probably wrong, going by its points."""
    slide: float
    """Centimetres a second that planted feet move."""
    penetration: float
    """Centimetres by which a foot sinks into the floor, at the deepest."""
    flips: int
    """The frames in which a bone snaps round."""
    notes: tuple[Note, ...]
    """A warning for each limb in doubt and each stretched bone."""

    def __str__(self) -> str:
        worst = max(self.doubt, key=lambda limb: float(self.doubt[limb].mean()))
        return (
            f"limbs good to {np.mean([*self.doubt.values()]):.1f}° ({worst.replace('_', ' ')} "
            f"{self.doubt[worst].mean():.1f}°), slide {self.slide:.1f} cm/s, {self.penetration:.1f} cm into the floor, "
            f"{self.flips} flip{'s' * (self.flips != 1)}"
        )


def measure(landmarks: Landmarks, played: Pose, in_place: bool = False) -> Quality:
    """Of keys that play as `played`. The feet of a take that is `in_place` are meant to slide."""
    bones = bone_doubt(landmarks)
    limbs = dict(zip(LIMB_NAMES, bones.reshape(-1, 4, 2).mean(2).T, strict=True))
    slide, penetration = _feet(played)
    notes = (*_doubt_notes(landmarks, limbs), *_stretch_notes(landmarks))
    degrees = {limb: np.degrees(doubt) for limb, doubt in limbs.items()}
    return Quality(degrees, 0.0 if in_place else slide, penetration, _flips(played), notes)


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


def _doubt_notes(landmarks: Landmarks, limbs: Mapping[str, Array]) -> Iterator[Note]:
    for limb, doubt in limbs.items():
        flags = doubt > DOUBTFUL
        flags &= ~filters.brief(flags, SHORTEST_DOUBT * landmarks.fps)
        if flags.any() and limb in landmarks.observed:
            text = f"{limb.replace('_', ' ').capitalize()}: unsure in {wording.frames(flags)}."
            yield Note("warning", text, wording.spans(landmarks, flags), "doubt", f"{limb.replace('_', ' ')} unsure")


def _stretch_notes(landmarks: Landmarks) -> Iterator[Note]:
    tracks, ends = Tracks.of(landmarks.roles, landmarks.positions), [JOINT_OF[b] for limb in LIMBS for b in limb[1:]]
    starts = [JOINT_OF[bone] for limb in LIMBS for bone in limb[:2]]
    stretched = (np.abs(proportions.stretch(tracks)) > STRETCHED) | (_odd_lengths(landmarks) > 0)
    for start, end, flags in zip(starts, ends, stretched.T, strict=True):
        if landmarks.kind != "trackers" and flags.sum() > SHORTEST_DOUBT * landmarks.fps:
            lengths = rotation.length(tracks[end] - tracks[start])
            span = " to ".join(dict.fromkeys(f"{bound(lengths):.2f}" for bound in (np.nanmin, np.nanmax)))
            apart = f"{span} m from the {start.partition('_')[2]}"
            text = f"{end.replace('_', ' ').capitalize()}: {apart}. Check that it is the right point."
            yield Note("warning", text, wording.spans(landmarks, flags), "stretch", f"{wording.limb_of(end)} stretched")


def _feet(played: Pose) -> tuple[float, float]:
    draft, speeds, deepest = Draft(played), [np.zeros(0)], 0.0
    for foot in Foot.both(played.body):
        ankle, turns = draft.position(foot.joint), draft[foot.joint]
        depth = -foot.clearance(ankle, turns)
        deepest = max(deepest, float(depth[depth < 3 * LEDGE * played.body.leg_length].max(initial=0)))
        if (planted := played.contacts.get(foot.role)) is not None:
            steps = [rotation.length(np.diff(ankle + turns @ at, axis=0)[:, :2]) for at in (foot.heel, foot.ball)]
            speeds.append(np.minimum(*steps)[planted[1:] & planted[:-1]] * played.fps)
    every = np.concatenate(speeds)
    return 100 * float(every.mean()) if len(every) else 0.0, 100 * deepest


def _flips(played: Pose) -> int:
    traces = np.einsum("tjab,tjab->tj", played.turns[1:], played.turns[:-1])
    speeds = np.pad(np.arccos(np.clip((traces - 1) / 2, -1, 1)) * played.fps, ((2, 2), (0, 0)))
    return int((speeds[2:-2] - np.maximum(speeds[:-4], speeds[4:]) > FLIP).any(1).sum())
