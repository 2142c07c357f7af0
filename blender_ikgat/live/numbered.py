"""VRChat's trackers have numbers and no roles. With no calibration, each gets its role from where it is worn."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Points
from ..core.roles import opposite
from ..core.skeleton import LEFT, UP

_NUMBERED: Final = re.compile(r"tracker[1-8]")
_LEFT_PLACES: Final = [("left_ankle", 0.06, 0.06), ("left_knee", 0.06, 0.33), ("left_elbow", 0.15, 0.7)]
PLACES: Final = [
    ("pelvis", 0.0, 0.61),
    ("chest", 0.0, 0.82),
    *((role, left, up) for role, left, up in (*_LEFT_PLACES, ("left_elbow", 0.28, 0.9))),
    *((opposite(role), -left, up) for role, left, up in (*_LEFT_PLACES, ("left_elbow", 0.28, 0.9))),
]
"""Where each role is worn by a user who stands with arms down or out: to the left and up, in head heights."""
FURTHEST: Final = 0.2
"""Greatest distance of a tracker from the place of its role, in head heights."""
USUAL_HEAD_HEIGHT: Final = 1.55
"""Metres, for a sender that does not give the height of the head."""


class Wearer:
    """The roles of numbered trackers, found from one frame in which the user stands."""

    def __init__(self, points: Points) -> None:
        at = dict(zip(points.names, points.positions[-1], strict=True))
        worn = [name for name in points.turns if _NUMBERED.fullmatch(name) and np.isfinite(at[name]).all()]
        self.names = frozenset(points.names)
        self._roles: dict[str, str] = {}
        if not worn:
            return
        self._height = float(at["head"][2]) if at.get("head", UP * 0)[2] > 0.5 else USUAL_HEAD_HEIGHT
        left = rotation.unit(sum(points.turns[name][-1] @ LEFT for name in worn) * np.array([1, 1, 0]))
        middle = np.mean([at[name] for name in worn], 0)
        distances = sorted(
            (np.hypot((at[name] - middle) @ left / self._height - across, at[name][2] / self._height - up), role, name)
            for name in worn
            for role, across, up in PLACES
        )
        for distance, role, name in distances:
            if distance < FURTHEST and name not in self._roles and role not in self._roles.values():
                self._roles[name] = role

    def named(self, points: Points) -> Points:
        """By role. A head that is not sent, or sent with no orientation, follows the trunk."""
        if not self._roles:
            return points
        names = tuple(self._roles.get(name, name) for name in points.names)
        turns = {self._roles.get(name, name): turn for name, turn in points.turns.items()}
        positions, trunk = points.positions, next((place for place in PLACES[1::-1] if place[0] in turns), None)
        if trunk and "head" not in names:
            above = turns[trunk[0]] @ (UP * self._height * (1 - trunk[2]))
            positions = np.concatenate([positions, (positions[:, names.index(trunk[0])] + above)[:, None]], 1)
            names = (*names, "head")
        if trunk:
            own = turns.get("head", np.nan)
            turns["head"] = np.where(np.isnan(own), turns[trunk[0]], own)
        return replace(points, names=names, positions=positions, turns=turns)
