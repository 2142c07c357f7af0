"""Reading an armature object as a `Rig`."""

from __future__ import annotations

import bpy
import numpy as np

from ..skeleton import Rig


def read(armature: bpy.types.Object) -> Rig:
    """The armature at rest, where its object now stands."""
    bones = sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive))
    index = {bone.name: number for number, bone in enumerate(bones)}
    return Rig(
        tuple(index),
        tuple(index[bone.parent.name] if bone.parent else -1 for bone in bones),
        np.array(armature.matrix_world) @ np.array([bone.matrix_local for bone in bones]).reshape(-1, 4, 4),
        detached=frozenset(bone.name for bone in bones if not bone.use_inherit_rotation),
    )
