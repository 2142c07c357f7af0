"""VRM Animation 1.0 (VRMC_vrm_animation): a humanoid that rests in a T pose, and one clip, in a GLB container."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import numpy as np

from ..core import rotation
from ..core.roles import BODY_TREE, FINGER_TREE, FINGERS, SIDES
from ..core.rotation import Array
from . import animation, atomic, glb
from .bvh.hierarchy import Y_UP

_PARTS: Final = {"clavicle": "Shoulder", "upper_arm": "UpperArm", "forearm": "LowerArm", "hand": "Hand"}
_PARTS.update(thigh="UpperLeg", shin="LowerLeg", foot="Foot", toe="Toes")
for _finger in FINGERS:
    _bones = ("Metacarpal", "Proximal", "Distal") if _finger == "thumb" else ("Proximal", "Intermediate", "Distal")
    _PARTS.update({f"{_finger}{n}": _finger.replace("pinky", "little").title() + b for n, b in enumerate(_bones, 1)})
HUMAN_BONES: Final = {role: role for role in ("hips", "spine", "chest", "neck", "head")} | {
    f"{side}_{part}": side + name for side in SIDES for part, name in _PARTS.items()
}
"""From a role to the specification's name. There is no upperChest: many avatars lack one, and three-vrm then drops
its rotation, which would leave the arms and the head askew."""
_TREE: Final = BODY_TREE | FINGER_TREE


def write(
    path: str | Path, joints: Mapping[str, Array], rotations: Mapping[str, Array], hips: Array, fps: float, name: str
) -> None:
    """The first three are what `rigs.t_pose.normalised` gives."""
    bones = {role: HUMAN_BONES[role] for role in joints if role in HUMAN_BONES}
    if "spine" not in bones:  # Which the specification requires.
        bones["chest"] = "spine"
    roles, nodes = list(bones), list[dict[str, Any]]()
    for role in roles:
        parent = _TREE[role]
        while parent and parent not in bones:
            parent = _TREE[parent]
        if parent:
            nodes[roles.index(parent)].setdefault("children", []).append(len(nodes))
        offset = joints[role] - (joints[parent] if parent else 0)
        nodes.append({"name": bones[role], "translation": (offset @ Y_UP).tolist()})
    humanoid = {"humanBones": {node["name"]: {"node": index} for index, node in enumerate(nodes)}}
    model = glb.Model(
        {
            "asset": {"version": "2.0", "generator": "IK-GAT"},
            "extensionsUsed": ["VRMC_vrm_animation"],
            "extensions": {"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": humanoid}},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": nodes,
        }
    )
    keys = {}
    for index, (role, node) in enumerate(zip(roles, model.nodes, strict=True)):
        local = (
            rotations[role] if node.parent < 0 else rotation.inverse(rotations[roles[node.parent]]) @ rotations[role]
        )
        translation = hips @ Y_UP if role == "hips" else node.rest.translation[None]
        quaternions = rotation.continuous(rotation.to_quaternion(Y_UP.T @ local @ Y_UP))
        keys[index] = animation.Transform(translation, quaternions, node.rest.scale[None])
    model.add([animation.Clip(name, np.arange(len(hips)) / fps, keys)], bones.values())
    with atomic.replacing(path) as draft:
        model.save(draft)
