"""Hangs spine, hips and clavicles from the head, so that every tracker on the trunk is met and every limb can reach.

Each step is the least bend that meets the linearised constraints, where "least" is measured by how freely each joint
gives. What the trackers and the prior leave over is thus spread along the spine.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core import rotation
from ...core.roles import LIMBS, NECK, SPINE
from ...core.rotation import Array
from ...core.skeleton import Body
from ...ik import joint_limits
from .features import FRAMES, Guess
from .tracking import Target, head_height, standing

GIVE = {"hips": 0.25, "spine": 0.25, "neck": 0.35, "clavicle": 0.2}
"""Standard deviation of each part's rotation about the prior's, in radians."""
PELVIS_DOUBT, SHOULDER_DOUBT = 0.02, 0.035
"""Standard deviation of the prior's pelvis and shoulders, in head heights."""
STEPS, DAMPING = 16, 0.008
"""Most iterations, and the damping per unit of residual, which keeps a straightened spine from overshooting."""
LEAN = 0.08
"""Greatest shift of a shoulder or hip towards a target that is out of reach, in head heights."""
FOLDED = np.radians(158)
"""Greatest flexion of an elbow or knee."""
LIMIT_ROUNDS, OVERSHOOT = 4, 1.5
"""Rounds of clamping to the joint limits, and the over-relaxation with which the spine then follows the head."""
TOLERANCE, LARGEST_STEP = 2e-4, 0.25
"""Residual at which the fit stops, in metres, and the largest rotation of one iteration, in radians."""
PELVIS = "pelvis"
"""The name of the point midway between the hip joints."""


@dataclass(frozen=True)
class _Chain:
    bones: Array
    """(P,) the bones of the trunk."""
    carriers: Array
    """(J,) for each bone of the body, the place in `bones` of the nearest one at or above it."""
    arms: Mapping[str, Array]
    """(P, 3) for each joint: turned by the bones and summed, they lead from the head to it."""
    covariance: Array
    """(P, P) of the bones' world turns about any one axis."""
    sway: Array
    """(P,) the share of a turn of the head that each bone would take."""


@dataclass(frozen=True)
class _Tether:
    """Keeps `joint` between two distances (T,) from `point` (T, 3)."""

    joint: str
    point: Array
    near: Array
    far: Array


@lru_cache(maxsize=32)
def _chain(body: Body, fixed: frozenset[str]) -> _Chain:
    """The trunk of `body` when the bones in `fixed` may not turn."""
    parts = {"hips": "hips"} | dict.fromkeys(SPINE, "spine") | dict.fromkeys((*NECK, "head"), "neck")
    part_of = [parts.get(role, role.partition("_")[2]) for role in body.roles]
    bones = [bone for bone, part in enumerate(part_of) if part in GIVE]
    above, arms = np.zeros((len(body.roles), len(bones))), np.zeros((len(body.roles), len(bones), 3))
    carriers = np.zeros(len(body.roles), int)
    for bone, parent in enumerate(body.parents):
        if parent >= 0:
            above[bone], arms[bone], carriers[bone] = above[parent], arms[parent], carriers[parent]
            arms[bone, carriers[parent]] += body.offsets[bone]
        if bone in bones:
            carriers[bone] = bones.index(bone)
            above[bone, carriers[bone]] = 1
    arms -= arms[body.index("head")]

    shared = [1 if part_of[bone] == "clavicle" else part_of.count(part_of[bone]) for bone in bones]
    variances = np.array([GIVE[part_of[bone]] ** 2 for bone in bones]) / shared
    covariance = above[bones] * variances @ above[bones].T
    held = carriers[[body.index(role) for role in fixed]]
    shares = np.linalg.solve(covariance[np.ix_(held, held)], covariance[held])
    covariance -= covariance[:, held] @ shares
    named = dict(zip(body.roles, arms, strict=True)) | {PELVIS: arms[body.limbs[2:, 0]].mean(0)}
    return _Chain(np.array(bones), carriers, named, covariance, shares[held == carriers[body.index("head")]][0])


@lru_cache(maxsize=8)
def _height(body: Body) -> float:
    """From the pelvis to the head of one who stands."""
    rest = standing(body)
    return float(rotation.length(rest[body.index("head")] - rest[body.limbs[2:, 0]].mean(0)))


class Trunk:
    """The trunk of `body` under `targets`, which are by bone and include the head."""

    def __init__(self, body: Body, targets: Mapping[str, Target]) -> None:
        self._body, self._targets, self._size = body, targets, head_height(body)
        turns = {role: targets[role].turn for role in ("hips", "chest", "head") if role in targets}
        self._fixed = {role: turn for role, turn in turns.items() if turn is not None}
        self._chain = _chain(body, frozenset(self._fixed))
        self._head = targets["head"].position
        pinned = ("hips", "chest", LIMBS[0][0], LIMBS[1][0])
        self._pins = {role: targets[role].position for role in pinned if role in targets}

    def guessed(self, guess: Guess) -> Array:
        """(T, J, 3, 3) the prior's trunk, bent as near to the prior's pelvis and shoulders as seems likely."""
        roles = [self._body.roles[bone] for bone in self._chain.bones]
        sources = [
            role if role in FRAMES else "spine" if role in SPINE else "neck" if role in NECK else "chest"
            for role in roles
        ]
        turns = self._held(guess.turns[:, [FRAMES.index(source) for source in sources]])
        pins = {PELVIS: guess.pelvis, LIMBS[0][0]: guess.limbs[:, 0, 0], LIMBS[1][0]: guess.limbs[:, 1, 0]}
        doubts = np.repeat([PELVIS_DOUBT, SHOULDER_DOUBT, SHOULDER_DOUBT], 3)
        every = np.arange(len(turns))
        return self._bend(turns, *self._misses(turns, every, pins, []), doubts)[:, self._chain.carriers]

    def fitted(self, turns: Array) -> tuple[Array, Array]:
        """The turns and the hips' position that meet the targets within the limits. Limbs come back at rest."""
        trunk = self._held(turns[:, self._chain.bones])
        tethers = self._tethers(trunk)
        rows = np.arange(len(trunk))
        for _ in range(LIMIT_ROUNDS):
            self._converge(trunk, rows, tethers)
            turns = trunk[:, self._chain.carriers]
            rows = np.flatnonzero(joint_limits.excess(self._body, turns).max(-1) > 1e-6)
            if not rows.size:
                break
            turns[rows] = joint_limits.clamp(self._body, turns[rows])
            trunk = turns[:, self._chain.bones]
            trunk[rows] = self._following(trunk[rows], rows)
            trunk = self._held(trunk)
        return turns, self._at(turns[:, self._chain.bones], "hips")

    def _following(self, trunk: Array, rows: Array) -> Array:
        """Where the limits have kept the head from its target, neck and spine turn after it, and a little further."""
        head = self._chain.carriers[self._body.index("head")]
        short = rotation.to_vector(self._fixed["head"][rows] @ rotation.inverse(trunk[:, head]))
        return rotation.from_vector(OVERSHOOT * self._chain.sway[:, None] * short[:, None]) @ trunk

    def _held(self, trunk: Array) -> Array:
        for role, turn in self._fixed.items():
            trunk[:, self._chain.carriers[self._body.index(role)]] = turn
        return trunk

    def _at(self, trunk: Array, joint: str) -> Array:
        return self._head + np.einsum("tpij,pj->ti", trunk, self._chain.arms[joint])

    def _tethers(self, trunk: Array) -> list[_Tether]:
        body, targets, tethers = self._body, self._targets, []
        for (upper, lower, end), bones in zip(LIMBS, body.limbs, strict=True):
            first, second = rotation.length(body.offsets[bones[1:]])
            if lower in targets:
                point, near, far = targets[lower].position, first, first
                if end in targets:  # The hand comes first, so the elbow is taken a forearm's length from it.
                    point = targets[end].position + second * rotation.unit(point - targets[end].position)
            elif end in targets:
                point, far = targets[end].position, first + second
                near = np.sqrt(first**2 + second**2 + 2 * first * second * np.cos(FOLDED))
            else:
                continue
            if upper not in self._pins and (upper.endswith("arm") or "hips" not in self._fixed):
                span, lean = rotation.length(self._at(trunk, upper) - point), LEAN * self._size
                tethers.append(_Tether(upper, point, np.minimum(near, span + lean), np.maximum(far, span - lean)))
        if "hips" not in self._pins:  # Or a straightened spine would lower the hips, and bend a standing knee.
            length = _height(body)
            tethers.append(_Tether(PELVIS, self._head, np.zeros(len(trunk)), np.full(len(trunk), length)))
        return tethers

    def _converge(self, trunk: Array, rows: Array, tethers: list[_Tether]) -> None:
        """Step each of `rows` of `trunk`, in place, until it misses nothing."""
        pins = self._pins | {PELVIS: np.zeros((len(trunk), 3))}
        pelvis = slice(3 * len(self._pins), 3 * len(pins))
        for _ in range(STEPS):
            jacobian, misses = self._misses(trunk[rows], rows, pins, tethers)
            misses[:, pelvis] = 0  # It only resists each step, so that a shoulder gives before the hips swing.
            left = np.abs(misses).max(-1) > TOLERANCE
            if not (rows := rows[left]).size:
                return
            worst = np.abs(misses[left]).max(-1, keepdims=True) / self._size
            doubts = np.sqrt(DAMPING * worst) * np.ones(misses.shape[1])
            doubts[:, pelvis] = 1 if "hips" in self._pins else PELVIS_DOUBT
            trunk[rows] = self._bend(trunk[rows], jacobian[left], misses[left], doubts)

    def _misses(
        self, trunk: Array, rows: Array, pins: Mapping[str, Array], tethers: list[_Tether]
    ) -> tuple[Array, Array]:
        """The Jacobian (N, R, P, 3) and the miss (N, R) of each constraint: three for a pin and one for a tether."""
        arms = np.array([self._chain.arms[joint] for joint in (*pins, *(tether.joint for tether in tethers))])
        levers = (trunk @ arms.transpose(1, 2, 0)).transpose(0, 3, 1, 2)
        points = self._head[rows, None] + levers.sum(2)
        directions, misses = [np.tile(np.eye(3), (len(rows), len(pins), 1))], []
        for index, position in enumerate(pins.values()):
            misses.append(position[rows] - points[:, index])
        for index, tether in enumerate(tethers, len(pins)):
            away = points[:, index] - tether.point[rows]
            span = rotation.length(away)[:, None]
            near, far = tether.near[rows, None], tether.far[rows, None]
            misses.append(rotation.clip(span, near, far) - span)
            taut = (span > far - TOLERANCE) | (span < near + TOLERANCE)
            directions.append((away * taut / (span + 1e-9))[:, None])
        levers = np.repeat(levers, [3] * len(pins) + [1] * len(tethers), 1)
        return rotation.cross(levers, np.concatenate(directions, 1)[:, :, None]), np.concatenate(misses, 1)

    def _bend(self, trunk: Array, jacobian: Array, misses: Array, doubts: Array) -> Array:
        spread = (self._chain.covariance @ jacobian).reshape(*misses.shape, -1)
        system = spread @ rotation.inverse(jacobian.reshape(spread.shape))
        system += np.eye(misses.shape[1]) * (self._size * doubts[..., None]) ** 2
        step = (rotation.inverse(np.linalg.solve(system, misses[..., None])) @ spread).reshape(len(trunk), -1, 3)
        step /= np.maximum(1, rotation.length(step).max(-1) / LARGEST_STEP)[:, None, None]
        return rotation.from_vector(step) @ trunk
