"""Retargeting for one frame: the edits that need no later frame, and then the keys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import rigs
from ..core import rotation
from ..core.motion import Motion, Pose, Root
from ..core.skeleton import Rig
from ..edits import offsets, root_motion
from ..edits.settings import Retargeting
from ..fitting import keying, standing


class Placer:
    def __init__(self, rig: Rig, settings: Retargeting) -> None:
        # Live mode poses bones alone, so a rig with no root bone keeps its travel on the hips.
        self._binding = rigs.Binding(replace(rig, has_object=False), settings.forearm_twist)
        self.body, self._settings = self._binding.body, settings
        self._follow = root_motion.Lagging()
        self._start: Root | None = None
        self._last: Motion | None = None

    def __call__(self, pose: Pose, legs: bool = True) -> Motion:
        """The keys of a pose of one frame. Without `legs`, the character stands where the first frame was."""
        settings, stance = self._settings, self._binding.stance
        self._start = self._start or root_motion.Lagging()(pose)
        pose = offsets.add(pose if settings.fingers else replace(pose, fingers={}), settings)
        if not legs:
            pose = standing.stand(pose, self._start.path[0], self._start.heading[0])
        if settings.from_character:
            pose = root_motion.start_at(pose, stance, self._start)
        motion = keying.keys(root_motion.carry(pose, stance, settings.root_motion, self._follow), self._binding)
        if self._last is not None and self._last.rotations.keys() == motion.rotations.keys():
            now, before = (np.array(list(each.rotations.values())) for each in (motion, self._last))
            now[rotation.dot(now, before) < 0] *= -1
            motion = replace(motion, rotations=dict(zip(motion.rotations, now, strict=True)))
        self._last = motion
        return motion
