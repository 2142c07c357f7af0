"""Measures the person behind the points: their size, and where each landmark sits on which bone.

Trackers disagree on where a pelvis, a neck or a toe is. So unless the body is the performer's own skeleton, a point's
place is taken from the take itself: its movement turns the bone, and its average place counts as neutral.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core import rotation
from ...core.motion import Landmarks
from ...core.roles import both
from ...core.rotation import Array
from ...core.skeleton import LEFT, UP, Body
from . import clusters
from .rigid import Cluster, RigidFit, homogeneous
from .survey import Survey, usual

NOISE_LEFT = 0.45
"""About how much of a take's jitter is left after smoothing."""
SAMPLE = 240
"""The frames that a performer is measured on."""


@dataclass(frozen=True)
class Performer:
    roles: tuple[str, ...]
    own: bool
    """Whether the body has the performer's very proportions, so that its rest pose is theirs too."""
    leg_length: float
    limb_lengths: Array
    """(4, 2) the upper and lower bone of each of `roles.LIMBS`."""
    limb_starts: Array
    """(4, 3) where the shoulders sit on the chest, and the hip joints on the hips."""
    neck: Array
    """(2, 3) the direction from neck to head in the chest's frame, usually and at rest. NaN where it is not known."""
    noise: float
    """What jitter is left in the points, in metres."""
    clusters: Mapping[str, Cluster]
    """The points on the hips, chest, head, clavicles, hands and feet."""

    def holds(self, seen: Array) -> Array:
        """Whether the points `seen` (..., L) are enough to place the trunk."""
        trunk = [role in self.clusters["hips"] or role in self.clusters["chest"] for role in self.roles]
        return seen[..., trunk].sum(-1) >= min(3, sum(trunk))


def measure(roles: Sequence[str], positions: Array, body: Body, noise: float) -> Performer:
    """From `positions` (T, L, 3), with NaN where a point is unseen, and their jitter."""
    survey = _survey(roles, positions, body, noise)
    riders = clusters.of(survey)
    pairs = (("chest", both("shoulder")), ("hips", both("hip")))
    starts = np.array([survey.place(bone, role, pair) for bone, pair in pairs for role in pair])
    neck = _neck(survey, riders["chest"])
    return Performer(tuple(roles), survey.own, survey.leg_length, survey.limb_lengths, starts, neck, noise, riders)


def is_own(landmarks: Landmarks, body: Body) -> bool:
    """Whether `body` is the performer's own skeleton."""
    return _survey(landmarks.roles, landmarks.positions, body, NOISE_LEFT * landmarks.noise).own


def _survey(roles: Sequence[str], positions: Array, body: Body, noise: float) -> Survey:
    sample = positions[np.unique(np.linspace(0, len(positions) - 1, SAMPLE).astype(int))].astype(float)
    tracks = {role: track for role, track in zip(roles, sample.swapaxes(0, 1), strict=True) if np.isfinite(track).any()}
    return Survey(tracks, body, noise)


def _neck(survey: Survey, chest: Cluster) -> Array:
    tracks, unknown = survey.tracks, np.full(3, np.nan)
    points = homogeneous(np.stack(list(tracks.values()), 1))
    frames = RigidFit([chest], list(tracks)).fit(points, rotation.frame(LEFT, UP))[:, 0]
    seen = usual(rotation.rotate(rotation.inverse(frames), tracks["head"] - tracks["neck"]))
    rest = survey.at_rest("chest", "head", ["neck"]) if survey.own and "neck" in survey.rest else unknown
    return rotation.unit(np.array([seen, rest]))
