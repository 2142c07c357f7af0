"""Finding the cycle of a take that makes the best loop."""

from __future__ import annotations

from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.rotation import Array
from . import root_motion, seams

SHORTEST, LONGEST = 0.7, 3.0
"""Of a cycle, in seconds."""
# Lengths are in leg lengths.
SEAM_COST: Final = 0.02
"""Added to the gap at every seam, so that of two cycles that close well the livelier or longer wins."""
TURN_COST: Final = 0.3
"""Added to the gap for each radian by which the performer turns during the cycle."""
STILL: Final = 0.045
"""Greatest standard deviation of any joint's position over `SHORTEST` seconds of standing still."""
STRIDE: Final = 0.5
"""Least travel of a cycle that walks or runs."""
REPEAT: Final = 0.5
"""Greatest distance between two frames that count as a repeat, as a share of the cycle's own spread."""
IDLE_SHARE: Final = 0.25
"""Least share of its frames in which an idle stands still."""
IDLE_RATIO: Final = 4.0
"""Least ratio of an idle's longest standing still to the time for which it repeats a movement."""
LEVEL_ARMS: Final = 0.4
"""Greatest sine of the arms' slope in a T pose."""


def best(pose: Pose) -> tuple[int, int]:
    """The first frame and the length of a movement that repeats, or else of the longest standing still."""
    features, heading = seams.features(pose), root_motion.steadied(pose).heading
    first, length = _search(features, heading, pose.fps, lively=True)
    still = _still(pose)
    starts, ends = filters.runs(still & ~_t_pose(pose))
    if not len(starts) or still.mean() < IDLE_SHARE:
        return first, length
    start, end = starts[(ends - starts).argmax()], ends[(ends - starts).argmax()]
    if (
        end - start <= SHORTEST * pose.fps
        or IDLE_RATIO * _repeating(pose, features, still, first, length) > end - start
    ):
        return first, length
    first, length = _search(features[start:end], heading[start:end], pose.fps, lively=False)
    return int(start) + first, length


def _search(features: Array, heading: Array, fps: float, lively: bool) -> tuple[int, int]:
    """The cycle with the least gap at its seam: for its spread if it is to be `lively`, and else for its length."""
    found = (np.inf, 0, len(features) - 1)
    totals, squares = (np.cumsum(np.pad(each, ((1, 0), (0, 0))), axis=0) for each in (features, features**2))
    squares = squares.sum(1)
    for length in range(int(np.ceil(SHORTEST * fps)), min(int(LONGEST * fps), len(features) - 1) + 1):
        sums = totals[length:-1] - totals[: -length - 1]
        variance = (squares[length:-1] - squares[: -length - 1]) / length - rotation.dot(sums, sums) / length**2
        gaps = rotation.length(features[length:] - features[:-length]) + SEAM_COST
        gaps += TURN_COST * np.abs(heading[length:] - heading[:-length])
        costs = gaps / (np.sqrt(np.maximum(variance, 1e-8)) if lively else length)
        found = min(found, (float(costs.min()), int(costs.argmin()), length))
    return found[1:]


def _still(pose: Pose) -> Array:
    """(T,) the frames that lie in a window of `SHORTEST` seconds in which no joint moves far."""
    at, width = seams.joints(pose).astype(float), int(np.ceil(SHORTEST * pose.fps)) + 1
    totals = [np.cumsum(np.concatenate([0 * at[:1], each]), axis=0) for each in (at, at**2)]
    mean, square = ((each[width:] - each[:-width]) / width for each in totals)
    starts = np.flatnonzero((square - mean**2).sum(2).max(1) < STILL**2)
    return filters.covered(starts, starts + width, len(pose))


def _t_pose(pose: Pose) -> Array:
    """(T,) whether both arms are held out to the sides, as for a calibration."""
    at, (shoulders, _, wrists) = pose.positions(), pose.body.limbs[:2].T
    arms = rotation.unit(at[:, wrists] - at[:, shoulders])
    return (np.abs(arms[..., 2]) < LEVEL_ARMS).all(1) & (rotation.dot(arms[:, 0], arms[:, 1]) < -0.5)


def _repeating(pose: Pose, features: Array, still: Array, first: int, length: int) -> int:
    """For how many frames the take moves with a cycle's period, or a part of it. Zero for a gesture made once."""
    near = REPEAT * np.sqrt(features[first : first + length].var(0).sum())

    def repeats(period: int) -> int:
        """Moving frames that come back after the period, and are elsewhere halfway."""
        now, halfway = features[:-period], features[period // 2 :][: len(features) - period]
        again = (rotation.length(features[period:] - now) < near) & (rotation.length(halfway - now) > near)
        return int((again & ~still[period:] & ~still[:-period]).sum())

    most = max(repeats(max(round(length / parts), 1)) for parts in (1, 2, 3))
    travels = rotation.length((pose.hips[first + length] - pose.hips[first])[:2]) > STRIDE * pose.body.leg_length
    return most + length if travels or most > SHORTEST * pose.fps else 0
