"""A BVH file as a rig with its motion, or as an animated skeleton."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile
from pathlib import Path

import numpy as np

from ...core import rotation
from ...core.errors import RigError, SourceError
from ...core.motion import Motion, Points
from ...core.rotation import Array
from ...core.skeleton import Rig
from .. import clock, size_limits, source, validation
from . import hierarchy
from .hierarchy import POSITIONS, ROTATIONS, BvhRig, Joint

CHUNK = 4096


@dataclass(frozen=True)
class _Clip:
    joints: list[Joint]
    values: Array
    """(T, C) the channels."""
    fps: float
    claimed: int
    """The number of frames, by the header."""

    def transforms(self, frames: slice) -> Iterator[tuple[Array, Array]]:
        """Each joint's rotation (T, 3, 3) and position (T, 3) in its parent's space."""
        values = self.values[frames]
        starts = accumulate((len(joint.channels) for joint in self.joints), initial=0)
        for joint, start in zip(self.joints, starts, strict=False):
            angles, position = np.zeros((len(values), 3)), np.tile(joint.offset, (len(values), 1))
            for column, channel in enumerate(joint.channels, start):
                if channel in POSITIONS + ROTATIONS:
                    (position if channel in POSITIONS else angles)[:, "XYZ".index(channel[0])] = values[:, column]
            yield rotation.from_euler(np.radians(angles), joint.order), position

    def matrices(self, frames: slice) -> Array:
        """(T, B, 4, 4) the same as matrices."""
        local = np.tile(np.eye(4), (len(self.values[frames]), len(self.joints), 1, 1))
        for joint, (turn, position) in enumerate(self.transforms(frames)):
            local[:, joint, :3, :3], local[:, joint, :3, 3] = turn, position
        return local

    def rig(self) -> BvhRig:
        names = validation.distinct([joint.name for joint in self.joints])
        return hierarchy.rig_of(self.joints, names, self.matrices(slice(1))[0] if len(self.values) else None)


def read(path: str | Path) -> tuple[Rig, Motion]:
    """The rig and motion in a .bvh or .bvh.xz file. An End Site is a bone named "<parent>_End"."""
    with source.reading(Path(path), RigError):
        clip = _parse(Path(path))
    rig, rotations, locations = clip.rig(), {}, {}
    bones = zip(rig.names, clip.joints, rig.stance, clip.transforms(slice(None)), strict=True)
    for name, joint, stance, (turn, position) in bones:
        if not joint.end_site:
            rotations[name] = rotation.continuous(rotation.to_quaternion(stance[:3, :3].T @ turn))
        if joint.parent < 0 or set(joint.channels) & set(POSITIONS):
            locations[name] = (position - stance[:3, 3]) @ stance[:3, :3]
    return rig, Motion(rotations, locations, clip.fps)


def points(path: Path) -> Points:
    """Where the joints go and how they turn, in the file's own axes and unit."""
    clip = _parse(path)
    rig, frames = clip.rig(), len(clip.values)
    validation.check_length(frames, clip.claimed)
    names = validation.distinct([name.encode(errors="surrogateescape").decode(errors="replace") for name in rig.names])
    rest = Rig(names, rig.parents, hierarchy.chain(rig.stance, rig.parents))
    positions, turns = np.empty((frames, len(names), 3), np.float32), np.empty((len(names), frames, 3, 3), np.float32)
    for first in range(0, frames, CHUNK):
        part = slice(first, first + CHUNK)
        world = hierarchy.chain(clip.matrices(part), rig.parents)
        positions[part] = world[..., :3, 3]
        turns[:, part] = (world[..., :3, :3] @ rotation.inverse(rest.rest[:, :3, :3])).swapaxes(0, 1)
    times, by_name = np.arange(frames) / clip.fps, dict(zip(names, turns, strict=True))
    found = Points(names, positions, times, turns=by_name, up=_up(rig, positions), kind="skeleton", rest=rest)
    return validation.without_reference_pose(found)


def _up(rig: BvhRig, positions: Array) -> str | None:
    """The rest pose's up axis, unless the take is upside down or stands on a floor across another axis."""
    world = rig.rest[0, :3, :3] @ rig.stance[0, :3, :3].T
    axis, heights, some = int(world[2].argmax()), rig.heads[:, 2], positions[:: len(positions) // 200 + 1]
    floors = np.abs(np.median(some.min(1), 0)) * world[2, axis] < 0.1 * np.ptp(heights)
    line = rotation.unit(some[:, heights.argmax()] - some[:, heights.argmin()]).mean(0)
    elsewhere = (floors & (line > 0.7)).any() or line[axis] < -0.5
    return f"+{'xyz'[axis]}" if floors[axis] or not elsewhere else None


def _parse(path: Path) -> _Clip:
    lines = filter(str.strip, source.lines(path, "surrogateescape"))  # Names in another encoding keep their bytes.
    above = takewhile(lambda line: line.strip().upper() != "MOTION", islice(lines, 10 * size_limits.POINTS))
    joints = hierarchy.parse("".join(above))
    header = " ".join(islice(lines, 2)).replace(",", ".")
    found = re.fullmatch(r"\s*frames\s*:?\s*(\d{1,18})\s+frame\s*time\s*:?\s*(\d*\.?\d+(?:e-?\d+)?)\s*", header, re.I)
    if header and not found:
        raise SourceError("Its MOTION section does not start with 'Frames:' and 'Frame Time:'. Export the BVH again.")
    claimed, step = (int(found[1]), float(found[2])) if found else (0, 0.0)
    width, values = sum(len(joint.channels) for joint in joints), array("d")
    for frame, line in enumerate(lines, 1):
        size_limits.check(len(values) // max(width, 1), len(joints))
        try:
            values.extend(map(float, line.replace(",", ".").split()))
        except ValueError:
            raise SourceError(f"Frame {frame} holds something that is no number. Export the BVH again.") from None
    frames, left_over = divmod(len(values), max(width, 1))
    table = np.frombuffer(values)[: frames * width].reshape(frames, width)
    if (left_over and frames >= claimed) or not (np.abs(table) < 1e12).all():
        raise SourceError(f"Its frames do not hold {width} finite numbers each, as its channels do. Export it again.")
    return _Clip(joints, table, _rate(step), claimed)


def _rate(step: float) -> float:
    """The rate that a rounded frame time stands for: 0.0333333 is 30."""
    if not 1e-5 < step < 100:
        return clock.USUAL_RATE
    whole = max(round(1 / step), 1)
    return float(whole) if abs(1 / whole - step) < 1e-6 else 1 / step
