"""The one way through, which the panel, the command and the API all take.

source -> estimator -> grounding -> Performance -> edits -> fit to the character -> keys
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Final

import numpy as np

from . import edits, estimators, fitting, grounding, rigs
from .core import proportions, rotation
from .core.cache import Cache, key_of
from .core.corrections import Correction
from .core.errors import SourceError
from .core.motion import Landmarks, Motion, Note, Points, Pose
from .core.performance import Performance, Viewpoint
from .core.roles import JOINT_OF, LIMBS
from .core.rotation import Array
from .core.skeleton import Body, Rig
from .core.steps import Steps, between, finish
from .edits.settings import Retargeting
from .estimators.points import cleanup
from .estimators.points.cleanup.settings import Cleaning
from .estimators.settings import Solving
from .fitting.quality import Quality
from .formats.settings import Exporting
from .grounding import Grounded
from .landmarks import everyone_in, to_landmarks
from .landmarks.settings import Reading

GLANCE: Final = 300
"""The frames on which the fit is measured for a one-line summary."""
EVERYONE: Final = "*"
"""As the subject, it asks for all of them."""
CACHE: Final = Cache(256 << 20)
"""Grounded takes, performances and fitted clips, so that each bake starts from the last step that it shares."""


@dataclass(frozen=True)
class Settings:
    """Everything that a bake can be told. The defaults work out the rest from the take and the rig."""

    reading: Reading = field(default_factory=Reading)
    cleaning: Cleaning = field(default_factory=Cleaning)
    solving: Solving = field(default_factory=Solving)
    retargeting: Retargeting = field(default_factory=Retargeting)
    fps: float | None = None
    """The rate of the keys. The source's own if None."""
    corrections: tuple[Correction, ...] = ()
    exporting: Exporting = field(default_factory=Exporting)
    together: bool = False
    """Whether the subject stands on one floor with everyone else in the source, as far from them as they stood."""

    def for_another_rig(self) -> Settings:
        """Without what was chosen for the user's own rig, as for SMPL's body or a VRM animation's."""
        travel = "in_place" if self.retargeting.root_motion == "in_place" else "hips"
        return replace(
            self, retargeting=replace(self.retargeting, bone_map={}, root_motion=travel, from_character=False)
        )


@dataclass(frozen=True)
class Bake:
    """The keys, and what they were made from."""

    rig: Rig
    """With its roles filled in."""
    motion: Motion
    landmarks: Landmarks
    """Cleaned and grounded, with a frame for each key."""
    pose: Pose
    """The performance on the character's body, before feet were locked and the root was placed."""
    settings: Settings = field(default_factory=Settings)
    edited: Pose | None = None
    """As the keys play. It is worked out from them if it is not given."""
    performance: Performance = field(kw_only=True)
    """Edited, with a frame for each key. It is on the source's clock: its rate is the keys' over the speed."""

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*self.landmarks.notes, *self.motion.notes, *self.quality.notes)

    @cached_property
    def quality(self) -> Quality:
        """How sure each limb is, and how the feet and the bones behave."""
        return fitting.measure(self.performance, self._played, self.rig, self.settings.retargeting)

    @cached_property
    def viewpoint(self) -> Viewpoint | None:
        """For each key, the camera from which the character covers the performer in the footage, if there is any."""
        if (seen := self.performance.viewpoint) is None:
            return None
        played, matrices = self._played, seen.matrices.copy()
        spin = self._spin()
        hips = played.hips * (1, 1, 0) + self.pose.hips * (0, 0, 1)
        matrices[:, :3, 3] = hips + rotation.rotate(spin, matrices[:, :3, 3] * self.pose.scale - self.pose.hips)
        matrices[:, :3, :3] = spin @ matrices[:, :3, :3]
        return replace(seen, matrices=matrices)

    @cached_property
    def _played(self) -> Pose:
        return self.edited or rigs.pose_of(self.rig, self.motion)

    def _spin(self, frames: slice = slice(None)) -> Array:
        """(T, 3, 3) how the character was turned, to start from where it faces or to keep to a line."""
        return self._played.turns[frames, 0] @ rotation.inverse(self.pose.turns[frames, 0])

    def misfit(self, most: int | None = None) -> Array:
        """For each frame, the mean angle in degrees between the keyed limbs and their cleaned points.

        Limbs are aimed at those points, so it shows what the edits changed, and not whether the points are right.
        It is NaN where none was seen. With `most`, only so many frames are measured, evenly spread.
        """
        some = slice(None, None, -(-len(self.motion) // most) if most else 1)
        played, spin = self._played[some], self._spin(some)
        body, total, count = played.body, np.zeros(len(played)), np.zeros(len(played))
        for bone, child in (pair for limb in LIMBS for pair in (limb[:2], limb[1:])):
            if JOINT_OF[bone] in self.landmarks and JOINT_OF[child] in self.landmarks:
                wanted = self.landmarks[JOINT_OF[child]][some] - self.landmarks[JOINT_OF[bone]][some]
                keyed = rotation.rotate(played.turns[:, body.index(bone)], body.offsets[body.index(child)])
                angle = rotation.angle_between(keyed, rotation.rotate(spin, wanted))
                total += np.nan_to_num(angle)
                count += np.isfinite(angle)
        return np.degrees(total / np.where(count, count, np.nan))


def bake(points: Points, rig: Rig | None = None, settings: Settings | None = None) -> Bake:
    """Make `rig` perform `points`. With no rig, a mannequin in the performer's proportions does."""
    return finish(bake_steps(points, rig, settings or Settings()))


def bake_everyone(points: Points, characters: Sequence[Rig] = (), settings: Settings | None = None) -> dict[str, Bake]:
    """A bake for each subject, on one floor and at one scale. They take `characters` in turn, or get mannequins."""
    settings = settings or Settings()
    cast = [rigs.recognise(rig, settings.retargeting.bone_map) for rig in characters]
    scale = settings.retargeting.travel_scale or travel_scale(points, settings.reading, cast)
    settings = replace(settings, retargeting=replace(settings.retargeting, travel_scale=scale), together=True)
    return {
        subject: bake(
            points,
            cast[number % len(cast)] if cast else None,
            replace(settings, reading=replace(settings.reading, subject=subject)),
        )
        for number, subject in enumerate(people(points, settings.reading))
    }


def bake_steps(points: Points, rig: Rig | None, settings: Settings) -> Steps[Bake]:
    """`bake`, a step at a time."""
    if rig is not None:  # A rig that is no humanoid is refused before the slow work.
        rig = rigs.recognise(rig, settings.retargeting.bone_map)
    moves = [each for each in settings.corrections if each.kind == "move"]
    others = [each for each in settings.corrections if each.kind != "move"]
    estimate = _key(points, settings)
    key = key_of(estimate, settings.reading.subject, rig, settings.retargeting, settings.fps, others)
    rig, clip, pose, fitted = yield from between(0, 0.9, CACHE.get(key, _fitted(points, rig, settings, estimate)))
    binding = fitting.bind(rig, clip.performance, settings.retargeting)
    edited = clip.place(
        fitted, binding, moves, partial(fitting.after_move, binding=binding, settings=settings.retargeting)
    )
    motion = fitting.keys(edited, binding, clip.performance)
    return Bake(rig, motion, clip.keyed.landmarks, pose, settings, edited, performance=clip.keyed)


def _fitted(points: Points, rig: Rig | None, settings: Settings, key: str) -> Steps[tuple[Rig, edits.Clip, Pose, Pose]]:
    """All that a move does not change: the rig, the clip, and its pose on that rig before the fit and after."""
    body, retargeting, uncorrected = rigs.body_of(rig) if rig else None, settings.retargeting, None
    performed = yield from between(0, 0.85, _performance(points, settings, body, key))
    if retargeting.loop and any(each.kind == "reject" for each in settings.corrections):
        uncorrected = yield from between(0.85, 0.9, performance(points, replace(settings, corrections=()), body))
    rig = rig or rigs.mannequin_for(performed.landmarks)
    clip = edits.cut(performed, retargeting, settings.corrections, settings.fps or None, uncorrected)
    pose = fitting.transfer(clip.performance, body or rigs.body_of(rig))
    yield 0.9
    binding = fitting.bind(rig, performed, retargeting)
    return rig, clip, pose[clip.frames], fitting.fit(clip.performance, pose, binding, retargeting)


def performance(points: Points, settings: Settings, character: Body | None = None) -> Steps[Performance]:
    """At the source's rate. The estimator is told the `character` only if that is the performer's own skeleton."""
    return _performance(points, settings, character, _key(points, settings))


def _performance(points: Points, settings: Settings, character: Body | None, key: str) -> Steps[Performance]:
    found = yield from between(0, 0.4, _grounded(points, settings, key))
    yield 0.4
    known = character if character and estimators.is_told(found.landmarks, character) else None
    work = estimators.perform(found.landmarks, known, settings.solving)
    performed = yield from between(0.4, 1, CACHE.get(key_of(key, settings.reading.subject, known), work))
    return replace(performed, tilt=found.tilt, viewpoint=found.viewpoint)


def prepare(points: Points, settings: Settings) -> Steps[Landmarks]:
    """The source's points by role: in metres, repaired, and on their floor."""
    return (yield from _grounded(points, settings, _key(points, settings))).landmarks


def people(points: Points, reading: Reading) -> list[str]:
    """The subjects whose points make a body, the main one first."""
    return list(everyone_in(points, reading))


def travel_scale(points: Points, reading: Reading, characters: Sequence[Rig]) -> float:
    """The recognised characters' mean size over the performers'. A camera shows no size, so its people are adults."""
    if not characters:
        return 1.0
    sizes = [estimators.size_of(landmarks) for landmarks in everyone_in(points, reading).values()]
    return float(np.mean([rigs.body_of(rig).leg_length for rig in characters]) / np.mean(sizes) / proportions.ADULT_LEG)


def _key(points: Points, settings: Settings) -> str:
    """Of all that the estimate depends on. People who stand together share it."""
    reading = replace(settings.reading, subject=EVERYONE) if settings.together else settings.reading
    rejected = [each for each in settings.corrections if each.kind == "reject"]
    files = [Path(name) for name in (settings.solving.model, settings.solving.calibration) if name]
    stamps = [(path.stat().st_mtime_ns, path.stat().st_size) for path in files if path.is_file()]
    return key_of(points, reading, settings.cleaning, settings.solving, rejected, stamps)


def _grounded(points: Points, settings: Settings, key: str) -> Steps[Grounded]:
    everyone, subject = (yield from CACHE.get(key, _ground(points, settings))), settings.reading.subject
    if settings.together and subject and subject not in everyone:
        raise SourceError(f"There is no body of {subject!r}. Choose from {', '.join(everyone)}.")
    return everyone.get(subject) or next(iter(everyone.values()))


def _ground(points: Points, settings: Settings) -> Steps[dict[str, Grounded]]:
    reading, estimates = estimators.reading_for(points, settings.reading, settings.solving), []
    everyone = everyone_in(points, reading) if settings.together else {reading.subject: to_landmarks(points, reading)}
    for number, landmarks in enumerate(everyone.values()):
        work = estimators.observe(cleanup.reject(landmarks, settings.corrections), settings.cleaning, settings.solving)
        estimates.append((yield from between(number / len(everyone), (number + 1) / len(everyone), work)))
    return dict(zip(everyone, grounding.ground(estimates, reading.level, settings.cleaning.ground), strict=True))
