"""A pose under adjustment."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.motion import Pose
from ..core.rotation import Array
from . import two_bone


class Draft:
    """It copies the pose at the first change, and leaves the one that it started from as it was."""

    def __init__(self, pose: Pose) -> None:
        self.body, self.hips, self.fps = pose.body, np.array(pose.hips, float), pose.fps
        self._pose, self._is_copy = pose, False

    def __len__(self) -> int:
        return len(self.hips)

    def __getitem__(self, joint: int) -> Array:
        """(T, 3, 3) a bone's rotation, as a view that later changes show in."""
        return self._pose.turns[:, joint]

    def __setitem__(self, joint: int, turns: Array) -> None:
        self._own()[:, joint] = turns

    def _own(self) -> Array:
        if not self._is_copy:  # Bone by bone in memory, which is how it is read and written.
            turns = np.array(self._pose.turns.swapaxes(0, 1), np.float32, order="C").swapaxes(0, 1)
            self._pose, self._is_copy = replace(self._pose, turns=turns), True
        return self._pose.turns

    def pose(self) -> Pose:
        """The result, which shares its arrays with this draft."""
        return replace(self._pose, hips=self.hips)

    def part(self, frames: Array | slice) -> Draft:
        """A draft of some of its frames."""
        return Draft(Pose(self.body, self._pose.turns[frames], self.hips[frames], fps=self.fps))

    def merge(self, frames: Array | slice, part: Draft) -> None:
        """Take over what was changed in a `part`."""
        self.hips[frames] = part.hips
        if part._is_copy:
            self._own()[frames] = part._pose.turns

    def position(self, joint: int) -> Array:
        """(T, 3) where a bone starts."""
        parent = self.body.parents[joint]
        return self.hips if parent < 0 else self.position(parent) + self.carried(parent, self.body.offsets[joint])

    def carried(self, joint: int, offset: Array) -> Array:
        """(T, 3) a vector of the body at rest, as a bone rotates it."""
        turns = self[joint]
        return (turns.reshape(-1, 3) @ offset.astype(turns.dtype)).reshape(-1, 3).astype(float)

    def turn_from(self, joint: int, turn: Array) -> None:
        """Rotate a bone further in the world, and all that hang from it."""
        turn = turn.astype(np.float32, copy=False)
        self[joint] = turn @ self[joint]
        for child, parent in enumerate(self.body.parents):
            if parent == joint:
                self.turn_from(child, turn)

    def bend(self, limb: int) -> Array:
        """(T,) an elbow's or knee's angle about its hinge."""
        return rotation.angle_about(*self._limb(limb))

    def stretch(self, limb: int) -> Array:
        """(T,) about how much longer a limb can get before `reach` begins to fall short."""
        return two_bone.spare(rotation.length(self.body.offsets[self.body.limbs[limb, 1:]]).sum(), self.bend(limb))

    def reach(self, limb: int, target: Array, slack: Array | None = None) -> None:
        """Bring a limb's end to `target` (T, 3) by the least change, and keep the end's own rotation.

        Where the soft reach falls short, it does so along the limb or, if it is given, along the unit vector `slack`.
        """
        upper, lower, _ = self.body.limbs[limb]
        swing, flexion = two_bone.adjust(*self._limb(limb), target - self.position(upper), slack)
        swing, flexion = swing.astype(np.float32), flexion.astype(np.float32)
        self[upper], self[lower] = swing @ self[upper], swing @ flexion @ self[lower]

    def _limb(self, limb: int) -> tuple[Array, Array, Array]:
        """The hinge and the two bones, as they are posed."""
        body = self.body
        upper, lower, end = body.limbs[limb]
        vectors = ((upper, body.frames[upper, :, 0]), (upper, body.offsets[lower]), (lower, body.offsets[end]))
        hinge, first, second = (self.carried(joint, vector) for joint, vector in vectors)
        return hinge, first, second
