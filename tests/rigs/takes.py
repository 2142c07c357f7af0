"""Small takes, and what a rig does with them."""

from dataclasses import replace

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import Body, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.fitting import retarget
from tools import synthetic


def still(body, frames=1):
    return Pose(body, np.tile(np.eye(3), (frames, len(body.roles), 1, 1)), np.tile(body.rest[0], (frames, 1)))


def contorted(body, frames=5, seed=0):
    """Every bone turned at random, by about 30 degrees at each joint."""
    random = np.random.default_rng(seed)
    turns = body.to_world(rotation.from_vector(random.normal(0, 0.3, (frames, len(body.roles), 3))))
    return Pose(body, turns, body.rest[0] + random.normal(0, 0.3, (frames, 3)))


def rebuilt(legs=1.0, arms=1.0, trunk=1.0):
    """The default body with other proportions."""
    body = default_body()
    factors = {"shin": legs, "foot": legs, "forearm": arms, "hand": arms}
    factors |= dict.fromkeys(("spine", "spine1", "chest", "neck", "clavicle"), trunk)
    rest = np.zeros_like(body.rest)
    for joint, role in enumerate(body.roles[1:], 1):
        rest[joint] = rest[body.parents[joint]] + body.offsets[joint] * factors.get(role.split("_", 1)[-1], 1)
    foot = body.index("left_foot")
    return Body(body.roles, rest + np.array([0, 0, body.rest[foot, 2] - rest[foot, 2]]))


def noisy(points, metres=0.015, seed=0):
    return replace(
        points, positions=points.positions + np.random.default_rng(seed).normal(0, metres, points.positions.shape)
    )


def retargeted(pose, rig, **settings):
    return retarget(pose, synthetic.landmarks_of(pose), rig, Retargeting(**settings))


def heads(rig, motion):
    """(T, 3) where each role's bone starts, as Blender would play `motion`."""
    world = motion.play(rig)[..., :3, 3]
    return {role: world[:, rig.index(name)] for role, name in rig.roles.items()}


def turn_of(rig, motion, name):
    """(T, 3, 3) a bone's world rotation away from rest."""
    bone = rig.index(name)
    return motion.play(rig)[:, bone, :3, :3] @ np.linalg.inv(rig.rest[bone, :3, :3])
