"""What tells a good bake from a bad one, measured on the keys as they play."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters, rotation, wording
from ..core.motion import Note, Pose
from ..core.performance import Performance
from ..core.roles import both
from ..core.rotation import Array
from ..ik.draft import Draft
from .feet.foot import Foot
from .skin import sampling
from .skin.outlines import REGIONS, Heights
from .skin.shape import Shape
from .skin.support import RESTING, Support

DOUBTFUL: Final = np.radians(35)
"""A limb that is probably further than this from the truth is marked."""
SHORTEST_DOUBT: Final = 0.15
"""Seconds. Anything shorter is not worth a marker."""
FLIP: Final = np.radians(1500)
"""Radians a second by which a bone must outrun its speed just before and after, to have flipped."""
BLOCK: Final = 8192
"""The number of frames that are measured at once."""


@dataclass(frozen=True)
class Quality:
    doubt: Mapping[str, Array]
    """(T,) for each of `LIMB_NAMES`: the expected error of its rotations in degrees, twist included."""
    slide: float
    """Centimetres a second that planted feet, hands and knees move."""
    penetration: float
    """Centimetres by which any part of the body sinks into the floor, at the deepest."""
    flips: int
    """The frames in which a bone snaps round."""
    notes: tuple[Note, ...]
    """A warning for each limb in doubt."""
    judged: Mapping[str, float]
    """The mean of `doubt` for each limb that the source shows, over the frames in which it does."""

    def __str__(self) -> str:
        figures = [f"slide {self.slide:.1f} cm/s", f"{self.penetration:.1f} cm into the floor"]
        if self.judged:
            worst = max(self.judged, key=self.judged.__getitem__)
            figures.insert(0, f"estimated limb error {np.mean([*self.judged.values()]):.1f}°")
            figures[0] += f" ({worst.replace('_', ' ')} {self.judged[worst]:.1f}°)"
        return ", ".join([*figures, f"{self.flips} flip{'s' * (self.flips != 1)}"])


def measure(performance: Performance, played: Pose, in_place: bool = False, shape: Shape | None = None) -> Quality:
    """Of keys that play as `played`, on a skin of this `shape`. A take that is `in_place` is meant to slide."""
    speeds, deepest, legs = [np.zeros(0)], 0.0, bool(performance.seen.keys() & both("leg"))
    for first in range(0, len(played), BLOCK):
        frames = slice(max(first - 1, 0), first + BLOCK)
        support = Support.of(performance.pose[frames], played.body.leg_length, legs)
        speeds += _slides(played[frames], support)
        deepest = max(deepest, _depth(Draft(played[frames]), support, shape))
    every, flips = np.concatenate(speeds), _flips(played)
    slide = 100 * float(every.mean()) if len(every) and not in_place else 0.0
    degrees = {limb: np.degrees(doubt) for limb, doubt in performance.doubt.items()}
    shown = {limb: doubt[performance.seen[limb]] for limb, doubt in degrees.items() if limb in performance.seen}
    judged = {limb: float(doubt.mean()) for limb, doubt in shown.items() if len(doubt)}
    return Quality(degrees, slide, 100 * deepest, flips, tuple(_doubt_notes(performance)), judged)


def _doubt_notes(performance: Performance) -> Iterator[Note]:
    landmarks = performance.landmarks
    for limb, doubt in performance.doubt.items():
        flags = doubt > DOUBTFUL
        flags &= ~filters.brief(flags, SHORTEST_DOUBT * landmarks.fps)
        if flags.any() and limb in performance.seen:
            text = f"{limb.replace('_', ' ').capitalize()}: unsure in {wording.frames(flags)}."
            yield Note("warning", text, wording.spans(landmarks, flags), "doubt", f"{limb.replace('_', ' ')} unsure")


def _slides(played: Pose, support: Support) -> Iterator[Array]:
    """The speed over the floor of each foot, hand and knee, in the frames in which it is planted."""
    draft = Draft(played)

    def speeds(track: Array, planted: Array) -> Array:
        return rotation.length(np.diff(track[:, :2], axis=0))[planted[1:] & planted[:-1]] * played.fps

    for foot in Foot.both(played.body):
        if (planted := played.contacts.get(foot.role)) is not None:
            ankle = draft.position(foot.joint)
            yield np.minimum(*(speeds(ankle + draft.carried(foot.joint, at), planted) for at in (foot.heel, foot.ball)))
    for region, planted in support.planted.items():
        if planted.any():
            yield speeds(draft.position(played.body.index(RESTING[region][0][0])), planted)


def _depth(draft: Draft, support: Support, shape: Shape | None) -> float:
    """The skin's, or else that of the joints, the fingertips and the soles."""
    body, heights = draft.body, Heights(draft, shape.outlines if shape else {}, support.ground)
    if shape:
        return float(heights.depth(*REGIONS).max())
    ends = sampling.tips(body) - body.rest
    lowest = [
        foot.clearance(draft.position(foot.joint), draft[foot.joint]) - support.ground for foot in Foot.both(body)
    ]
    lowest += [heights.joints[hand] + draft[hand][:, 2] @ ends[hand] for hand in body.limbs[:2, 2]]
    above_feet = [not role.endswith(("foot", "toe")) for role in body.roles]
    return max(-float(min(np.min(lowest), heights.joints[above_feet].min())), 0.0)


def _flips(played: Pose) -> int:
    flipped = np.zeros(len(played) - 1, bool)
    for turns in played.turns.swapaxes(0, 1):
        traces = np.einsum("tab,tab->t", turns[1:], turns[:-1])
        speeds = np.pad(np.arccos(np.clip((traces - 1) / 2, -1, 1)) * played.fps, 2)
        flipped |= speeds[2:-2] - np.maximum(speeds[:-4], speeds[4:]) > FLIP
    return int(flipped.sum())
