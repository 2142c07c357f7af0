"""Retargeting for one frame: what `rigs.retarget` does that needs no later frame."""

from __future__ import annotations

import math

import numpy as np

from .. import rigs, rotation
from ..motion import Motion, Pose
from ..retarget.draft import Draft
from ..retarget.keying import add_offsets
from ..retarget.settings import Retargeting
from ..rotation import Array
from ..skeleton import UP, Rig
from ..solvers.vr.tracking import heading

TURN_SECONDS = 0.3
"""The root bone's heading follows the hips' with this lag, and so leaves them their sway."""
_FLOOR = np.array([1.0, 1.0, 0.0])


class Placer:
    def __init__(self, rig: Rig, settings: Retargeting) -> None:
        self._binding, self._settings = rigs.Binding(rig, settings.forearm_twist), settings
        self.body = self._binding.body
        self._start: tuple[Array, Array] | None = None
        self._heading = 0j
        self._last: Array | None = None

    def __call__(self, pose: Pose, time: float, elapsed: float) -> Motion:
        """The keys of a pose of one frame, `elapsed` seconds after the last."""
        settings, binding, draft = self._settings, self._binding, Draft(pose)
        add_offsets(draft, settings)
        turns, hips = draft.block(slice(None))[0], draft.hips[0]
        origin = binding.stance.origin * _FLOOR
        if settings.from_character:
            if self._start is None:
                self._start = rotation.about(UP, heading(binding.stance.facing) - heading(turns[0])), hips * _FLOOR
            spin, start = self._start
            turns, hips = spin @ turns, spin @ (hips - start) + origin
        if settings.root_motion == "in_place":
            hips = hips * UP + origin
        ground = None
        if settings.root_motion == "root" and binding.has_root:
            self._heading += (np.exp(1j * heading(turns[0])) - self._heading) * -math.expm1(-elapsed / TURN_SECONDS)
            ground = rotation.about(UP, np.angle(self._heading)), hips * _FLOOR

        quaternions, offsets = binding.channels(turns, hips, ground)
        if self._last is not None:
            quaternions[rotation.dot(quaternions, self._last) < 0] *= -1
        self._last = quaternions
        rotations = dict(zip(binding.names, quaternions[:, None], strict=True))
        locations = dict(zip(binding.moved, offsets[:, None], strict=True))
        return Motion(rotations, locations, 1 / elapsed, time, notes=pose.notes)
