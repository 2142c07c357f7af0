"""The geometric solve: all that the points say for certain about the bones of `graph.NODES`.

Trunk, head, hands and feet are rigid fits. Limbs point along their joints and take their twist from the plane in
which they bend. It is the `analytic` solver's answer and the input that IK-GAT corrects.
"""

from __future__ import annotations

import numpy as np

from ...core import rotation
from ...core.roles import JOINT_OF, LIMBS
from ...core.rotation import Array
from ...core.skeleton import FORWARD, LEFT, UP, default_body
from ...ik import two_bone
from ...network.features import Estimate
from ...network.graph import CHEST, CLAVICLES, ENDS, HEAD, HIPS, LOWERS, NODES, TRUNK, UPPERS
from . import hinges
from .performer import Performer
from .rigid import RigidFit, homogeneous

_UPRIGHT = rotation.frame(LEFT, UP)
_CLAVICLES = _UPRIGHT.T @ default_body().frames[[default_body().index(role) for role in NODES[CLAVICLES]]]
_ANKLE = rotation.frame(LEFT, -UP).T @ rotation.frame(LEFT, FORWARD)
_ENDS = np.stack([np.eye(3), np.eye(3), _ANKLE, _ANKLE])
"""Each hand and foot in the frame of its forearm or shin, when neutral."""
_ROOTS = np.array([CHEST, CHEST, HIPS, HIPS])
_OUTER = np.r_[HEAD, CLAVICLES, ENDS]
_SWING = np.diag([1.0, 0, 1])
_HANGING = rotation.unit(np.array([[0.15, -1, 0], [-0.15, -1, 0], [0.02, -1, 0], [-0.02, -1, 0]]))
"""Where a limb that is not seen points, in the trunk's frame."""


class Estimator:
    """Made once for a performer, then given any number of frames."""

    def __init__(self, performer: Performer) -> None:
        self.performer = performer
        self._roles = (*performer.roles, "")  # The last column is never seen, and stands in for absent roles.
        clusters = performer.clusters
        self._trunk = RigidFit([clusters[NODES[node]] for node in (HIPS, CHEST)], self._roles)
        self._outer = RigidFit([clusters[NODES[node]] for node in _OUTER], self._roles)
        self._limbs = np.array([[self.column(JOINT_OF[bone]) for bone in limb] for limb in LIMBS]).T
        self._neck = self.column("neck"), self.column("head")
        self._known: dict[bytes, Array] = {}

    def column(self, role: str) -> int:
        return self._roles.index(role if role in self._roles else "")

    def __call__(self, positions: Array, fps: float = 0.0) -> Estimate:
        """From `positions` (T, L, 3), with NaN where a point is unseen. Without `fps`, each frame stands alone."""
        at = np.full((len(positions), len(self._roles), 3), np.nan)
        at[:, :-1] = positions
        points = homogeneous(at)
        seen = points[:, 3] > 0

        frames = np.empty((len(at), len(NODES), 3, 3))
        frames[:, TRUNK] = self._trunk.fit(points, _UPRIGHT)
        joints = at.take(self._limbs, 1)
        if np.isnan(joints).any():
            joints = self._completed(joints, frames, at)
        bones = rotation.unit(joints[:, 1:] - joints[:, :-1]).swapaxes(0, 1)
        hinge, bend, exact = hinges.find(bones[0], bones[1], frames.take(_ROOTS, 1), self.performer.noise, fps)
        frames[:, UPPERS], frames[:, LOWERS] = rotation.frame(hinge, bones)
        chest = frames[:, CHEST, None]
        neutral = np.concatenate([chest, chest @ _CLAVICLES, frames[:, LOWERS] @ _ENDS], 1)
        frames[:, _OUTER] = self._outer.fit(points, neutral)
        centre = (joints[:, 0, 2] + joints[:, 0, 3]) / 2
        neck, who = at[:, self._neck[1]] - at[:, self._neck[0]], self.performer
        centre, noise = centre / who.leg_length, who.noise / who.leg_length
        return Estimate(frames, self._information(seen), bend, neck, who.neck, centre, noise, exact)

    def _completed(self, joints: Array, frames: Array, at: Array) -> Array:
        """`joints` (T, 3, 4, 3) with the unseen ones put where a relaxed limb would have them."""
        start, middle, end = joints.swapaxes(0, 1).copy()
        for limb, root in enumerate(_ROOTS):
            unseen = np.isnan(start[:, limb, 0])
            start[unseen, limb] = self._carried(limb, frames[unseen, root], at[unseen])
        upper, lower = self.performer.limb_lengths.T[..., None]
        roots = frames[:, _ROOTS]
        reach = end - start
        out = rotation.cross(reach, rotation.rotate(roots, hinges.USUAL))
        bent = start + upper * two_bone.bones(reach, upper[:, 0], lower[:, 0], out)[0]
        hanging = start + upper * rotation.rotate(roots, _HANGING)
        middle = np.where(np.isfinite(middle), middle, np.where(np.isfinite(bent), bent, hanging))
        end = np.where(np.isfinite(end), end, middle + lower * rotation.unit(middle - start))
        return np.stack([start, middle, end], 1)

    def _carried(self, limb: int, frames: Array, at: Array) -> Array:
        """Where the trunk's other points put the start of `limb`."""
        cluster = self.performer.clusters[NODES[_ROOTS[limb]]]
        place, total, weights = self.performer.limb_starts[limb], np.zeros((len(at), 3)), np.zeros((len(at), 1))
        for role, (other, strays) in cluster.items():
            guess = at[:, self.column(role)] + rotation.rotate(frames, place - other)
            total += np.nan_to_num(guess) / strays**2
            weights += np.isfinite(guess[:, :1]) / strays**2
        return total / np.maximum(weights, 1e-9)

    def _information(self, seen: Array) -> Array:
        if len(seen) > 1 and not (seen == seen[0]).all():
            patterns, which = np.unique(seen, axis=0, return_inverse=True)
            return self._inform(patterns)[which.ravel()]
        key = seen[0].tobytes()
        if key not in self._known:
            self._known = {key: self._inform(seen[:1])}
        return self._known[key]

    def _inform(self, seen: Array) -> Array:
        information = np.empty((len(seen), len(NODES), 3, 3))
        information[:, TRUNK], information[:, _OUTER] = self._trunk.information(seen), self._outer.information(seen)
        joints = seen[:, self._limbs]
        sharpness = self.performer.limb_lengths.T**2 / (2 * self.performer.noise**2 + 1e-7)
        information[:, UPPERS] = (joints[:, 1] * sharpness[0])[..., None, None] * _SWING
        information[:, LOWERS] = (joints[:, 1] * joints[:, 2] * sharpness[1])[..., None, None] * _SWING
        return information
