"""Which of an armature's bones an engine gets, and what each hangs from."""

from __future__ import annotations

from typing import Any

from ...formats import validation
from ..scene import rigify

Skeleton = dict[str, str]
"""Each bone's parent, or "". A name that the armature lacks is a root bone that follows the object."""


def of(armature: Any, hips: str, with_root: bool) -> Skeleton:
    """With `with_root`, all hang from one bone that is above the hips."""
    bones = armature.data.bones
    if rigify.is_generated(armature):
        kept = {bone.name for bone in bones if bone.use_deform or bone.name == "root"}
        return {bone.name: _deforming_parent(bone, kept) for bone in bones if bone.name in kept}
    parents = {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    if not with_root:
        return parents
    above_hips = bones[hips].parent_recursive
    root = above_hips[-1].name if above_hips else validation.distinct([*parents, "root"])[-1].replace(".", "_")
    return {name: parent or root for name, parent in parents.items()} | {root: ""}


def nearest(bone: Any, skeleton: Skeleton) -> str:
    """The exported bone that stands for any bone of the armature."""
    return next(iter(_stand_ins([bone, *bone.parent_recursive], skeleton)), "")


def _deforming_parent(bone: Any, kept: set[str]) -> str:
    """Rigify hangs each chain of deform bones from its mechanism. Its ORG- bones keep the metarig's hierarchy."""
    if bone.parent and bone.parent.use_deform:
        return bone.parent.name
    original = bone.id_data.bones.get("ORG-" + bone.name.removeprefix("DEF-"), bone)
    above = [*_stand_ins(original.parent_recursive, kept), "root"]
    own = {bone.name, *(child.name for child in bone.children_recursive)}
    return next((name for name in above if name in kept and name not in own), "")


def _stand_ins(bones: list[Any], kept: Any) -> list[str]:
    """Those of `bones`, or of their deforming twins, that are `kept`."""
    twins = (name for bone in bones for name in (bone.name, "DEF-" + bone.name.removeprefix("ORG-")))
    return [name for name in twins if name in kept]
