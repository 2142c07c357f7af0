"""Examples for the VR prior: each clip on a body of random build, as trackers worn a little askew would see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.filters import ease
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import NECK, SPINE
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body
from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import BONE_OF, ESSENTIAL, TRACKERS, Tracking

from . import variations
from .clips import Clip, mirrored

ASKEW = np.radians([10, 17, 17, 4, 4, 4, 5, 0, 0, 0, 0, 0, 0])
"""How far each tracker's axes stray from its bone's for a whole clip: skeletons disagree by as much."""
JITTER = 0.002
"""The most noise on head and hands, in metres. Their orientations get four times as many radians."""
BACKWARDS, LOW_WEIGHT = 0.15, 2.0
"""The share of clips that are played backwards, and how many times more a frame near the floor is drawn."""
CROUCHING = 0.13
"""The share of clips that are made to crouch, where they allow it."""
FRESH_START, SHORT_TAKE = 0.08, 0.15
"""The shares of examples with their past cut short, and their future too, so that length says nothing of a family."""
PLANTED_SPEED, PLANTED_HEIGHT = 0.3, 0.06


def draw(clips: Sequence[Clip], count: int, random: np.random.Generator, vary: bool = True) -> tuple[Array, Array]:
    """About `count` inputs with every tracker present, and their labels. Large families are held back."""
    frames: Counter[str] = Counter()
    for clip in clips:
        frames[clip.family] += len(clip.pose)
    weights = [
        frames[clip.family] ** -0.4 * (interest(clip.pose) if vary else np.ones(len(clip.pose))) for clip in clips
    ]
    total = sum(each.sum() for each in weights)
    batches = []
    for clip, each in zip(clips, weights, strict=True):
        chosen = np.repeat(np.arange(len(each)), random.poisson(count * each / total))
        if len(chosen) and len(each) > 1:
            batches.append(_examples(clip, chosen, random, vary))
    inputs, labels = zip(*batches, strict=True)
    return np.concatenate(inputs), np.concatenate(labels)


def interest(pose: Pose) -> Array:
    """(T,) frames near the floor are rare and hard, so they count for more."""
    crown = pose.hips[:, 2] + pose.turns[:, 0, 2, 2] * (
        pose.body.rest[pose.body.index("head"), 2] - pose.body.rest[0, 2]
    )
    return 1 + LOW_WEIGHT * ease((0.75 - crown / pose.body.rest[pose.body.index("head"), 2]) / 0.2)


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
