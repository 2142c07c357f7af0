"""IK-GAT for one camera: from a tracker's landmarks to a whole, level body with its rotations, and cues to its path."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.proportions import ADULT_LEG
from ...core.roles import both
from ...core.skeleton import UP
from ...core.steps import Steps, between
from ...grounding import Estimate, Sighting
from ...ik import speed_limit
from ...network.camera import Answer
from ...network.view import FOCAL
from .. import gaps
from ..points.cleanup.settings import Cleaning
from ..settings import Solving
from . import assembly, inference
from .inference import RATE

STEADY_DOUBT: Final = np.radians(21)
"""A bone that is in so much doubt is smoothed over about a frame of `RATE`, and a less sure one over more."""
SURE_SPEED, UNSURE_SPEED = np.radians(1200), np.radians(550)
"""The radians a second that a bone may turn: where it is sure, and where it is in twice `STEADY_DOUBT`."""


def observe(landmarks: Landmarks, solving: Solving, cleaning: Cleaning) -> Steps[Estimate]:
    answer, heading, notes = yield from between(0, 0.8, inference.infer(landmarks, solving))
    frames = np.arange(len(landmarks)) * (RATE / landmarks.fps)
    answer = _steadied(answer, cleaning.smoothing).map(lambda track: filters.sampled(track, frames))
    answer = replace(answer, frames=rotation.frame(answer.frames[..., 0], answer.frames[..., 1]))
    legs = bool(answer.legs.mean() > 0.5) and not landmarks.observed.isdisjoint(both("leg"))
    up = rotation.unit(answer.up.mean(0))
    found = replace(assembly.landmarks_of(answer).moved(heading.T), fps=landmarks.fps, start=landmarks.start)
    found = assembly.with_hands(found, landmarks, heading.T @ rotation.between(up, UP) @ heading)
    if not legs:
        found = replace(found, confidence=found.confidence * ~assembly.leg_points(found))
    source = landmarks if legs else gaps.without(found, assembly.leg_points(found)).noted(*landmarks.notes)
    shown = gaps.report(source, gaps.LONGEST).notes
    place, velocity = (ADULT_LEG * track @ heading for track in (answer.place, answer.velocity))
    ankles = np.stack([found[role][:, 2] for role in both("ankle")], 1)
    height = (ADULT_LEG * answer.heights[:, 0] + (ADULT_LEG * answer.heights[:, 1:] - ankles).mean(1)) / 2
    sighting = Sighting(up @ heading, place, velocity, height, answer.contacts * legs, np.full(len(found), legs), FOCAL)
    return Estimate(replace(found, notes=(*shown, *notes)), sighting=sighting)


def _steadied(answer: Answer, smoothing: float) -> Answer:
    """Where the network is unsure of a bone, the moments around it have a say, and it cannot flip."""
    doubt = answer.doubt / STEADY_DOUBT
    axes = filters.fit_curve(rotation.to_6d(answer.frames), doubt[..., None] ** -2.0, smoothing**2)
    frames = rotation.from_6d(axes)
    unsure = filters.ease(np.maximum(doubt[1:], doubt[:-1]) / 2)
    speed_limit.apply(frames, (SURE_SPEED + unsure * (UNSURE_SPEED - SURE_SPEED)) / RATE)
    return replace(answer, frames=frames)
