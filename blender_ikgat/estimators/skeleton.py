"""The solver for landmarks that bring their bones' frames along: a skeleton's own, or those of the camera network."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ..core import proportions, rotation
from ..core.motion import Landmarks, Pose
from ..core.roles import JOINT_OF
from ..core.rotation import Array
from ..core.skeleton import Body
from ..core.steps import Steps
from ..core.tracks import Tracks, held
from ..ik import spine
from .settings import Solving


def solve(landmarks: Landmarks, body: Body, settings: Solving) -> Steps[Pose]:
    tracks, sampled = Tracks.of(landmarks.roles, landmarks.positions), Tracks.sampled(landmarks)
    frames = {bone: _whole(landmarks.turns[joint]) for bone, joint in JOINT_OF.items() if joint in landmarks.turns}
    turns = turns_of(body, frames, sampled)
    yield 0.5
    centre = np.nan_to_num(held(tracks.hips()))
    if landmarks.kind == "camera":
        spine.lean(body, turns, tracks.shoulders() - centre)
    scale = body.leg_length / proportions.leg_length(sampled)
    hips = centre * scale - rotation.rotate(turns[:, 0], body.offsets[body.limbs[2:, 0]].mean(0))
    return Pose(body, turns, hips, scale)


def turns_of(body: Body, frames: Mapping[str, Array], joints: Tracks | None = None) -> Array:
    """(T, J, 3, 3) from bone-aligned frames by role. A bone that has none turns with its parent.

    A spine or neck of another count is laid along the same curve, for which `joints` give the lengths.
    """
    turns = np.empty((len(frames["hips"]), len(body.roles), 3, 3), np.float32)
    for bone, (role, parent) in enumerate(zip(body.roles, body.parents, strict=True)):
        turns[:, bone] = times(frames[role], body.frames[bone].T) if role in frames else turns[:, parent]
    for first, middle, last in spine.CHAINS:
        ours, theirs = [body.index(role) for role in middle if role in body], [r for r in middle if r in frames]
        if [body.roles[bone] for bone in ours] == theirs or last not in frames:
            continue
        ends = [joints[JOINT_OF[role]] for role in (*theirs, last)] if joints and theirs else []
        knots = [0.0, *spine.shares(np.array([proportions.span(*pair) for pair in pairwise(ends)])), 1.0]
        along = [frames[role] for role in (first, *theirs, last)]
        for bone, share in zip(ours, spine.shares_of(body, ours), strict=True):
            before, part = divmod(float(np.interp(share, knots, range(len(knots)))), 1)
            below, above = along[int(before) :][:2]
            turns[:, bone] = times(rotation.blend(below, above, part), body.frames[bone].T)
    return turns


def times(frames: Array, matrix: Array) -> Array:
    """`frames @ matrix` as one large product."""
    return (frames.reshape(-1, 3) @ matrix.astype(frames.dtype)).reshape(frames.shape)


def _whole(frames: Array) -> Array:
    return rotation.from_6d(held(rotation.to_6d(frames))) if np.isnan(frames).any() else frames
