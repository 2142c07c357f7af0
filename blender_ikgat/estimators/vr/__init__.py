"""A whole body from a headset, two controllers and up to eight more trackers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ...core import rotation
from ...core.errors import IKGATError, SourceError
from ...core.motion import Landmarks, Note, Pose
from ...core.roles import both
from ...core.skeleton import Body
from ...core.steps import Steps
from ...landmarks.settings import Reading
from ..settings import Solving
from .calibrating import calibrate
from .calibration import FITS, Calibration
from .fitting import Fitting, estimated_scale, needed_scale
from .solver import Solver
from .tracking import ESSENTIAL, TRACKERS, Tracking

__all__ = [
    "FITS",
    "Calibration",
    "FrameSolver",
    "Tracking",
    "assigned",
    "calibrate",
    "estimated_scale",
    "missing_notes",
    "needed_scale",
    "solve",
]

BLOCK = 1024
"""Frames solved between two reports of progress."""
RUN_UP_SECONDS = 0.3
"""Length of the extrapolated lead-in that is solved before the first frame."""
BLINK_SECONDS = 0.1
"""A shorter dropout is not reported."""


class FrameSolver:
    """Poses `body` from a user's trackers, any number of frames at a time."""

    def __init__(self, body: Body, settings: Solving, scale: float = 1.0) -> None:
        self._solver = Solver(body, settings.legs == "procedural")
        self._fitting = Fitting(body, Calibration.load(settings.calibration)) if settings.calibration else None
        self.scale = self._fitting.scale if self._fitting else scale
        """The body's size over the user's. With no calibration, it may be changed between frames."""
        self.notes = self._solver.prior.model.new_notes()

    def foresee(self, take: Tracking) -> None:
        """Let it look ahead in `take`, which it is about to be given."""
        self._solver.prior.foresee(self._joints(take))

    def advance(self, tracking: Tracking) -> Pose:
        return replace(self._solver.advance(self._joints(tracking)), scale=self.scale)

    def _joints(self, tracking: Tracking) -> Tracking:
        return (
            self._fitting(tracking) if self._fitting else replace(tracking, positions=tracking.positions * self.scale)
        )


def assigned(reading: Reading, settings: Solving, names: Collection[str]) -> Reading:
    """`reading`, with those of `names` that the calibration knows, if there is one, assigned as they were then."""
    if not settings.calibration:
        return reading
    calibration = Calibration.load(settings.calibration)
    if calibration.mirrored != reading.mirror:
        raise IKGATError(f"The calibration was made with Mirror {'off' if reading.mirror else 'on'}. Calibrate again.")
    known = {role: name for role, name in calibration.point_map.items() if name in names}
    return replace(reading, point_map=known | dict(reading.point_map))


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    tracking = Tracking.of(landmarks)
    if not tracking.turned[:, 0].any():
        raise SourceError("The tracker of the head is never seen. VR needs it.")
    heights = tracking.positions[:, 0, 2]
    solver = FrameSolver(body, settings, (estimated_scale if settings.estimate_size else needed_scale)(body, heights))
    notes = (*solver.notes, *_size_notes(settings, solver.scale), *missing_notes(tracking), *_dropout_notes(tracking))

    first = int(tracking.turned[:, 0].argmax())  # Until the head is seen, it waits where it will be.
    tracking.positions[:first, 0], tracking.turns[:first, 0] = tracking.positions[first, 0], tracking.turns[first, 0]
    solver.foresee((run_up := _run_up(tracking)).then(tracking))
    if len(run_up):
        solver.advance(run_up)
    turns, hips = np.empty((len(tracking), len(body.roles), 3, 3)), np.empty((len(tracking), 3))
    contacts = {foot: np.empty(len(tracking), bool) for foot in both("foot")}
    for first in range(0, len(tracking), BLOCK):
        block = slice(first, first + BLOCK)
        pose = solver.advance(tracking[block])
        turns[block], hips[block] = pose.turns, pose.hips
        for foot, planted in pose.contacts.items():
            contacts[foot][block] = planted
        yield min((first + BLOCK) / len(tracking), 1.0)
    return Pose(body, turns, hips, solver.scale, notes, contacts=contacts)


def _run_up(tracking: Tracking) -> Tracking:
    """A lead-in: the take's start reflected through its first frame, so that a moving take starts in stride."""
    start, count = tracking[:1], int(np.searchsorted(tracking.times, tracking.times[0] + RUN_UP_SECONDS + 1e-4))
    later = tracking[np.arange(count - 1, 0, -1)]
    whole = (later.turned == start.turned).all() and (later.seen == start.seen).all()
    turns = start.turns @ rotation.inverse(later.turns) @ start.turns
    return Tracking(2 * start.times - later.times, 2 * start.positions - later.positions, turns)[: count * whole]


def _size_notes(settings: Solving, scale: float) -> Iterator[Note]:
    if settings.calibration:
        yield Note("assumed", f"The calibration scales the user by {scale:.2f}.", code="calibration")
    elif scale != 1:
        yield Note("assumed", f"The height of the head scales the user by {scale:.2f}.", code="calibration")


def missing_notes(tracking: Tracking) -> Iterator[Note]:
    lost = [role for role, seen in zip(ESSENTIAL, tracking.turned.any(0), strict=False) if not seen]
    if hands := " or the ".join(role.replace("_wrist", " hand") for role in lost):
        yield Note("warning", f"There is no tracker on the {hands}, so that arm is a guess.", code="no_hands")


def _dropout_notes(tracking: Tracking) -> Iterator[Note]:
    for role, seen in zip(TRACKERS, tracking.seen.T, strict=True):
        edges = np.flatnonzero(np.diff(np.concatenate([[True], seen, [True]]))).reshape(-1, 2) - (0, 1)
        spans = tuple((start, end) for start, end in tracking.times[edges].tolist() if end - start > BLINK_SECONDS)
        if spans and seen.any():
            seconds = sum(end - start for start, end in spans)
            text = f"The tracker of the {role.replace('_', ' ')} drops out for {seconds:.1f} s."
            yield Note("warning", text, spans, "dropout", f"{role.replace('_', ' ')} lost")
