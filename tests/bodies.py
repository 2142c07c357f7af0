"""Bodies and poses for tests."""

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import Body, default_body


def some_body(seed):
    """Another build, in a rest pose between T and A with bent limbs."""
    random, body = np.random.default_rng(seed), default_body()
    local = rotation.from_vector(random.normal(0, 0.05, (len(body.roles), 3)))
    for (upper, lower, _), side in zip(body.limbs[:2], (1, -1), strict=True):
        local[upper] = rotation.about(np.array([0.0, side, 0]), random.uniform(0, 0.9))
        local[lower] = rotation.about(body.frames[lower, :, 0], random.uniform(0, 0.8))
    stretched = Body(body.roles, body.rest * random.uniform(0.7, 1.3, 3))
    return Body(body.roles, stretched.positions(body.to_world(local), stretched.rest[0]))


def some_turns(body, seed, count=3):
    return rotation.from_quaternion(np.random.default_rng(seed).normal(size=(count, len(body.roles), 4)))


def posed(body, count=30, **angles):
    """`role=(axis, degrees)`, about the axes of the body at rest. The degrees may be one for each frame."""
    local = np.tile(np.eye(3), (count, len(body.roles), 1, 1))
    for role, (axis, degrees) in angles.items():
        local[:, body.index(role)] = rotation.about(np.array(axis, float), np.radians(degrees))
    return Pose(body, body.to_world(local), np.tile(body.rest[0], (count, 1)))
