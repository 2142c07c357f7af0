"""Any rig and its motion as a BVH file."""

from __future__ import annotations

import lzma
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import rotation
from ...core.motion import Motion
from ...core.rotation import Array
from ...core.skeleton import Rig
from .. import atomic, validation
from . import hierarchy
from .hierarchy import POSITIONS, ROTATIONS, Y_UP, BvhRig, Joint

CHUNK = 4096
TO_FILE = 100 * Y_UP.T
"""A rig that came from no BVH file is written in centimetres with Y up, as is usual."""


def write(path: str | Path, rig: Rig, motion: Motion) -> None:
    """Write a .bvh or .bvh.xz file. A rig read from BVH keeps its joints, axes, unit and channel orders."""
    own = isinstance(rig, BvhRig) and len(rig.joints) == len(rig.names)
    listed = list(enumerate(rig.joints)) if isinstance(rig, BvhRig) and own else _joints(rig, motion)
    joints = [joint if bone < 0 else _widened(joint, rig.names[bone], motion) for bone, joint in listed]
    header = [*hierarchy.describe(joints), "MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / motion.fps:.9f}", ""]
    cells, moving = [], []
    for (bone, _), joint in zip(listed, joints, strict=True):
        if joint.channels and _is_held(rig, motion, bone):
            cells += [f"{value:.7g}" for value in next(_channels(rig, motion[:1], bone, joint, own))[0]]
        elif joint.channels:
            cells += ["%.7g"] * len(joint.channels)
            moving.append(_channels(rig, motion, bone, joint, own))
    row, opener = " ".join(cells) + "\n", lzma.open if Path(path).suffix.lower() == ".xz" else open
    with (
        atomic.replacing(path) as draft,
        opener(draft, "wt", encoding="utf-8", errors="surrogateescape", newline="\n") as file,
    ):
        file.write("\n".join(header))
        for first in range(0, len(motion), CHUNK):
            values = np.hstack([np.empty((min(CHUNK, len(motion) - first), 0)), *map(next, moving)])
            file.write(row * len(values) % tuple(values.ravel().tolist()))


def _channels(rig: Rig, motion: Motion, bone: int, joint: Joint, own: bool) -> Iterator[Array]:
    """A joint's values, `CHUNK` frames at a time. `own` says that the hierarchy is the one that the rig came from."""
    angles = None
    for first in range(0, len(motion), CHUNK):
        part = motion[first : first + CHUNK]
        turn, position = _keys(rig, part, bone) if own else _converted_keys(rig, part, bone, joint)
        angles = rotation.continuous_euler(turn, joint.order, None if angles is None else angles[-1])
        tracks = dict(zip((*POSITIONS, *sorted(ROTATIONS)), np.hstack([position, np.degrees(angles)]).T, strict=True))
        values = np.column_stack([tracks.get(channel, np.ones(len(part))) for channel in joint.channels])
        yield values.round(4) + 0.0  # Rounding keeps exponents out of the file, which not every reader takes.


def _is_held(rig: Rig, motion: Motion, bone: int) -> bool:
    """Whether a bone keeps one pose in its parent, as an untracked finger does."""
    name = rig.names[bone]
    tracks = (each[name] for each in (motion.rotations, motion.locations) if name in each)
    return name not in rig.detached and all((track == track[0]).all() for track in tracks)


def _widened(joint: Joint, name: str, motion: Motion) -> Joint:
    """`joint`, with any channel that it lacks and that its keys need."""
    if joint.end_site:
        return joint
    travels = name in motion.locations and np.any(motion.locations[name])
    turns = name in motion.rotations and np.any(np.abs(motion.rotations[name][:, 1:]) > 1e-7)
    before = [channel for channel in POSITIONS if travels and channel not in joint.channels]
    after = [channel for channel in ROTATIONS if turns and channel not in joint.channels]
    return replace(joint, channels=(*before, *joint.channels, *after))


def _joints(rig: Rig, motion: Motion) -> list[tuple[int, Joint]]:
    """The bones depth first, each with its index in the rig. Every chain gets an End Site, whose index is -1."""
    names = validation.distinct([re.sub(r"[\s{}]+", "_", name) or "Joint" for name in rig.names])
    heads = rig.heads @ TO_FILE.T
    listed: list[tuple[int, Joint]] = []

    def children(of: int, place: int) -> list[tuple[int, int]]:
        return [(bone, place) for bone, parent in enumerate(rig.parents) if parent == of][::-1]

    def keyed(bone: int) -> bool:
        return rig.names[bone] in motion.rotations or rig.names[bone] in motion.locations

    waiting = children(-1, -1)
    while waiting:
        bone, above = waiting.pop()
        offset = heads[bone] - (heads[rig.parents[bone]] if above >= 0 else 0)
        listed.append((bone, Joint(names[bone], above, offset, ROTATIONS if above >= 0 else POSITIONS + ROTATIONS)))
        below = children(bone, len(listed) - 1)
        waiting += below
        if not below and above >= 0 and names[bone] == f"{listed[above][1].name}_End" and not keyed(bone):
            listed[-1] = -1, Joint("", above, offset, end_site=True)
        elif not below:
            tip = rotation.unit(TO_FILE @ rig.rest[bone, :3, 1]) * min(float(rotation.length(offset)) / 2, 10)
            listed.append((-1, Joint("", len(listed) - 1, tip, end_site=True)))
    return listed


def _basis(rig: Rig, motion: Motion, bone: int) -> tuple[Array, Array]:
    """A bone's keys as matrices (T, 3, 3) and locations (T, 3), whether it is keyed or not."""
    name, frames = rig.names[bone], len(motion)
    quaternions = np.broadcast_to(motion.rotations.get(name, np.array([1.0, 0, 0, 0])), (frames, 4))
    return rotation.from_quaternion(quaternions), np.broadcast_to(motion.locations.get(name, 0.0), (frames, 3))


def _keys(rig: Rig, motion: Motion, bone: int) -> tuple[Array, Array]:
    """A joint's rotation and position in its parent's space, on the rig's own hierarchy."""
    assert isinstance(rig, BvhRig)
    turn, location = _basis(rig, motion, bone)
    stance = rig.stance[bone]
    return stance[:3, :3] @ turn, stance[:3, 3] + location @ stance[:3, :3].T


def _converted_keys(rig: Rig, motion: Motion, bone: int, joint: Joint) -> tuple[Array, Array]:
    """The same on a hierarchy whose joints all rest in the file's axes."""
    turn = _turn(rig, motion, bone)
    if rig.names[bone] in rig.detached:
        above, carried = rig.parents[bone], np.eye(3)
        while above >= 0:
            carried = _turn(rig, motion, above) @ carried
            above = -1 if rig.names[above] in rig.detached else rig.parents[above]
        turn = rotation.inverse(carried) @ turn
    return turn, joint.offset + _basis(rig, motion, bone)[1] @ (TO_FILE @ rig.rest[bone, :3, :3]).T


def _turn(rig: Rig, motion: Motion, bone: int) -> Array:
    """A bone's keyed rotation, about the file's axes."""
    u, _, vt = np.linalg.svd(TO_FILE @ rig.rest[bone, :3, :3])
    return u @ vt @ _basis(rig, motion, bone)[0] @ (u @ vt).T
