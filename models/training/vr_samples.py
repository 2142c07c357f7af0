"""Examples for the VR prior: each clip on a body of random build, as trackers worn a little askew would see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import NECK, SPINE
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body
from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import BONE_OF, ESSENTIAL, TRACKERS, Tracking

from . import variations
from .clips import Clip, mirrored

ASKEW: Final = np.radians([10, 17, 17, 4, 4, 4, 5, 0, 0, 0, 0, 0, 0])
"""Standard deviation of each tracker's constant rotation off its bone. Skeletons disagree by as much."""
JITTER: Final = 0.002
"""Largest noise on head and hands, in metres. Their orientations get four times as many radians."""
BACKWARDS, CROUCHING = 0.15, 0.13
"""Shares of the clips that are played backwards, and that are made to crouch where they allow it."""
FRESH_START, SHORT_TAKE = 0.08, 0.15
"""Shares of the examples whose past is cut short, and whose future is too, so that length does not betray a family."""
PLANTED_SPEED, PLANTED_HEIGHT = 0.3, 0.06
"""Limits of a foot that is labelled as planted, in metres a second and metres."""
FAMILY_EXPONENT: Final = -0.45
"""A frame's weight is its family's number of frames to this power, so that no one skeleton dominates."""
RAISED_WEIGHT, CROUCH_WEIGHT, LOW_WEIGHT = 0.3, 6.0, 2.5
"""Weights of a frame on stairs or a ladder, of one in a deep crouch, and of any other near the floor."""
KNEEL_WEIGHT: Final = 1.0
"""A headset cannot tell a kneel from a crouch, and a crouch is the lesser mistake."""
FRAMES_USED: Final = 0.7
"""Greatest share of a varied clip's frames that become examples. Varying a clip costs as much as encoding it."""


class Sampler:
    """Draws examples from `clips`, with rare poses and small families drawn more often."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips, frames = clips, Counter[str]()
        for clip in clips:
            frames[clip.family] += len(clip.pose)
        self._weights = [_weights(clip) for clip in clips]
        odds = np.array([frames[clip.family] ** FAMILY_EXPONENT for clip in clips]) * [w.max() for w in self._weights]
        self._odds = odds / odds.sum()

    def draw(self, count: int, random: np.random.Generator, vary: bool = True) -> tuple[Array, Array]:
        """At least `count` inputs with every tracker present, and their labels."""
        batches = []
        while count > 0:
            weights = self._weights[number := random.choice(len(self._clips), p=self._odds)]
            if (frames := np.flatnonzero(random.random(len(weights)) < FRAMES_USED * weights / weights.max())).size:
                batches.append(_examples(self._clips[number], frames, random, vary))
                count -= len(frames)
        inputs, labels = zip(*batches, strict=True)
        return np.concatenate(inputs), np.concatenate(labels)


def _weights(clip: Clip) -> Array:
    """(T,) by posture. Lengths are in metres."""
    body, joints, reach = clip.pose.body, clip.pose.positions(), round(clip.fps / 2)
    lowest = np.pad(joints[..., 2].min(1) - body.rest[:, 2].min(), reach, "edge")
    raised = sliding_window_view(lowest, 2 * reach + 1).min(1) > 0.08
    head = joints[:, body.index("head"), 2] / body.rest[body.index("head"), 2]
    hips, knees, ankles = joints[:, body.limbs[2:]].transpose(2, 0, 1, 3)
    over_feet = rotation.length((hips - ankles).mean(1)[:, :2]) < 0.28
    squatting = (np.abs(hips[..., 2].mean(1) - 0.33) < 0.17) & (knees[..., 2].min(1) > 0.14)
    crouch = (head < 0.65) & over_feet & squatting
    kneel = (np.abs(head - 0.52) < 0.13) & over_feet & (knees[..., 2].min(1) <= 0.14)
    return np.select([raised, crouch, kneel, head < 0.75], [RAISED_WEIGHT, CROUCH_WEIGHT, KNEEL_WEIGHT, LOW_WEIGHT], 1)


def _examples(clip: Clip, frames: Array, random: np.random.Generator, vary: bool) -> tuple[Array, Array]:
    pose, fps = clip.pose, clip.fps
    if vary:
        pose = variations.rebuilt(mirrored(pose) if random.random() < 0.5 else pose, random)
        if random.random() < CROUCHING:
            pose = variations.crouching(pose, fps, random)
        pose = variations.fidgeting(pose, fps, random)
        fps *= np.exp(random.normal(0, 0.15))
        if random.random() < BACKWARDS:
            pose, frames = Pose(pose.body, pose.turns[::-1], pose.hips[::-1]), len(pose) - 1 - frames
    body, joints = pose.body, pose.positions()
    bones = [body.index(BONE_OF[role]) for role in TRACKERS]
    askew = rotation.from_vector(vary * ASKEW[:, None] * random.normal(size=(len(TRACKERS), 3)))
    tracking = Tracking(np.arange(len(pose)) / fps, joints[:, bones], pose.turns[:, bones] @ askew)
    jitter = vary * JITTER * random.random() ** 2
    tracking.positions[:, :3] += jitter * random.normal(size=(len(pose), 3, 3))
    tracking.turns[:, :3] = tracking.turns[:, :3] @ rotation.from_vector(
        4 * jitter * random.normal(size=(len(pose), 3, 3))
    )

    since = np.zeros((len(frames), len(ESSENTIAL)))
    now, short = tracking.times[frames], vary & (random.random(len(frames)) < SHORT_TAKE)
    for trackers, odds in ((slice(None), FRESH_START + short), (1, 0.02), (2, 0.02)):
        cut = vary & (random.random(len(frames)) < odds)
        since[:, trackers].T[...] += cut * (now - features.LAGS[-1] * random.random(len(cut)) ** 2)
    future = features.Future(body, tracking)
    future.end = np.minimum(
        future.end, now + np.where(short, features.LEADS[-1] * random.random(len(now)) ** 2, np.inf)
    )
    since = np.clip(since, 0, tracking.times[frames, None])
    truth = _truth(body, pose.turns[frames], joints[frames], _contacts(pose, joints, clip.fps)[frames])
    return features.encode(body, tracking, frames, since, future), features.label(body, tracking[frames], truth)


def _truth(body: Body, turns: Array, joints: Array, contacts: Array) -> features.Guess:
    limbs, upper = joints[:, body.limbs], body.limbs[:, 0]
    first, second = np.moveaxis(rotation.unit(np.diff(limbs, axis=2)), 2, 0)
    # Skeletons disagree about the hinge of a bone, so it counts only where the limb is too straight to show one.
    hinges = rotation.cross(first, second) + 0.3 * rotation.rotate(turns[:, upper], body.frames[upper, :, 0])

    def mean(roles: Sequence[str], otherwise: Sequence[str]) -> Array:
        bones = [body.index(role) for role in roles if role in body] or [body.index(role) for role in otherwise]
        return rotation.from_6d(rotation.to_6d(turns[:, bones].sum(1)))

    between = {"spine": mean(SPINE[:-1], ("hips", "chest")), "neck": mean(NECK, ("chest", "head"))}
    frames = [between[role] if role in between else turns[:, body.index(role)] for role in features.FRAMES]
    return features.Guess(limbs[:, 2:, 0].mean(1), limbs, rotation.unit(hinges), np.stack(frames, 1), contacts)


def _contacts(pose: Pose, joints: Array, fps: float) -> Array:
    """(T, 2) whether each foot stands still on its heel or its ball."""
    body, feet = pose.body, pose.body.limbs[2:, 2]
    balls = [
        body.index(toe) if toe in body else foot for toe, foot in zip(("left_toe", "right_toe"), feet, strict=True)
    ]
    points = np.array([feet, balls])
    still = rotation.length(np.gradient(joints[:, points], axis=0)) * fps < PLANTED_SPEED
    low = joints[:, points, 2] - body.rest[points, 2] < PLANTED_HEIGHT
    return (still & low).any(1) & (pose.turns[:, feet, 2, 2] > 0.4)
