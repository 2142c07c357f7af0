"""Poses and trackers that the VR and live tests share."""

from dataclasses import replace

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.filters import ease
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.skeleton import LEFT, UP, Body, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators import vr
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.estimators.vr.tracking import BONE_OF, TRACKERS, t_pose
from blender_ikgat.ik import two_bone
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading

BODY = default_body()
THREE, SIX, ELEVEN = TRACKERS[:3], TRACKERS[:6], TRACKERS[:11]


def solved(points, body=BODY, **options):
    settings = Solving(**options)
    reading = vr.assigned(Reading(handedness="right"), settings, points.names)
    return finish(vr.solve(to_landmarks(points, reading), body, settings))


def at(pose, role):
    return pose.positions()[:, pose.body.index(role)]


def misses(pose, truth, roles):
    """(T, N) metres and degrees."""
    bones = [pose.body.index(BONE_OF[role]) for role in roles]
    apart = rotation.length(pose.positions() - truth.positions())[:, bones]
    return apart, np.degrees(rotation.distance(pose.turns, truth.turns))[:, bones]


def steps(pose):
    """(T - 1, J) degrees a frame."""
    return np.degrees(rotation.distance(pose.turns[1:], pose.turns[:-1]))


def bends(pose):
    """(T, 4) degrees."""
    bones = np.diff(pose.positions()[:, pose.body.limbs], axis=2)
    return np.degrees(rotation.angle_between(bones[:, :, 0], bones[:, :, 1]))


def standing(frames, body=BODY, arms_down=True):
    turns = t_pose(body).turns.copy()
    for bones, side in zip(body.limbs[:2], (1, -1), strict=True):
        turns[:, bones] = rotation.about(np.array([0.0, side, 0]), 1.35 * arms_down) @ turns[:, bones]
        turns[:, bones[1:]] = rotation.about(LEFT, -0.3 * arms_down) @ turns[:, bones[1:]]
    return Pose(body, turns.repeat(frames, 0), t_pose(body).hips.repeat(frames, 0))


def ramp(frames, first, last):
    return ease((np.arange(frames) - first) / (last - first))


def lowered(frames, back, down, lean):
    """Stands, then moves the hips `back` and `down` over planted feet, and leans forwards by `lean` radians."""
    pose, share = standing(frames), ramp(frames, 15, 55)
    turns = rotation.about(LEFT, lean * share)[:, None] @ pose.turns
    turns[:, BODY.index("head")] = rotation.about(LEFT, 0.3 * lean * share)
    for bones in BODY.limbs[:2]:
        turns[:, bones] = rotation.about(LEFT, -0.3 * share)[:, None] @ pose.turns[:, bones]
        turns[:, bones[1:]] = rotation.about(LEFT, -0.8 * share)[:, None] @ turns[:, bones[1:]]
    hips = pose.hips + np.outer(share, (0, back, -down))
    joints = BODY.positions(turns, hips)
    for limb, (thigh, shin, foot) in enumerate(BODY.limbs[2:], 2):
        reach = BODY.rest[foot] - joints[:, thigh]
        turns[:, thigh], turns[:, shin] = two_bone.bend_limb(BODY, limb, reach, np.array([0, -1, 0.5]))
        turns[:, foot : foot + 2] = np.eye(3)
    return Pose(BODY, turns, hips)


def turning(frames, angle):
    pose, turn = standing(frames), rotation.about(UP, angle * ramp(frames, 10, frames - 30))
    return Pose(BODY, turn[:, None] @ pose.turns, pose.hips)


def rebuilt(legs=1.0, trunk=1.0, arms=1.0, knee=0.0):
    """The default body in other proportions, with its knees resting `knee` metres forwards."""
    factors = {"shin": legs, "foot": legs, "forearm": arms, "hand": arms, "spine1": trunk, "chest": trunk}
    rest = BODY.rest.copy()
    for bone, role in enumerate(BODY.roles[1:], 1):
        rest[bone] = rest[BODY.parents[bone]] + factors.get(role.split("_")[-1], 1) * BODY.offsets[bone]
    rest[BODY.limbs[2:, 1], 1] -= knee
    return Body(BODY.roles, rest + (BODY.rest - rest)[BODY.index("left_foot"), 2] * UP)


def lost(points, name, frames):
    positions = points.positions.copy()
    positions[frames, points.names.index(name)] = np.nan
    return replace(points, positions=positions)


def renamed(points, names):
    return replace(points, names=tuple(names), turns=dict(zip(names, points.turns.values(), strict=True)))


def strapped(points, seed=0):
    """As real devices are worn: off their joints and askew, with serial numbers for names. The headset looks ahead."""
    random, positions, turns = np.random.default_rng(seed), points.positions.copy(), {}
    places = {"head": (0, -0.0875, 0.058), "left_wrist": (0.061, 0, 0), "right_wrist": (-0.061, 0, 0)}
    places |= {"pelvis": (0, -0.13, 0.045), "chest": (0, -0.12, 0.02)}
    for index, name in enumerate(points.names):
        positions[:, index] += points.turns[name] @ places.get(name, (0, -0.05, 0.02))
        turns[name] = points.turns[name] @ rotation.from_vector(random.normal(0, name != "head", 3))
    serials = [f"LHR-{number:08X}" for number in random.integers(1 << 32, size=len(turns))]
    return renamed(replace(points, positions=positions, turns=turns), serials)


def one_frame(points, frame):
    now = slice(frame, frame + 1)
    turns = {name: turn[now] for name, turn in points.turns.items()}
    return replace(points, positions=points.positions[now], times=points.times[now], turns=turns)


def write_csv(points, path, axes=None):
    """`axes` takes Blender's to the file's."""
    axes = np.eye(3) if axes is None else axes
    header, columns = ["time"], [points.times[:, None]]
    for index, name in enumerate(points.names):
        header += [f"{name}_{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
        columns += [points.positions[:, index] @ axes.T, rotation.to_quaternion(axes @ points.turns[name] @ axes.T)]
    np.savetxt(path, np.hstack(columns), "%.6f", ",", header=",".join(header), comments="")
    return path
