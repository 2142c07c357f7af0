"""Taking a range of frames out of a motion, and fading a change into it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.errors import IKGATError
from ..core.filters import ease
from ..core.motion import Motion
from ..core.rotation import Array
from .puppet import channels_of


def shares(count: int, first: int, last: int, fade: int) -> tuple[int, Array]:
    """The first of `count` frames that a correction touches, and its strength on each from there, all above zero."""
    if not 0 <= first <= last < count or fade < 0:
        raise IKGATError(f"Frames {first} to {last} with a fade of {fade} do not fit a take of {count} frames.")
    frames = np.arange(max(first - fade, 0), min(last + fade + 1, count))
    rise = 1 - np.maximum(np.maximum(first - frames, frames - last), 0) / (fade + 1)
    return int(frames[0]), ease(rise)


def cut(motion: Motion, first: int, end: int) -> Motion:
    """The frames from `first` up to `end`."""
    if not 0 <= first < end <= len(motion):
        raise IKGATError(f"There is no frame {first} in a motion of {len(motion)} frames, counted from 0.")
    part = motion[first:end]
    return Motion(part.rotations, part.locations, motion.fps)


def pasted(motion: Motion, part: Motion, first: int) -> Motion:
    """`motion` with `part` in place of its frames from `first` on."""

    def merged(old: Mapping[str, Array], new: Mapping[str, Array], channel: int) -> dict[str, Array]:
        result = dict(old)
        for name, keys in new.items():
            result[name] = channels_of(motion, name)[channel].astype(float)
            result[name][first : first + len(part)] = keys
        return result

    rotations, locations = merged(motion.rotations, part.rotations, 0), merged(motion.locations, part.locations, 1)
    return replace(motion, rotations=rotations, locations=locations)
