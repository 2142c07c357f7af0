"""IK-GAT for one camera: from a tracker's estimate to the landmarks of a body that is level, whole and on the floor.

It takes the place of clean-up and grounding. The landmarks that it gives have `turns`, so any rig can then take them.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from ... import grounding
from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.roles import both
from ...core.skeleton import UP
from ...core.steps import Steps, between
from ...grounding import path
from ...ik import speed_limit
from ...network.camera import Answer
from .. import gaps
from ..points.cleanup.settings import Cleaning
from ..settings import Solving
from . import assembly, inference
from .inference import RATE

STEADY_DOUBT: Final = np.radians(21)
"""A bone that is in so much doubt is smoothed over about a frame of `RATE`, and a less sure one over more."""
SURE_SPEED, UNSURE_SPEED = np.radians(1200), np.radians(550)
"""The radians a second that a bone may turn: where it is sure, and where it is in twice `STEADY_DOUBT`."""


def estimate(landmarks: Landmarks, solving: Solving, cleaning: Cleaning, level: str = "auto") -> Steps[Landmarks]:
    """`level` is the setting: "off" leaves the camera's tilt in."""
    answer, heading, notes = yield from between(0, 0.8, inference.infer(landmarks, solving))
    legs = bool(answer.legs.mean() > 0.5) and not landmarks.observed.isdisjoint(both("leg"))
    up = rotation.unit(answer.up.mean(0))
    found = assembly.landmarks_of(
        _steadied(answer, cleaning.smoothing), legs, path.fit if cleaning.ground else lambda cues: 0 * cues.velocity
    )
    yield 0.9
    frames = np.arange(len(landmarks)) * (RATE / landmarks.fps)
    if landmarks.fps != RATE or len(found) != len(landmarks):
        nearest = np.minimum(frames.round().astype(int), len(found) - 1)
        found = found.retimed(lambda track: filters.sampled(track, frames), lambda track: track[nearest])
    to_level = heading.T @ rotation.between(up, UP) @ heading
    found = replace(found.moved(heading.T), fps=landmarks.fps, start=landmarks.start)
    found = assembly.with_hands(found, landmarks, to_level)
    if not legs:
        found = gaps.without(found, assembly.leg_points(found))
    shown = gaps.report(landmarks if legs else replace(found, notes=landmarks.notes), gaps.LONGEST).notes
    found = replace(found, notes=(*shown, *notes))
    return found.moved(to_level.T) if level == "off" else found.noted(grounding.tilt_note(up))


def _steadied(answer: Answer, smoothing: float) -> Answer:
    """Where the network is unsure of a bone, the moments around it have a say, and it cannot flip."""
    doubt = answer.doubt / STEADY_DOUBT
    axes = filters.fit_curve(rotation.to_6d(answer.frames), doubt[..., None] ** -2.0, smoothing**2)
    frames = rotation.from_6d(axes)
    unsure = filters.ease(np.maximum(doubt[1:], doubt[:-1]) / 2)
    speed_limit.apply(frames, (SURE_SPEED + unsure * (UNSURE_SPEED - SURE_SPEED)) / RATE)
    return replace(answer, frames=frames)
