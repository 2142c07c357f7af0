"""The body that a bake would find in an armature, quickly enough for every redraw of the panel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import bpy
import numpy as np

from ... import rigs
from ...core.errors import RigError
from . import armature as armatures

MOST_KNOWN = 16


@dataclass(frozen=True)
class Skeleton:
    roles: Mapping[str, str]
    """From each role that has a bone to its name."""
    fault: str
    """Why that is no body, if it is none."""


_known: dict[object, Skeleton] = {}


def of(armature: bpy.types.Object) -> Skeleton:
    """It is remembered until the bones, the way the object is turned or mirrored, or the user's choices change."""
    bones, chosen = armature.data.bones, armature.ikgat.bone_map() if hasattr(armature, "ikgat") else {}
    heads = np.empty(3 * len(bones), np.float32)
    bones.foreach_get("head", heads)  # These are relative to the parent, so they change with the hierarchy too.
    up = np.array(armature.matrix_world.to_3x3().normalized()[2]).round()
    key = (tuple(bones.keys()), heads.tobytes(), tuple(up), armature.matrix_world.is_negative, tuple(chosen.items()))
    if key not in _known:
        if len(_known) >= MOST_KNOWN:
            _known.clear()
        _known[key] = _find(armature, chosen)
    return _known[key]


def _find(armature: bpy.types.Object, chosen: Mapping[str, str]) -> Skeleton:
    found = dict(chosen)
    try:
        rig = armatures.read(armature)
        found = rigs.detect(rig, {role: name for role, name in chosen.items() if not name or name in rig.names})
        rigs.recognise(rig, chosen)
    except RigError as error:
        return Skeleton(found, str(error))
    return Skeleton(found, "")
