"""How a person would stand to put the handles where they are: the reference that the solver stays near."""

from __future__ import annotations

import numpy as np

from .. import network
from ..core import rotation
from ..core.filters import ease
from ..core.roles import NECK, SPINE
from ..core.rotation import Array
from ..core.skeleton import UP
from ..network import posing
from ..network.posing import NODES
from .goals import Targets
from .humanoid import Figure

LONG_DRAG = 0.25
"""In head heights. Over this distance, bones that nobody has posed go over from the rig's rest pose to the prior's."""
POSED = np.radians(3)
"""A bone that is turned further than this from rest has been posed."""


class Prior:
    """Adds the change in the network's proposal since the starting pose, so that grabbing a handle moves nothing."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._body, self._model = (
            figure,
            figure.binding.body,
            network.load(None, "posing", posing.VERSION),
        )
        body, self._start = self._body, figure.chain.place(figure.start)
        self._bones, self._size, self._build = posing.bones(body), posing.size(body), posing.build(body)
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
        style = (figure.start - self._at_start[key]) * (1 - taken_over * self._unposed)[:, None]
        return figure.chain.clip(self._proposal(targets) + style)

    def _proposal(self, targets: Targets) -> Array:
        positions, frames = np.zeros((1, len(NODES), 3)), np.zeros((1, len(NODES), 6))
        placed, turned = np.zeros((2, 1, len(NODES)), bool)
        for node, bone in enumerate(self._bones.tolist()):
            if NODES[node] in self._body and bone in targets.positions:
                positions[:, node], placed[:, node] = (
                    (targets.positions[bone] - self._floor) @ self._facing / self._size,
                    True,
                )
            if NODES[node] in self._body and bone in targets.frames:
                frames[:, node], turned[:, node] = (
                    rotation.to_6d(self._facing.T @ targets.frames[bone] @ self._aligned[bone]),
                    True,
                )
        origin = posing.origin(positions, placed)
        answer = self._model.run(posing.encode(positions - origin, placed, frames, turned, self._build))[0].astype(
            float
        )
        joints = (answer[:, :3] + origin[0]) * self._size @ self._facing.T + self._floor
        return self._values(joints, self._facing @ rotation.from_6d(answer[:, 3:]))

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
