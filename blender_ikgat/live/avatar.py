"""VMC's `Root/Pos` and `Bone/Pos`: an avatar's bones, each in its parent, as an animated skeleton."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Points
from ..core.roles import BODY_TREE, FINGER_TREE, REQUIRED_BONES, SIDES
from ..core.rotation import Array
from ..core.skeleton import Rig
from ..rigs import mannequin_for
from .protocols import ROOT, UNITY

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
ANKLE_HEIGHT: Final = 0.08


def skeleton(times: Array, names: Sequence[str], poses: Array) -> Points:
    """From `poses` (T, B, 7) as VMC sends them, a position and then x, y, z, w, of the root and the bones `names`."""
    bones = tuple(bone for bone in ROLES if bone in names)
    local = poses[:, [names.index(bone) for bone in bones]]
    offsets, turns = local[..., :3] @ UNITY.T, _turns(local)
    parents, usual = _tree(bones)
    if not offsets[:, bones.index("LeftLowerLeg")].any():  # Some senders give rotations alone.
        offsets[:, 1:] = usual[1:]
    rest, heads = np.tile(np.eye(4), (len(bones), 1, 1)), offsets.copy()
    if ROOT in names:
        root = poses[:, names.index(ROOT)]
        heads[:, 0] = root[:, :3] @ UNITY.T + rotation.rotate(_turns(root), heads[:, 0])
        turns[:, 0] = _turns(root) @ turns[:, 0]
    for bone, parent in enumerate(parents[1:], 1):
        rest[bone, :3, 3] = rest[parent, :3, 3] + offsets[-1, bone]
        heads[:, bone] = heads[:, parent] + rotation.rotate(turns[:, parent], offsets[:, bone])
        turns[:, bone] = turns[:, parent] @ turns[:, bone]
    hips_height = ANKLE_HEIGHT - rest[bones.index("LeftFoot"), 2, 3]
    rest[:, 2, 3] += hips_height
    heads[..., 2] += hips_height * (not offsets[:, 0].any())
    tracks = dict(zip(bones, turns.swapaxes(0, 1), strict=True))
    return Points(bones, heads, times, None, tracks, 1.0, "+z", kind="skeleton", rest=Rig(bones, parents, rest))


def _turns(poses: Array) -> Array:
    return UNITY @ rotation.from_quaternion(poses[..., [6, 3, 4, 5]]) @ UNITY.T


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
