"""Which bones of an armature have a handle, where it is, and whether it is pinned."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from mathutils import Vector

from ... import rigs
from ...core.errors import RigError
from ...core.roles import BODY_TREE, both, opposite
from .. import compat
from ..scene import armature as reading

SHOWN = ("hips", "chest", "head", *both("upper_arm", "forearm", "hand", "shin", "foot", "toe"))
PINNED_AT_FIRST = both("foot")
PINNED_ONCE_PLACED = ("hips", *both("hand", "foot"))

unreached: dict[tuple[str, str], tuple[Vector, Vector]] = {}
"""Where each handle that the last solve missed was wanted and where it got to, by the names of armature and bone."""

turning = ""
"""The handle that is being rotated, if any."""

_found: dict[tuple[Any, ...], Mapping[str, str]] = {}


def roles(armature: Any) -> Mapping[str, str]:
    """Each role's bone, or nothing if it is no humanoid. Every redraw asks, so the last answer is kept."""
    bones, chosen = armature.data.bones, armature.ikgat.bone_map()
    heads = np.empty(3 * len(bones), np.float32)
    bones.foreach_get("head_local", heads)
    key = (
        armature.name_full,
        tuple((bone.name, len(bone.children)) for bone in bones),
        heads.tobytes(),
        *chosen.items(),
    )
    if key not in _found:
        _found.clear()
        try:
            _found[key] = rigs.recognise(reading.read(armature), chosen).roles
        except RigError:
            _found[key] = {}
    return _found[key]


class Handles:
    """A body has them on its joints. Any other bone has one at its tip: beside a body, only while it is selected."""

    def __init__(self, armature: Any) -> None:
        self.armature, self.roles = armature, roles(armature)
        self.body = {name: role for role, name in self.roles.items() if role in BODY_TREE}
        """The role of each of the body's bones."""

    def shown(self) -> list[str]:
        others = [bone for bone in self.armature.pose.bones if bone.name not in self.body and not _hidden(bone)]
        if self.body:
            others = [bone for bone in others if (compat.selected(bone) or bone.ikgat_pinned) and self.chain(bone.name)]
        return [
            *(name for name, role in self.body.items() if role in SHOWN or self.pinned(name)),
            *(bone.name for bone in others),
        ]

    def chain(self, name: str) -> list[str]:
        """The bones that move a tip: its own and those above, as far as the body. None unless it hangs on the body."""
        bone = self.armature.pose.bones[name]
        names = [name, *(each.name for each in bone.parent_recursive)]
        return names[: next((index for index, each in enumerate(names) if each in self.body), 0 if self.body else None)]

    def position(self, name: str) -> Vector:
        bone = self.armature.pose.bones[name]
        return self.armature.matrix_world @ (bone.head if name in self.body else bone.tail)

    def title(self, name: str) -> str:
        return self.body[name].replace("_", " ").title() if name in self.body else name

    def twin(self, name: str) -> str:
        """The handle that X-Mirror moves with this one, or ""."""
        other = self.roles.get(opposite(self.body.get(name, "")), name)
        return other if self.armature.pose.use_mirror_x and other != name else ""

    def missed(self, name: str) -> Vector | None:
        """Where a handle that is out of reach was wanted, until an undo or another frame takes it elsewhere."""
        wanted, got = unreached.get((self.armature.name, name), (None, None))
        return wanted if got is not None and (got - self.position(name)).length < 1e-3 else None

    def pinned(self, name: str) -> bool:
        bone = self.armature.pose.bones[name]
        return bone.ikgat_pinned if bone.is_property_set("ikgat_pinned") else self.body.get(name) in PINNED_AT_FIRST

    def pinned_roles(self) -> list[str]:
        return [role for name, role in self.body.items() if self.pinned(name)]


def _hidden(bone: Any) -> bool:
    collections = bone.bone.collections
    hidden = getattr(bone, "hide", bone.bone.hide)  # From 5.0 a pose bone has its own.
    return hidden or (len(collections) > 0 and not any(each.is_visible_effectively for each in collections))
