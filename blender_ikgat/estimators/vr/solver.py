"""The VR solver proper. It goes forwards through the frames, in any portions. Only its prior may look ahead."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core import rotation
from ...core.motion import Pose
from ...core.roles import LIMBS
from ...core.rotation import Array
from ...core.skeleton import Body
from ...ik import joint_limits
from . import feet, limbs
from .contacts import Contacts
from .dropouts import Blend, Watch
from .features import FRAMES, Guess
from .prior import Prior
from .tracking import BONE_OF, TRACKERS, Slew, Target, Tracking
from .trunk import Trunk

LEG_RATE = np.radians(660)
"""Greatest angular speed of an untracked leg's bones, which would spin when the foot passes close to its hip."""
_FEET = tuple(limb[2] for limb in LIMBS[2:])


class Solver:
    """Poses `body` from trackers that sit on its own joints, at its own scale."""

    def __init__(self, body: Body, procedural: bool = False, model: str | None = None) -> None:
        self.body, self.prior = body, Prior(body, model)
        self._watch, self._stepper = Watch(body), feet.Stepper(body, procedural)
        self._swivels, self._leg_slew = limbs.Swivels(body), Slew(LEG_RATE)
        self._contacts = Contacts(body)
        self._free: list[int] = []
        self._state = np.zeros(len(TRACKERS), int)
        self._last: tuple[Pose, float] | None = None
        self._blend: Blend | None = None

    def advance(self, tracking: Tracking) -> Pose:
        """The pose for the next frames, which must come after all earlier ones."""
        poses = [self._stretch(*stretch) for stretch in self._watch.stretches(tracking)]
        turns, hips = np.concatenate([pose.turns for pose in poses]), np.concatenate([pose.hips for pose in poses])
        feet.bend_toes(self.body, turns, hips)
        pose = Pose(self.body, turns, hips)
        return replace(pose, contacts=self._contacts.advance(tracking.times, pose))

    def _stretch(self, tracking: Tracking, state: Array) -> Pose:
        changed, self._state = state != self._state, state
        self.prior.forget(changed)
        guess, targets = self.prior.advance(tracking), tracking.targets()
        trunk = Trunk(self.body, targets)
        turns, hips = trunk.fitted(trunk.guessed(guess))
        ends = self._free_ends(tracking.times, guess, Pose(self.body, turns, hips), targets)
        goals = _merged(ends, targets)
        reaches = limbs.reaching(self.body, turns, hips, goals)
        hinges = self._swivels(tracking.times, turns, reaches, limbs.guessed_hinges(self.body, guess, targets))
        turns = limbs.fit(self.body, turns, reaches, goals, hinges)
        turns = limbs.kneeling(self.body, turns, hips, targets)
        pose = Pose(self.body, self._calmed(tracking.times, turns, targets), hips)

        if self._blend is not None and not self._blend.left(tracking.times[0]):
            self._blend = None
        if self._last is not None and changed.any():
            bones = {BONE_OF[TRACKERS[index]] for index in np.flatnonzero(changed)}
            earlier = self._blend.bones if self._blend else frozenset()
            self._blend = Blend.across(self._last[0], pose, self._last[1], earlier | bones)
        if self._blend is not None:
            standing = {} if "head" in self._blend.bones else {role: ends[role] for role in _FEET if role in ends}
            pose = self._blended(self._blend, pose, tracking.times, _merged(standing, targets), targets)
        self._last = pose, tracking.times[-1]
        return pose

    def _calmed(self, times: Array, turns: Array, targets: Mapping[str, Target]) -> Array:
        """`turns`, with no untracked leg turning faster than a leg does."""
        free = [bone for limb in LIMBS[2:] if targets.keys().isdisjoint(limb) for bone in map(self.body.index, limb)]
        if free != self._free:
            self._free, self._leg_slew = free, Slew(LEG_RATE)
        if free:
            frames = self.body.frames[free]
            axes = rotation.to_6d(turns[:, free] @ frames).reshape(len(turns), -1, 3)
            slowed = self._leg_slew(times, axes)
            if (rows := np.flatnonzero((slowed != axes).any((1, 2)))).size:
                calm = turns[rows]
                calm[:, free] = rotation.from_6d(slowed[rows].reshape(len(rows), -1, 6)) @ rotation.inverse(frames)
                turns[rows] = joint_limits.clamp(self.body, calm)
        return turns

    def _free_ends(self, times: Array, guess: Guess, trunk: Pose, targets: Mapping[str, Target]) -> dict[str, Target]:
        """Where hands and feet go if they have no trackers."""
        ends = {
            end: Target(guess.limbs[:, limb, 2], guess.turns[:, FRAMES.index(end)])
            for limb, (_, _, end) in enumerate(LIMBS)
        }
        if any(role not in targets for role in _FEET):
            return ends | dict(zip(_FEET, self._stepper.advance(times, guess, trunk.turns, trunk.hips), strict=True))
        self._stepper.restart()
        return ends

    def _blended(
        self, blend: Blend, pose: Pose, times: Array, ends: Mapping[str, Target], targets: Mapping[str, Target]
    ) -> Pose:
        """`pose` with `blend` added, and then put back on the targets that were there all along."""
        body, moved = self.body, blend.added(pose, times)
        joints = moved.positions()
        own = {
            role: Target(joints[:, body.index(role)], moved.turns[:, body.index(role)])
            for role in ("head", *(limb[2] for limb in LIMBS))
        }
        steady = {role: target for role, target in ends.items() if role not in blend.bones}
        tracked = {role: target for role, target in steady.items() if role in targets}
        turns, hips = Trunk(body, {"head": own["head"]} | tracked).fitted(moved.turns)
        hinges = rotation.rotate(moved.turns[:, body.limbs[:, 0]], body.frames[body.limbs[:, 0], :, 0])
        goals = _merged(own, steady)
        turns = limbs.fit(body, turns, limbs.reaching(body, turns, hips, goals), goals, hinges)
        over = blend.left(times) == 0
        turns[over], hips[over] = pose.turns[over], pose.hips[over]
        return Pose(body, turns, hips)


def _merged(fallbacks: Mapping[str, Target], targets: Mapping[str, Target]) -> dict[str, Target]:
    """`targets`, with what they leave free taken from `fallbacks`."""
    merged = {**fallbacks, **targets}
    for role, fallback in fallbacks.items():
        if merged[role].turn is None:
            merged[role] = Target(merged[role].position, fallback.turn)
    return merged
