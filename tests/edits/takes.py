"""Takes to edit, and what the default mannequin makes of them."""

from dataclasses import replace

import numpy as np

import blender_ikgat as ikgat
from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.joining import points_of
from tests.rigs.takes import heads
from tools import synthetic

RIG = rigs.rig_of(default_body(), fingers=True)
WALK = synthetic.walk(4)
POINTS = synthetic.points_of(WALK)
FEET = ("left_foot", "right_foot", "left_toe", "right_toe")


def bake(points=POINTS, corrections=(), repair=True, rig=RIG, fps=None, **retargeting):
    settings = ikgat.Settings(
        cleaning=ikgat.Cleaning(repair=repair),
        retargeting=ikgat.Retargeting(**retargeting),
        corrections=corrections,
        fps=fps,
    )
    return ikgat.bake(points, rig, settings)


def baked(*arguments, **options):
    """(T, 3) where each role's bone starts."""
    return played(bake(*arguments, **options))


def played(result):
    return heads(result.rig, result.motion)


def placed(pose, x, y, heading):
    spin = rotation.about(UP, heading)
    return replace(pose, turns=spin @ pose.turns, hips=pose.hips @ spin.T + (x, y, 0))


def curved():
    spin = rotation.about(UP, np.linspace(0, 1.5, len(WALK)))
    hips = np.cumsum(rotation.rotate(spin, np.gradient(WALK.hips, axis=0)), 0) * (1, 1, 0) + WALK.hips * UP
    return synthetic.points_of(replace(WALK, turns=spin[:, None] @ WALK.turns, hips=hips))


def idle(arms):
    """Someone who stands and sways, with the left and right arm raised sideways by `arms` (T, 2) radians."""
    body, frames = default_body(), np.arange(len(arms))
    local = np.tile(np.eye(3), (len(arms), len(body.roles), 1, 1))
    local[:, body.index("spine")] = rotation.from_vector(np.outer(np.sin(frames / 11), (0.02, 0.01, 0)))
    local[:, body.limbs[:2, 0]] = rotation.about(np.array([0.0, 1, 0]), (np.pi / 2 - arms) * (1, -1))
    return points_of(replace(WALK, turns=body.to_world(local), hips=np.tile(body.rest[0], (len(arms), 1))))


def slide(at):
    """Metres that the stillest of ankles and balls moves, summed over the frames. In a walk one is always planted."""
    return np.min([rotation.length(np.diff(at[role], axis=0)) for role in FEET], 0).sum()
