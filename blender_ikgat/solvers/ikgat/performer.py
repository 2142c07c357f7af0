"""Measures the person behind the points: their size, and where each landmark sits on which bone.

Trackers disagree on where a pelvis, a neck or a toe is. So unless the body is the performer's own skeleton, a point's
place is taken from the take itself: its movement turns the bone, and its average place counts as neutral.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ... import rotation
from ...errors import SourceError
from ...roles import JOINT_OF, LIMBS, SIDES, SPINE, both
from ...rotation import Array
from ...skeleton import LEFT, UP, Body
from .rigid import Cluster, RigidFit, homogeneous

SAMPLE = 240
"""The frames that a performer is measured on."""

# Places in bone-aligned frames, for the left side of an adult whose leg is `_ADULT_LEG` long.
_ADULT_LEG = 0.84
_FACE = {"nose": (0, 0.04, 0.11), "eye": (0.032, 0.07, 0.085), "ear": (0.075, 0.05, 0)}
_HAND = {"index1": (0, 0.09, 0.031), "middle1": (0, 0.095, 0.01), "ring1": (0, 0.092, -0.011)}
_HAND |= {"pinky1": (0, 0.09, -0.031)}
_BEYOND_TOE = 0.04
_TOE_PITCH = {"toe": np.radians(26), "big_toe": np.radians(21), "small_toe": np.radians(23)}
"""How far below level each lies, seen from the ankle of a standing foot."""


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
    sample = positions[np.unique(np.linspace(0, len(positions) - 1, SAMPLE).astype(int))].astype(float)
    tracks = {role: track for role, track in zip(roles, sample.swapaxes(0, 1), strict=True) if np.isfinite(track).any()}
    survey = _Survey(tracks, body, noise)
    clusters = {"hips": survey.hips(), "chest": survey.chest(), "head": survey.head()}
    for side in SIDES:
        clusters[f"{side}_clavicle"] = survey.clavicle(side)
        clusters[f"{side}_hand"] = survey.hand(side)
        clusters[f"{side}_foot"] = survey.foot(side)
    pairs = (("chest", both("shoulder")), ("hips", both("hip")))
    starts = np.array([survey.place(bone, role, pair) for bone, pair in pairs for role in pair])
    neck = survey.neck(clusters["chest"])
    return Performer(tuple(roles), survey.own, survey.leg_length, survey.limb_lengths, starts, neck, noise, clusters)


def _median(values: Array) -> Array:
    """Over the frames in which all of a value is finite; NaN if there are none."""
    values = values[np.isfinite(values).reshape(len(values), -1).all(1)]
    return np.median(values, axis=0) if len(values) else np.full(values.shape[1:], np.nan)


class _Survey:
    def __init__(self, tracks: Mapping[str, Array], body: Body, noise: float) -> None:
        self.tracks, self.body, self.noise = tracks, body, noise
        self.unseen = np.full((len(next(iter(tracks.values()), ())), 3), np.nan)
        joints = [[JOINT_OF[bone] for bone in limb] for limb in LIMBS]
        measured = np.array([[self.span(*limb[:2]), self.span(*limb[1:])] for limb in joints])
        expected = rotation.length(body.offsets[body.limbs[:, 1:]])
        known = measured > 0
        if not known.any():
            raise SourceError("No arm or leg was tracked. Assign shoulders, elbows, hips and knees to points.")
        used = known & (np.arange(4)[:, None] >= 2) if known[2:].any() else known
        self.size = float(measured[used].sum() / expected[used].sum())
        self.leg_length = self.size * body.leg_length
        self.limb_lengths = np.where(known, measured, self.size * expected)
        self.rest = {JOINT_OF[role]: self.size * at for role, at in zip(body.roles, body.rest, strict=True)}
        self.own = self.matches_body()
        self.rigid = 0.0003 if self.own else 0.006

    def __getitem__(self, role: str) -> Array:
        return self.tracks.get(role, self.unseen)

    def span(self, start: str, end: str) -> float:
        """The distance between two points, less what noise adds to it."""
        squared = _median(rotation.length(self[end] - self[start])) ** 2 - 4 * self.noise**2
        return float(np.sqrt(np.maximum(squared, 0)))

    def matches_body(self) -> bool:
        if any(role in self.tracks and role not in self.rest for role in (*SPINE, "neck1")):
            return False
        joints = [JOINT_OF[role] for role in self.body.roles]
        pairs = [(joints[parent], joint) for joint, parent in zip(joints[1:], self.body.parents[1:], strict=True)]
        pairs.append(("left_hip", "right_hip"))
        apart = np.array([self.span(a, b) - rotation.length(self.rest[a] - self.rest[b]) for a, b in pairs])
        tolerance = 0.003 * self.leg_length + 0.8 * self.noise
        return bool(np.sqrt(np.nanmean(apart**2)) < tolerance)

    def cluster(self, members: Mapping[str, tuple[Array | Sequence[float], float]]) -> Cluster:
        """Those of `members` that were seen, with the noise added to how far they stray."""
        return {
            role: (np.asarray(place, float), float(np.hypot(strays * self.leg_length / _ADULT_LEG, self.noise)))
            for role, (place, strays) in members.items()
            if role in self.tracks and np.isfinite(place).all()
        }

    def at_rest(self, bone: str, role: str, origin: Sequence[str]) -> Array:
        """Where `role` sits on the body at rest, seen from the middle of `origin`."""
        start = np.mean([self.rest[point] for point in origin], 0)
        return (self.rest[role] - start) @ self.body.frames[self.body.index(bone)]

    def on_trunk(self, bone: str, role: str, pair: Sequence[str]) -> Array:
        """Where `role` usually sits in the frame of the trunk, seen from the middle of the hips or shoulders."""
        origin = (self[pair[0]] + self[pair[1]]) / 2
        line = (self["left_shoulder"] + self["right_shoulder"] - self["left_hip"] - self["right_hip"]) / 2
        rest_line = np.mean([self.at_rest(bone, shoulder, both("hip")) for shoulder in both("shoulder")], 0)
        frames = rotation.frame(self[pair[0]] - self[pair[1]], line) @ rotation.frame(np.eye(3)[0], rest_line).T
        return _median(rotation.rotate(rotation.inverse(frames), self[role] - origin))

    def place(self, bone: str, role: str, pair: Sequence[str]) -> Array:
        if self.own and role in self.rest:
            return self.at_rest(bone, role, pair)
        place = self.on_trunk(bone, role, pair) * (1 if role.startswith(SIDES) else np.array([0, 1, 1]))
        unmeasured = np.isnan(place).any() and role in both("hip", "shoulder")
        return self.at_rest(bone, role, pair) if unmeasured else place

    def hips(self) -> Cluster:
        strays = dict.fromkeys(("pelvis", *both("hip")), self.rigid) | dict.fromkeys(both("shoulder"), 0.12)
        lowest = next((role for role in SPINE if role in self.tracks), "")
        if lowest and (not self.own or self.body.roles[1] == lowest):
            strays[lowest] = self.rigid if self.own else 0.015
        return self.cluster({role: (self.place("hips", role, both("hip")), far) for role, far in strays.items()})

    def chest(self) -> Cluster:
        strays = dict.fromkeys(("chest", "neck", *both("clavicle")), self.rigid if self.own else 0.012)
        strays |= dict.fromkeys(both("shoulder"), 0.02) | dict.fromkeys(both("hip"), 0.1)
        pair = both("shoulder")
        return self.cluster({role: (self.place("chest", role, pair), far) for role, far in strays.items()})

    def neck(self, chest: Cluster) -> Array:
        points = homogeneous(np.stack(list(self.tracks.values()), 1))
        frames = RigidFit([chest], list(self.tracks)).fit(points, rotation.frame(LEFT, UP))[:, 0]
        usual = _median(rotation.rotate(rotation.inverse(frames), self["head"] - self["neck"]))
        rest = self.at_rest("chest", "head", ["neck"]) if self.own and "neck" in self.rest else np.full(3, np.nan)
        return rotation.unit(np.array([usual, rest]))

    def clavicle(self, side: str) -> Cluster:
        bone, shoulder, pair = f"{side}_clavicle", f"{side}_shoulder", both("shoulder")
        if bone not in self.body or bone not in self.tracks:
            return {}
        to_bone = self.body.frames[self.body.index("chest")].T @ self.body.frames[self.body.index(bone)]
        return self.cluster(
            {role: (self.place("chest", role, pair) @ to_bone, self.rigid) for role in (bone, shoulder)}
        )

    def head(self) -> Cluster:
        size = self.leg_length / _ADULT_LEG
        face = {"nose": np.multiply(_FACE["nose"], size)}
        for side, sign in zip(SIDES, (1, -1), strict=True):
            face |= {f"{side}_{part}": np.multiply(_FACE[part], (sign * size, size, size)) for part in ("eye", "ear")}
        if any(ear in self.tracks for ear in both("ear")) and sum(role in self.tracks for role in face) >= 3:
            return self.cluster({role: (place, 0.005) for role, place in face.items()})
        strays = dict.fromkeys(face, 0.008) | {"head_top": 0.008}
        if not any(role in self.tracks for role in strays):
            return {}
        strays |= {"head": 0.01, "neck": 0.03} | dict.fromkeys(both("shoulder"), 0.08)
        pair = both("shoulder")
        return self.cluster({role: (self.on_trunk("chest", role, pair), far) for role, far in strays.items()})

    def hand(self, side: str) -> Cluster:
        wrist, size = f"{side}_wrist", self.leg_length / _ADULT_LEG
        members = {f"{side}_{point}": (np.multiply(place, size), 0.005) for point, place in _HAND.items()}
        members[f"{side}_palm"] = (np.array([0, self.span(wrist, f"{side}_palm"), 0]), 0.012)
        if sum(role in self.tracks for role in members) < 2:  # A thumb is loose, but it does show the roll.
            palmwards = 0.3 if side == "left" else -0.3
            for thumb in (f"{side}_thumb{number}" for number in (1, 2, 3, 4)):
                members[thumb] = (self.span(wrist, thumb) * rotation.unit(np.array([palmwards, 1, 0.7])), 0.025)
        return self.cluster(members | {wrist: (np.zeros(3), 0.005)})

    def foot(self, side: str) -> Cluster:
        ankle = f"{side}_ankle"
        tip = next((point for point in _TOE_PITCH if f"{side}_{point}" in self.tracks), None)
        if tip is None or ankle not in self.tracks:
            return {}
        along = self[f"{side}_{tip}"] - self[ankle]
        pitch = self.toe_pitch(side, tip)
        # The sole's frame, with the shin standing in for its roll.
        flat = rotation.frame(np.eye(3)[0], np.array([0, np.cos(pitch), np.sin(pitch)]))
        frames = rotation.frame(rotation.cross(self[f"{side}_knee"] - self[ankle], along), along) @ flat.T
        members = {
            ankle: (np.zeros(3), self.rigid),
            f"{side}_{tip}": (self.span(ankle, f"{side}_{tip}") * flat[:, 1], self.rigid),
        }
        for point in ("heel", "big_toe", "small_toe"):
            if point != tip:
                place = _median(rotation.rotate(rotation.inverse(frames), self[f"{side}_{point}"] - self[ankle]))
                members[f"{side}_{point}"] = (place * (point != "heel", 1, 1), 0.006 if point == "heel" else 0.015)
        return self.cluster(members)

    def toe_pitch(self, side: str, tip: str) -> float:
        """How far below level the line from ankle to `tip` points when the foot stands flat."""
        if self.own and f"{side}_toe" in self.rest:
            _, ahead, down = self.at_rest(f"{side}_foot", f"{side}_toe", [f"{side}_ankle"])
            return float(np.arctan2(down, ahead + (tip != "toe") * _BEYOND_TOE * self.leg_length / _ADULT_LEG))
        usual, pitches = _TOE_PITCH[tip], []
        for foot in SIDES:
            ankle, knee = self[f"{foot}_ankle"], self[f"{foot}_knee"]
            lowest = np.fmin(self["left_ankle"][:, 2], self["right_ankle"][:, 2])
            standing = (ankle[:, 2] < lowest + 0.03 * self.leg_length) & (rotation.unit(knee - ankle)[:, 2] > 0.85)
            pitches.append(-np.arcsin(rotation.unit(self[f"{foot}_{tip}"] - ankle)[standing, 2]))
        seen = np.concatenate(pitches)
        seen = seen[np.abs(seen - usual) < np.radians(25)]
        # Heels lift more often than toes do, so flat lies below the middle.
        return float(np.percentile(seen, 40)) if len(seen) > 0.2 * len(self.unseen) else float(usual)
