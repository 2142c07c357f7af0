"""Swinging the arms out of the body and onto what they touch, by damped least squares on many frames at once.

An arm's correction has six angles: a rotation vector at the shoulder, the elbow's flexion, and two at the wrist.
Arrays are as in `columns`, with a column for the left arm in each frame and then one for the right.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core import rotation
from ...core.motion import Pose
from ...core.rotation import Array
from ...ik.draft import Draft
from . import columns
from .shape import FOREARM, Shape
from .touches import Touches

NEAREST: Final = 4
"""The number of solids that an arm is tested against in each frame."""
GIVE: Final = 0.006
"""How far flesh gives, as a share of the body's height, as the lengths below are."""
SINK: Final = np.array([1.3, 0.8, 0.35, 0.1, 0.1, 0.1, 0.1, 0.1], np.float32)
"""The further share of its radius by which each sphere may sink in, from the elbow on: an arm lies in its clothes."""
SOFTNESS: Final = 0.08
"""The depth in the body that costs as much as a radian at the shoulder."""
PULL_SOFTNESS: Final = np.array([[0.7], [0.06]], np.float32)
"""The same for a palm's distance from its place on the body, and from its place at the other hand."""
PULL_SLACK: Final = np.array([[0.05], [0.012]], np.float32)
"""How large those two distances can be at no cost."""
STIFFNESS: Final = np.array([[1], [1], [1], [0.7], [0.5], [0.8]], np.float32)
"""The cost of each of the six angles."""
LONGEST_STEP, MOST_FLEXION, MOST_WRIST = np.radians([26, 150, 30]).tolist()
_WRIST_AXES: Final = slice(3 + FOREARM, 5 + FOREARM)


class Arms:
    """Both arms in F frames, among the solids of the body. Positions are from the shoulder, in the world's axes."""

    def __init__(self, pose: Pose, shape: Shape, touches: Touches, ground: Array) -> None:
        body, (centres, radii), count = pose.body, shape.spheres, len(pose)
        self._solids, self._height = shape.solids, shape.height
        turns, (upper, lower, hand) = columns.of(pose.turns), body.limbs[:2].T
        joints = columns.of(body.positions(pose.turns, np.zeros((count, 3), np.float32)))

        def carried(bones: Array, *vectors: Array) -> Array:
            """(3, V, 2 F) from vectors (2, ..., 3) at rest."""
            stacked = np.concatenate([each.reshape(2, -1, 3) for each in vectors], 1, dtype=np.float32)
            return np.concatenate(stacked[:, None] @ turns[bones], -1)

        first = carried(upper, body.offsets[lower], body.frames[upper, :, 0])
        second = carried(lower, body.offsets[hand], centres[:, :FOREARM])
        third = carried(hand, body.frames[hand, :, 2], body.frames[hand, :, 0], centres[:, FOREARM:])
        self._vectors = np.concatenate([first, second, third], 1)
        """The upper arm, the hinge, the forearm and its spheres, the wrist's axes, and the hand's spheres."""
        self._radii = np.repeat((radii * (1 - SINK)).T - np.float32(GIVE * shape.height), count, 1)
        self._bend = np.maximum(rotation.angle_about(first[:, 1].T, first[:, 0].T, second[:, 0].T), 0)
        self._shoulders = shoulders = np.hstack(joints[upper])
        self._floor = np.tile(ground - pose.hips[:, 2], 2).astype(np.float32) - shoulders[2] + radii.T.repeat(count, 1)
        self._goals = columns.of((touches.goals - pose.hips).reshape(-1, 3)) - shoulders
        self._between = columns.of(np.concatenate([touches.between, -touches.between]))
        self._holds = np.array([touches.weights.ravel(), np.tile(touches.together, 2)], np.float32)
        self._gaps = touches.gaps.ravel().astype(np.float32)
        self._tested = np.zeros((6, 2 * count), np.float32)
        """The angles at which each arm was last tested, `_room` its clearance then, and `_palms` its palm's place."""
        self._room = np.zeros(2 * count, np.float32)
        spheres = self._posed(self._tested, np.arange(2 * count))[0]
        self._palms = spheres[:, FOREARM:].mean(1) + shoulders
        self._choose_solids(turns, joints, spheres, touches.parts.ravel())
        self.depths = np.zeros(2 * count, np.float32)
        """How much deeper in the body each arm was than it may be, before its last step."""

    def _choose_solids(self, turns: Array, joints: Array, spheres: Array, touched: Array) -> None:
        solids, every = self._solids, np.arange(len(touched))
        middles = joints[solids.joints] + np.einsum("sijn,sj->sin", turns[solids.joints], solids.centres)
        middles, is_touched = np.tile(middles, 2) - self._shoulders, solids.names[:, None] == touched
        away = np.minimum(*(np.square(spheres[:, each] - middles).sum(1) for each in (0, FOREARM + 1)))
        away = np.sqrt(away) - solids.halves.mean(1, keepdims=True) - is_touched * np.float32(0.1 * self._height)
        self._near = near = np.argsort(away.T)[:, :NEAREST].T.copy()
        self._middles = middles.swapaxes(0, 1).reshape(3, -1).take(near * len(every) + every, 1)
        frames = solids.joints[near] * turns.shape[-1] + every % turns.shape[-1]
        self._turns = turns.transpose(1, 2, 0, 3).reshape(3, 3, -1).take(frames, 2)
        self._scales, self._touched = solids.scales.take(near, 1), is_touched[near, every]

    def improve(self, angles: Array) -> Array:
        """`angles` (6, 2 F) after one step. Arms that cannot have reached anything since they were tested are left."""
        moved = 0.4 * self._height * np.abs(angles - self._tested).sum(0)
        if not len(some := np.flatnonzero((moved >= self._room) | self._holds.any(0))):
            return angles
        self._tested[:, some] = now = angles.take(some, 1)
        spheres, joints, axes = self._posed(now, some)
        palms = spheres[:, FOREARM:].mean(1)
        self._palms[:, some] = palms + self._shoulders.take(some, 1)
        (normals, pushes), (pull, weight) = self._contacts(spheres, some), self._pulls(palms, some)
        if not len(busy := np.flatnonzero(pushes.any(0) | pull.any(0))):
            return angles
        terms = (
            np.concatenate([spheres, palms[:, None].repeat(3, 1)], 1),
            np.concatenate([normals, columns.EYE.repeat(len(some), 2)], 1),
            np.concatenate([pushes, pull]),
            np.concatenate([(pushes > 0) * np.float32((SOFTNESS * self._height) ** -2), weight[None].repeat(3, 0)]),
        )
        step, some = _step(*(each.take(busy, -1) for each in (*terms, joints, axes))), some[busy]
        now = now.take(busy, 1) + step * (LONGEST_STEP / np.maximum(columns.length(step), LONGEST_STEP))
        now[3] = rotation.clip(now[3], -0.9 * self._bend[some], np.maximum(MOST_FLEXION - self._bend[some], 0))
        now[4:] = rotation.clip(now[4:], -MOST_WRIST, MOST_WRIST)
        angles = angles.copy()
        angles[:, some] = now
        return angles

    def _posed(self, angles: Array, some: Array) -> tuple[Array, Array, Array]:
        """The spheres (3, P, N), the elbow and the wrist (3, 2, N), and their three axes (3, 3, N)."""
        vectors, hand = self._vectors.take(some, -1), slice(_WRIST_AXES.stop, None)
        if angles.any():
            at_wrist = columns.from_vector((vectors[:, _WRIST_AXES] * angles[4:]).sum(1))
            vectors[:, hand] = columns.times(at_wrist, vectors[:, hand])
            vectors[:, 2:] = columns.times(columns.from_vector(vectors[:, 1] * angles[3]), vectors[:, 2:])
            vectors = columns.times(columns.from_vector(angles[:3]), vectors)
        elbow, wrist = vectors[:, :1], vectors[:, :1] + vectors[:, 2:3]
        spheres = np.concatenate([elbow + vectors[:, 3 : 3 + FOREARM], wrist + vectors[:, hand]], 1)
        axes = np.concatenate([vectors[:, 1:2], vectors[:, _WRIST_AXES]], 1)
        return spheres, np.concatenate([elbow, wrist], 1), axes

    def _contacts(self, spheres: Array, some: Array) -> tuple[Array, Array]:
        """For each sphere, a direction (3, P, N) and how far it should go that way: out of the body, or onto it."""
        turns, radii = self._turns.take(some, -1), self._radii.take(some, 1)
        local = np.einsum("jikn,jkpn->ikpn", turns, spheres[:, None] - self._middles.take(some, -1)[:, :, None])
        depths, normals = self._solids.look_up(local, self._near.take(some, 1), self._scales.take(some, -1))
        depths += radii
        sunk, deepest = self._floor.take(some, 1) - spheres[2], depths.max((0, 1))
        self.depths[some], self._room[some] = deepest, -np.maximum(deepest, sunk.max(0))
        inside, sunk = np.maximum(depths, 0), np.maximum(sunk, 0)
        squares = columns.dot(inside, inside) + sunk**2
        if len(held := np.flatnonzero(self._holds[0, some])):  # Such a hand is drawn in by its nearest sphere.
            gaps = np.where(self._touched[:, None, some[held]], -depths[:, FOREARM:, held], np.inf)
            solid, sphere = np.divmod(gaps.reshape(-1, len(held)).argmin(0), gaps.shape[1])
            gap, sphere = gaps.min((0, 1)) - self._gaps[some[held]], sphere + FOREARM
            gap = np.where((gap > 0) & (gap < self._height) & (squares[sphere, held] == 0), gap, 0)
            inside[solid, sphere, held] -= (gap := gap * self._holds[0, some[held]] ** 2)
            squares[sphere, held] += gap**2
        pushes = np.einsum("ijkn,jkpn->ipn", turns, normals * inside)
        pushes[2] += sunk
        size = columns.length(pushes)
        # In a crease between two solids, the way out is longer than either depth.
        return pushes / size, np.minimum(squares / size, 1.5 * np.sqrt(squares))

    def _pulls(self, palms: Array, some: Array) -> tuple[Array, Array]:
        """How far (3, N) each palm should go to its place on the body and at the other hand, and with what weight."""
        if not (holds := self._holds.take(some, 1)).any():
            return np.zeros_like(palms), holds[0]
        others = np.roll(self._palms, len(self._bend) // 2, 1) + self._between - self._palms
        pulls = np.stack([self._goals.take(some, 1) - palms, others.take(some, 1) / 2], 1)
        pulls *= np.maximum(1 - PULL_SLACK * self._height / columns.length(pulls), 0)
        holds[1] **= 2
        weights = (holds / (PULL_SOFTNESS * self._height)) ** 2
        return (pulls * weights).sum(1) / (weights.sum(0) + np.float32(1e-9)), weights.sum(0)


def apply(draft: Draft, arm: int, angles: Array) -> None:
    """Correct an arm by `angles` (T, 6)."""
    bones, frames, angles = draft.body.limbs[arm], draft.body.frames.astype(np.float32), columns.of(angles)
    upper, lower, hand = (columns.of(draft[bone]) for bone in bones)
    swing, hinge = columns.from_vector(angles[:3]), frames[bones[0], :, 0] @ upper
    bent = columns.times(swing, columns.from_vector(hinge * angles[3]))
    hand = columns.times(hand, columns.from_vector(frames[bones[2], :, ::-2] @ angles[4:]))
    for bone, further, turns in zip(bones, (swing, bent, bent), (upper, lower, hand), strict=True):
        draft[bone] = columns.times(further, turns).transpose(2, 0, 1)


def _step(points: Array, normals: Array, residuals: Array, weights: Array, joints: Array, axes: Array) -> Array:
    """(6, N) the least change that moves `points` (3, R, N) along `normals` by `residuals`."""
    rows = np.empty((7, *residuals.shape), np.float32)  # The Jacobian, and then the residuals.
    rows[:3], rows[6] = columns.cross(points, normals), residuals
    # About an axis through a joint, a point moves along a normal by axis . (point x normal) + normal . (joint x axis).
    rows[3:6] = np.einsum("ian,irn->arn", axes, rows[:3])
    rows[3:6] += np.einsum("ian,irn->arn", columns.cross(joints[:, [0, 1, 1]], axes), normals)
    rows[4:6, :FOREARM] = 0
    system = np.einsum("arn,brn->abn", rows[:6] * weights, rows)
    system[range(6), range(6)] += STIFFNESS
    return columns.solve(system)
