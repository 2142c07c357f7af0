"""Arms and legs by two-bone IK, on a trunk that is already in place."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...core import rotation
from ...core.roles import LIMBS
from ...core.rotation import Array
from ...core.skeleton import FORWARD, UP, Body
from ...ik import joint_limits, two_bone
from .features import Guess
from .tracking import Target, head_height

HINGE_WEIGHT = 0.05
"""Weight of the predicted hinge axis, against the predicted elbow's offset from a straight limb in head heights."""
SURE_JUT = 0.015
"""Offset from a straight limb, in head heights, at which an elbow or knee tracker outweighs the prior."""
KNEE_HEIGHT = 0.035
"""Height of a knee joint that rests on the floor, in head heights."""
BENT_RATE, STRAIGHT_RATE, STRETCH = np.radians(450), np.radians(110), (0.88, 0.97)
"""Greatest swivel speeds of a bent and a straight limb, and the extensions at which each applies."""
SWIVEL_STEPS, SWIVEL_PROBE, SWIVEL_DAMPING = 4, 0.01, 0.05
"""Gauss-Newton steps that swivel a limb into its joint limits, their finite difference and their damping."""


def guessed_hinges(body: Body, guess: Guess, targets: Mapping[str, Target]) -> Array:
    """(T, 4, 3) the axis of each elbow and knee, from the prior's own axis and from how its limb is bent."""
    start, middle, end = guess.limbs.transpose(2, 0, 1, 3)
    along = rotation.unit(end - start)
    bent = rotation.cross(middle - start, along) / head_height(body)
    hinges = guess.hinges.copy()
    for limb, (_, _, foot) in enumerate(LIMBS[2:], 2):  # A knee's axis is never far from its ankle's.
        if foot in targets and (turn := targets[foot].turn) is not None:
            hinges[:, limb] += turn @ body.frames[body.index(foot), :, 0]
    return rotation.unit(bent + HINGE_WEIGHT * rotation.reject(hinges, along))


class Swivels:
    """Where the prior changes its mind, an elbow or a knee swings over and does not flip.

    A straight limb swivels slowest, as no tracker shows that turn. Swinging the whole limb is not held back.
    """

    def __init__(self, body: Body) -> None:
        self._lengths, self._time = rotation.length(body.offsets[body.limbs[:, 1:]]).sum(1), -np.inf
        self._carriers = [body.index(role) for role in ("chest", "chest", "hips", "hips")]
        self._last = np.zeros((len(LIMBS), 3))

    def __call__(self, times: Array, turns: Array, reaches: Array, hinges: Array) -> Array:
        """The next frames' `hinges`, slowed against the trunk in `turns`."""
        carriers = turns[:, self._carriers]
        rates = np.interp(rotation.length(reaches) / self._lengths, STRETCH, (BENT_RATE, STRAIGHT_RATE))
        paces = rates * np.diff(times, prepend=self._time)[:, None]
        hinges, along = rotation.rotate(rotation.inverse(carriers), np.stack([hinges, rotation.unit(reaches)]))
        for hinge, axis, most in zip(hinges, along, rotation.clip(paces, 1e-9, 2), strict=True):
            if (rotation.length(hinge - self._last) > most).any():
                swung = rotation.unit(rotation.reject(self._last, axis))
                share = most / np.maximum(rotation.length(hinge - swung), most)
                hinge[:] = rotation.unit(swung + (hinge - swung) * share[:, None])
            self._last = hinge
        self._time = times[-1]
        return rotation.rotate(carriers, hinges)


def reaching(body: Body, turns: Array, hips: Array, targets: Mapping[str, Target]) -> Array:
    """(T, 4, 3) from the start of each limb to the target of its end."""
    ends = np.stack([targets[end].position for _, _, end in LIMBS], 1)
    return ends - body.positions(turns, hips)[:, body.limbs[:, 0]]


def fit(body: Body, turns: Array, reaches: Array, targets: Mapping[str, Target], hinges: Array) -> Array:
    """`turns` with each limb's end on its target, as far as the limits allow, and bent about its hinge."""
    turns, along = turns.copy(), rotation.unit(reaches)
    goals = rotation.cross(along, hinges)
    for limb, ((_, lower, end), bones) in enumerate(zip(LIMBS, body.limbs, strict=True)):
        if lower in targets:
            jut = rotation.reject(targets[lower].position - targets[end].position, along[:, limb])
            jut /= SURE_JUT * head_height(body)
            goals[:, limb] += jut * rotation.length(jut)[:, None] ** 3
        for bone in (bones[2], *(child for child, parent in enumerate(body.parents) if parent == bones[2])):
            turns[:, bone] = targets[end].turn
    turns[:, body.limbs[:, 0]], turns[:, body.limbs[:, 1]] = two_bone.bend_limb(body, slice(None), reaches, goals)

    excess = joint_limits.excess(body, turns)
    for limb, (_, lower, _) in enumerate(LIMBS):
        if lower not in targets and (rows := np.flatnonzero(excess[:, body.limbs[limb]].sum(-1) > 1e-6)).size:
            turns[rows] = _swivelled(body, limb, turns[rows], along[rows, limb])
    if (rows := np.flatnonzero(excess.max(-1) > 1e-6)).size:
        turns[rows] = joint_limits.clamp(body, turns[rows])
    return turns


def kneeling(body: Body, turns: Array, hips: Array, targets: Mapping[str, Target]) -> Array:
    """`turns`, with each untracked leg whose knee is under the floor resting on it instead. Its foot gives way."""
    joints, lowest = body.positions(turns, hips), KNEE_HEIGHT * head_height(body)
    for limb, bones in enumerate(body.limbs[2:], 2):
        rows = np.flatnonzero(joints[:, bones[1], 2] < lowest)
        if rows.size and targets.keys().isdisjoint(LIMBS[limb]):
            hip, knee, ankle = joints[rows][:, bones].swapaxes(0, 1)
            thigh, shin = rotation.length(body.offsets[bones[1:]])
            depth, rise = lowest - knee[:, 2:], rotation.clip(lowest - hip[:, 2:], -thigh, 0.7 * thigh)
            outwards = rotation.unit(rotation.reject(knee - hip + depth * (turns[rows, 0] @ FORWARD), UP))
            first = outwards * np.sqrt(thigh**2 - rise**2) + rise * UP
            reach = first + shin * rotation.unit(ankle - hip - first)
            out = rotation.cross(rotation.unit(reach), turns[rows, bones[0]] @ body.frames[bones[0], :, 0])
            goal = rotation.reject(first, rotation.unit(reach)) + 0.05 * thigh * out
            turns[rows, bones[0]], turns[rows, bones[1]] = two_bone.bend_limb(body, limb, reach, goal)
            turns[rows] = joint_limits.clamp(body, turns[rows])
    return turns


def _swivelled(body: Body, limb: int, turns: Array, axis: Array) -> Array:
    """Swing a limb about its `axis`, which moves no target, to bring its joints within their limits."""
    bones = body.limbs[limb]
    probe = rotation.about(axis, SWIVEL_PROBE)[:, None]
    for _ in range(SWIVEL_STEPS):
        both = np.stack([turns, turns])
        both[1][:, bones[:2]] = probe @ turns[:, bones[:2]]
        now, probed = joint_limits.excess(body, both)[..., bones[::2]]
        slope = (probed - now) / SWIVEL_PROBE
        angle = -(now * slope).sum(-1) / ((slope * slope).sum(-1) + SWIVEL_DAMPING)
        turns[:, bones[:2]] = rotation.about(axis, rotation.clip(angle, -0.25, 0.25))[:, None] @ turns[:, bones[:2]]
    return turns
