"""The causal form of IK-GAT for one camera: each frame from itself and the three seconds before it, with no delay."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import fields, replace
from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks
from ...core.proportions import ADULT_LEG
from ...core.roles import both
from ...core.skeleton import UP
from ...grounding import contacts
from ...network import camera
from ...network.camera import Answer
from ...network.view import View
from .. import gaps
from ..settings import Solving
from . import assembly, footage, hands, inference

WINDOW: Final = 40
"""The frames at the network's rate that it is shown."""
LAG_SECONDS: Final = 0.03
"""Of the smoothing of a bone whose doubt is `USUAL_DOUBT`. One that is less sure lags more, up to `MOST_LAG`."""
USUAL_DOUBT, MOST_LAG = np.radians(20), 0.08
PICTURE_SECONDS, HOME_SECONDS = 0.4, 20.0
"""In which the path closes on its place in the picture or, with none, on the origin."""
HEIGHT_SECONDS, TILT_SECONDS = 0.05, 3.0


class FrameSolver:
    def __init__(self, settings: Solving, smoothing: float = 1.0) -> None:
        self._model, self._smoothing = inference.open_model(settings, "camera_live"), smoothing
        self._recent: deque[Landmarks] = deque()
        self._last: Answer | None = None
        self._hips, self._origin = np.zeros(3), np.full(3, np.nan)

    def step(self, now: Landmarks, elapsed: float) -> Landmarks:
        """One frame of a level body on the floor, from one frame of the tracker's landmarks."""
        self._recent.append(now)
        while now.start - self._recent[0].start > WINDOW / camera.FPS:
            self._recent.popleft()
        answer = self._smoothed(self._answer(), elapsed)
        self._travel(answer, elapsed)
        self._last, legs = answer, answer.legs[0] > 0.5 and not now.observed.isdisjoint(both("leg"))
        found = assembly.landmarks_of(answer).moved(shift=ADULT_LEG * self._hips)
        planted = answer.contacts.T * legs > contacts.PLANTED
        found = replace(found, contacts=dict(zip(both("foot"), planted, strict=True)))
        found = hands.attached(replace(found, fps=now.fps, start=now.start), now, rotation.between(answer.up, UP))
        return (found if legs else gaps.without(found, assembly.leg_points(found))).noted(*self._model.new_notes())

    def _answer(self) -> Answer:
        frames, now = self._recent, self._recent[-1]
        positions, confidence = (
            np.concatenate([getattr(f, name) for f in frames]) for name in ("positions", "confidence")
        )
        images = [frame.image for frame in frames if frame.image is not None]
        image = np.concatenate(images) if len(images) == len(frames) else None
        wanted = now.start - np.arange(WINDOW)[::-1] / camera.FPS
        rows = np.interp(wanted, [frame.start for frame in frames], np.arange(len(frames)))
        view = View.of(*footage.tracks_of(replace(now, positions=positions, confidence=confidence, image=image)))
        view = view.map(lambda track: filters.sampled(track, rows))
        features = camera.describe(view, causal=True)
        return camera.decode(view.map(lambda track: track[-1:]), features[-1:], self._model.run(features)[-1:])

    def _smoothed(self, answer: Answer, elapsed: float) -> Answer:
        if self._last is None or not self._smoothing:
            return answer
        lags = np.minimum(LAG_SECONDS * answer.doubt / USUAL_DOUBT, MOST_LAG) * self._smoothing
        seconds = {"line": LAG_SECONDS, "up": TILT_SECONDS, "legs": TILT_SECONDS / 3}
        lagged = {
            field.name: getattr(answer, field.name)
            + (getattr(self._last, field.name) - getattr(answer, field.name)) * math.exp(-elapsed / seconds[field.name])
            for field in fields(Answer)
            if field.name in seconds
        }
        return replace(
            answer, frames=rotation.blend(answer.frames, self._last.frames, np.exp(-elapsed / lags)), **lagged
        )

    def _travel(self, answer: Answer, elapsed: float) -> None:
        place = rotation.between(answer.up[0], UP) @ answer.place[0]
        self._origin = np.where(np.isnan(self._origin), place, self._origin)
        pictured = np.isfinite(place).all()
        goal = np.append((place - self._origin)[:2] if pictured else (0, 0), answer.heights[0, 0])
        seconds = np.array([*[PICTURE_SECONDS if pictured else HOME_SECONDS] * 2, HEIGHT_SECONDS])
        ahead = goal if self._last is None else self._hips + answer.velocity[0] * elapsed
        self._hips = goal + (ahead - goal) * np.exp(-elapsed / seconds)
