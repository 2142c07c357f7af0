"""What a baked action says of itself, in a custom property, so that it goes along when the action is copied."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any, Final

import numpy as np

from .. import compat
from ..clock import Clock

KEY: Final = "ikgat_bake"
SUPERSEDED: Final = "ikgat_superseded"


@dataclass(frozen=True)
class Stamp:
    title: str
    """Of its take."""
    rate: float
    """The frames a second at which it was keyed, or 0 where that is not known."""
    first: float
    last: float
    """The frames of the baked keys."""
    loop: bool = False
    origin: float = 1.0
    pace: float = 30.0
    """The frame of the source's second 0, and the frames that one of its seconds takes."""
    named: str = ""
    """The name that the bake gave to the action."""


def of(action: Any) -> Stamp | None:
    """None for an action that no bake made."""
    return Stamp(**action[KEY].to_dict()) if action and KEY in action else None


def put(action: Any, stamp: Stamp) -> None:
    action[KEY] = asdict(stamp)


def name(action: Any, title: str) -> None:
    """Name a baked action after its take."""
    action.name = action[KEY]["title"] = title
    action[KEY]["named"] = action.name


def is_renamed(action: Any) -> bool:
    """Whether the user has named it. The number that Blender adds to a copy's name does not count."""
    return (
        KEY not in action or len({re.sub(r"\.\d{3,}$", "", each) for each in (action.name, action[KEY]["named"])}) > 1
    )


def supersede(action: Any) -> None:
    """A later bake of its take has taken its place."""
    action[SUPERSEDED] = action.name


def is_superseded(action: Any) -> bool:
    """By renaming it, the user has made it their own."""
    return action.get(SUPERSEDED) == action.name


def slide(action: Any) -> float:
    """The frames by which the user has moved all of its keys."""
    ranges = [curve.range()[:] for curve in compat.own_curves(action) if len(curve.keyframe_points) > 1]
    if (stamp := of(action)) is None or not ranges:
        return 0.0
    start, end = np.median(ranges, 0) - (stamp.first, stamp.last)
    return round(float(start), 2) if abs(start - end) < 0.02 and abs(start) > 0.1 else 0.0


def clock(action: Any) -> Clock:
    """Between a baked action's frames and the seconds of its take."""
    return Clock(action[KEY]["origin"] + slide(action), action[KEY]["pace"])
