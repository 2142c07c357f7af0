"""The one way through, which the panel, the command and the API all take.

points -> landmarks -> cleaned -> grounded -> solved -> pose -> edits -> keys
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from . import estimators, grounding, rigs
from .core import rotation
from .core.corrections import Correction
from .core.motion import Landmarks, Motion, Note, Points, Pose
from .core.roles import JOINT_OF, LIMBS
from .core.rotation import Array
from .core.skeleton import Rig
from .core.steps import Steps, between, finish
from .edits.settings import Retargeting
from .estimators.points import cleanup
from .estimators.points.cleanup.settings import Cleaning
from .estimators.settings import Solving
from .fitting import perform, quality
from .fitting.quality import Quality
from .formats.settings import Exporting
from .landmarks import resampling, to_landmarks
from .landmarks.settings import Reading

GLANCE = 300
"""The frames on which the fit is measured for a one-line summary."""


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


@dataclass(frozen=True)
class Bake:
    """The keys, and what they were made from."""

    rig: Rig
    """With its roles filled in."""
    motion: Motion
    landmarks: Landmarks
    """Cleaned and grounded."""
    pose: Pose
    """As the solver left it, before feet were locked and the root was placed."""
    settings: Settings = field(default_factory=Settings)
    edited: Pose | None = None
    """As the keys play. It is worked out from them if it is not given."""

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*self.landmarks.notes, *self.motion.notes, *self.quality.notes)

    @property
    def frames(self) -> slice:
        """Those of `landmarks` and `pose` that were keyed: all of them, unless a loop was cut."""
        first = round((self.motion.start - self.landmarks.start) * self.motion.fps)
        return slice(first, first + len(self.motion))

    @cached_property
    def quality(self) -> Quality:
        """How sure each limb is, and how the feet and the bones behave."""
        in_place = self.settings.retargeting.root_motion == "in_place"
        return quality.measure(self.landmarks, self._played, in_place)

    @cached_property
    def _played(self) -> Pose:
        return self.edited or rigs.pose_of(self.rig, self.motion)

    def misfit(self, most: int | None = None) -> Array:
        """For each frame, the mean angle in degrees between the keyed limbs and their cleaned points.

        Limbs are aimed at those points, so it shows what the edits changed, and not whether the points are right.
        It is NaN where none was seen. With `most`, only so many frames are measured, evenly spread.
        """
        step = -(-len(self.motion) // most) if most else 1
        played, some = self._played[::step], slice(self.frames.start, self.frames.stop, step)
        # The character may have been turned, to start from where it faces or to keep to a line.
        heading = played.turns[:, 0] @ rotation.inverse(self.pose.turns[some, 0])
        body, total, count = played.body, np.zeros(len(played)), np.zeros(len(played))
        for bone, child in (pair for limb in LIMBS for pair in (limb[:2], limb[1:])):
            if JOINT_OF[bone] in self.landmarks and JOINT_OF[child] in self.landmarks:
                wanted = self.landmarks[JOINT_OF[child]][some] - self.landmarks[JOINT_OF[bone]][some]
                keyed = rotation.rotate(played.turns[:, body.index(bone)], body.offsets[body.index(child)])
                angle = rotation.angle_between(keyed, rotation.rotate(heading, wanted))
                total += np.nan_to_num(angle)
                count += np.isfinite(angle)
        return np.degrees(total / np.where(count, count, np.nan))


def prepare(points: Points, settings: Settings) -> Steps[Landmarks]:
    """The take as the solvers get it: by role, in metres, repaired, on its floor and at the rate of the keys."""
    reading, cleaning = settings.reading, settings.cleaning
    if settings.solving.calibration and points.turns and points.kind != "skeleton":
        from .estimators import vr

        reading = vr.assigned(reading, settings.solving, points.names)
    landmarks = cleanup.reject(to_landmarks(points, reading), settings.corrections)
    if landmarks.kind == "camera" and settings.solving.solver == "ikgat":
        from .estimators import camera

        landmarks = yield from camera.estimate(landmarks, settings.solving, cleaning, reading.level)
    else:
        landmarks = grounding.ground(cleanup.clean(landmarks, cleaning), reading.level, cleaning.ground)
    return resampling.resample(landmarks, settings.fps) if settings.fps else landmarks


def bake_steps(points: Points, rig: Rig | None, settings: Settings) -> Steps[Bake]:
    """`bake`, a step at a time."""
    if rig is not None:  # A rig that is no humanoid is refused before the slow work.
        rig = rigs.recognise(rig, settings.retargeting.bone_map)
    landmarks = yield from between(0, 0.3, prepare(points, settings))
    yield 0.3
    rig = rig or rigs.mannequin_for(landmarks)
    pose = yield from between(0.3, 0.85, estimators.solve(landmarks, rigs.body_of(rig), settings.solving))
    motion, edited = perform(pose, landmarks, rig, settings.retargeting, settings.corrections)
    return Bake(rig, motion, landmarks, pose, settings, edited)


def bake(points: Points, rig: Rig | None = None, settings: Settings | None = None) -> Bake:
    """Make `rig` perform `points`. With no rig, a mannequin in the performer's proportions does."""
    return finish(bake_steps(points, rig, settings or Settings()))
