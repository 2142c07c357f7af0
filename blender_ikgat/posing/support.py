"""What the floor asks of a pose: nothing sinks in, the weight is over the feet, and heels rise if they must."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core import rotation
from ..core.filters import ease
from ..core.roles import JOINT_OF, both
from ..core.rotation import Array
from ..core.skeleton import LEFT, UP
from ..grounding.mass import SHARES
from ..ik.chain import Placed
from .goals import Targets
from .humanoid import Figure

# Lengths are in leg lengths.
HAND = 0.22
"""Distance from the wrist to the fingertips."""
FLESH = 0.02
"""Least height of a joint above the floor."""
FOOTHOLD = 0.05
"""Greatest distance of the centre of mass from the line between the feet."""
MID_FOOT = 0.06
"""Distance of that line ahead of the ankles."""
TIPTOE = np.radians(45)
"""Greatest rotation of a foot about its ball."""
NOTICED = 1e-3
"""Least depth or miss, in metres, that is mended."""


class Support:
    """It asks for no more than the starting pose has, so that grabbing a handle moves nothing."""

    def __init__(self, figure: Figure) -> None:
        body = self._body = figure.binding.body
        self._figure, self._leg, self._start = figure, body.leg_length, figure.chain.place(figure.start)
        self._hands, self._feet = body.limbs[:2, 2].tolist(), body.limbs[2:, 2].tolist()
        self._toes = [body.index(toe) for toe in both("toe") if toe in body]
        self._masses = np.array([SHARES.get(JOINT_OF[role].partition("_")[2], 0.0) for role in body.roles])
        self._ends = [*self._hands, *(self._feet if len(self._toes) == 2 else ())]
        tips = np.vstack([body.frames[self._hands, :, 1] * HAND * self._leg, body.offsets[self._toes]])[
            : len(self._ends)
        ]
        self._tips_at_rest = rotation.rotate(rotation.inverse(figure.rest[self._ends]), tips)
        self._forwards = rotation.rotate(rotation.inverse(figure.rest[self._feet]), body.frames[self._feet, :, 1])
        floor = figure.binding.stance.floor
        self._lowest = np.minimum(
            floor + np.minimum(body.rest[:, 2], FLESH * self._leg), self._start.positions[0, :, 2]
        )
        self._lowest_tips = np.minimum(floor + FLESH * self._leg, self._tips(self._start)[:, 2])

    def asks(self, placed: Placed, targets: Targets, reference: Array) -> tuple[Targets, Array] | None:
        """The targets and the reference that mend the pose `placed`, or None if it is sound."""
        mended, shift = self._on_tiptoe(placed, self._above_floor(placed, targets)), self._rebalance(placed, targets)
        if mended is targets and not shift.any():
            return None
        reference = reference.copy()
        reference[:, -1] += shift
        return mended, reference

    def _tips(self, placed: Placed) -> Array:
        return placed.positions[0, self._ends] + rotation.rotate(placed.frames[0, self._ends], self._tips_at_rest)

    def _above_floor(self, placed: Placed, targets: Targets) -> Targets:
        at, positions, frames = placed.positions[0], {}, {}
        for joint in np.flatnonzero(at[:, 2] < self._lowest - NOTICED).tolist():
            if joint not in targets.positions and joint not in self._toes:
                positions[joint] = np.array([[*at[joint, :2], self._lowest[joint]]])
        for end, tip, lowest in zip(self._ends, self._tips(placed), self._lowest_tips, strict=True):
            if tip[2] < lowest - NOTICED and end not in targets.frames:
                along = tip - at[end]
                rise = np.clip((lowest - max(at[end, 2], self._lowest[end])) / rotation.length(along), -1, 0.5)
                raised = rotation.unit(along * (1, 1, 0) + 1e-6 * LEFT) * np.sqrt(1 - rise**2) + rise * UP
                frames[end] = rotation.between(along, raised) @ placed.frames[:, end]
        if not positions and not frames:
            return targets
        return Targets(
            {**targets.positions, **positions}, {**targets.frames, **frames}, targets.moved.union(positions, frames)
        )

    def _on_tiptoe(self, placed: Placed, targets: Targets) -> Targets:
        """Pinned feet roll onto their balls for a handle that is too high, or for hips that are too low."""
        short = [(targets.positions[j] - placed.positions[:, j])[0] for j in targets.moved & targets.positions.keys()]
        upright = [abs(miss[2]) * (miss[2] ** 2 / (miss @ miss + 1e-12)) ** 4 for miss in short]
        pinned = {*self._feet} <= targets.frames.keys() - targets.moved and targets.frames.keys().isdisjoint(self._toes)
        if len(self._toes) < 2 or not pinned or (rise := max(upright, default=0.0)) < NOTICED:
            return targets
        positions, frames = dict(targets.positions), dict(targets.frames)
        for foot, toe in zip(self._feet, self._toes, strict=True):
            ball = self._start.positions[0, toe]
            lever = self._start.positions[0, foot] - ball
            roll = rotation.about(
                rotation.unit(rotation.cross(lever, UP)), min(1.5 * (rise - NOTICED) / rotation.length(lever), TIPTOE)
            )
            positions[foot], frames[foot] = (ball + roll @ lever)[None], roll @ frames[foot]
            frames[toe] = self._start.frames[:, toe]
        return replace(targets, positions=positions, frames=frames)

    def _rebalance(self, placed: Placed, targets: Targets) -> Array:
        """(3,) how far the hips are to move. One who sits, or leans on a pinned hand, needs no balance."""
        pins = targets.positions.keys() - targets.moved
        if 0 in targets.positions or pins - {*self._feet, *self._toes} or not {*self._feet} <= targets.positions.keys():
            return np.zeros(3)
        overhang = self._overhang(placed)
        moved = max(
            rotation.length(at - self._start.positions[:, joint]).item() for joint, at in targets.positions.items()
        )
        at_start = rotation.length(self._overhang(self._start)) * ease(np.array(1 - moved / self._leg))
        allowed = max(FOOTHOLD * self._leg, float(at_start))
        return -1.5 * rotation.unit(overhang) * max(float(rotation.length(overhang)) - allowed, 0)

    def _overhang(self, placed: Placed) -> Array:
        """From the line between the feet to the centre of mass, along the floor."""
        at = placed.positions[0]
        feet = at[self._feet] + MID_FOOT * self._leg * rotation.rotate(placed.frames[0, self._feet], self._forwards)
        (left, right), centre = feet * (1, 1, 0), self._masses @ at * (1, 1, 0)
        along = np.clip((centre - left) @ (right - left) / ((right - left) @ (right - left) + 1e-9), 0, 1)
        return centre - left - along * (right - left)
