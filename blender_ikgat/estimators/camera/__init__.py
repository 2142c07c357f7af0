"""IK-GAT for one camera: from a tracker's landmarks to a whole, level body with its rotations, and cues to its path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any, Final

import numpy as np

from ... import network
from ...core import filters, rotation, wording
from ...core.motion import Landmarks, Note
from ...core.proportions import ADULT_LEG
from ...core.roles import LIMB_JOINTS, SIDES, both
from ...core.rotation import Array
from ...core.skeleton import UP
from ...core.steps import Steps, between
from ...core.tracks import seen
from ...grounding import Estimate, Sighting
from ...ik import speed_limit
from ...network.camera import Answer
from ...network.view import LEGS, SHOULDERS
from .. import gaps
from ..points.cleanup.settings import Cleaning
from ..settings import Solving
from . import assembly, carrying, hands, inference, picture_fit
from .footage import Footage
from .inference import RATE

STEADY_DOUBT: Final = np.radians(21)
"""Doubt at which a bone is smoothed over about a thirtieth of a second. A less sure one is smoothed over longer."""
SURE_SPEED, UNSURE_SPEED = np.radians(1200), np.radians(550)
"""Speed limits in radians a second: for a sure bone, and for one in twice `STEADY_DOUBT`."""
HIGHEST_STEP: Final = 0.3
"""A foot that is more metres than this above the body's lowest joint is less and less likely to be planted."""
LEGS_SECONDS: Final = 1.0
"""Legs that come into view, or leave it, for less than this have not."""


def observe(landmarks: Landmarks, solving: Solving, cleaning: Cleaning) -> Steps[Estimate]:
    """Each shot is estimated by itself. In one that does not show the performer, they wait as they last were."""
    model, cuts = inference.open_model(solving), _cuts(landmarks)
    shown = seen(np.stack([landmarks[role] for role in both("shoulder")], 1)).all(1)
    shots: dict[int, tuple[Landmarks, Sighting]] = {}
    for first, end in pairwise([0, *cuts, len(landmarks)]):
        if shown[first:end].any() or not shown.any():
            work = _shot(model, landmarks.cut(first, end), cleaning.smoothing)
            shots[first] = yield from between(first / len(landmarks), end / len(landmarks), work)
    found, sighting = _spliced(shots, len(landmarks))
    found = hands.attached(replace(found, start=landmarks.start), landmarks, sighting.level @ sighting.turns)
    source = landmarks if sighting.legs.any() else gaps.without(found, assembly.leg_points(found))
    notes = gaps.report(replace(source, notes=landmarks.notes), gaps.LONGEST).notes
    return Estimate(
        replace(found, notes=(*notes, *found.notes, *model.new_notes())), sighting=replace(sighting, cuts=cuts)
    )


def _cuts(landmarks: Landmarks) -> tuple[int, ...]:
    frames = (
        round((time - landmarks.start) * landmarks.fps) for time in (landmarks.camera.cuts if landmarks.camera else ())
    )
    return tuple(sorted({frame for frame in frames if 0 < frame < len(landmarks)}))


def _shot(model: network.Model, landmarks: Landmarks, smoothing: float) -> Steps[tuple[Landmarks, Sighting]]:
    footage, fps, camera = Footage.of(landmarks), landmarks.fps, landmarks.camera
    turned = inference.turned_round(model, footage.view, fps)
    footage = footage.turned_round(turned)
    answer = yield from between(0, 0.8, inference.infer(model, footage.view, fps))
    answer, up = _levelled(_steadied(answer, smoothing, fps), footage.steady)
    level, legs = rotation.between(up, UP), _legs_in_view(answer, footage, fps)
    found, still = assembly.landmarks_of(answer), np.zeros(len(landmarks))
    if footage.rays is not None:
        joints, columns = np.stack([found[role] for role in LIMB_JOINTS], 1) / ADULT_LEG, picture_fit.JOINTS
        rays, confidence = footage.rays[:, columns] @ level.T, footage.view.confidence[:, columns]
        answer = _within_speed(picture_fit.fit(answer, joints, rays, confidence, fps), fps)
        found = assembly.landmarks_of(answer)
        still = carrying.standing_still(found, answer.place * ADULT_LEG, legs, camera, fps)
        if still.min() < 0.5:  # The network has taken the camera's travel for the performer's.
            blind, _ = _levelled(
                (yield from between(0.8, 1, inference.infer(model, footage.blind, fps))), footage.steady
            )
            velocity, contacts = (
                theirs + still[:, None] * (ours - theirs)
                for ours, theirs in ((answer.velocity, blind.velocity), (answer.contacts, blind.contacts))
            )
            answer = replace(answer, velocity=velocity, contacts=contacts)
        answer = picture_fit.with_footing(answer, footage.rays, still[:, None] * footage.view.confidence, fps)

    ankles = np.stack([found[role][:, 2] for role in both("ankle")], 1)
    sighting = Sighting(
        level=np.broadcast_to(level, (len(found), 3, 3)),
        turns=camera.turns if camera and camera.turns is not None else np.broadcast_to(np.eye(3), (len(found), 3, 3)),
        place=ADULT_LEG * rotation.known(answer.place) @ level,
        seen=footage.view.confidence[:, SHOULDERS].any(1),
        still=still,
        velocity=ADULT_LEG * answer.velocity,
        height=(ADULT_LEG * answer.heights[:, 0] + (ADULT_LEG * answer.heights[:, 1:] - ankles).mean(1)) / 2,
        contacts=answer.contacts * legs[:, None] * _low(found),
        legs=legs,
        focal=footage.lens.focal if footage.lens else 0.0,
        focal_known=bool(camera and camera.focal),
    )
    found = replace(found, confidence=found.confidence * (legs[:, None] | ~assembly.leg_points(found)), fps=fps)
    if turned.any():
        text = f"The tracker took the front for the back in {wording.frames(turned)}, which are turned round."
        found = found.noted(Note("repaired", text, wording.spans(landmarks, turned), "swaps", "turned round"))
    return found, sighting


def _low(body: Landmarks) -> Array:
    """(T, 2) from 0 to 1. The network takes any still foot for planted, even one that a handstand holds up."""
    heights = np.stack([np.minimum(body[f"{side}_ankle"], body[f"{side}_toe"])[:, 2] for side in SIDES], 1)
    return filters.ease(3 - 2 * (heights - body.positions[..., 2].min(1, keepdims=True)) / HIGHEST_STEP)


def _spliced(shots: Mapping[int, tuple[Landmarks, Sighting]], count: int) -> tuple[Landmarks, Sighting]:
    """One take of `count` frames from the shots that start at the given frames."""
    parts, sightings = zip(*shots.values(), strict=True)
    if len(parts[0]) == count:
        return parts[0], sightings[0]
    frames = np.concatenate([first + np.arange(len(part)) for first, part in zip(shots, parts, strict=True)])
    rows = np.maximum(np.searchsorted(frames, np.arange(count), "right") - 1, 0)
    there = frames[rows] == np.arange(count)

    def whole(owners: Sequence[Any], name: str) -> Any:
        first = getattr(owners[0], name)
        if isinstance(first, Mapping):
            return {key: np.concatenate([getattr(each, name)[key] for each in owners])[rows] for key in first}
        return (
            np.concatenate([getattr(each, name) for each in owners])[rows] if isinstance(first, np.ndarray) else first
        )

    found, sighting = (
        replace(owners[0], **{field.name: whole(owners, field.name) for field in fields(owners[0])})
        for owners in (parts, sightings)
    )
    sighting = replace(sighting, seen=sighting.seen & there, velocity=sighting.velocity * there[:, None])
    return replace(found, notes=tuple(note for part in parts for note in part.notes)), sighting


def _legs_in_view(answer: Answer, footage: Footage, fps: float) -> Array:
    tracked = footage.view.confidence[:, LEGS].any(1)
    legs = (filters.blur(answer.legs, round(LEGS_SECONDS * fps / 2)) > 0.5) & tracked.any()
    legs |= filters.brief(~legs, LEGS_SECONDS * fps) & tracked.any()
    return legs & ~filters.brief(legs, LEGS_SECONDS * fps)


def _levelled(answer: Answer, steady: Array) -> tuple[Answer, Array]:
    """The answer in the source's axes once they are levelled, and the vertical before they are."""
    up = rotation.unit(rotation.rotate(steady, answer.up).mean(0))
    to_level = rotation.between(up, UP) @ steady
    spin = rotation.about(UP, rotation.heading(to_level @ rotation.between(UP, answer.up))).astype(np.float32)
    line, velocity = (rotation.rotate(spin, track) for track in (answer.line, answer.velocity))
    place = rotation.rotate(to_level, answer.place)
    return replace(answer, frames=spin[:, None] @ answer.frames, line=line, velocity=velocity, place=place), up


def _steadied(answer: Answer, smoothing: float, fps: float) -> Answer:
    """Where the network is unsure of a bone, the moments around it have a say."""
    doubt = answer.doubt / STEADY_DOUBT
    axes = filters.fit_curve(rotation.to_6d(answer.frames), doubt[..., None] ** -2.0, (smoothing * fps / RATE) ** 2)
    return _within_speed(replace(answer, frames=rotation.from_6d(axes)), fps)


def _within_speed(answer: Answer, fps: float) -> Answer:
    """So that no bone flips."""
    frames, unsure = (
        answer.frames.copy(),
        filters.ease(np.maximum(answer.doubt[1:], answer.doubt[:-1]) / STEADY_DOUBT / 2),
    )
    speed_limit.apply(frames, (SURE_SPEED + unsure * (UNSURE_SPEED - SURE_SPEED)) / fps)
    return replace(answer, frames=frames)
