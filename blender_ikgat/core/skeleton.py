"""A character twice over: `Rig` is the user's armature as it is, and `Body` the plain humanoid within it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from . import rotation
from .errors import RigError
from .roles import BODY_TREE, LIMBS, REQUIRED_BONES, SIDES, both, opposite
from .rotation import Array

LEFT, FORWARD, UP = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])
"""The axes of a body at rest, which are Blender's."""

KNUCKLES = both("index1", "pinky1")

_PAIRED_BEND, _LONE_BEND = np.radians([20, 35])
"""A limb that rests bent by more than this shows which way it bends: with its twin bent alike, and without."""


@dataclass(frozen=True, eq=False)
class Skin:
    """An even sample of the vertices of a character's body, on its `Body` at rest. Hair and props are left out."""

    points: Array
    """(N, 3)"""
    weights: Mapping[str, Array]
    """(N,) for each role of the body or the fingers that moves some of them. They add up to 1."""
    stand_in: bool = False
    """Whether it is the mannequin's, which stands for the performer and is no character of its own."""


@dataclass(frozen=True)
class Rig:
    """An armature at rest, in a world with Z up, measured in metres."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    """Each bone's parent, or -1. Parents come first."""
    rest: Array
    """(B, 4, 4) from each bone's own axes and units to the world, the object's transform included."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """From a role in `roles.BONES` to a bone's name."""
    detached: frozenset[str] = frozenset()
    """The bones that follow their parent's position but do not inherit its rotation."""
    connected: frozenset[str] = frozenset()
    """The bones that are fixed to their parent's tail, so that a location does not move them."""
    pivots: Mapping[str, Array] = field(default_factory=dict)
    """Where a bone's joint is in the world, if not at its head: some of Rigify's controls turn about their tails."""
    soles: Mapping[str, Array] = field(default_factory=dict)
    """(N, 3) by the name of a bone near the floor: the outermost points of its skin, in the world."""
    has_object: bool = False
    """Whether the bones belong to an object that can be keyed too, as a BVH file's do not."""
    skin: Skin | None = None

    def index(self, name: str) -> int:
        return self.names.index(name)

    @property
    def heads(self) -> Array:
        """(B, 3) where the bones start."""
        return self.rest[:, :3, 3]


@dataclass(frozen=True, eq=False)
class Body:
    """What the solvers pose: one bone for each role, at rest on the floor z = 0, facing -Y, in metres.

    A pose gives each bone's `turn`, D: its world rotation away from this rest.
    """

    roles: tuple[str, ...]
    """In the order of `roles.BODY_TREE`."""
    rest: Array
    """(J, 3) where the bones start."""
    knuckles: Mapping[str, Array] = field(default_factory=dict)
    """Where those of `KNUCKLES` that the rig has start. They show how its hands rest."""

    @classmethod
    def of(cls, joints: Mapping[str, Array]) -> Body:
        """The body whose bones start at `joints`. Roles that are not of the body are ignored."""
        if missing := [role for role in REQUIRED_BONES if role not in joints]:
            raise RigError(f"No bone was found for {', '.join(missing)}. Use a humanoid, or assign those bones.")
        roles = tuple(role for role in BODY_TREE if role in joints)
        knuckles = {role: np.array(joints[role], float) for role in KNUCKLES if role in joints}
        return cls(roles, np.array([joints[role] for role in roles], float), knuckles)

    def __contains__(self, role: str) -> bool:
        return role in self._indices

    def is_like(self, other: Body) -> bool:
        return (
            self.roles == other.roles and np.allclose(self.rest, other.rest) and np.allclose(self.frames, other.frames)
        )

    def index(self, role: str) -> int:
        return self._indices[role]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {role: index for index, role in enumerate(self.roles)}

    @cached_property
    def parents(self) -> tuple[int, ...]:
        def nearest(role: str | None) -> int:
            return -1 if role is None else self.index(role) if role in self else nearest(BODY_TREE[role])

        return tuple(nearest(BODY_TREE[role]) for role in self.roles)

    @cached_property
    def offsets(self) -> Array:
        """(J, 3) from each bone's parent to it, at rest. Zero for the hips."""
        return self.rest - self.rest[np.maximum(self.parents, 0)]

    @cached_property
    def limbs(self) -> Array:
        """(4, 3) the indices of `roles.LIMBS`."""
        return np.array([[self.index(role) for role in limb] for limb in LIMBS])

    @cached_property
    def leg_length(self) -> float:
        """Thigh plus shin, by which travel is scaled."""
        return float(rotation.length(self.offsets[self.limbs[2:, 1:]]).sum() / 2)

    @cached_property
    def frames(self) -> Array:
        """(J, 3, 3) the bone-aligned rest frames B: Y along the bone, X its hinge.

        A = D B means the same on every body, whatever its rest pose, so another body takes D' = A B'^T.
        Elbows and knees bend by a positive turn about X. Trunk and head stand alike in any rest pose, so
        their frames are fixed. A foot's Y is level, and a hand's Z points from little finger to index.
        """
        frames = np.tile(rotation.frame(LEFT, UP), (len(self.roles), 1, 1))
        for index, role in enumerate(self.roles):
            if role.endswith("clavicle"):
                outwards = LEFT if role.startswith("left") else -LEFT
                frames[index] = rotation.frame(rotation.cross(outwards, FORWARD), outwards)
        for (uppers, lowers, ends), bends in ((self.limbs[:2].T, FORWARD), (self.limbs[2:].T, -FORWARD)):
            first, second = self.offsets[lowers], self.offsets[ends]
            frames[uppers] = rotation.frame(_hinges(first, second, bends), first)
            frames[lowers] = rotation.between(first, second) @ frames[uppers]
        for side in SIDES:
            frames[self.index(f"{side}_hand")] = self._hand_frame(side, frames[self.index(f"{side}_forearm")])
            frames[[self.index(role) for role in (f"{side}_foot", f"{side}_toe") if role in self]] = self._sole(side)
        return frames

    def _hand_frame(self, side: str, forearm: Array) -> Array:
        index, pinky = (self.knuckles.get(f"{side}_{finger}") for finger in ("index1", "pinky1"))
        if index is None or pinky is None:
            return forearm
        along = (index + pinky) / 2 - self.rest[self.index(f"{side}_hand")]
        spread = rotation.angle_between(along, index - pinky)
        believable = rotation.angle_between(along, forearm[:, 1]) < 1 and 0.5 < spread < np.pi - 0.5
        return rotation.frame(rotation.cross(along, index - pinky), along) if believable else forearm

    def _sole(self, side: str) -> Array:
        toe = self.offsets[self.index(f"{side}_toe")] * (1, 1, 0) if f"{side}_toe" in self else FORWARD
        along = toe if toe @ FORWARD > max(abs(toe @ LEFT), 0.03 * self.leg_length) else FORWARD
        return rotation.frame(rotation.cross(UP, along), along)

    @cached_property
    def _levers(self) -> Array:
        """(3 J, J): column j has the offset that each bone carries on the way from the hips to joint j."""
        levers = np.zeros((len(self.roles), 3, len(self.roles)))
        for joint, parent in enumerate(self.parents[1:], 1):
            levers[..., joint] = levers[..., parent]
            levers[parent, :, joint] = self.offsets[joint]
        return levers.reshape(-1, len(self.roles))

    def positions(self, turns: Array, hips: Array) -> Array:
        """Forward kinematics: (..., J, 3) from turns (..., J, 3, 3) and the hips' position (..., 3)."""
        rows = turns.swapaxes(-2, -3).reshape(-1, self._levers.shape[0])
        joints = (rows @ self._levers.astype(rows.dtype, copy=False)).reshape(*turns.shape[:-3], 3, len(self.roles))
        return np.add(hips[..., None, :], joints.swapaxes(-1, -2), order="C")

    def to_local(self, turns: Array) -> Array:
        """Each bone's rotation relative to its parent, about the axes of the body at rest."""
        local = rotation.inverse(turns.take(self.parents, -3)) @ turns
        local[..., 0, :, :] = turns[..., 0, :, :]
        return local

    def to_world(self, local: Array) -> Array:
        """The inverse of `to_local`."""
        turns = local.copy()
        for joint, parent in enumerate(self.parents[1:], 1):
            turns[..., joint, :, :] = turns[..., parent, :, :] @ local[..., joint, :, :]
        return turns

    def mirrored(self) -> Body:
        joints = dict(zip(self.roles, self.rest, strict=True)) | dict(self.knuckles)
        return Body.of({opposite(role): at * (-1, 1, 1) for role, at in joints.items()})


def _hinges(first: Array, second: Array, bends: Array) -> Array:
    """The axes of a left and a right limb whose bones are `first` and `second` (2, 3), and that flex towards `bends`.

    Riggers bend both limbs alike, about their hinges. A small or one-sided bend may just be a joint placed off line.
    """
    usual, own = rotation.unit(rotation.cross(first, bends)), rotation.unit(rotation.cross(first, second))
    bend = rotation.angle_between(first, second)
    alike = rotation.angle_between(own[0], own[1] * (1, -1, -1)) < np.radians(10)
    shown = (bend > _LONE_BEND) | (alike & (bend.mean() > _PAIRED_BEND))
    return np.where((shown & (rotation.dot(own, usual) > 0.5))[:, None], own, usual)


def default_body() -> Body:
    """An adult of 1.75 m in a T pose."""
    joints = {
        "hips": (0, 0, 0.97),
        "spine": (0, 0, 1.07),
        "spine1": (0, 0, 1.19),
        "chest": (0, 0, 1.31),
        "neck": (0, 0, 1.49),
        "head": (0, -0.01, 1.58),
        "left_clavicle": (0.04, 0, 1.44),
        "left_upper_arm": (0.18, 0, 1.43),
        "left_forearm": (0.47, 0, 1.43),
        "left_hand": (0.72, 0, 1.43),
        "left_thigh": (0.09, 0, 0.92),
        "left_shin": (0.09, 0, 0.50),
        "left_foot": (0.09, 0, 0.08),
        "left_toe": (0.09, -0.14, 0.02),
    }
    right = {opposite(role): np.multiply(at, (-1, 1, 1)) for role, at in joints.items()}
    return Body.of(right | {role: np.array(at) for role, at in joints.items()})


@cache
def mirrored_axes(role: str) -> Array:
    """(3, 3) a bone-aligned frame in a mirror, times this, is a frame of the opposite bone."""
    body = default_body()
    own, other = (body.frames[body.index(each) if each in body else 0] for each in (role, opposite(role)))
    return (own.T @ np.diag([-1.0, 1, 1]) @ other).round()
