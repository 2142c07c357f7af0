"""VMC's `Root/Pos` and `Bone/Pos`: an avatar's bones, each in its parent, as an animated skeleton."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Points
from ..core.roles import BODY_TREE, FINGER_TREE, REQUIRED_BONES, SIDES
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..rigs import mannequin_for
from .bone_axes import rest_rotations
from .protocols import ANKLE_HEIGHT, ROOT

POSE: Final = struct.Struct("7f")
"""A bone's position and quaternion in its parent. Packed, a long recording takes a third of the memory."""
Bones = Mapping[str, bytes]
"""One frame: the `POSE` of the root and of each bone, by the sender's names."""

_LIMBS: Final = {"Shoulder": "clavicle", "UpperArm": "upper_arm", "LowerArm": "forearm", "Hand": "hand"}
_LEGS: Final = {"UpperLeg": "thigh", "LowerLeg": "shin", "Foot": "foot", "Toes": "toe"}
_FINGERS: Final = {
    finger + segment: f"{finger.lower().replace('little', 'pinky')}{number}"
    for finger in ("Thumb", "Index", "Middle", "Ring", "Little")
    for number, segment in enumerate(("Proximal", "Intermediate", "Distal"), 1)
}
ROLES: Final = {"Hips": "hips", "Spine": "spine", "Chest": "spine1", "UpperChest": "chest", "Neck": "neck"} | {
    "Head": "head",
    **{side.title() + bone: f"{side}_{part}" for side in SIDES for bone, part in (_LIMBS | _LEGS | _FINGERS).items()},
}
"""Unity's `HumanBodyBones`, parents first, each with its place in our tree."""
REQUIRED: Final = frozenset(bone for bone, role in ROLES.items() if role in REQUIRED_BONES) - {"UpperChest"}
NAMES: Final = frozenset({ROOT, *ROLES, "LeftThumbMetacarpal", "RightThumbMetacarpal"})
"""Every name that is read. Eyes, jaw and others are passed over."""
SUNKEN_DEPTH: Final = 0.09
"""An avatar that starts so many metres under the floor has no true height, and is stood on it in every frame."""
_UNMOVED: Final = POSE.pack(0, 0, 0, 1, 0, 0, 0)


class Avatar:
    """A sender's skeleton. Its bones and its rest pose are worked out once, from the `first` frame."""

    def __init__(self, first: Bones) -> None:
        self._first, self._sent = dict(first), _sent_names(first)
        self._bones = tuple(self._sent)
        self._parents, usual = _tree(self._bones)
        self._levels = _levels(self._parents)
        self._first_poses = self._poses([first])
        offsets, local = self._first_poses[0, 1:, :3], rotation.from_quaternion(self._first_poses[0, 1:, 3:])
        has_offsets = offsets[self._bones.index("LeftLowerLeg")].any()  # Some senders give rotations alone.
        self._usual = None if has_offsets else usual
        if self._usual is not None:
            offsets = usual
        self._axes = rest_rotations([ROLES[bone] for bone in self._bones], self._parents, offsets, local)
        rest = np.tile(np.eye(4), (len(self._bones), 1, 1))
        for bone, parent in enumerate(self._parents[1:], 1):
            rest[bone, :3, 3] = rest[parent, :3, 3] + self._axes[parent] @ offsets[bone]
        rest[:, 2, 3] += ANKLE_HEIGHT - rest[self._bones.index("LeftFoot"), 2, 3]
        self._rest = Rig(self._bones, self._parents, rest)
        self._knees = [1 + self._bones.index(bone) for bone in ("LeftLowerLeg", "RightLowerLeg")]
        self._sunken = bool(self._clearance(self._in_world(self._first_poses)[0]) < -SUNKEN_DEPTH)

    def suits(self, bones: Bones) -> bool:
        """False once the sender has loaded another avatar, or sends other bones."""
        shin, known = (POSE.unpack(frame["LeftLowerLeg"])[:3] for frame in (bones, self._first))
        return bones.keys() == self._first.keys() and math.dist(shin, known) < 0.01

    def points(self, times: Array, frames: Sequence[Bones]) -> Points:
        """A bone that a frame lacks is as in the first."""
        poses = self._poses(frames)
        heads, turns = self._in_world(poses)
        # With no headset, SlimeVR fixes the hips while the legs move, or hangs them from a head at the origin.
        changes = poses != self._first_poses
        if self._sunken or (changes[:, self._knees].any() and not changes[:, :2, :3].any()):
            heads[..., 2] += (poses[:, 0, 2] - self._first_poses[0, 0, 2] - self._clearance(heads))[:, None]
        tracks = dict(
            zip(self._bones, (turns @ rotation.inverse(self._axes).astype(np.float32)).swapaxes(0, 1), strict=True)
        )
        return Points(self._bones, heads, times, None, tracks, 1.0, "+z", kind="skeleton", rest=self._rest)

    def _poses(self, frames: Sequence[Bones]) -> Array:
        """(T, 1 + B, 7) of the root and the bones."""
        usual = {name: self._first.get(name, _UNMOVED) for name in (ROOT, *self._sent.values())}
        packed = b"".join(b"".join(map(frame.get, usual, usual.values())) for frame in frames)
        return np.frombuffer(packed, np.float32).reshape(len(frames), -1, 7)

    def _in_world(self, poses: Array) -> tuple[Array, Array]:
        """The bones' heads (T, B, 3) and rotations (T, B, 3, 3)."""
        heads, turns = poses[..., :3].copy(), rotation.from_quaternion(poses[..., 3:])
        if self._usual is not None:
            heads[:, 2:] = self._usual[1:]
        for bones, parents in self._levels:
            heads[:, bones] = heads[:, parents] + rotation.rotate(turns[:, parents], heads[:, bones])
            turns[:, bones] = turns[:, parents] @ turns[:, bones]
        return heads[:, 1:], turns[:, 1:]

    def _clearance(self, heads: Array) -> Array:
        """(T,) the height of the body's underside over the floor."""
        return (heads[..., 2] - np.minimum(self._rest.heads[:, 2], ANKLE_HEIGHT)).min(1)


def _sent_names(bones: Bones) -> dict[str, str]:
    """From Unity's name of each bone to the sender's. VRM 1.0 counts the thumb's bones from its metacarpal."""
    names = {bone: bone for bone in ROLES}
    for thumb in ("LeftThumb", "RightThumb"):
        if f"{thumb}Metacarpal" in bones:
            names |= {f"{thumb}Proximal": f"{thumb}Metacarpal", f"{thumb}Intermediate": f"{thumb}Proximal"}
    return {bone: sent for bone, sent in names.items() if sent in bones}


def _levels(parents: Sequence[int]) -> list[tuple[Array, Array]]:
    """The columns of the bones at each depth, with those of their parents. The root is column 0."""
    above, bones, levels = np.array([-1, *np.add(parents, 1)]), np.array([0]), []
    while (bones := np.flatnonzero(np.isin(above, bones))).size:
        levels.append((bones, above[bones]))
    return levels


@cache
def _tree(bones: tuple[str, ...]) -> tuple[tuple[int, ...], Array]:
    """Each bone's parent among `bones`, and its offset from that on the mannequin."""
    roles, tree, mannequin = [ROLES[bone] for bone in bones], BODY_TREE | FINGER_TREE, mannequin_for()
    parents, heads = [], np.zeros((len(bones), 3))
    for bone, role in enumerate(roles):
        above = tree[role]
        while above is not None and above not in roles:
            above = tree[above]
        parents.append(roles.index(above) if above else -1)
        known = mannequin.roles.get(role)
        heads[bone] = mannequin.heads[mannequin.index(known)] if known else heads[parents[-1]] + (0, 0, 0.05)
    return tuple(parents), heads - heads[parents]
