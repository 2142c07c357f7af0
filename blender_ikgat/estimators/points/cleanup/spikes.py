"""Points that leave their path for a moment, or their limb for longer."""

from __future__ import annotations

import numpy as np

from ....core import filters, rotation, wording
from ....core.motion import Landmarks, Note
from ....core.roles import both
from ....core.rotation import Array
from ....core.tracks import quantile, sample
from ... import gaps, links

SMALLEST = 0.05
"""In metres, on an adult."""
DEVIATIONS = 7.0
"""Gaussian jitter strays so far about once in a billion frames."""
LONGEST_SECONDS, MOST_FRAMES = 0.1, 8
STRETCH = 0.4
"""The share of its length by which a bone must be out before its end is disbelieved."""
_TRUNK = (both("hip"), both("shoulder"), both("hip", "shoulder")[:2], both("hip", "shoulder")[2:])
"""The pairs of points on the trunk that keep about the same distance."""


def remove(landmarks: Landmarks, size: float) -> Landmarks:
    """With gaps in place of spikes, on a performer `size` times an adult."""
    noise = filters.jitter(landmarks.positions)
    least = np.maximum(SMALLEST * size, DEVIATIONS * np.maximum(noise, np.median(noise)))
    flags = _excursions(landmarks, least)
    landmarks = gaps.without(landmarks, flags)
    stretched = _stretched(landmarks, np.maximum(2 * SMALLEST * size, 1.3 * least))
    landmarks = gaps.without(landmarks, stretched)
    if not (flags := flags | stretched).any():
        return landmarks
    text = f"Removed spikes in {wording.frames(flags)}: {wording.named(landmarks.roles, flags.any(0))}."
    subject = f"{wording.limbs(landmarks.roles, flags.any(0))} spiked"
    return landmarks.noted(Note("repaired", text, wording.spans(landmarks, flags), "spikes", subject))


def _excursions(landmarks: Landmarks, least: Array) -> Array:
    """(T, L) runs of frames that lie far from a path which is smooth without them.

    A real peak or impact is approached and left about as fast as it stands out, so it never qualifies.
    """
    positions, flags = landmarks.positions, np.zeros(landmarks.confidence.shape, bool)
    jolts = rotation.length(np.diff(positions, 2, axis=0)) > least
    frames, points = np.nonzero(np.concatenate([jolts[:1], jolts]))
    frames += 1  # The first that may be astray.
    if not len(frames):
        return flags

    def at(offsets: Array) -> Array:
        return positions[np.clip(frames + offsets[:, None], 0, len(positions) - 1), points].astype(float)

    for count in range(1, int(np.clip(LONGEST_SECONDS * landmarks.fps, 2, MOST_FRAMES)) + 1):
        earlier, before, *run, after, later = at(np.arange(-2, count + 2))
        step = (after - before) / (count + 1)
        away = rotation.length(np.array(run) - before - np.arange(1, count + 1)[:, None, None] * step).min(0)
        rough = np.fmax(rotation.length(before - earlier - step), rotation.length(later - after - step))
        found = (away > least[points]) & (away > 2 * rough) & (frames + count < len(positions))
        found[found] = ~_animated(landmarks, frames[found], points[found])
        flags[frames[found] + np.arange(count)[:, None], points[found]] = True
    return flags


def _animated(landmarks: Landmarks, frames: Array, points: Array) -> Array:
    """Whether each point got to its frame with the skeleton exactly intact, as in animation and never by error."""
    positions, rows = landmarks.positions, frames[:, None] - np.arange(2)[:, None, None]
    sampled, partners = positions[sample(len(positions), 30)], np.zeros(len(landmarks.roles), int)
    for point in np.unique(points):
        apart = rotation.length(sampled - sampled[:, point, None])
        wobble = quantile(np.abs(apart - quantile(apart)), 0.7)
        partners[point] = np.where(quantile(apart) > 0.01, wobble, np.inf).argmin()
    limbs = np.array(links.bones(landmarks.roles), int).reshape(-1, 2)
    ends, starts = (
        np.column_stack([own, np.tile(others, (len(points), 1))])
        for own, others in zip((points, partners[points]), limbs.T, strict=True)
    )
    now, before = rotation.length(positions[rows, ends] - positions[rows, starts])
    return ~(np.abs(now - before) > 2e-4).any(1)


def _stretched(landmarks: Landmarks, least: Array) -> Array:
    """(T, L) the points that give bones an impossible length.

    A point that breaks most of its links is astray, and explains them. Any other broken bone is put down to its end.
    """
    bones, frames = links.bones(landmarks.roles), sample(len(landmarks))
    trunk = [(*map(landmarks.roles.index, pair),) for pair in _TRUNK if all(role in landmarks for role in pair)]
    votes, degrees, broken = np.zeros(landmarks.confidence.shape, np.int8), np.zeros(len(landmarks.roles)), {}
    for point, other in (*bones, *trunk):
        lengths = rotation.length(landmarks.positions[:, point] - landmarks.positions[:, other])
        usual = quantile(lengths[frames])
        limit = max(STRETCH * usual, least[point], 8 * quantile(np.abs(lengths[frames] - usual)))
        odd = np.abs(lengths - usual) > limit
        degrees[[point, other]] += 1
        if odd.any():
            # A bone that stays short is foreshortened by a single camera, and still points about the right way.
            broken[point, other] = odd & ((lengths > usual) | filters.brief(odd, gaps.LONGEST * landmarks.fps))
            votes[:, [point, other]] += broken[point, other][:, None]
    flags = (votes > 1) & (votes > degrees / 2)
    for point, parent in (bone for bone in bones if bone in broken):
        flags[:, point] |= broken[point, parent] & ~flags[:, parent]
    return flags
