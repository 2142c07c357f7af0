"""The body within a humanoid rig, as a puppet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from ..core import rotation
from ..core.motion import Motion
from ..core.rotation import Array
from ..core.skeleton import UP
from ..ik import body_chain, joint_limits
from ..ik.chain import Chain
from ..rigs.binding import Binding, own_axes
from .puppet import Joint, Puppet, channels_of


class Figure(Puppet):
    def __init__(self, binding: Binding, poses: Motion, joints: Mapping[str, Joint]) -> None:
        self.binding, self.poses, self.joints = binding, poses, joints
        rig, body = binding.rig, binding.body
        bones = [rig.roles[role] for role in body.roles]
        own = binding.stance.facing.T @ own_axes(rig.rest[[rig.index(name) for name in bones], :3, :3])
        self.handles = {name: joint for joint, name in enumerate(bones)}
        self.rest = body.frames.copy()
        """(J, 3, 3) the joints' frames at rest: anatomical, but a bone's own where it has limits of its own."""
        given = {joint: joints[name] for name, joint in self.handles.items() if name in joints}
        limited = [joint for joint, each in given.items() if joint and any(each.limits)]
        self.rest[limited] = own[limited]
        self.own_axes = rotation.inverse(self.rest) @ own

        turns, hips = binding.pose(poses.rotations, poses.locations)
        frames, hips = turns @ self.rest, hips + binding.stance.floor * UP
        chain = body_chain.rooted(self._chain(limited, given), frames[:, 0], hips)
        self.start = chain.values_of(frames, hips)
        # A pose that is already beyond the human range stays as it is. A bone's own limits always hold.
        ranges = chain.limits.including(self.start[:, :-1])
        for joint in limited:
            given[joint].override(ranges.low[:, joint], ranges.high[:, joint])
        self.chain = replace(chain, limits=ranges)

        rotations, locations = self._channels(self.start)
        now = [np.stack(each, 1) for each in zip(*(channels_of(poses, name) for name in binding.names), strict=True)]
        moved = [binding.names.index(name) for name in binding.moved]
        # The body knows nothing of a posed root or of bones between its own, so its changes go on top of the pose.
        self._signs, self._beyond = now[0], rotation.from_quaternion(now[0]) @ rotation.inverse(rotations)
        self._carried, self._locations = self._beyond[:, moved], (locations, now[1][:, moved])

    def _chain(self, limited: list[int], given: Mapping[int, Joint]) -> Chain:
        body, human = self.binding.body, body_chain.chain_of(self.binding.body)
        changes = rotation.inverse(self.rest) @ body.frames
        centres = changes[list(body.parents)] @ human.limits.centres
        low, high, stiffness = human.limits.low.copy(), human.limits.high.copy(), human.stiffness.copy()
        for joint in limited:  # About the axes that it leaves unlimited, it gets what the human range spans there.
            centre = self.rest[body.parents[joint]].T @ self.rest[joint]
            samples = joint_limits.from_angles(np.array(list(product(*np.linspace(low[joint], high[joint], 5).T))))
            angles = joint_limits.to_angles(centre.T @ centres[joint] @ samples @ changes[joint].T)
            centres[joint], low[joint], high[joint] = centre, angles.min(0), angles.max(0)
        for joint, each in given.items():
            stiffness[joint] *= self.own_axes[joint] ** 2 @ each.costs
        offsets = rotation.rotate(changes[list(body.parents)], human.offsets)
        return replace(human, offsets=offsets, limits=joint_limits.Limits(centres, low, high), stiffness=stiffness)

    def _channels(self, values: Array) -> tuple[Array, Array]:
        placed = self.chain.place(values)
        hips = placed.positions[:, 0] - self.binding.stance.floor * UP
        quaternions, locations = self.binding.channels(placed.frames @ rotation.inverse(self.rest), hips)
        return rotation.from_quaternion(quaternions), locations

    def motion(self, values: Array) -> Motion:
        rotations, locations = self._channels(values)
        quaternions = rotation.to_quaternion(self._beyond @ rotations)
        quaternions *= np.where(rotation.dot(quaternions, self._signs) < 0, -1, 1)[..., None]
        locations = self._locations[1] + rotation.rotate(self._carried, locations - self._locations[0])
        return Motion(
            dict(zip(self.binding.names, quaternions.swapaxes(0, 1), strict=True)),
            dict(zip(self.binding.moved, locations.swapaxes(0, 1), strict=True)),
            self.poses.fps,
        )

    def in_poses(self, motion: Motion) -> Figure:
        return Figure(self.binding, motion, self.joints)
