"""How a person would stand to put the handles where they are: the reference that the solver stays near."""

from __future__ import annotations

import numpy as np

from .. import network
from ..core import rotation
from ..core.corrections import LIMB_BONES
from ..core.filters import ease
from ..core.roles import NECK, SIDES, SPINE, opposite
from ..core.rotation import Array
from ..core.skeleton import UP, mirrored_axes
from ..network import posing
from ..network.posing import NODES
from .goals import Targets
from .humanoid import Figure

LONG_DRAG = 0.25
"""Distance, in head heights, over which a drag hands the bones that the user has not posed over to the prior."""
POSED = np.radians(3)
"""Least rotation from rest of a bone that has been posed."""
INCIDENTAL = dict.fromkeys(("hips", "clavicle", "upper_arm", "forearm", "thigh", "shin"), 12) | dict.fromkeys(SPINE, 3)
"""Greatest difference from the prior's proposal, in degrees, that is put down to earlier drags and not to the user."""
MIRROR = np.diag([-1.0, 1, 1])
TWINS = [NODES.index(opposite(role)) for role in NODES]


class Prior:
    """Adds the change in the network's proposal since the starting pose, so that grabbing a handle moves nothing."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._body, self._model = (
            figure,
            figure.binding.body,
            network.load(None, "posing", posing.VERSION),
        )
        body, self._start = self._body, figure.chain.place(figure.start)
        self._bones, self._size = posing.bones(body), posing.size(body)
        self._builds = np.stack([posing.build(body), posing.build(body.mirrored())])
        self._aligned = rotation.inverse(figure.rest) @ body.frames
        turns = self._start.frames[0] @ rotation.inverse(figure.rest)
        self._facing = rotation.about(UP, rotation.heading(turns[0]))
        self._floor = (self._start.positions[0, :, 2].min() - body.rest[:, 2].min()) * UP
        angles = rotation.length(rotation.to_vector(body.to_local(turns)))
        self._unposed = np.append(angles < POSED, True) * (np.mean(angles < POSED) > 0.5)
        self._unposed[[0, -1]] = self._unposed[1:-1].all()
        self._at_start: dict[tuple[frozenset[int], frozenset[int]], Array] = {}

    def reference(self, targets: Targets) -> Array:
        """(1, J + 1, 3) values of the figure's chain."""
        figure, start = self._figure, self._start
        if targets.positions.keys().isdisjoint(self._body.limbs[2:, 2].tolist()):  # Nothing stands it on a floor.
            return figure.start
        if (key := (frozenset(targets.positions), frozenset(targets.frames))) not in self._at_start:
            before = Targets({j: start.positions[:, j] for j in key[0]}, {j: start.frames[:, j] for j in key[1]})
            self._at_start[key] = self._proposal(before)
        moves = [rotation.length(at - start.positions[:, joint]).item() for joint, at in targets.positions.items()]
        taken_over = ease(np.array(max(moves, default=0.0) / (LONG_DRAG * self._size)))
        style = figure.start - self._at_start[key]
        tolerances = np.radians([INCIDENTAL.get(role.partition("_")[2] or role, 0) for role in self._body.roles]) + 1e-9
        incidental = np.append(ease(2 - rotation.length(style[0, :-1]) / tolerances), 0)
        style = style * (1 - taken_over * np.maximum(self._unposed, incidental))[:, None]
        return figure.chain.clip(np.where(self._left_alone(targets), figure.start, self._proposal(targets) + style))

    def _left_alone(self, targets: Targets) -> Array:
        """(J + 1, 1) the bones of each arm that has been posed, and has no handle or pin now."""
        body, alone = self._body, np.zeros((len(self._unposed), 1), bool)
        for side in SIDES:
            arm = [body.index(role) for role in LIMB_BONES[f"{side}_arm"] if role in body]
            alone[arm] = {*targets.positions, *targets.frames}.isdisjoint(arm) and not self._unposed[arm].all()
        return alone

    def _proposal(self, targets: Targets) -> Array:
        positions, frames = np.zeros((len(NODES), 3)), np.zeros((len(NODES), 3, 3))
        placed, turned = np.zeros((2, len(NODES)), bool)
        for node, bone in enumerate(self._bones.tolist()):
            if NODES[node] in self._body and bone in targets.positions:
                positions[node], placed[node] = (targets.positions[bone] - self._floor) @ self._facing, True
            if NODES[node] in self._body and bone in targets.frames:
                frames[node], turned[node] = self._facing.T @ targets.frames[bone] @ self._aligned[bone], True
        joints, frames = self._answer(positions / self._size, placed, frames, turned)
        return self._values(joints * self._size @ self._facing.T + self._floor, self._facing @ frames)

    def _answer(self, positions: Array, placed: Array, frames: Array, turned: Array) -> tuple[Array, Array]:
        """The mean of the network's answers to these nodes and to their mirror image, so that it favours no side."""
        positions, frames = (
            np.stack(each) for each in zip((positions, frames), _mirrored(positions, frames), strict=True)
        )
        placed, turned = (np.stack([each, each[TWINS]]) for each in (placed, turned))
        origin = posing.origin(positions, placed)
        answer = self._model.run(
            posing.encode(positions - origin, placed, rotation.to_6d(frames), turned, self._builds)
        )
        joints, frames = answer[..., :3] + origin, rotation.from_6d(answer[..., 3:].astype(float))
        other_joints, other_frames = _mirrored(joints[1], frames[1])
        return (joints[0] + other_joints) / 2, rotation.blend(frames[0], other_frames, 0.5)

    def _values(self, joints: Array, frames: Array) -> Array:
        """The body in the nodes' `frames`, with its trunk aimed at their `joints`, which are surer."""
        body, node = self._body, {role: index for index, role in enumerate(NODES)}
        given = frames @ rotation.inverse(body.frames[self._bones])
        turns = given[[node.get(role, 0) for role in body.roles]]
        for chain, below, above in ((SPINE[:-1], "hips", "chest"), (NECK, "chest", "head")):
            bones = [body.index(role) for role in chain if role in body]
            shares = np.arange(1, len(bones) + 1) / (len(bones) + 1)
            turns[bones] = rotation.blend(given[[node[below]] * len(bones)], given[node[above]], shares)
        ends = body.limbs[:, 0].reshape(2, 2)
        shoulders, pelvis = body.positions(turns, np.zeros(3))[ends].mean(1)
        wanted = joints[[[node[body.roles[bone]] for bone in pair] for pair in ends]].mean(1)
        trunk = [bone for bone, role in enumerate(body.roles) if role in ("hips", *SPINE)]
        turns[trunk] = rotation.between(shoulders - pelvis, wanted[0] - wanted[1]) @ turns[trunk]
        hips = wanted[1] - turns[0] @ body.offsets[ends[1]].mean(0)
        return self._figure.chain.values_of((turns @ self._figure.rest)[None], hips[None])


def _mirrored(positions: Array, frames: Array) -> tuple[Array, Array]:
    """The nodes' positions (K, 3) and bone-aligned frames (K, 3, 3), with left and right swapped."""
    return (positions @ MIRROR)[TWINS], (MIRROR @ frames @ np.array([mirrored_axes(role) for role in NODES]))[TWINS]
