"""A user's measurements, and how each tracker sits on them, as a file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core import rotation
from ...core.errors import IKGATError
from ...core.roles import opposite
from ...core.rotation import Array
from ...formats.stored import Format
from .tracking import ESSENTIAL, TRACKERS

FORMAT = Format("ikgat vr calibration", 1, "VR calibration")
FITS = {
    "height": "The avatar's head is where the user's is",
    "arm_span": "The avatar's arms are straight when the user's are",
}
_MEASURES = ("height", "arm_span", "leg_length")


@dataclass(frozen=True)
class Mount:
    """How one tracker is worn."""

    name: str
    """The tracker's name in its source."""
    offset: Array
    """(3,) metres from the tracker to its joint, along the tracker's own axes."""
    turn: Array
    """(3, 3) the tracker's orientation in a T pose that faces -Y."""
    joint: Array
    """(3,) where its joint is in that pose, from the floor under the head."""


@dataclass(frozen=True)
class Calibration:
    height: float
    arm_span: float
    """From fingertip to fingertip."""
    leg_length: float
    """From hip to ankle."""
    mounts: Mapping[str, Mount]
    """By role in `TRACKERS`."""
    fit: str = "height"
    """Which of `FITS` scales the user to the avatar."""
    mirrored: bool = False
    """Whether it was measured on a mirrored source, in which each tracker drives the other side."""

    @property
    def point_map(self) -> dict[str, str]:
        return {opposite(role) if self.mirrored else role: mount.name for role, mount in self.mounts.items()}

    def __str__(self) -> str:
        measures = ", ".join(f"{name.replace('_', ' ')} {getattr(self, name):.2f} m" for name in _MEASURES)
        return f"{len(self.mounts)} trackers, {measures}"

    def save(self, path: str | Path) -> None:
        trackers = {
            role: {
                "name": mount.name,
                "offset": mount.offset.round(5).tolist(),
                "turn": rotation.to_quaternion(mount.turn).round(7).tolist(),
                "joint": mount.joint.round(5).tolist(),
            }
            for role, mount in self.mounts.items()
        }
        measures = {name: round(getattr(self, name), 5) for name in _MEASURES}
        FORMAT.save(path, {"fit": self.fit, "mirrored": self.mirrored, **measures, "trackers": trackers})

    @classmethod
    def load(cls, path: str | Path) -> Calibration:
        saved = FORMAT.load(path)
        try:
            return _parsed(saved)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise IKGATError(f"The calibration {Path(path).name} is damaged. Calibrate again.") from error


def _parsed(saved: dict[str, Any]) -> Calibration:
    def numbers(values: Any, count: int) -> Array:
        array = np.array(values, float).reshape(count)
        if not (np.abs(array) < 4).all() or (count == 4 and rotation.length(array) < 0.5):
            raise ValueError("out of range")
        return array

    mounts = {
        role: Mount(
            str(entry["name"]),
            numbers(entry["offset"], 3),
            rotation.from_quaternion(numbers(entry["turn"], 4)),
            numbers(entry["joint"], 3),
        )
        for role, entry in saved["trackers"].items()
    }
    height, arm_span, leg_length = numbers([saved[name] for name in _MEASURES], 3).tolist()
    heights = [mounts[role].joint[2] for role in ESSENTIAL]
    span = mounts["left_wrist"].joint[0] - mounts["right_wrist"].joint[0]
    if not set(mounts) <= set(TRACKERS) or saved["fit"] not in FITS or min(height, leg_length, span, *heights) < 0.2:
        raise ValueError("no body")
    return Calibration(height, arm_span, leg_length, mounts, saved["fit"], bool(saved["mirrored"]))
