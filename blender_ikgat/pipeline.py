"""The one way through: points, landmarks, clean-up, solver, rig. The panel, the command and the API all take it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from . import cleanup, rigs, rotation, solvers
from .cleanup.settings import Cleaning
from .landmarks import to_landmarks
from .landmarks.settings import Reading
from .motion import Landmarks, Motion, Note, Points, Pose
from .retarget.keying import retarget
from .retarget.settings import Retargeting
from .roles import JOINT_OF, LIMBS
from .rotation import Array
from .skeleton import Rig
from .solvers.settings import Solving
from .steps import Steps, between, finish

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


@dataclass(frozen=True)
class Bake:
    """The keys, and what they were made from."""

    rig: Rig
    """With its roles filled in."""
    motion: Motion
    landmarks: Landmarks
    """After clean-up."""
    pose: Pose
    """As the solver left it, before feet were locked and the root was placed."""

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*self.landmarks.notes, *self.pose.notes, *self.motion.notes)

    def misfit(self, most: int | None = None) -> Array:
        """For each frame, the mean angle in degrees between the keyed limbs and their cleaned points.

        It is NaN where none was seen. With `most`, only so many frames are measured, evenly spread.
        """
        some = slice(None, None, -(-len(self.motion) // most) if most else 1)
        played = rigs.pose_of(self.rig, self.motion[some])
        # The character may have been turned to start from where it faces.
        heading = rotation.nearest(np.einsum("tij,tkj->ik", self.pose.turns[some, 0], played.turns[:, 0]))
        body, total, count = played.body, np.zeros(len(played)), np.zeros(len(played))
        for bone, child in (pair for limb in LIMBS for pair in (limb[:2], limb[1:])):
            if JOINT_OF[bone] in self.landmarks and JOINT_OF[child] in self.landmarks:
                wanted = self.landmarks[JOINT_OF[child]][some] - self.landmarks[JOINT_OF[bone]][some]
                keyed = rotation.rotate(played.turns[:, body.index(bone)], body.offsets[body.index(child)])
                angle = rotation.angle_between(keyed, wanted @ heading)
                total += np.nan_to_num(angle)
                count += np.isfinite(angle)
        return np.degrees(total / np.where(count, count, np.nan))


def prepare(points: Points, settings: Settings) -> Landmarks:
    """The take as the solvers get it: by role, upright, in metres, repaired and at the rate of the keys."""
    reading = settings.reading
    if settings.solving.calibration and points.turns:
        from .solvers import vr

        reading = vr.assigned(reading, settings.solving, points.names)
    landmarks = cleanup.clean(to_landmarks(points, reading), settings.cleaning)
    return cleanup.resample(landmarks, settings.fps) if settings.fps else landmarks


def bake_steps(points: Points, rig: Rig | None, settings: Settings) -> Steps[Bake]:
    """`bake`, a step at a time."""
    if rig is not None:  # A rig that is no humanoid is refused before the slow work.
        rig = rigs.recognise(rig, settings.retargeting.bone_map)
    landmarks = prepare(points, settings)
    yield 0.15
    if rig is None:
        rig = rigs.mannequin_for(landmarks)
    pose = yield from between(0.15, 0.85, solvers.solve(landmarks, rigs.body_of(rig), settings.solving))
    return Bake(rig, retarget(pose, landmarks, rig, settings.retargeting), landmarks, pose)


def bake(points: Points, rig: Rig | None = None, settings: Settings | None = None) -> Bake:
    """Make `rig` perform `points`. With no rig, a mannequin in the performer's proportions does."""
    return finish(bake_steps(points, rig, settings or Settings()))
