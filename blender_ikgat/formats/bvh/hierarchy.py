"""The HIERARCHY section, and the rig that it describes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...core import rotation
from ...core.errors import SourceError
from ...core.rotation import Array
from ...core.skeleton import Rig
from .. import size_limits

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Zrotation", "Xrotation", "Yrotation")
Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""From the usual axes of a BVH file to Blender's."""

_STATEMENT = re.compile(
    r"\b(?P<word>ROOT|JOINT|End\s+Site|OFFSET|CHANNELS)\b"
    r"(?:(?<=[TE])(?<!OFFSET)(?P<name>[^{}\n]*)|(?P<values>(?:\s+(?:[-+.\d]\S*?|[XYZ]\w+)(?=[\s}]))*))|(?P<brace>[{}])",
    re.IGNORECASE,
)


@dataclass
class Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: tuple[str, ...] = ()
    end_site: bool = False

    @property
    def order(self) -> str:
        """The Euler order, as `rotation` names it. Channels list the outermost turn first."""
        listed = [channel[0] for channel in (*self.channels, *ROTATIONS) if channel in ROTATIONS]
        return "".join(dict.fromkeys(listed))[::-1]


@dataclass(frozen=True)
class BvhRig(Rig):
    """A rig that remembers how its file put it, so that it is written back the same way."""

    joints: tuple[Joint, ...] = ()
    stance: Array = field(default_factory=lambda: np.empty((0, 4, 4)))
    """(B, 4, 4) each joint's transform from its parent at rest, in the file's axes and unit."""


def parse(text: str) -> list[Joint]:
    joints: list[Joint] = []
    inside = [-1]
    for found in _STATEMENT.finditer(text + "\n"):
        word = (found["word"] or found["brace"]).upper()
        if word == "{":
            inside.append(len(joints) - 1)
        elif word == "}" and len(inside) > 1:
            inside.pop()
        elif word in ("ROOT", "JOINT"):
            joints.append(Joint(found["name"].strip() or "Joint", inside[-1]))
        elif inside[-1] < 0:
            raise SourceError(f"Its hierarchy has {word} outside any joint. Export the BVH again.")
        elif word.startswith("END"):
            joints.append(Joint(f"{joints[inside[-1]].name}_End", inside[-1], end_site=True))
        else:
            _describe(joints[inside[-1]], word, found["values"].split())
        size_limits.check(0, len(joints))
    if not joints or len(inside) > 1:
        raise SourceError("It holds no whole BVH hierarchy: it is cut short, or of another format.")
    return joints


def _describe(joint: Joint, word: str, values: list[str]) -> None:
    try:
        if word == "OFFSET":
            joint.offset = np.array([value.replace(",", ".") for value in values], float).reshape(3)
            valid = bool((np.abs(joint.offset) < 1e12).all())
        else:
            joint.channels = tuple(value.capitalize() for value in values[1:])
            valid = int(values[0]) == len(set(joint.channels)) == len(joint.channels)
    except (ValueError, IndexError):
        valid = False
    if not valid:
        raise SourceError(f"The {word} of joint {joint.name!r} is damaged. Export the BVH again.")


def describe(joints: list[Joint]) -> Iterator[str]:
    """The section's lines, for joints that are listed depth first."""
    yield "HIERARCHY"
    inside: list[int] = []
    for index, joint in enumerate([*joints, Joint("", -1)]):
        while inside and inside[-1] != joint.parent:
            inside.pop()
            yield "\t" * len(inside) + "}"
        if index < len(joints):
            title = "End Site" if joint.end_site else f"{'JOINT' if inside else 'ROOT'} {joint.name}"
            block = [title, "{", "\tOFFSET {:.6f} {:.6f} {:.6f}".format(*joint.offset.round(6) + 0.0)]
            if not joint.end_site:
                block.append(" ".join(["\tCHANNELS", str(len(joint.channels)), *joint.channels]))
            yield from ("\t" * len(inside) + line for line in block)
            inside.append(index)


def rig_of(joints: list[Joint], names: tuple[str, ...], first_frame: Array | None) -> BvhRig:
    """The rig, upright, in metres and on the floor. BVH states neither its unit nor its up axis.

    Some files lay every bone along one axis, and make a figure only once posed. Their rest is `first_frame`,
    (B, 4, 4) from each joint's parent.
    """
    parents = tuple(joint.parent for joint in joints)
    stance = np.tile(np.eye(4), (len(joints), 1, 1))
    stance[:, :3, 3] = [joint.offset for joint in joints]
    up = _up_axis(chain(stance, parents)[:, :3, 3], parents)
    if up is None and first_frame is not None:
        up = _up_axis(chain(first_frame, parents)[:, :3, 3], parents)
        if up is not None:
            stance[:, :3, :3], stance[1:, :3, 3] = first_frame[:, :3, :3], first_frame[1:, :3, 3]
    up = up or 1
    heights = chain(stance, parents)[:, up, 3]
    if heights.min() < -0.1 * np.ptp(heights):
        stance[np.array(parents) < 0, up, 3] -= heights.min()
    world = np.eye(4)
    world[:3, :3] = (Y_UP if up == 1 else np.eye(3)) * _metres(float(np.ptp(heights)))
    return BvhRig(names, parents, world @ chain(stance, parents), joints=tuple(joints), stance=stance)


def chain(local: Array, parents: tuple[int, ...]) -> Array:
    """World matrices (..., B, 4, 4) from each joint's matrix in its parent's space."""
    world = local.copy()
    for joint, parent in enumerate(parents):
        if parent >= 0:
            world[..., joint, :, :] = world[..., parent, :, :] @ local[..., joint, :, :]
    return world


def _up_axis(heads: Array, parents: tuple[int, ...]) -> int | None:
    """Y (1) or Z (2), whichever the figure reaches along on both sides of its hips."""
    children = np.bincount(np.array(parents) + 1, minlength=len(parents) + 1)[1:]
    about_hips = heads - heads[np.argmax(children > 1)]
    reach = np.minimum(about_hips.max(0), -about_hips.min(0))[1:]
    return 1 + int(reach.argmax()) if reach.max() > 0.3 * rotation.length(about_hips).max() else None


def _metres(height: float) -> float:
    """The unit in which `height` is a person's. Some files, CMU's among them, use no common one."""
    for unit, least, most in ((0.01, 0.85, 3.5), (1.0, 0.3, 3.5), (0.001, 0.85, 3.5), (0.0254, 1.3, 2.2)):
        if least <= height * unit <= most:
            return unit
    return 1.7 / height if height > 1e-9 else 1.0
