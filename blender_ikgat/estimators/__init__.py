"""An estimator for each kind of source. Nothing after this package reads a source's kind.

Each works in two stages. `observe` repairs the landmarks and says how far grounding can trust them, and `solve` finds
the rotations of the grounded take.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module

from ..core import proportions
from ..core.motion import Landmarks, Points, Pose
from ..core.performance import Performance
from ..core.skeleton import Body
from ..core.steps import Steps
from ..grounding import Estimate, Trust
from ..ik import speed_limit
from ..landmarks.settings import Reading
from . import doubt, fingers, footing, gaps
from .bodies import performer_body
from .points import cleanup, performer
from .points.cleanup.settings import Cleaning
from .settings import Solving


@dataclass(frozen=True)
class Estimator:
    trust: Trust
    repair: Callable[[Landmarks, Cleaning], Landmarks]
    solver: str = ""
    """The module whose `solve` gives the rotations, if not the one that the settings name."""


def _bridged(landmarks: Landmarks, cleaning: Cleaning) -> Landmarks:
    """A skeleton's keys are an animator's or a solver's, and are kept as they are."""
    return gaps.bridge(landmarks, gaps.LONGEST)


def _without_dropouts(landmarks: Landmarks, cleaning: Cleaning) -> Landmarks:
    """VR trackers are exact, and only drop out."""
    return gaps.bridge(gaps.report(landmarks, gaps.LONGEST_FOR_DEVICES), gaps.LONGEST_FOR_DEVICES)


_ESTIMATORS = {
    "points": Estimator(Trust(), cleanup.clean),
    "markers": Estimator(Trust(level=True, height=True), cleanup.clean),
    "camera": Estimator(Trust(depth=False), cleanup.clean),
    "skeleton": Estimator(Trust(level=True, height=True, keyed=True), _bridged, ".skeleton"),
    "trackers": Estimator(Trust(level=True, floor=True, height=True), _without_dropouts, ".vr"),
}
_POINT_SOLVERS = {"ikgat": ".points", "analytic": ".points.analytic"}


def trust_of(landmarks: Landmarks) -> Trust:
    return Trust(path=False, keyed=True) if landmarks.drifts else _ESTIMATORS[landmarks.kind].trust


def size_of(landmarks: Landmarks) -> float:
    """The performer's size over an adult's, once they are estimated. A camera shows none."""
    return 1.0 if landmarks.kind == "camera" else proportions.size(landmarks)


def reading_for(points: Points, reading: Reading, solving: Solving) -> Reading:
    """With the trackers that a VR calibration knows assigned as they were then."""
    if not solving.calibration or not points.turns or points.kind == "skeleton":
        return reading
    from . import vr

    return vr.assigned(reading, solving, points.names)


def observe(landmarks: Landmarks, cleaning: Cleaning, solving: Solving) -> Steps[Estimate]:
    if landmarks.kind == "camera" and solving.solver == "ikgat":
        from . import camera

        return (yield from camera.observe(landmarks, solving, cleaning))
    return Estimate(_ESTIMATORS[landmarks.kind].repair(landmarks, cleaning), trust_of(landmarks))


def is_told(landmarks: Landmarks, body: Body) -> bool:
    """Whether to solve on `body` itself: VR aims at the avatar, and the performer's own skeleton shows more."""
    solver = _solver(landmarks, Solving())
    return solver in (".vr", ".hands") or (solver == ".points" and performer.is_own(landmarks, body))


def perform(landmarks: Landmarks, known: Body | None, settings: Solving) -> Steps[Performance]:
    """Of grounded landmarks, on a `known` skeleton or else on the performer's own body."""
    pose = yield from solve(landmarks, known or performer_body(landmarks), settings)
    return replace(
        Performance.of(pose, replace(landmarks, contacts=pose.contacts).noted(*doubt.stretch_notes(landmarks))),
        doubt=doubt.of_limbs(landmarks),
        measured=landmarks.kind != "camera",
        exact=landmarks.kind == "markers",
        authored=landmarks.kind == "skeleton",
        placed=landmarks.kind == "trackers",
    )


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    """Pose `body` as `landmarks` move, with the solver that their kind calls for, or else the settings name."""
    pose = yield from import_module(_solver(landmarks, settings), __package__).solve(landmarks, body, settings)
    if not landmarks.turns:
        speed_limit.apply(pose.turns, speed_limit.HUMAN / landmarks.fps)
    tracks = {"contacts": pose.contacts or landmarks.contacts, "fingers": fingers.solve(landmarks)}
    pose = replace(pose, fps=landmarks.fps, start=landmarks.start, **tracks)
    return footing.damped(pose, landmarks.footing) if landmarks.footing else pose


def _solver(landmarks: Landmarks, settings: Solving) -> str:
    if landmarks.kind == "trackers":
        return ".vr"
    if landmarks.turns:
        return ".skeleton"
    return _POINT_SOLVERS.get(settings.solver, ".points.classical") if "trunk" in landmarks.observed else ".hands"
