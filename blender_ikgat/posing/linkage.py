"""Any bones of a rig as a puppet: a tail, a finger, a robot arm."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..core import rotation
from ..core.errors import RigError
from ..core.motion import Motion
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..ik.chain import Chain
from ..ik.joint_limits import Limits, from_angles, to_angles
from ..rigs.binding import own_axes
from .puppet import Joint, Puppet, channels_of


class Linkage(Puppet):
    """Joint 0 is the fixed world, then come the bones, and then a fixed joint at each one's tip, for its handle."""

    def __init__(self, rig: Rig, lengths: Mapping[str, float], poses: Motion, joints: Mapping[str, Joint]) -> None:
        if unknown := [name for name in lengths if name not in rig.names]:
            raise RigError(f"The rig has no bone called {unknown[0]!r}. Name the bones of the chain as it does.")
        self.rig, self.lengths, self.poses, self.joints = rig, lengths, poses, joints
        self.names = [name for name in rig.names if name in lengths]
        bones, count = [rig.index(name) for name in self.names], len(self.names)
        parents = (-1, *(self._above(bone, bones) for bone in bones), *range(1, count + 1))
        self.handles = {name: count + joint for joint, name in enumerate(self.names, 1)}
        self.own_axes = np.tile(np.eye(3), (len(parents), 1, 1))

        world = poses.play(rig)[:, bones]
        heads, axes = world[..., :3, 3], own_axes(world[..., :3, :3])
        tips = heads + world[..., :3, 1] * np.array([lengths[name] for name in self.names])[:, None]
        frames = np.concatenate([np.tile(np.eye(3), (len(poses), 1, 1, 1)), axes, axes], 1)
        positions = np.concatenate([heads[:, :1], heads, tips], 1)
        self._signs = np.stack([channels_of(poses, name)[0] for name in self.names], 1)
        self.start = np.zeros((len(poses), len(parents) + 1, 3))
        self.start[:, 1 : count + 1] = to_angles(rotation.from_quaternion(self._signs))
        above = rotation.inverse(frames[:, (0, *parents[1:])])
        offsets = rotation.rotate(above, positions - positions[:, (0, *parents[1:])])
        offsets[:, 0] = positions[:, 0]

        low, high, stiffness = np.zeros((len(parents), 3)), np.zeros((len(parents), 3)), np.ones((len(parents), 3))
        for joint, name in enumerate(self.names, 1):
            low[joint], high[joint], given = -np.inf, np.inf, joints.get(name, Joint())
            given.override(low[joint], high[joint])
            stiffness[joint] = given.costs
        centres = above @ frames @ rotation.inverse(from_angles(self.start[:, :-1]))
        self.chain = Chain(parents, offsets, Limits(centres, low, high), stiffness)

    def _above(self, bone: int, bones: list[int]) -> int:
        parent = self.rig.parents[bone]
        return 0 if parent < 0 else bones.index(parent) + 1 if parent in bones else self._above(parent, bones)

    def motion(self, values: Array) -> Motion:
        placed, bones = self.chain.place(values), slice(1, len(self.names) + 1)
        local = placed.turned[:, bones]
        for index, name in enumerate(self.names):
            if name in self.rig.detached:
                local[:, index] = own_axes(self.rig.rest[self.rig.index(name), :3, :3]).T @ placed.frames[:, index + 1]
        quaternions = rotation.to_quaternion(local)
        quaternions *= np.where(rotation.dot(quaternions, self._signs) < 0, -1, 1)[..., None]
        return Motion(dict(zip(self.names, quaternions.swapaxes(0, 1), strict=True)), {}, self.poses.fps)

    def in_poses(self, motion: Motion) -> Linkage:
        return Linkage(self.rig, self.lengths, motion, self.joints)
