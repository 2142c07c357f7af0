"""One shot of one performer: the network's answer, steadied, levelled and fitted to the picture."""

from __future__ import annotations

from dataclasses import replace
from operator import itemgetter
from typing import Final

import numpy as np

from ... import network
from ...core import filters, rotation, wording
from ...core.motion import Landmarks, Note
from ...core.proportions import ADULT_LEG
from ...core.roles import SIDES
from ...core.rotation import Array
from ...core.skeleton import UP
from ...core.steps import Steps, between
from ...grounding import Sighting
from ...ik import speed_limit
from ...landmarks import one_camera
from ...network.camera import Answer
from ...network.view import LEGS, SHOULDERS, View
from . import assembly, carrying, inference, lying, picture_fit, terrain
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


def estimate(model: network.Model, landmarks: Landmarks, smoothing: float) -> Steps[tuple[Landmarks, Sighting]]:
    """A level body that is centred on the hips, and the cues to its path."""
    footage, fps, camera, count = Footage.of(landmarks), landmarks.fps, landmarks.camera, len(landmarks)
    turned = inference.turned_round(model, footage.view, fps)
    footage = footage.turned_round(turned)

    def ask(view: View) -> Steps[tuple[Answer, Array]]:
        answer = yield from inference.infer(model, view, fps)
        return _levelled(_steadied(answer, smoothing, fps), footage.steady)

    answer, level = yield from between(0, 0.8, ask(footage.view))
    legs, body = _legs_in_view(answer, footage, fps), assembly.landmarks_of(answer)
    seen, still, ground = footage.view.confidence[:, SHOULDERS].any(1), np.zeros(count), np.zeros(count)
    if footage.rays is not None:
        still = carrying.standing_still(body, ADULT_LEG * answer.place, legs, camera, fps)
        speeds = picture_fit.foot_speeds(answer, footage.rays, fps)
        if camera is None and still.any() and legs.any():  # A video's background has shown how its camera moves.
            some = slice(legs.argmax(), legs.argmax() + round(carrying.SHAKE_SECONDS * fps))
            posed = yield from between(0.8, 0.8, inference.infer(model, footage.blind.map(itemgetter(some)), fps))
            still *= carrying.shake(posed.contacts * legs[some, None], speeds[some]) < carrying.SHAKING
        if still.min() < 0.5:  # The network has taken the camera's travel for the performer's.
            blind, _ = yield from between(0.8, 1, ask(footage.blind))
            answer = _with_steps(answer, blind, 1 - still[:, None])
        elif (ground := terrain.levels(body, answer, legs & seen, fps)).any():
            flat, _ = yield from between(0.8, 1, ask(footage.lowered(np.outer(ground / ADULT_LEG, level[2]))))
            answer, body = replace(flat, place=answer.place), assembly.landmarks_of(flat)
        answer = picture_fit.with_footing(answer, speeds, still[:, None] * footage.view.confidence)
    if footage.rays is None or not one_camera.is_mediapipe(landmarks.roles):
        points = footage.view.world @ rotation.inverse(level @ footage.steady)
        answer = picture_fit.towards(answer, body, points, footage.view.confidence, fps)
        body = assembly.landmarks_of(answer)
    rays, place = (footage.rays @ level.T, answer.place) if footage.rays is not None else footage.from_afar(level)
    answer = _within_speed(picture_fit.fit(answer, body, rays, place, footage.view.confidence, fps), fps)
    body = assembly.landmarks_of(answer)
    if (laid := lying.laid_down(answer, body, legs, fps)) is not answer:
        answer, body = laid, assembly.landmarks_of(laid)

    heights = ADULT_LEG * answer.heights
    sighting = Sighting(
        level=np.broadcast_to(level, (count, 3, 3)),
        turns=np.broadcast_to(np.eye(3) if camera is None or camera.turns is None else camera.turns, (count, 3, 3)),
        place=ADULT_LEG * rotation.known(answer.place) @ level,
        seen=seen,
        still=still,
        velocity=ADULT_LEG * answer.velocity,
        height=(heights[:, 0] + heights[:, 1:].mean(1) - (body["left_ankle"] + body["right_ankle"])[:, 2] / 2) / 2,
        ground=ground,
        contacts=answer.contacts * legs[:, None] * _low(body),
        legs=legs,
        entries=np.arange(count) == 0,
        focal=footage.lens.focal if footage.lens else 0.0,
        focal_known=bool(camera and camera.focal),
    )
    body = replace(body, confidence=body.confidence * (legs[:, None] | ~assembly.leg_points(body)), fps=fps)
    if turned.any():
        text = f"The tracker took the front for the back in {wording.frames(turned)}, so the body is turned round."
        body = body.noted(Note("repaired", text, wording.spans(landmarks, turned), "swaps", "turned round"))
    return body, sighting


def _with_steps(answer: Answer, other: Answer, share: Array) -> Answer:
    velocity = answer.velocity + share * (other.velocity - answer.velocity)
    return replace(answer, velocity=velocity, contacts=answer.contacts + share * (other.contacts - answer.contacts))


def _low(body: Landmarks) -> Array:
    """(T, 2) from 0 to 1. The network takes any still foot for planted, even one that a handstand holds up."""
    heights = np.stack([np.minimum(body[f"{side}_ankle"], body[f"{side}_toe"])[:, 2] for side in SIDES], 1)
    return filters.ease(3 - 2 * (heights - body.positions[..., 2].min(1, keepdims=True)) / HIGHEST_STEP)


def _legs_in_view(answer: Answer, footage: Footage, fps: float) -> Array:
    tracked = footage.view.confidence[:, LEGS].any(1)
    legs = (filters.blur(answer.legs, round(LEGS_SECONDS * fps / 2)) > 0.5) & tracked.any()
    legs |= filters.brief(~legs, LEGS_SECONDS * fps) & tracked.any()
    return legs & ~filters.brief(legs, LEGS_SECONDS * fps)


def _levelled(answer: Answer, steady: Array) -> tuple[Answer, Array]:
    """The answer in the source's axes once they are levelled, and the rotation that levels them."""
    level = rotation.between(rotation.rotate(steady, answer.up).mean(0), UP)
    to_level = level @ steady
    spin = rotation.about(UP, rotation.heading(to_level @ rotation.between(UP, answer.up))).astype(np.float32)
    line, velocity = (rotation.rotate(spin, track) for track in (answer.line, answer.velocity))
    place = rotation.rotate(to_level, answer.place)
    return replace(answer, frames=spin[:, None] @ answer.frames, line=line, velocity=velocity, place=place), level


def _steadied(answer: Answer, smoothing: float, fps: float) -> Answer:
    """Where the network is unsure of a bone, the moments around it have a say."""
    doubt = answer.doubt / STEADY_DOUBT
    axes = filters.fit_curve(rotation.to_6d(answer.frames), doubt[..., None] ** -2.0, (smoothing * fps / RATE) ** 2)
    return _within_speed(replace(answer, frames=rotation.from_6d(axes)), fps)


def _within_speed(answer: Answer, fps: float) -> Answer:
    """So that no bone flips."""
    frames, doubt = answer.frames.copy(), np.maximum(answer.doubt[1:], answer.doubt[:-1])
    unsure = filters.ease(doubt / (2 * STEADY_DOUBT))
    speed_limit.apply(frames, (SURE_SPEED + unsure * (UNSURE_SPEED - SURE_SPEED)) / fps)
    return replace(answer, frames=frames)
