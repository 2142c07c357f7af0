"""What IK-GAT is shown of a geometric solve, and how its answer is applied.

It sees orientations and how sure each is, never bone lengths or a heading. So it cannot tell one skeleton from
another, and turning a take turns its result exactly.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import default_body
from .graph import CHEST, ENDS, HEAD, HIPS, LOWERS, NODES, PARENTS, UPPERS

VERSION = "1"
"""Stored in a model. It changes whenever the features do."""
COUNT = 40
SURENESS = slice(34, 37)
"""The features that hold a quarter of log(1 + information) about each axis."""
NOD = (5, 11, 17, 39)
"""The head's features that hold `Estimate.nod`, in place of a limb's bend."""
CONTEXT_SECONDS = 0.2
"""How far back and ahead the network looks."""

_CERTAIN = np.radians(0.8) ** -2
"""The precision (inverse variance) at which the geometric solve and the network have equal weight."""
_TELLING_BEND = np.radians(25)
"""The bend at which a limb's plane and the network have equal weight in its twist."""


@dataclass(frozen=True)
class Estimate:
    """What geometry alone makes of some frames."""

    frames: Array
    """(T, N, 3, 3) bone-aligned world frames."""
    information: Array
    """(T or 1, N, 3, 3) how well the points fix each frame: an inverse covariance, in its own axes."""
    bend: Array
    """(T, 4, 3) the axis about which each limb is bent, times the angle."""
    neck: Array
    """(T, 3) from the neck to the head."""
    neutral_neck: Array
    """(2, 3) its direction on the chest, usually and at rest."""
    centre: Array
    """(T, 3) the middle of the hip joints, in leg lengths."""
    noise: float
    """The points' jitter, in leg lengths."""
    hinged: Array
    """(T, 4) from 0 to 1, whether each limb's plane gives its twist exactly."""

    def __getitem__(self, rows: Array | slice) -> Estimate:
        information = self.information if len(self.information) == 1 else self.information[rows]
        tracks = {name: getattr(self, name)[rows] for name in ("frames", "bend", "neck", "centre", "hinged")}
        return replace(self, information=information, **tracks)

    @property
    def nod(self) -> Array:
        """(T, 2, 2) the neck's pitch and roll on the chest, away from each neutral direction; zero if unknown."""
        neck = rotation.rotate(rotation.inverse(self.frames[:, CHEST]), rotation.unit(self.neck))
        return rotation.known(rotation.cross(self.neutral_neck, neck[:, None])[..., ::2])

    @cached_property
    def joints(self) -> Array:
        """(T, N, 3) where these frames put the joints of a standard body, seen from its hips, in leg lengths."""
        return REACH @ rotation.inverse(self.frames).reshape(len(self.frames), -1, 3)


def _reach() -> Array:
    """(N, 3N): takes the nodes' stacked axes to the joints of a standard body, in leg lengths."""
    body = default_body()
    bones = [body.index(role) for role in NODES]
    reach = np.zeros((len(NODES), len(NODES), 3))
    for node, parent in enumerate(PARENTS[1:], 1):
        reach[node] = reach[parent]
        reach[node, parent] += (body.rest[bones[node]] - body.rest[bones[parent]]) @ body.frames[bones[parent]]
    return reach.reshape(len(NODES), -1) / body.leg_length


REACH = _reach()


def describe(now: Estimate, before: Estimate, after: Estimate | None) -> Array:
    """(T, N, COUNT) for `now`, given the frames `CONTEXT_SECONDS` before and, unless live, after."""
    frames, joints = now.frames, now.joints

    # Whatever is to be seen in a bone's own axes is gathered as columns, and turned by one product.
    columns = np.zeros((len(frames), len(NODES), 3, 12), np.float32)
    columns[..., 0:2] = frames[:, PARENTS, :, :2]
    columns[..., 2:4] = frames[:, HIPS, None, :, :2]
    columns[..., 4] = joints
    columns[:, UPPERS, :, 5] = columns[:, LOWERS, :, 5] = columns[:, ENDS, :, 5] = _softened(now.bend)
    for start, other in ((6, before), (9, after)):
        if other is not None:
            columns[..., start : start + 2] = other.frames[..., :2]
            moved = other.joints - joints + (other.centre - now.centre)[:, None]
            columns[..., start + 2] = (3 * moved).clip(-4, 4)
    seen = rotation.inverse(frames).astype(np.float32) @ columns

    features = np.zeros((len(frames), len(NODES), COUNT), np.float32)
    features[..., :18] = seen[..., :6].reshape(len(frames), len(NODES), 18)
    for start, column in ((18, 6), (24, 9)):
        features[..., start : start + 3] = 2 * seen[..., (2, 2, 1), (column + 1, column, column)]
        features[..., start + 3 : start + 6] = seen[..., column + 2]
    features[..., 30:33] = frames[..., 2, :]
    features[..., 33] = 3 * (joints[..., 2] - joints[..., 2].min(1, keepdims=True)).clip(max=0.5)
    features[..., SURENESS] = np.log1p(now.information.diagonal(axis1=-2, axis2=-1).clip(0, _CERTAIN)) / 4
    features[..., 37] = 50 * now.noise
    features[..., 38] = after is None
    features[:, HEAD, NOD] = 6 * now.nod.reshape(-1, 4)
    return features


def _softened(bend: Array) -> Array:
    """Small bends enlarged, for that is where their direction needs judgement."""
    return 2 * bend / (0.3 + rotation.length(bend))[..., None]


def corrections(estimate: Estimate, output: Array) -> Array:
    """(T, N, 3) the network's `output` (T, N, 6) as rotation vectors, about the axes that points leave in doubt."""
    stiffness = np.divide(estimate.information, _CERTAIN, out=np.empty(estimate.frames.shape))
    plane = (stiffness[:, LOWERS, 0, 0] > 0) * (
        rotation.length(estimate.bend) / _TELLING_BEND
    ) ** 4 + 20 * estimate.hinged
    stiffness[:, UPPERS, 1, 1] = stiffness[:, LOWERS, 1, 1] = plane
    return allowed(rotation.from_6d(output), stiffness)


def allowed(turns: Array, stiffness: Array) -> Array:
    """`turns` as vectors, held back by `stiffness` (T or 1, N, 3, 3): about an axis where that is 1, half is done."""
    rows, vectors = np.eye(3) + stiffness, rotation.to_vector(turns)
    if len(rows) == 1:
        return rotation.rotate(np.linalg.inv(rows), vectors)
    (a, b, c), (_, d, e), (_, _, f) = np.moveaxis(rows, (-2, -1), (0, 1))  # Cramer's rule, on a symmetric matrix.
    xx, xy, xz, yy, yz, zz = d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b
    x, y, z = np.moveaxis(vectors, -1, 0) / (a * xx + b * xy + c * xz)
    return np.stack([xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z], -1)
