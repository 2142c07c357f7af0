"""Points that were not seen, or that the tracker did not believe in."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation, wording
from ..core.filters import brief
from ..core.motion import Landmarks, Note
from ..core.roles import LIMB_JOINTS, PARTS, both
from ..core.rotation import Array
from ..core.tracks import held, seen
from . import links

LONGEST, LONGEST_FOR_DEVICES = 0.5, 0.2
"""The seconds that can be bridged. Solvers do better than a curve across anything longer."""
TRIFLING = 0.1
LOW_CONFIDENCE, NO_CONFIDENCE = 0.3, 0.05
BRIDGED_CONFIDENCE = 0.5
OUT_OF_VIEW = 0.9
"""A leg that the tracker is unsure of for this share of a take is out of the picture, and only guessed."""


def drop_unsure(landmarks: Landmarks) -> Landmarks:
    """Brief losses of confidence become gaps. Through a long one the tracker's guess is kept, unless it has none."""
    if landmarks.confidence.min() >= LOW_CONFIDENCE:
        return landmarks
    unsure = (landmarks.confidence < LOW_CONFIDENCE) & seen(landmarks.positions)
    dropped = np.zeros_like(unsure)
    for point in np.flatnonzero(unsure.any(0) & (unsure.mean(0) < 0.5)):
        dropped[:, point] = brief(unsure[:, point], LONGEST * landmarks.fps)
        dropped[:, point] |= unsure[:, point] & (landmarks.confidence[:, point] < NO_CONFIDENCE)
    for leg in both("leg"):
        below = [point for point, role in enumerate(landmarks.roles) if PARTS[leg][0] in links.lineage(role)]
        if below and (landmarks.confidence[:, below].max(1) < LOW_CONFIDENCE).mean() > OUT_OF_VIEW:
            dropped[:, below] = True
    if (kept := unsure & ~dropped).any():
        text = f"The tracker is unsure of {wording.named(landmarks.roles, kept.any(0))} in {wording.frames(kept)}."
        subject = f"{wording.limbs(landmarks.roles, kept.any(0))} hidden"
        landmarks = landmarks.noted(Note("warning", text, wording.spans(landmarks, kept), "unsure", subject))
    return without(landmarks, dropped)


def without(landmarks: Landmarks, dropped: Array) -> Landmarks:
    """With gaps wherever `dropped` (T, L) is set."""
    if not dropped.any():
        return landmarks
    positions = landmarks.positions.copy()
    positions[dropped] = np.nan
    return replace(landmarks, positions=positions, confidence=landmarks.confidence * ~dropped)


def report(landmarks: Landmarks, longest: float) -> Landmarks:
    """Note which points are missing, and whether for longer than `longest` seconds."""
    lost = ~seen(landmarks.positions)
    never = lost.all(0)
    absent = [role for role in LIMB_JOINTS if role not in landmarks or never[landmarks.roles.index(role)]]
    if absent and landmarks.kind != "trackers" and "trunk" in landmarks.observed:
        text = f"Never seen, so given a natural pose: {wording.listed(absent).replace('_', ' ')}."
        landmarks = landmarks.noted(Note("warning", text, code="unseen"))
    lost &= ~never
    if not lost.any():
        return landmarks
    trifling, bridged = (
        np.stack([brief(track, seconds * landmarks.fps) for track in lost.T], 1) for seconds in (TRIFLING, longest)
    )
    for flags, note in (
        (lost & ~bridged, Note("warning", "Missing for too long to bridge, so inferred from the rest of the body,")),
        (bridged & ~trifling, Note("warning", "Missing, and bridged by a curve,")),
        (trifling, Note("repaired", "Filled short gaps")),
    ):
        if flags.any():
            text = f"{note.text} in {wording.frames(flags)}: {wording.named(landmarks.roles, flags.any(0))}."
            subject = f"{wording.limbs(landmarks.roles, flags.any(0))} missing"
            landmarks = landmarks.noted(Note(note.kind, text, wording.spans(landmarks, flags), "gaps", subject))
    return landmarks


def bridge(landmarks: Landmarks, longest: float) -> Landmarks:
    """Close gaps of up to `longest` seconds. A point swings about its parent, so that bones keep their length."""
    lost = ~seen(landmarks.positions)
    patchy = lost.any(0) & ~lost.all(0)
    if not patchy.any() and not landmarks.turns:
        return landmarks
    positions, confidence = landmarks.positions.copy(), landmarks.confidence.copy()
    bones = {} if landmarks.kind == "trackers" else dict(links.bones(landmarks.roles))
    for point in (point for point, _ in links.parents(landmarks.roles) if patchy[point]):
        track = positions[:, point]
        gap = brief(lost[:, point], longest * landmarks.fps)
        filled = _curved(track, gap)
        if point in bones:
            offsets = track - positions[:, bones[point]]
            swung = rotation.unit(_curved(offsets, gap)) * held(rotation.length(offsets)[:, None])[gap]
            swung += positions[gap, bones[point]]
            filled = np.where(np.isnan(swung), filled, swung)
        track[gap], confidence[gap, point] = filled, BRIDGED_CONFIDENCE
    turns = {role: _bridged_turns(turns, longest * landmarks.fps) for role, turns in landmarks.turns.items()}
    return replace(landmarks, positions=positions, confidence=confidence, turns=turns)


def _curved(track: Array, gap: Array) -> Array:
    """The values in `gap`, on a cubic that leaves and rejoins `track` at its own speed. The take's ends are held."""
    known, frames = np.flatnonzero(seen(track)), np.flatnonzero(gap)
    if not len(known):
        return track[gap]
    after = np.searchsorted(known, frames)
    first, last = known[np.maximum(after - 1, 0)], known[np.minimum(after, len(known) - 1)]
    span = (last - first)[:, None]
    share = (frames - first)[:, None] / np.maximum(span, 1) * (span > 0)
    chord = track[last] - track[first]

    # A speed is measured over a third of the gap, or else jitter would be flung across it.
    reach = np.maximum(span[:, 0] // 3, 1)
    earlier = known[np.searchsorted(known, first - reach)]
    later = known[np.searchsorted(known, last + reach, "right") - 1]
    leaving, joining = (
        np.where(
            (end > start)[:, None], (track[end] - track[start]) * span / np.maximum(end - start, 1)[:, None], chord
        )
        for start, end in ((earlier, first), (last, later))
    )
    bulge = share * (1 - share) * ((1 - share) * (leaving - chord) - share * (joining - chord))
    return track[first] + share * chord + bulge


def _bridged_turns(turns: Array, frames: float) -> Array:
    lost = np.isnan(turns).any((1, 2))
    if not (gap := brief(lost, frames)).any():
        return turns
    result = turns.copy()
    result[gap] = rotation.from_6d(held(rotation.to_6d(turns))[gap])
    return result
