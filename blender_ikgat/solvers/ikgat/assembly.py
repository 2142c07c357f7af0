"""From the frames of `graph.NODES` to a whole pose: spine, neck and toes are filled in, and the body is placed."""

from __future__ import annotations

import numpy as np

from ... import rotation
from ...network.graph import LOWERS, NODES, UPPERS
from ...roles import JOINT_OF, NECK, SIDES, SPINE, both
from ...rotation import Array
from ...skeleton import Body
from .performer import Performer


def _unsprung(frames: Array) -> Array:
    """With each elbow or knee that bends backwards, through noise or a tracker's bias, made straight."""
    upper, lower = frames[:, UPPERS], frames[:, LOWERS]
    forwards = rotation.dot(upper[..., 2], lower[..., 1])
    backwards = (forwards < 0) & (rotation.dot(upper[..., 1], lower[..., 1]) > 0)
    if not backwards.any():
        return frames
    frames = frames.copy()
    half = rotation.about(upper[backwards][..., 0], np.arcsin(forwards[backwards]) / 2)
    frames[:, UPPERS][backwards] = half @ upper[backwards]
    frames[:, LOWERS][backwards] = rotation.inverse(half) @ lower[backwards]
    return frames


class Assembler:
    """Made once for a performer and a body, then given any number of frames."""

    def __init__(self, performer: Performer, body: Body) -> None:
        self.body, self.scale = body, body.leg_length / performer.leg_length
        # Until it is refined below, a bone that is no node turns with the nearest node above it.
        carriers: list[int] = []
        for bone, role in enumerate(body.roles):
            carriers.append(bone if role in NODES else carriers[body.parents[bone]])
        self._nodes = np.array([NODES.index(body.roles[carrier]) for carrier in carriers])
        self._to_turn = np.ascontiguousarray(rotation.inverse(body.frames[carriers]))

        spine, neck = ([body.index(role) for role in chain if role in body] for chain in (SPINE[:-1], NECK))
        self._spine, self._between = spine, np.array(spine + neck, int)
        self._ends = np.array([body.index("chest")] * len(spine) + [body.index("head")] * len(neck), int)
        self._shares = np.array([*self._spread(spine), *self._spread(neck)])

        def column(bone: int) -> int:
            role = JOINT_OF[body.roles[bone]]
            return performer.roles.index(role) if role in performer.roles else -1

        aimed = [bone for bone in self._between if performer.own and min(column(bone), column(bone + 1)) >= 0]
        aimed = [bone for bone in aimed if rotation.length(body.offsets[bone + 1]) > 10 * performer.noise * self.scale]
        self._aimed = np.array(aimed, int)
        self._tracks = np.array([[column(bone + step) for bone in aimed] for step in (0, 1)], int)
        shoulders = [performer.roles.index(role) for role in both("shoulder") if role in performer.roles]
        self._shoulders = shoulders if len(shoulders) == len(SIDES) and spine and not set(spine) <= set(aimed) else []
        self._hip_offset = body.offsets[body.limbs[2:, 0]].mean(0)

    def _spread(self, chain: list[int]) -> Array:
        """How much of a chain's whole bend each of its bones has taken: the more, the further along its middle is."""
        lengths = rotation.length(self.body.offsets[[bone + 1 for bone in chain]]) + 1e-9
        return (np.cumsum(lengths) - lengths / 2) / lengths.sum() * 0.8 + 0.1 if chain else np.zeros(0)

    def __call__(self, frames: Array, positions: Array, centre: Array) -> tuple[Array, Array]:
        """The body's turns (T, J, 3, 3) and hips (T, 3). `centre` is the middle of the hip joints, in leg lengths."""
        centre = centre * self.body.leg_length / self.scale
        turns = _unsprung(frames)[:, self._nodes] @ self._to_turn
        if len(self._between):
            turns[:, self._between] = rotation.blend(turns[:, self._between], turns[:, self._ends], self._shares)
        if len(self._aimed):
            wanted = rotation.known(positions[:, self._tracks[1]] - positions[:, self._tracks[0]])
            turns[:, self._aimed] = rotation.aim(turns[:, self._aimed], self.body.offsets[self._aimed + 1], wanted)
        if self._shoulders:
            self._lean(turns, rotation.known(positions[:, self._shoulders].mean(1) - centre))
        return turns, centre * self.scale - rotation.rotate(turns[:, 0], self._hip_offset)

    def _lean(self, turns: Array, line: Array) -> None:
        """Swing the spine so that the line from the hip joints to the shoulders follows the performer's."""
        joints = self.body.positions(turns, np.zeros((len(turns), 3)))
        starts = joints[:, self.body.limbs[:, 0]]
        now = (starts[:, 0] + starts[:, 1] - starts[:, 2] - starts[:, 3]) / 2
        spine = joints[:, self._spine[-1] + 1] - joints[:, self._spine[0]]
        gap = rotation.reject(rotation.unit(line) * rotation.length(now)[:, None] - now, rotation.unit(now))
        # A short spine would have to fold sharply, so it takes up only part of the gap.
        reach = np.minimum(2.5 * rotation.length(spine) / (rotation.length(now) + 1e-9), 1)[:, None]
        turns[:, self._spine] = rotation.between(spine, spine + reach * gap)[:, None] @ turns[:, self._spine]
