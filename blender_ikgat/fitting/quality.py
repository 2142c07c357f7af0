"""What tells a good bake from a bad one, measured on the keys as they play."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..core import filters, rotation, wording
from ..core.motion import Note, Pose
from ..core.performance import Performance
from ..core.rotation import Array
from ..ik.draft import Draft
from .feet.foot import LEDGE, Foot

DOUBTFUL: Final = np.radians(35)
"""A limb that is probably further than this from the truth is marked."""
SHORTEST_DOUBT: Final = 0.15
"""Seconds. Anything shorter is not worth a marker."""
FLIP: Final = np.radians(1500)
"""Radians a second by which a bone must outrun its speed just before and after, to have flipped."""


@dataclass(frozen=True)
class Quality:
    doubt: Mapping[str, Array]
    """(T,) for each of `LIMB_NAMES`: the degrees by which it is probably wrong, going by its points."""
    slide: float
    """Centimetres a second that planted feet move."""
    penetration: float
    """Centimetres by which a foot sinks into the floor, at the deepest."""
    flips: int
    """The frames in which a bone snaps round."""
    notes: tuple[Note, ...]
    """A warning for each limb in doubt."""

    def __str__(self) -> str:
        worst = max(self.doubt, key=lambda limb: float(self.doubt[limb].mean()))
        return (
            f"limbs good to {np.mean([*self.doubt.values()]):.1f}° ({worst.replace('_', ' ')} "
            f"{self.doubt[worst].mean():.1f}°), slide {self.slide:.1f} cm/s, {self.penetration:.1f} cm into the floor, "
            f"{self.flips} flip{'s' * (self.flips != 1)}"
        )


def measure(performance: Performance, played: Pose, in_place: bool = False) -> Quality:
    """Of keys that play as `played`. The feet of a take that is `in_place` are meant to slide."""
    slide, penetration = _feet(played)
    notes = tuple(_doubt_notes(performance))
    degrees = {limb: np.degrees(doubt) for limb, doubt in performance.doubt.items()}
    return Quality(degrees, 0.0 if in_place else slide, penetration, _flips(played), notes)


def _doubt_notes(performance: Performance) -> Iterator[Note]:
    landmarks = performance.landmarks
    for limb, doubt in performance.doubt.items():
        flags = doubt > DOUBTFUL
        flags &= ~filters.brief(flags, SHORTEST_DOUBT * landmarks.fps)
        if flags.any() and limb in performance.seen:
            text = f"{limb.replace('_', ' ').capitalize()}: unsure in {wording.frames(flags)}."
            yield Note("warning", text, wording.spans(landmarks, flags), "doubt", f"{limb.replace('_', ' ')} unsure")


def _feet(played: Pose) -> tuple[float, float]:
    draft, speeds, deepest = Draft(played), [np.zeros(0)], 0.0
    for foot in Foot.both(played.body):
        ankle, turns = draft.position(foot.joint), draft[foot.joint]
        depth = -foot.clearance(ankle, turns)
        deepest = max(deepest, float(depth[depth < 3 * LEDGE * played.body.leg_length].max(initial=0)))
        if (planted := played.contacts.get(foot.role)) is not None:
            steps = [rotation.length(np.diff(ankle + turns @ at, axis=0)[:, :2]) for at in (foot.heel, foot.ball)]
            speeds.append(np.minimum(*steps)[planted[1:] & planted[:-1]] * played.fps)
    every = np.concatenate(speeds)
    return 100 * float(every.mean()) if len(every) else 0.0, 100 * deepest


def _flips(played: Pose) -> int:
    traces = np.einsum("tjab,tjab->tj", played.turns[1:], played.turns[:-1])
    speeds = np.pad(np.arccos(np.clip((traces - 1) / 2, -1, 1)) * played.fps, ((2, 2), (0, 0)))
    return int((speeds[2:-2] - np.maximum(speeds[:-4], speeds[4:]) > FLIP).any(1).sum())
