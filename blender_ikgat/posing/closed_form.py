"""Posing in closed form: the hips are placed, the trunk is aimed, and each limb is a triangle with a bend goal."""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import Body
from ..ik.joint_limits import to_angles
from ..ik.problem import Problem
from ..ik.two_bone import bend_goal, bend_limb


def method(body: Body, rest: Array, problem: Problem, start: Array) -> Array:
    """For a chain of `body`'s joints whose frames are `rest` when it is at rest."""
    pose = _Pose(problem, start)
    positions = dict(zip(problem.positions.joints.tolist(), problem.positions.targets.swapaxes(0, 1), strict=True))
    frames = dict(zip(problem.frames.joints.tolist(), problem.frames.targets.swapaxes(0, 1), strict=True))
    for joint in np.flatnonzero(~np.isin(np.arange(len(rest)), body.limbs[:, 1:])).tolist():
        if joint in positions and not body.roles[joint].endswith("toe"):
            _carry(pose, body, joint, positions[joint], fixed=positions.keys() - {joint})
        if joint in frames:
            pose.turn(joint, frames[joint])
    for limb, (upper, lower, end) in enumerate(body.limbs.tolist()):
        if end in positions:
            _bend(pose, body, rest, limb, positions[end], positions.get(lower))
        elif lower in positions:
            pose.aim(upper, lower, positions[lower])
        if end in frames:
            pose.turn(end, frames[end])
    for toe in (joint for joint in positions if body.roles[joint].endswith("toe")):
        pose.aim(body.parents[toe], toe, positions[toe])
    return pose.values


class _Pose:
    """Values that are changed a joint at a time, within the limits."""

    def __init__(self, problem: Problem, start: Array) -> None:
        self.chain = problem.chain
        self.set(start)

    def set(self, values: Array) -> None:
        self.values = self.chain.clip(values)
        self.frames, self.positions, self._turned = self.chain.place(self.values)

    def turn(self, joint: int, frame: Array) -> None:
        self.values[:, joint] = to_angles(self._turned[:, joint] @ rotation.inverse(self.frames[:, joint]) @ frame)
        self.set(self.values)

    def aim(self, joint: int, end: int, target: Array, share: float = 1.0) -> None:
        pivot, frame = self.positions[:, joint], self.frames[:, joint]
        aimed = rotation.between(self.positions[:, end] - pivot, target - pivot) @ frame
        self.turn(joint, rotation.blend(frame, aimed, share))


def _carry(pose: _Pose, body: Body, joint: int, target: Array, fixed: set[int]) -> None:
    """Bring a joint of the trunk towards `target`: by moving the hips, or by bending what lies above them."""
    path = np.flatnonzero(pose.chain.tree.moves[joint])[:-1].tolist()
    path = path[max([0, *(path.index(each) for each in fixed if each in path)]) or 1 :]
    if body.parents[joint] <= 0:
        pose.values[:, -1] += target - pose.positions[:, joint]
        pose.set(pose.values)
    for done, each in enumerate(path):
        pose.aim(each, joint, target, 1 / (len(path) - done))


def _bend(pose: _Pose, body: Body, rest: Array, limb: int, target: Array, goal: Array | None) -> None:
    """With no bend goal, the elbow or knee goes on jutting as it did."""
    upper, lower, end = body.limbs[limb]
    base, twist = pose.positions[:, upper], pose.values[:, lower, 1].copy()
    swing = rotation.between(pose.positions[:, end] - base, target - base)
    jut = rotation.rotate(swing, bend_goal(body, limb, pose.frames @ rotation.inverse(rest)))
    turns = bend_limb(body, limb, target - base, jut if goal is None else goal - base + 1e-2 * jut * body.leg_length)
    for joint, turn in zip((upper, lower), turns, strict=True):
        pose.turn(joint, turn @ rest[joint])
    pose.values[:, lower, 1] = twist
    pose.set(pose.values)
    pose.aim(upper, end, target)  # In case a limit has turned the limb aside.
