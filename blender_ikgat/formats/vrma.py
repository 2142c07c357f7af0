"""VRM Animation 1.0 (VRMC_vrm_animation): a humanoid that rests in a T pose, and its keys, in a GLB container."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import numpy as np

from ..core import rotation
from ..core.motion import Motion
from ..core.roles import FINGERS, SIDES
from ..core.rotation import Array
from ..core.skeleton import Rig
from . import atomic
from .bvh.hierarchy import Y_UP

_PARTS: Final = {"clavicle": "Shoulder", "upper_arm": "UpperArm", "forearm": "LowerArm", "hand": "Hand"}
_PARTS.update(thigh="UpperLeg", shin="LowerLeg", foot="Foot", toe="Toes")
for _finger in FINGERS:
    _bones = ("Metacarpal", "Proximal", "Distal") if _finger == "thumb" else ("Proximal", "Intermediate", "Distal")
    _PARTS.update({f"{_finger}{n}": _finger.replace("pinky", "little").title() + b for n, b in enumerate(_bones, 1)})
HUMAN_BONES: Final = {"hips": "hips", "spine": "spine", "spine1": "chest", "chest": "upperChest", "neck": "neck"}
"""From a role to the specification's name."""
HUMAN_BONES.update(
    {"head": "head"} | {f"{side}_{part}": side + name for side in SIDES for part, name in _PARTS.items()}
)
_FLOAT: Final = 5126


def write(path: str | Path, rig: Rig, motion: Motion, name: str) -> None:
    """`rig` must rest in a T pose facing -Y, with no roles but those of `HUMAN_BONES`."""
    roles = {bone: role for role, bone in rig.roles.items()}
    bones, data = [rig.index(bone) for bone in rig.names if bone in roles], bytearray()
    gltf: dict[str, Any] = {"accessors": [], "bufferViews": []}

    def accessor(values: Array, kind: str, **bounds: list[float]) -> int:
        raw = values.astype("<f4").tobytes()
        gltf["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": len(raw)})
        described = {"componentType": _FLOAT, "count": len(values), "type": kind, **bounds}
        gltf["accessors"].append({"bufferView": len(gltf["accessors"]), **described})
        data.extend(raw)
        return len(gltf["accessors"]) - 1

    times = (np.arange(len(motion)) / motion.fps).astype("<f4")
    clock = accessor(times, "SCALAR", min=[0.0], max=[float(times[-1])])
    samplers: list[dict[str, object]] = []
    channels = []
    for node, channel, values in _tracks(rig, motion, bones):
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": channel}})
        samplers.append({"input": clock, "output": accessor(values, f"VEC{values.shape[1]}")})
    humanoid = {HUMAN_BONES[roles[rig.names[bone]]]: {"node": node} for node, bone in enumerate(bones)}
    gltf |= {
        "asset": {"version": "2.0", "generator": "IK-GAT"},
        "extensionsUsed": ["VRMC_vrm_animation"],
        "extensions": {"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": {"humanBones": humanoid}}},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [_node(rig, bones, bone, roles) for bone in bones],
        "animations": [{"name": name, "samplers": samplers, "channels": channels}],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(gltf).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    with atomic.replacing(path) as draft:
        draft.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def _node(rig: Rig, bones: list[int], bone: int, roles: Mapping[str, str]) -> dict[str, Any]:
    offset = rig.heads[bone] - (rig.heads[rig.parents[bone]] if rig.parents[bone] >= 0 else 0)
    children = [node for node, child in enumerate(bones) if rig.parents[child] == bone]
    node = {"name": HUMAN_BONES[roles[rig.names[bone]]], "translation": (offset @ Y_UP).tolist()}
    return node | ({"children": children} if children else {})


def _tracks(rig: Rig, motion: Motion, bones: list[int]) -> list[tuple[int, str, Array]]:
    """Every bone's rotation about glTF's axes, x y z w, and the hips' translation."""
    tracks = []
    for node, bone in enumerate(bones):
        name, axes = rig.names[bone], Y_UP.T @ rig.rest[bone, :3, :3]
        if name in motion.rotations:
            quaternions = rotation.unit(motion.rotations[name].astype(float))
            tracks.append((node, "rotation", np.column_stack([quaternions[:, 1:] @ axes.T, quaternions[:, 0]])))
        if name == rig.roles["hips"] and name in motion.locations:
            tracks.append((node, "translation", rig.heads[bone] @ Y_UP + motion.locations[name] @ axes.T))
    return tracks
