"""From the turns of a `Body` to the channels of its rig's bones, and back."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ..core import rotation
from ..core.rotation import Array
from ..core.skeleton import UP, Rig
from . import fingers, orphans, twist
from .stance import Stance, body_of
from .tree import Tree


class Binding:
    """Built once for a recognised rig. Both ways take one frame or many, with any leading axes.

    A bone's turn takes it from the body's rest, which faces -Y, to the world. Each keyed bone has the turn of one
    of the body's bones, or of the ground: that is where the rig rests, unless a root bone is given travel.
    """

    def __init__(self, rig: Rig, forearm_twist: float = 0.0) -> None:
        self.rig, self.body, self.stance = rig, body_of(rig), Stance.of(rig)
        tree, count = Tree(rig.parents, rig.heads), len(self.body.roles)
        bones = {role: rig.index(rig.roles[role]) for role in self.body.roles}
        twists = list(twist.find(rig, tree, bones, forearm_twist))
        # The bone that holds upper and lower body together travels, though the hips may hang below it.
        fork = tree.fork(bones["hips"], bones["chest"])
        carrier = bones["hips"] if fork < 0 or rig.names[fork] == rig.roles.get("root") else fork
        riders = dict(orphans.find(rig, tree, self.body, self.stance.to_body(rig.heads)[:, 2]))
        riders |= orphans.ik_targets(rig, tree, self.body)
        sources = {carrier: 0} | riders | {each.bone: self.body.index(each.role) for each in twists}
        sources |= {bone: joint for joint, bone in enumerate(bones.values())}
        while rig.names[carrier] in rig.connected:
            carrier = rig.parents[carrier]
        # What lies above a posed bone is keyed too, or whatever pose it was left in would carry the rest away.
        keyed = sorted({above for bone in sources for above in tree.lineage(bone)})
        slot = {bone: index for index, bone in enumerate(keyed)} | {-1: len(keyed)}
        for bone in keyed:
            sources.setdefault(bone, sources.get(rig.parents[bone], count))

        self.names = tuple(rig.names[bone] for bone in keyed)
        """The bones that are given a rotation."""
        self._sources = np.array([*(sources[bone] for bone in keyed), count + 1])
        self._parents = np.array([slot[rig.parents[bone]] for bone in keyed])
        self._bases = np.where([name in rig.detached for name in self.names], len(keyed), self._parents)
        self._joints = np.array([slot[bone] for bone in bones.values()])
        self._heads = np.vstack([self.stance.to_body(rig.heads[keyed]), self.stance.to_body(np.zeros(3))])
        self._spans = self.stance.facing.T @ rig.rest[keyed, :3, :3]
        self._axes = own_axes(self._spans)
        self._above = np.array([np.isin(keyed, tree.lineage(bone)) for bone in keyed], float)
        self._bind_twists(twists, slot)

        root = rig.index(rig.roles["root"]) if "root" in rig.roles else -1
        self._root = slot[root] if root >= 0 and tree.is_above(root, carrier) else None
        self._carrier = slot[carrier]
        self._anchors = self._heads.copy()
        self._anchors[self._joints] = self.body.rest
        self._strays = self._find_strays([*self._joints[1:], *(slot[bone] for bone in riders)])
        self._moved = [self._carrier, *self._strays, *([] if self._root is None else [self._root])]
        self._untangle = np.linalg.inv(self._above[np.ix_(self._moved, self._moved)])
        self._shrink = np.linalg.inv(self._spans[self._moved])
        self.moved = tuple(self.names[index] for index in self._moved)
        """The bones that are given a location: the one that travels first, and a root bone last."""

    @property
    def has_root(self) -> bool:
        """Whether there is a bone above the hips that can take the travel."""
        return self._root is not None

    @cached_property
    def finger_frames(self) -> dict[str, tuple[Array, Array]]:
        return fingers.rest_frames(self.rig)

    def channels(self, turns: Array, hips: Array, ground: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
        """Quaternions (..., K, 4) for `names` and locations (..., M, 3) for `moved`.

        `turns` and `hips` are as in a `Pose`. `ground` is a turn and a point on the floor for the root bone.
        """
        world = self._world(turns, None if ground is None else ground[0])
        local = rotation.inverse(world[..., self._bases, :, :]) @ world[..., :-1, :, :]
        quaternions = rotation.to_quaternion(local)
        quaternions[..., 1:] = (quaternions[..., None, 1:] @ self._axes)[..., 0, :]
        shifts = self._shifts(world, turns, hips, None if ground is None else ground[1])
        carried = rotation.inverse(world[..., self._parents[self._moved], :, :])
        return quaternions, rotation.rotate(self._shrink, rotation.rotate(carried, shifts))

    def pose(self, rotations: Mapping[str, Array], locations: Mapping[str, Array]) -> tuple[Array, Array]:
        """The turns and hips that these channels give, by bone name. A bone that is left out is at rest."""
        lead = next(iter(rotations.values())).shape[:-1] if rotations else ()
        quaternions = np.zeros((*lead, len(self.names), 4))
        offsets = np.zeros((*lead, len(self.names), 3))
        for index, name in enumerate(self.names):
            quaternions[..., index, :] = rotations.get(name, (1, 0, 0, 0))
            offsets[..., index, :] = locations.get(name, 0)
        quaternions[..., 1:] = rotation.rotate(self._axes, quaternions[..., 1:])
        local = rotation.from_quaternion(quaternions)
        world = np.empty((*lead, len(self.names) + 1, 3, 3))
        world[..., -1, :, :] = self.stance.facing
        for index, base in enumerate(self._bases):
            world[..., index, :, :] = world[..., base, :, :] @ local[..., index, :, :]
        turns = world[..., self._joints, :, :]
        for joint, piece in self._last_pieces.items():  # The piece at the hinge is the one with the whole twist.
            turns[..., joint, :, :] = world[..., piece, :, :]
        hips = self._reached(world, [self._joints[0]], rotation.rotate(self._spans, offsets))[..., 0, :]
        return turns, hips - self.stance.floor * UP

    def _bind_twists(self, twists: list[twist.Twist], slot: Mapping[int, int]) -> None:
        body = self.body
        self._twisted = np.array([slot[each.bone] for each in twists], int)
        self._twist_joints = np.array([body.index(each.joint) for each in twists], int)
        self._twist_parents = np.array(body.parents)[self._twist_joints]
        self._twist_shares = np.array([each.share for each in twists])
        self._twist_axes = np.array([each.axis for each in twists]).reshape(-1, 3) @ self.stance.facing
        self._last_pieces = {
            int(upper): int(self._parents[self._joints[lower]])
            for upper, lower, _ in body.limbs
            if self._joints[upper] in self._twisted
        }

    def _world(self, turns: Array, ground: Array | None) -> Array:
        """(..., K + 1, 3, 3) the turn of each keyed bone, and last that of the armature itself."""
        count = len(self.body.roles)
        world = turns.take(np.minimum(self._sources, count - 1), -3)
        world[..., self._sources >= count, :, :] = self.stance.facing
        if ground is not None and self._root is not None:
            riding = (self._sources[:-1] == count) & (self._above[:, self._root] > 0)
            world[..., np.flatnonzero(riding), :, :] = ground[..., None, :, :]
        if len(self._twisted):
            relative = rotation.inverse(turns[..., self._twist_parents, :, :]) @ turns[..., self._twist_joints, :, :]
            angles = self._twist_shares * twist.angles(relative, self._twist_axes)
            world[..., self._twisted, :, :] = world[..., self._twisted, :, :] @ rotation.about(self._twist_axes, angles)
        return world

    def _reached(self, world: Array, slots: list[int], offsets: Array | None = None) -> Array:
        """(..., N, 3) where the rig's hierarchy puts the joints of these keyed bones, in the world."""
        needed = np.flatnonzero(self._above[slots].any(0))
        steps = self._heads[needed] - self._heads[self._parents[needed]]
        if offsets is not None:
            steps = steps + offsets[..., needed, :]
        heads = self._above[slots][:, needed] @ rotation.rotate(world[..., self._parents[needed], :, :], steps)
        return heads + rotation.rotate(world[..., slots, :, :], self._anchors[slots] - self._heads[slots])

    def _misses(self, world: Array, turns: Array, hips: Array, others: list[int]) -> Array:
        """(..., 1 + N, 3) from where the hierarchy puts the hips and these other bones to where the body has them."""
        slots, wanted = [self._joints[0], *others], hips[..., None, :]
        if others:
            joints = self._sources[slots]
            beside = rotation.rotate(turns[..., joints, :, :], self._anchors[slots] - self.body.rest[joints])
            wanted = self.body.positions(turns, hips)[..., joints, :] + beside
        return wanted + self.stance.floor * UP - self._reached(world, slots)

    def _shifts(self, world: Array, turns: Array, hips: Array, ground: Array | None) -> Array:
        """(..., M, 3) how far each moved bone must go in the world, beyond where the bones above it take it."""
        misses = self._misses(world, turns, hips, self._strays)
        if self._root is not None:
            rest = self.stance.facing @ self._heads[self._root] + self.stance.origin
            travel = np.zeros_like(hips) if ground is None else (ground - rest) * (1, 1, 0)
            misses = np.concatenate([misses, travel[..., None, :]], -2)
        return self._untangle @ misses

    def _find_strays(self, slots: list[int]) -> list[int]:
        """Those that the rig hangs elsewhere than the body does, such as thighs under the spine.

        Rotations alone would not put them in their place, as a pose in which every bone turns differently shows.
        """
        turns = rotation.from_vector(np.sin(np.arange(3 * len(self.body.roles)) ** 2).reshape(-1, 3))
        slots = sorted(slot for slot in slots if self.names[slot] not in self.rig.connected)
        first, *misses = self._misses(self._world(turns, None), turns, np.ones(3), slots)
        moved = {self._carrier: first}
        for slot, miss in zip(slots, misses, strict=True):
            above = [other for other in moved if self._above[slot, other]]
            if rotation.length(miss - (moved[max(above)] if above else 0)) > 1e-4 * self.body.leg_length:
                moved[slot] = miss
        return list(moved)[1:]


def own_axes(spans: Array) -> Array:
    """(..., 3, 3) from the axis of a rotation in a bone's own frame to that axis outside, whatever its scale."""
    u, _, vt = np.linalg.svd(spans)
    return u @ vt * np.sign(np.linalg.det(spans))[..., None, None]
