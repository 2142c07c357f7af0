"""Takes with known answers, for the tests of reading and of clean-up."""

from dataclasses import replace

import numpy as np

from blender_ikgat import estimators, grounding
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks, Points
from blender_ikgat.core.roles import FINGERS, SIDES, opposite
from tools import synthetic

X, Y, Z = np.eye(3)


def on(pose, bone, offset):
    """The track of a point that is fixed to a bone."""
    index = pose.body.index(bone)
    return pose.positions()[:, index] + pose.turns[:, index] @ np.array(offset, float)


def walk(seconds=4.0, fps=30.0, heading=0.3):
    """A walk with every landmark that a tracker can have."""
    pose = synthetic.walk(seconds, fps, heading=heading)
    joints = synthetic.landmarks_of(pose, fps)
    tracks = {role: joints[role] for role in joints.roles}
    tracks |= {"nose": on(pose, "head", (0, -0.11, 0.04)), "head_top": on(pose, "head", (0, 0, 0.17))}
    for side, x in zip(SIDES, (1, -1), strict=True):
        offsets = {
            "eye": ("head", (0.03 * x, -0.085, 0.07)),
            "ear": ("head", (0.075 * x, 0, 0.05)),
            "heel": (f"{side}_foot", (0, 0.05, -0.06)),
            "big_toe": (f"{side}_foot", (-0.02 * x, -0.19, -0.06)),
            "small_toe": (f"{side}_foot", (0.04 * x, -0.16, -0.06)),
            "palm": (f"{side}_hand", (0.07 * x, 0, 0)),
        }
        for place, finger in enumerate(FINGERS):
            for joint in range(1, 5):
                offsets[f"{finger}{joint}"] = (f"{side}_hand", ((0.06 + 0.03 * joint) * x, 0.02 * place - 0.045, 0))
        tracks |= {f"{side}_{part}": on(pose, *where) for part, where in offsets.items()}
    return Landmarks.of(tracks, fps)


def body(seconds=4.0, fps=30.0):
    """A walk with the joints of a skeleton."""
    return synthetic.landmarks_of(synthetic.walk(seconds, fps, heading=0.3), fps)


def only(landmarks, roles):
    return Landmarks.of({role: landmarks[role] for role in roles}, landmarks.fps)


def points(landmarks, matrix=None, shift=0.0, **fields):
    positions = landmarks.positions if matrix is None else landmarks.positions @ matrix.T
    return Points(landmarks.roles, positions + shift, np.arange(len(landmarks)) / landmarks.fps, **fields)


def noisy(landmarks, deviation, seed=0):
    noise = np.random.default_rng(seed).normal(0, deviation, landmarks.positions.shape)
    return replace(landmarks, positions=landmarks.positions + noise)


def edited(landmarks, role, frames, change):
    positions = landmarks.positions.copy()
    positions[frames, landmarks.roles.index(role)] += change
    return replace(landmarks, positions=positions)


def swapped(landmarks, frames, parts=("",)):
    order = [landmarks.roles.index(opposite(role) if role.endswith(parts) else role) for role in landmarks.roles]
    positions = landmarks.positions.copy()
    positions[frames] = positions[frames][:, order]
    return replace(landmarks, positions=positions)


def turned(axis, degrees):
    return rotation.about(axis, np.radians(degrees))


def worst(first, second):
    """The largest distance between a role's two tracks."""
    return max(rotation.length(first[role] - second[role]).max() for role in first.roles)


def said(landmarks, kind=None):
    return " ".join(note.text for note in landmarks.notes if kind in (None, note.kind))


def grounded(landmarks, stand=True):
    return grounding.ground([grounding.Estimate(landmarks, estimators.trust_of(landmarks))], stand=stand)[0].landmarks
