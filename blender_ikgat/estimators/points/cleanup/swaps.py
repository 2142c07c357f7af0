"""Stretches in which a tracker takes left for right, for the whole body or for any part of it.

Each pair of joints, from the trunk outwards, gets its likeliest history of swapped and not. A swap starts or ends where
the line between the pair turns round faster than the pair moves. It lasts while the body makes more sense with it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....core import filters, rotation, wording
from ....core.motion import Landmarks, Note
from ....core.roles import both, opposite
from ....core.rotation import Array
from ....core.tracks import Tracks, leftward, quantile, sample, seen
from ... import links

PAIRS = {"shoulder": "", "hip": "", "elbow": "shoulder", "wrist": "elbow", "knee": "hip", "ankle": "knee"}
"""Each pair that is judged, and the pair that it hangs on."""
SUREST_JUMP = 12.0
"""The log of odds that one frame can give for or against a change."""
RELUCTANCE = 1.0
"""The log of odds against each second of a swap."""
FLICKER_SECONDS, FLICKER_WIDTH = 0.25, 0.1
"""The reach of the moments around a frame, and the metres across under which a body is seen too much from the side."""


def undo(landmarks: Landmarks, size: float) -> Landmarks:
    pairs = [part for part in PAIRS if all(role in landmarks for role in both(part))]
    tracks = Tracks.of(landmarks.roles, landmarks.positions)
    changes = {part: _changes(tracks.across(part), size) for part in pairs}
    if not any((odds > 0).any() for odds in changes.values()):
        return landmarks

    positions, confidence = landmarks.positions.copy(), landmarks.confidence.copy()
    tracks, never = Tracks.of(landmarks.roles, positions), np.zeros(len(landmarks), bool)
    swapped: dict[str, Array] = {}
    for part in pairs:
        inherited = swapped.get(PAIRS[part] or "shoulder", never)
        if changes[part].max() < -3 and not inherited.any():
            continue
        sense = _bones(tracks, part, size) if PAIRS[part] else _facing(tracks, part)
        odds = changes[part] + SUREST_JUMP / 2 * np.diff(inherited, prepend=inherited[0])
        swapped[part] = _likeliest(odds, (sense + RELUCTANCE * np.where(inherited, 4, -1)) / landmarks.fps)
        for pair in _carried(landmarks.roles, part):
            rows = np.flatnonzero(swapped[part])[:, None]
            positions[rows, pair], confidence[rows, pair] = positions[rows, pair[::-1]], confidence[rows, pair[::-1]]
    flags = np.stack([swapped.get(part, never) for part in pairs], 1)
    if not flags.any():
        return landmarks
    named = wording.named(pairs, flags.any(0))
    text = f"Left and right were swapped in {wording.frames(flags)}, and are put back: {named}."
    note = Note("repaired", text, wording.spans(landmarks, flags), "swaps", "sides swapped")
    return replace(landmarks, positions=positions, confidence=confidence).noted(note)


def turned_round(line: Array, size: float, fps: float) -> Array:
    """(T,) the stretches in which `line` (T, 3) has snapped round, until it snaps back.

    One snap alone does not show which side of it is right.
    """
    changes, staying = _changes(line, size), np.full(len(line), -RELUCTANCE / fps)
    staying[[0, -1]] = -10 * SUREST_JUMP
    turned = _likeliest(changes, staying) if changes.max() > 0 else changes > 0
    # Where the tracker flickers, no one change stands out, but a frame still points against the moments around it.
    line = rotation.known(np.where(turned[:, None], -line, line))
    around = filters.blur(line, round(FLICKER_SECONDS * fps))
    return turned ^ (rotation.dot(line, around) < -((FLICKER_WIDTH * size) ** 2))


def _changes(line: Array, size: float) -> Array:
    """(T,) the log of odds that the pair's labels change on the way to each frame."""
    odds, known = np.full(len(line), -SUREST_JUMP), np.flatnonzero(seen(line))
    line = line[known] if len(known) < len(line) else line
    if len(known) < 3:
        return odds
    kept, turned = rotation.length(line[1:] - line[:-1]), rotation.length(line[1:] + line[:-1])
    steps = np.pad(np.minimum(kept, turned), 1, "edge")
    pace = np.maximum(np.maximum(steps[:-2], steps[2:]), quantile(steps[sample(len(steps))])) * np.diff(known)
    odds[known[1:]] = np.clip(3 * (kept - turned) / (pace + 0.02 * size) - 6, -SUREST_JUMP, SUREST_JUMP)
    return odds


def _facing(tracks: Tracks, part: str) -> Array:
    """(T,) the log of odds for each second that shoulders or hips are swapped, by which way the body faces."""
    line = rotation.unit(tracks.across(part))
    if part == "hip" and "left_shoulder" in tracks:
        return -60 * np.nan_to_num(rotation.dot(line, rotation.unit(tracks.across("shoulder"))))
    # A video tracker that swaps sides often mirrors the depth too, which looks right. Its bones are never steady.
    thigh = rotation.length(tracks.bone("left", "hip", "knee"))[sample(len(line))]
    wobble = np.nan_to_num(quantile(np.abs(np.log(thigh / quantile(thigh) + 1e-9)), 0.25))
    trust = 2 + 60 / (1 + (wobble / 0.002) ** 2)
    return -trust * np.clip(np.nan_to_num(rotation.dot(line, leftward(tracks))), -1, 1)


def _bones(tracks: Tracks, part: str, size: float) -> Array:
    """The same for a pair further out, by whether its bones come nearer to one length when they change parents."""
    own, crossed = (
        np.stack(
            [rotation.length(tracks[role] - tracks[above]) for role, above in zip(both(part), parents, strict=True)], 1
        )
        for parents in (both(PAIRS[part]), both(PAIRS[part])[::-1])
    )
    frames = sample(len(own))
    usual = quantile(np.where((own.sum(1) <= crossed.sum(1))[:, None], own, crossed)[frames].ravel())
    errors = np.abs(np.stack([own, crossed]) - usual).sum(2)
    spread = quantile(errors.min(0)[frames]) + 0.005 * size
    return 30 * np.clip(np.nan_to_num((errors[0] - errors[1]) / spread), -3, 3)


def _likeliest(changes: Array, staying: Array) -> Array:
    """(T,) the history with the best sum of `changes` where it changes and `staying` where it is swapped (Viterbi)."""
    # `lead` is how much better the best history that ends swapped is than the best that does not.
    lead, leads = 0.0, list[float]()
    for change, stay in zip(changes.tolist(), staying.tolist(), strict=True):
        lead = max(lead, change) - max(0.0, lead + change) + stay if leads else stay
        leads.append(lead)
    state, states = lead > 0, []
    for change, lead in zip(changes[:0:-1].tolist(), leads[-2::-1], strict=True):
        states.append(state)
        state = lead >= change if state else lead + change > 0
    return np.array([*states, state][::-1])


def _carried(roles: tuple[str, ...], part: str) -> list[list[int]]:
    """The pairs of points that change sides with `part`. The face and the clavicles go with the shoulders."""

    def judge(role: str) -> str:
        parts = (above.partition("_")[2] for above in links.lineage(role))
        return next((above for above in parts if above in PAIRS), "shoulder")

    lefts = [role for role in roles if role.startswith("left_") and opposite(role) in roles]
    return [[roles.index(role), roles.index(opposite(role))] for role in lefts if judge(role) == part]
