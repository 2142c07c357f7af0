"""Other libraries that turn positions into rotations. Each is given the performer's exact skeleton."""

from __future__ import annotations

import mink
import mujoco
import numpy as np
from pymotion.ops.skeleton import from_root_positions

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import JOINT_OF
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import UP, Body

FIRST_STEPS, STEPS = 60, 4
POSTURE_COST = 0.01


def joints(landmarks: Landmarks, body: Body) -> Array:
    return np.stack([landmarks[JOINT_OF[role]] for role in body.roles], 1)


def heading(landmarks: Landmarks) -> Array:
    """(T, 3, 3) the turn about the vertical that the hips show."""
    across = landmarks["left_hip"] - landmarks["right_hip"]
    return rotation.about(UP, np.arctan2(across[:, 1], across[:, 0]))


def pymotion(landmarks: Landmarks, body: Body) -> Array:
    """It cannot aim a bone of no length, so those are left out and turn with their parents."""
    kept = [0, *np.flatnonzero(rotation.length(body.offsets) > 0.01)]
    carrier = list(range(len(body.roles)))
    for joint, parent in enumerate(body.parents):
        carrier[joint] = kept.index(joint) if joint in kept else carrier[parent]
    parents = np.array([0, *(carrier[body.parents[joint]] for joint in kept[1:])])
    at, rest = joints(landmarks, body)[:, kept], body.rest[kept]
    # It turns each bone the shortest way from rest, so it is handed the take facing as the rest pose does.
    facing = heading(landmarks)
    turns = rotation.from_quaternion(from_root_positions((at - at[:, :1]) @ facing, parents, rest - rest[parents]))
    for joint, parent in enumerate(parents[1:], 1):
        turns[:, joint] = turns[:, parent] @ turns[:, joint]
    return facing[:, None] @ turns[:, carrier]


def differential(landmarks: Landmarks, body: Body) -> Array:
    """mink: a position task on every tracked joint and a weak pull to rest, each frame starting from the last."""
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{_element(body, 0)}</worldbody></mujoco>")
    roles = [
        role for role in body.roles if JOINT_OF[role] in landmarks and np.isfinite(landmarks[JOINT_OF[role]]).any()
    ]
    configuration, at = mink.Configuration(model), filters.bridged(np.stack([landmarks[JOINT_OF[r]] for r in roles], 1))
    tasks = [mink.FrameTask(role, "body", position_cost=1.0, orientation_cost=0.0, lm_damping=1.0) for role in roles]
    posture = mink.PostureTask(model, POSTURE_COST)
    posture.set_target(model.qpos0)
    configuration.update(
        np.r_[at[0].mean(0), rotation.to_quaternion(np.nan_to_num(heading(landmarks)[0])), model.qpos0[7:]]
    )
    ids, limits = [model.body(role).id for role in body.roles], [mink.ConfigurationLimit(model)]
    turns = np.empty((len(at), len(body.roles), 3, 3))
    for frame, targets in enumerate(at):
        for task, target in zip(tasks, targets, strict=True):
            task.set_target(mink.SE3.from_translation(target))
        for _ in range(STEPS if frame else FIRST_STEPS):
            velocity = mink.solve_ik(configuration, [*tasks, posture], 1.0, "daqp", damping=1e-4, limits=limits)
            configuration.integrate_inplace(velocity, 1.0)
        turns[frame] = configuration.data.xmat[ids].reshape(-1, 3, 3)
    return turns


def _element(body: Body, bone: int) -> str:
    """Elbows and knees are limited hinges, and every other joint is a ball."""
    if bone in body.limbs[:, 1]:
        bent = np.degrees(rotation.angle_between(body.offsets[bone], body.offsets[bone + 1]))
        axis = " ".join(map(str, body.frames[bone, :, 0]))
        joint = f'<joint type="hinge" axis="{axis}" range="{-bent - 1} {165 - bent}"/>'
    else:
        joint = '<joint type="ball"/>' if bone else "<freejoint/>"
    children = "".join(_element(body, child) for child, parent in enumerate(body.parents) if parent == bone)
    place = " ".join(map(str, body.offsets[bone]))
    return f'<body name="{body.roles[bone]}" pos="{place}">{joint}<geom size="0.01"/>{children}</body>'
