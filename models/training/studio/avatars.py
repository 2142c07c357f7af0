"""The people who are filmed: skinned meshes on plain bodies."""

from __future__ import annotations

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import numpy as np
from PIL import Image

from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.roles import both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body, default_body
from blender_ikgat.landmarks import axes

SUFFIXES: Final = (".npz", ".glb", ".gltf", ".vrm", ".fbx", ".blend")
TEXELS: Final = 512
PACKED_BONES: Final = (
    *("hips", "spine", "spine1", "chest", "neck", "head"),
    *both("clavicle", "upper_arm", "forearm", "hand"),
    *both("thigh", "shin", "foot", "toe"),
)


@dataclass(frozen=True)
class Avatar:
    """A mesh at rest on `body`, in its axes and in metres."""

    body: Body
    vertices: Array
    """(V, 3)"""
    normals: Array
    """(V, 3)"""
    weights: Array
    """(V, J) of the body's bones. Each row sums to one."""
    triangles: Array
    """(F, 3) indices of vertices."""
    uvs: Array
    """(F, 3, 2) each corner's place in its texture, from the top left."""
    materials: Array
    """(F,) indices of textures."""
    textures: Array
    """(M, H, W, 3) bytes of RGB."""


def listing(folder: Path) -> list[Path]:
    if paths := sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES):
        return paths
    raise IKGATError(f"{folder} holds no avatar. Name a folder of rigged, textured people: {', '.join(SUFFIXES)}.")


def read(path: Path) -> Avatar:
    """With legs as long as the default body's."""
    if path.suffix.lower() == ".npz":
        avatar = _unpacked(path)
    else:
        from . import characters  # It imports bpy, which is slow to start.

        avatar = characters.read(path)
    body, scale = avatar.body, default_body().leg_length / avatar.body.leg_length
    body = Body(body.roles, body.rest * scale, {role: at * scale for role, at in body.knuckles.items()})
    return replace(avatar, body=body, vertices=avatar.vertices * scale)


def _unpacked(path: Path) -> Avatar:
    """`rest` has the joints of `PACKED_BONES`, Y up. A vertex is a place, a normal, a UV, 4 bones and 4 weights."""
    with np.load(path) as packed:
        body = Body.of(dict(zip(PACKED_BONES, packed["rest"] @ axes("+y").T, strict=True)))
        places, normals, uvs, bones, shares = np.split(packed["vertices"].astype(float), [3, 6, 8, 12], 1)
        triangles = packed["triangles"].reshape(-1, 3).astype(int)
        texture = np.array(Image.open(io.BytesIO(packed["jpeg"].tobytes())).convert("RGB"))
    columns = np.array([body.index(role) for role in PACKED_BONES])[bones.astype(int)]
    weights = (np.eye(len(body.roles))[columns] * shares[..., None]).sum(1) / shares.sum(1, keepdims=True)
    places, normals = places @ axes("+y").T, rotation.unit(normals @ axes("+y").T)
    return Avatar(body, places, normals, weights, triangles, uvs[triangles], 0 * triangles[:, 0], texture[None])
