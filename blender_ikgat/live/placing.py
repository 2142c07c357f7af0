"""Retargeting for one frame: the edits and the skin fit that need no later frame, and then the keys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import edits, rigs
from ..core import rotation
from ..core.motion import Motion, Pose, Root
from ..core.skeleton import Rig
from ..edits import offsets, root_motion
from ..edits.settings import Retargeting
from ..fitting import keying, skin, standing


class Placer:
    def __init__(self, rig: Rig, settings: Retargeting) -> None:
        # Live mode poses bones alone, so a rig with no root bone keeps its travel on the hips.
        self._binding = rigs.Binding(replace(rig, has_object=False), settings.forearm_twist)
        self.body, self._settings = self._binding.body, settings
        self._before_fit = replace(settings, arm_spacing=0.0, travel_scale=0.0)
        self._after_fit = Retargeting(arm_spacing=settings.arm_spacing)
        self._skin = skin.Follower(self._binding, settings)
        self._follow = root_motion.Lagging()
        self._start: Root | None = None
        self._last: Motion | None = None

    def __call__(self, pose: Pose, legs: bool = True, placed: bool = False) -> Motion:
        """The keys of a pose of one frame. Without `legs`, the character stands where the first frame was.

        A pose whose head, hands and feet are `placed` on their targets is not fitted to the skin.
        """
        settings, stance = self._settings, self._binding.stance
        self._start = self._start or root_motion.Lagging()(pose)
        pose = edits.adapt(pose, self._before_fit)
        if not legs:
            pose = standing.stand(pose, self._start.path[0], self._start.heading[0])
        pose = offsets.add(pose if placed else self._skin(pose, legs), self._after_fit)
        if settings.from_character:
            pose = root_motion.start_at(pose, stance, self._start)
        motion = keying.keys(root_motion.carry(pose, stance, settings.root_motion, self._follow), self._binding)
        if self._last is not None and self._last.rotations.keys() == motion.rotations.keys():
            now, before = (np.array(list(each.rotations.values())) for each in (motion, self._last))
            now[rotation.dot(now, before) < 0] *= -1
            motion = replace(motion, rotations=dict(zip(motion.rotations, now, strict=True)))
        self._last = motion
        return motion

    def restart(self) -> None:
        """The next frame does not follow on from the last."""
        self._skin = skin.Follower(self._binding, self._settings)
