"""An animator's fixes to a take, as values that every bake replays."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from .errors import IKGATError
from .filters import ease
from .roles import BODY_TREE, LIMBS, NECK, SIDES, SPINE, both
from .rotation import Array

KINDS: Final = {
    "move": "Move or rotate one joint, and the body follows",
    "interpolate": "Replace a limb's motion by a curve from before the range to after it",
    "smooth": "Smooth a limb's motion",
    "reject": "Ignore the source in these frames, and bridge them",
}
LIMB_BONES: Final = {
    **{f"{side}_arm": (f"{side}_clavicle", *limb) for side, limb in zip(SIDES, LIMBS[:2], strict=True)},
    **{f"{side}_leg": (*limb, f"{side}_toe") for side, limb in zip(SIDES, LIMBS[2:], strict=True)},
    "head": (*NECK, "head"),
    "trunk": ("hips", *SPINE),
}


@dataclass(frozen=True)
class Correction:
    kind: str
    """One of `KINDS`."""
    start: float
    """Seconds on the source's clock, as `end` is. It has its whole effect from the one to the other."""
    end: float
    role: str = "hips"
    """The bone to move. To interpolate or smooth, one of `LIMB_BONES` or any bone of it."""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Metres along the world's axes."""
    turn: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """XYZ Euler degrees about the world's axes."""
    fade: float = 1 / 3
    """Seconds over which a move or a smoothing fades in, and out again."""
    weight: float = 1.0
    stay: bool = False
    """Whether the joint holds still where it was put, in place of keeping its path at an offset."""
    pins: tuple[str, ...] = both("foot")
    """The bones that keep their own paths meanwhile."""
    at: float | None = None
    """The moment at which the joint was moved. The middle of the range if None."""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise IKGATError(f"{self.kind!r} is no kind of correction: choose from {', '.join(KINDS)}")
        known = [*BODY_TREE, *(LIMB_BONES if self.kind != "move" else ())]
        if unknown := [role for role in (self.role, *self.pins) if role not in known]:
            raise IKGATError(f"{unknown[0]!r} is no role to correct: choose from {', '.join(known)}")
        numbers = (self.start, self.end, self.fade, self.weight, *self.offset, *self.turn)
        if len(numbers) != 10 or not all(map(math.isfinite, numbers)) or self.end < self.start or self.fade < 0:
            raise IKGATError("A correction needs a start, an end no earlier, and three numbers for offset and turn.")

    @property
    def bones(self) -> tuple[str, ...]:
        return LIMB_BONES.get(self.role) or next(bones for bones in LIMB_BONES.values() if self.role in bones)

    def within(self, times: Array, fps: float) -> Array:
        """(T,) the frames at `times` that are in its range."""
        return (times > self.start - 0.5 / fps) & (times < self.end + 0.5 / fps)

    def shares(self, times: Array, fps: float) -> Array:
        """(T,) how much of it each frame gets."""
        return self.weight * self.fades(times, fps)

    def fades(self, times: Array, fps: float) -> Array:
        """(T,) the same before its weight: 1 on the frames in its range, and easing to 0 on either side."""
        outside = np.maximum(self.start - times, times - self.end) * fps
        return ease(1 - outside.round() / (round(self.fade * fps) + 1))
