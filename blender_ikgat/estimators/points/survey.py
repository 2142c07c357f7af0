"""Where a performer's points usually are, measured on a sample of the take against the body that is to be posed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np

from ...core import proportions, rotation
from ...core.errors import SourceError
from ...core.roles import JOINT_OF, SIDES, SPINE, both
from ...core.rotation import Array
from ...core.skeleton import Body
from ...core.tracks import Tracks, quantile

OWN_TOLERANCE: Final = 0.003
"""The body is the performer's own skeleton if its bones are within so many leg lengths of the measured ones."""
NOISE_ALLOWANCE: Final = 0.8
"""Noise widens that tolerance by this share of itself."""


class Survey:
    def __init__(self, tracks: Mapping[str, Array], body: Body, noise: float) -> None:
        self.tracks, self.body, self.noise = Tracks(tracks), body, noise
        measured = proportions.limb_lengths(self.tracks, noise) if tracks else np.zeros((4, 2))
        expected, known = rotation.length(body.offsets[body.limbs[:, 1:]]), measured > 0
        if not known.any():
            raise SourceError("No arm or leg was tracked. Assign shoulders, elbows, hips and knees to points.")
        used = known & (np.arange(4)[:, None] >= 2) if known[2:].any() else known
        scale = float(measured[used].sum() / expected[used].sum())
        self.leg_length = scale * body.leg_length
        self.size = self.leg_length / proportions.ADULT_LEG
        self.limb_lengths = np.where(known, measured, scale * expected)
        self.rest = {JOINT_OF[role]: scale * at for role, at in zip(body.roles, body.rest, strict=True)}
        """The body's joints, at the performer's size."""
        self._trunks: dict[str, Array] = {}
        self.own = self._matches_body()
        """Whether the body has the performer's very proportions, so that its rest pose is theirs too."""

    def span(self, start: str, end: str) -> float:
        return proportions.span(self.tracks[start], self.tracks[end], self.noise)

    def at_rest(self, bone: str, role: str, origin: Sequence[str]) -> Array:
        """Where `role` sits on the body at rest, in `bone`'s frame, seen from the middle of `origin`."""
        start = np.mean([self.rest[point] for point in origin], 0)
        return (self.rest[role] - start) @ self.body.frames[self.body.index(bone)]

    def on_trunk(self, bone: str, role: str, pair: Sequence[str]) -> Array:
        """Where `role` usually sits in the frame of the trunk, seen from the middle of the hips or shoulders."""
        left, right = self.tracks[pair[0]], self.tracks[pair[1]]
        if bone not in self._trunks:
            line = self.tracks.middle("shoulder") - self.tracks.middle("hip")
            rest_line = np.mean([self.at_rest(bone, shoulder, both("hip")) for shoulder in both("shoulder")], 0)
            self._trunks[bone] = rotation.frame(np.eye(3)[0], rest_line) @ rotation.inverse(
                rotation.frame(left - right, line)
            )
        return usual(rotation.rotate(self._trunks[bone], self.tracks[role] - (left + right) / 2))

    def place(self, bone: str, role: str, pair: Sequence[str]) -> Array:
        """The same by the rest pose, where that is the performer's or the take does not show it."""
        if self.own and role in self.rest:
            return self.at_rest(bone, role, pair)
        place = self.on_trunk(bone, role, pair) * (1 if role.startswith(SIDES) else np.array([0, 1, 1]))
        if role in pair:  # On a rig that rests askew, the line between them is still to follow the performer's.
            place = rotation.length(place) * rotation.unit(self.at_rest(bone, role, pair))
        unmeasured = np.isnan(place).any() and role in both("hip", "shoulder")
        return self.at_rest(bone, role, pair) if unmeasured else place

    def _matches_body(self) -> bool:
        if any(role in self.tracks and role not in self.rest for role in (*SPINE, "neck1")):
            return False
        joints = [JOINT_OF[role] for role in self.body.roles]
        pairs = [(joints[parent], joint) for joint, parent in zip(joints[1:], self.body.parents[1:], strict=True)]
        pairs.append(("left_hip", "right_hip"))
        apart = np.array([self.span(a, b) - rotation.length(self.rest[a] - self.rest[b]) for a, b in pairs])
        return bool(np.sqrt(np.nanmean(apart**2)) < OWN_TOLERANCE * self.leg_length + NOISE_ALLOWANCE * self.noise)


def usual(values: Array) -> Array:
    """The median over the frames in which all of a value is finite; NaN if there are none."""
    return quantile(values[np.isfinite(values).reshape(len(values), -1).all(1)])
