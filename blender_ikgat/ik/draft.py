"""A pose under adjustment."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.motion import Pose
from ..core.rotation import Array

_LEAST_BEND = 0.35
"""The share of its bend that a limb always keeps, so that it never snaps straight."""
_FREE = 0.6
"""The share of the length that this leaves to gain, over which the limb reaches exactly."""
_BEND_RATE = np.radians(840)
"""The most that a limb bends for each of its lengths that it shortens: ten degrees for a centimetre of leg."""


class Draft:
    """It copies only the bones that change, and leaves the pose that it started from as it was."""

    def __init__(self, pose: Pose) -> None:
        self.body, self.hips = pose.body, np.array(pose.hips, float)
        self._pose, self._turns = pose, pose.turns
        self._changed: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self.hips)

    def __getitem__(self, joint: int) -> Array:
        """(T, 3, 3) a bone's turn."""
        return self._changed.get(joint, self._turns[:, joint])

    def __setitem__(self, joint: int, turns: Array) -> None:
        self._changed[joint] = turns.astype(np.float32)

    def pose(self) -> Pose:
        turns = self._turns.copy() if self._changed else self._turns
        for joint, changed in self._changed.items():
            turns[:, joint] = changed
        return replace(self._pose, turns=turns, hips=self.hips)

    def position(self, joint: int) -> Array:
        """(T, 3) where a bone starts."""
        parent = self.body.parents[joint]
        return self.hips if parent < 0 else self.position(parent) + self.carried(parent, self.body.offsets[joint])

    def carried(self, joint: int, offset: Array) -> Array:
        """(T, 3) a vector of the body at rest, as a bone turns it."""
        turns = self[joint]
        return (turns.reshape(-1, 3) @ offset.astype(turns.dtype)).reshape(-1, 3).astype(float)

    def turn_from(self, joint: int, turn: Array) -> None:
        """Turn a bone further in the world, and all that hang from it."""
        self[joint] = turn @ self[joint]
        for child, parent in enumerate(self.body.parents):
            if parent == joint:
                self.turn_from(child, turn)

    def bend(self, limb: int) -> Array:
        """(T,) an elbow's or knee's angle about its hinge."""
        return rotation.angle_about(*self._limb(limb))

    def stretch(self, limb: int) -> Array:
        """(T,) about how much longer a limb can get before `reach` begins to fall short."""
        whole = rotation.length(self.body.offsets[self.body.limbs[limb, 1:]]).sum()
        half = np.maximum(self.bend(limb), 0) / 2
        return _FREE * whole * (np.cos(_LEAST_BEND * half) - np.cos(half))

    def reach(self, limb: int, target: Array, slack: Array | None = None) -> None:
        """Two-bone IK by the least change: bring a limb's end to `target` (T, 3), and keep the end's own turn.

        Near straight, the smallest change of length takes a large change of angle. There the limb falls short instead,
        along itself or, if it is given, along the unit vector `slack`.
        """
        upper, lower, _ = self.body.limbs[limb]
        hinge, first, second = self._limb(limb)
        wanted = target - self.position(upper)
        flexion = rotation.about(hinge, _flexion(hinge, first, second, rotation.length(wanted)))
        reached = first + rotation.rotate(flexion, second)
        if slack is not None:
            slope = rotation.unit(wanted) @ slack
            short = rotation.length(reached) - rotation.length(wanted)
            wanted = wanted + np.outer(short * slope / np.maximum(slope**2, 0.4), slack)
        swing = rotation.between(reached, wanted)
        self[upper], self[lower] = swing @ self[upper], swing @ flexion @ self[lower]

    def _limb(self, limb: int) -> tuple[Array, Array, Array]:
        """The hinge and the two bones, as they are posed."""
        body = self.body
        upper, lower, end = body.limbs[limb]
        vectors = ((upper, body.frames[upper, :, 0]), (upper, body.offsets[lower]), (lower, body.offsets[end]))
        hinge, first, second = (self.carried(joint, vector) for joint, vector in vectors)
        return hinge, first, second


def _flexion(hinge: Array, first: Array, second: Array, wanted: Array) -> Array:
    """How much further a limb bends, to come near the length `wanted`."""
    whole = rotation.length(first[:1]) + rotation.length(second[:1])
    lever = 2 * rotation.length(first[:1]) * rotation.length(rotation.reject(second, hinge)) + 1e-12
    fixed = rotation.dot(first[:1], first[:1]) + rotation.dot(second[:1], second[:1])

    def span(bend: Array) -> Array:
        return np.sqrt(np.maximum(fixed + lever * np.cos(bend), 0))

    signed = rotation.angle_about(hinge, first, second)
    bend = np.clip(np.where(signed < -np.pi / 2, np.pi, signed), 0, None)
    change = wanted - rotation.length(first + second)
    room = span(_LEAST_BEND * bend) - span(bend) + 1e-12
    change = np.where(
        change > _FREE * room, room * (_FREE + (1 - _FREE) * np.tanh((change / room - _FREE) / (1 - _FREE))), change
    )
    flexion = np.arccos(np.clip((np.maximum(span(bend) + change, 0) ** 2 - fixed) / lever, -0.95, 1)) - bend
    most = _BEND_RATE * np.abs(change) / whole
    return np.clip(flexion, -most, most)
