"""From the frames of `graph.NODES` to a whole pose: spine, neck and toes are filled in, and the body is placed."""

from __future__ import annotations

import numpy as np

from ...core import rotation
from ...core.roles import JOINT_OF, NECK, SIDES, SPINE, both
from ...core.rotation import Array
from ...core.skeleton import Body
from ...ik import spine as spines
from ...network.graph import LOWERS, NODES, UPPERS
from .performer import Performer


def _unsprung(frames: Array) -> Array:
    """With each elbow or knee that bends backwards, through noise or a tracker's bias, made straight."""
    upper, lower = frames[:, UPPERS], frames[:, LOWERS]
    forwards = rotation.dot(upper[..., 2], lower[..., 1])
    if forwards.min(initial=0) >= 0:
        return frames
    backwards = (forwards < 0) & (rotation.dot(upper[..., 1], lower[..., 1]) > 0)
    frames = frames.copy()
    half = rotation.about(upper[backwards][..., 0], np.arcsin(forwards[backwards]) / 2)
    frames[:, UPPERS][backwards] = half @ upper[backwards]
    frames[:, LOWERS][backwards] = rotation.inverse(half) @ lower[backwards]
    return frames


class Assembler:
    """Made once for a performer and a body, then given any number of frames."""

    def __init__(self, performer: Performer, body: Body, measured: bool = False) -> None:
        """The knees and elbows of a `measured` performer may bend backwards."""
        self._measured = measured
        self.body, self.scale = body, body.leg_length / performer.leg_length
        # Until it is refined below, a bone that is no node turns with the nearest node above it.
        carriers: list[int] = []
        for bone, role in enumerate(body.roles):
            carriers.append(bone if role in NODES else carriers[body.parents[bone]])
        self._nodes = np.array([NODES.index(body.roles[carrier]) for carrier in carriers])
        self._to_turn = np.ascontiguousarray(rotation.inverse(body.frames[carriers]))

        spine, neck = ([body.index(role) for role in chain if role in body] for chain in (SPINE[:-1], NECK))
        self._between = np.array(spine + neck, int)
        self._ends = np.array([body.index("chest")] * len(spine) + [body.index("head")] * len(neck), int)
        self._shares = np.array([*spines.shares_of(body, spine), *spines.shares_of(body, neck)])

        def column(bone: int) -> int:
            role = JOINT_OF[body.roles[bone]]
            return performer.roles.index(role) if role in performer.roles else -1

        aimed = [bone for bone in self._between if performer.own and min(column(bone), column(bone + 1)) >= 0]
        aimed = [bone for bone in aimed if rotation.length(body.offsets[bone + 1]) > 10 * performer.noise * self.scale]
        self._aimed = np.array(aimed, int)
        self._aims = body.offsets[self._aimed + 1]
        self._tracks = np.array([[column(bone + step) for bone in aimed] for step in (0, 1)], int)
        shoulders = [performer.roles.index(role) for role in both("shoulder") if role in performer.roles]
        self._shoulders = shoulders if len(shoulders) == len(SIDES) and spine and not set(spine) <= set(aimed) else []
        self._hip_offset = body.offsets[body.limbs[2:, 0]].mean(0)

    def __call__(self, frames: Array, positions: Array, centre: Array) -> tuple[Array, Array]:
        """The body's turns (T, J, 3, 3) and hips (T, 3). `centre` is the middle of the hip joints, in leg lengths."""
        centre = centre * self.body.leg_length / self.scale
        turns = (frames if self._measured else _unsprung(frames)).take(self._nodes, 1) @ self._to_turn
        if len(self._between):
            turns[:, self._between] = rotation.blend(
                turns.take(self._between, 1), turns.take(self._ends, 1), self._shares
            )
        if len(self._aimed):
            wanted = rotation.known(positions.take(self._tracks[1], 1) - positions.take(self._tracks[0], 1))
            turns[:, self._aimed] = rotation.aim(turns.take(self._aimed, 1), self._aims, wanted)
        if self._shoulders:
            spines.lean(self.body, turns, rotation.known(positions[:, self._shoulders].mean(1) - centre))
        return turns, centre * self.scale - rotation.rotate(turns[:, 0], self._hip_offset)
