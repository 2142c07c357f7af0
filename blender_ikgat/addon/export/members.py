"""The objects that are part of a character: what is skinned to it, hangs from it or is held by it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

WITH_SURFACE: Final = ("MESH", "CURVE", "SURFACE", "FONT")
_HOLDING: Final = ("CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE")


def of(armature: Any, scene: Any) -> list[Any]:
    """Those in `scene`, hidden or not, with each after the one that carries it. What is off in renders is left out."""
    carried: dict[Any, list[Any]] = {}
    for each in scene.objects:
        for owner in {armature if is_skinned(each, armature) else None, *(owner for owner, _ in carriers(each))}:
            carried.setdefault(owner, []).append(each)
    found = [armature]
    for owner in found:
        found += [each for each in carried.get(owner, ()) if each not in found]
    widgets = {bone.custom_shape for bone in armature.pose.bones}
    kinds = (*WITH_SURFACE, "EMPTY")
    return [each for each in found[1:] if each.type in kinds and not each.hide_render and each not in widgets]


def carriers(member: Any) -> list[tuple[Any, str]]:
    """The objects that `member` follows, each with a bone's name or ""."""
    holds = [each for each in member.constraints if each.type in _HOLDING and each.enabled]
    links = [link for hold in holds for link in (hold.targets if hold.type == "ARMATURE" else [hold])]
    found = [(link.target, link.subtarget) for link in links if link.target]
    return [*found, (member.parent, member.parent_bone * (member.parent_type == "BONE"))] if member.parent else found


def is_skinned(member: Any, armature: Any) -> bool:
    return member.type == "MESH" and bool(member.vertex_groups) and member.find_armature() == armature


def shape_keys(member: Any) -> list[Any]:
    """All but the basis."""
    return member.data.shape_keys.key_blocks[1:] if member.type == "MESH" and member.data.shape_keys else []


def stand_in_names(objects: Sequence[Any]) -> dict[Any, str]:
    """A stand-in cannot have its original's name in Blender. It gets that in the file."""
    return {each: f"IK-GAT stand-in {number:05}" for number, each in enumerate(objects)}
