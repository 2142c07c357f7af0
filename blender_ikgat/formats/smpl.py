"""The neutral SMPL and SMPL-X bodies: how parameters move them, and a take as parameters in AMASS's .npz layout.

The neutral body's bones all rest in SMPL's own axes. A bone's key is then the joint's pose parameter as it stands, so
no model file is needed.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core import rotation
from ..core.motion import Motion, Points
from ..core.roles import BODY_TREE, BONES, FINGER_TREE, JOINT_OF, SIDES, opposite
from ..core.rotation import Array
from ..core.skeleton import Rig
from . import atomic

BETAS = {"smpl": 10, "smplx": 16}
TOE_HEIGHT = 0.02
TO_WORLD = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""The model rests with Y up and faces +Z. AMASS's world, like Blender's, has Z up."""

# In the models' order: each joint's role, and where it rests on the neutral SMPL and SMPL-X body, in millimetres.
_BODY = {
    "hips": ((-2, -223, 28), (3, -351, 12)),
    "left_thigh": ((68, -315, 21), (61, -444, -14)),
    "right_thigh": ((-69, -314, 24), (-60, -455, -9)),
    "spine": ((-4, -114, 2), (0, -242, -16)),
    "left_shin": ((102, -690, 17), (116, -823, -23)),
    "right_shin": ((-108, -696, 15), (-104, -818, -26)),
    "spine1": ((1, 21, 3), (10, -110, -22)),
    "left_foot": ((88, -1088, -27), (73, -1226, -55)),
    "right_foot": ((-92, -1095, -27), (-89, -1228, -46)),
    "chest": ((3, 74, 28), (-2, -57, 7)),
    "left_toe": ((115, -1144, 93), (120, -1284, 63)),
    "right_toe": ((-117, -1143, 96), (-128, -1287, 73)),
    "neck": ((0, 288, -15), (-14, 108, -25)),
    "left_clavicle": ((82, 196, -6), (45, 28, 0)),
    "right_clavicle": ((-79, 193, -11), (-49, 27, -6)),
    "head": ((5, 353, 37), (11, 268, -4)),
    "left_upper_arm": ((172, 226, -15), (164, 85, -16)),
    "right_upper_arm": ((-175, 225, -20), (-152, 80, -19)),
    "left_forearm": ((432, 213, -42), (418, 13, -58)),
    "right_forearm": ((-429, 212, -41), (-423, 44, -46)),
    "left_hand": ((681, 222, -44), (670, 36, -61)),
    "right_hand": ((-684, 220, -47), (-672, 39, -61)),
}
_PALMS = {"left_palm": (765, 214, -59), "right_palm": (-769, 213, -57)}
_FACE = {"jaw": (-5, 268, -10), "left_eye": (32, 311, 62), "right_eye": (-32, 311, 62)}
_LEFT_FINGERS = {
    "index": ((772, 28, -41), (804, 30, -38), (827, 27, -38)),
    "middle": ((780, 30, -65), (810, 31, -69), (834, 29, -73)),
    "pinky": ((754, 22, -104), (770, 21, -116), (785, 19, -128)),
    "ring": ((768, 27, -88), (796, 29, -93), (819, 27, -100)),
    "thumb": ((711, 18, -35), (728, 19, -10), (748, 14, 5)),
}
_PARENTS = BODY_TREE | FINGER_TREE | dict.fromkeys(_FACE, "head") | {f"{side}_palm": f"{side}_hand" for side in SIDES}
PELVIS = np.divide(_BODY["hips"][0], 1000)
"""Where SMPL's pelvis rests."""


def performed(people: Sequence[str], local: Array, travel: Array, times: Array) -> Points:
    """From each person's `local` rotations (T, P, 22 or 52, 3, 3) and `travel` (T, P, 3), NaN where they are absent."""
    model = "smplx" if local.shape[2] > len(_BODY) else "smpl"
    rig, heads = rig_of(model), np.array(list(_joints(model).values()))
    posed = [name for name in rig.names if name not in _FACE and name not in _PALMS]
    turns, positions = [local[:, :, 0]], [travel + heads[0]]
    for name, parent, head in zip(rig.names[1:], rig.parents[1:], heads[1:], strict=True):
        positions.append(positions[parent] + turns[parent] @ (head - heads[parent]))
        turns.append(turns[parent] @ local[:, :, posed.index(name)] if name in posed else turns[parent])
    prefixes = [f"{person}:" * (len(people) > 1) for person in people]
    names = tuple(prefix + JOINT_OF.get(name, name) for prefix in prefixes for name in rig.names)
    parents = tuple(-1 if up < 0 else up + n * len(heads) for n in range(len(people)) for up in rig.parents)
    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, 3] = np.tile(heads, (len(people), 1))
    return Points(
        names,
        np.stack(positions, 2).reshape(len(times), -1, 3).astype(np.float32),
        times,
        turns=dict(
            zip(names, (track[:, n].astype(np.float32) for n in range(len(people)) for track in turns), strict=True)
        ),
        unit=1.0,
        kind="skeleton",
        rest=Rig(names, parents, rest, {role: prefixes[0] + JOINT_OF[role] for role in rig.roles}),
        drifts=True,
    )


def _joints(model: str) -> dict[str, Array]:
    """Where each joint rests, in the model's own order, axes and origin."""
    joints = {role: places[model == "smplx"] for role, places in _BODY.items()}
    if model == "smpl":
        joints |= _PALMS
    else:
        left = {f"left_{name}{n}": at for name, chain in _LEFT_FINGERS.items() for n, at in enumerate(chain, 1)}
        joints |= _FACE | left | {opposite(role): (-x, y, z) for role, (x, y, z) in left.items()}
    return {name: np.divide(at, 1000) for name, at in joints.items()}


def rig_of(model: str) -> Rig:
    """The neutral body of "smpl" or "smplx", upright and on the floor."""
    joints = _joints(model)
    names = tuple(joints)

    def nearest(name: str | None) -> int:
        return -1 if name is None else names.index(name) if name in joints else nearest(_PARENTS[name])

    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, :3], rest[:, :3, 3] = TO_WORLD, np.array(list(joints.values())) @ TO_WORLD.T
    rest[:, 2, 3] += TOE_HEIGHT - rest[:, 2, 3].min()
    parents = tuple(nearest(_PARENTS[name]) for name in names)
    return Rig(names, parents, rest, {name: name for name in names if name in BONES})


def write(path: str | Path, rig: Rig, motion: Motion, model: str) -> None:
    """`motion`, which is for `rig_of(model)`, as an .npz file."""
    np.savez(buffer := io.BytesIO(), **_parameters(rig, motion, model))
    with atomic.replacing(path) as draft:
        draft.write_bytes(buffer.getbuffer())


def _parameters(rig: Rig, motion: Motion, model: str) -> dict[str, Any]:
    poses = np.zeros((len(motion), len(rig.names), 3))
    for name, quaternions in motion.rotations.items():
        turns = rotation.from_quaternion(quaternions)
        poses[:, rig.index(name)] = rotation.to_vector(TO_WORLD @ turns if name == "hips" else turns)
    poses = poses.reshape(len(motion), -1)
    pelvis = rig.heads[0] + motion.locations.get("hips", np.zeros((len(motion), 3))) @ TO_WORLD.T
    parts = {"root_orient": poses[:, :3], "pose_body": poses[:, 3:66]}
    if model == "smplx":
        parts |= {"pose_jaw": poses[:, 66:69], "pose_eye": poses[:, 69:75], "pose_hand": poses[:, 75:]}
    return parts | {
        "poses": poses,
        # The model turns about its resting pelvis, and is moved afterwards.
        "trans": pelvis - _joints(model)["hips"],
        "betas": np.zeros(BETAS[model]),
        "gender": "neutral",
        "surface_model_type": model,
        # AMASS spells the rate one way in its SMPL-H files and the other in its SMPL-X files.
        "mocap_framerate": motion.fps,
        "mocap_frame_rate": motion.fps,
    }
