"""Examples for the VR prior: each clip on a body of random build, as trackers worn a little askew would see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from blender_ikgat import rotation
from blender_ikgat.filters import ease
from blender_ikgat.motion import Pose
from blender_ikgat.roles import NECK, SIDES, SPINE
from blender_ikgat.rotation import Array
from blender_ikgat.skeleton import Body
from blender_ikgat.solvers.vr import features
from blender_ikgat.solvers.vr.tracking import BONE_OF, ESSENTIAL, TRACKERS, Tracking

from .clips import Clip, mirrored

ASKEW = np.radians([10, 17, 17, 4, 4, 4, 5, 0, 0, 0, 0, 0, 0])
"""How far each tracker's axes stray from its bone's for a whole clip: skeletons disagree by as much."""
JITTER = 0.002
"""The most noise on head and hands, in metres. Their orientations get four times as many radians."""
FIDGETS = {"chest": (8, 8, 10), "head": (20, 15, 35), "left_upper_arm": (22, 22, 22), "right_upper_arm": (22, 22, 22)}
"""The most degrees of aimless turning about each of the world's axes."""
FIDGET_SECONDS = 1.2
BACKWARDS, LOW_WEIGHT = 0.15, 2.0
"""The share of clips that are played backwards, and how many times more a frame near the floor is drawn."""
FRESH_START = 0.12
"""The share of examples with their past cut short, as at the start of a take."""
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
        pose = _fidgeting(rebuilt(mirrored(pose) if random.random() < 0.5 else pose, random), fps, random)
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
    for trackers, share in ((slice(None), FRESH_START), (1, 0.02), (2, 0.02)):
        cut = vary & (random.random(len(frames)) < share)
        since[:, trackers].T[...] += cut * (tracking.times[frames] - features.LAGS[-1] * random.random(len(cut)) ** 2)
    since = np.clip(since, 0, tracking.times[frames, None])
    truth = _truth(body, pose.turns[frames], joints[frames], _contacts(pose, joints, clip.fps)[frames])
    return features.encode(body, tracking, frames, since, features.Future(body, tracking)), features.label(
        body, tracking[frames], truth
    )


def _fidgeting(pose: Pose, fps: float, random: np.random.Generator) -> Pose:
    """With slow, aimless turns of head, chest and arms, so that the network cannot know a clip by its gestures."""
    body, turns = pose.body, pose.turns.astype(np.float32)
    free = ease(pose.positions()[:, body.limbs[:2, 2], 2].min(1) / 0.2 - 1)  # A hand on the floor stays there.
    for role, degrees in FIDGETS.items():
        knots = random.normal(size=(int(len(pose) / fps / FIDGET_SECONDS) + 2, 3))
        knot, share = np.divmod(np.arange(len(pose)) / fps / FIDGET_SECONDS, 1)
        before, after = knots[knot.astype(int)], knots[knot.astype(int) + 1]
        wander = (before + (after - before) * ease(share)[:, None] + random.normal(size=3)) / np.sqrt(2)
        angles = np.radians(degrees) * random.random() * wander * (1 if role == "head" else free[:, None])
        below = [body.index(role)]
        for bone, parent in enumerate(body.parents):
            below += [bone] * (parent in below)
        turns[:, below] = rotation.from_vector(angles).astype(np.float32)[:, None] @ turns[:, below]
    return Pose(body, turns, pose.hips)


def rebuilt(pose: Pose, random: np.random.Generator) -> Pose:
    """The same rotations on a body of other proportions, over a floor that is a little off."""
    body = pose.body
    legs, trunk, neck, shoulders, arms = np.exp(random.normal(0, (0.06, 0.08, 0.25, 0.15, 0.08)))
    factors = {"shin": legs, "foot": legs, "upper_arm": shoulders, "forearm": arms, "hand": arms}
    factors |= dict.fromkeys(SPINE, trunk) | dict.fromkeys((*NECK[1:], "head"), neck)
    rest = body.rest.copy()
    for bone, role in enumerate(body.roles[1:], 1):
        part = role.removeprefix("left_").removeprefix("right_")
        rest[bone] = rest[body.parents[bone]] + factors.get(part, 1.0) * body.offsets[bone]
    rest[body.index("head"), 1] += random.normal(0, 0.015)
    ankle = body.rest[body.limbs[2:, 2], 2].mean()
    sole = random.uniform(0.04, 0.11) - ankle
    rest[:, 2] += sole + ankle - rest[body.limbs[2:, 2], 2].mean()
    pelvis = pose.hips + pose.turns[:, 0] @ body.offsets[body.limbs[2:, 0]].mean(0)
    hips = pose.hips + (legs - 1) * (pelvis - (0, 0, ankle)) + (0, 0, sole + random.normal(0, 0.015))
    moved = {side: (rest - body.rest)[body.index(f"{side}_hand")] for side in SIDES}
    knuckles = {role: at + moved[role.partition("_")[0]] for role, at in body.knuckles.items()}
    return Pose(Body(body.roles, rest, knuckles), pose.turns, hips)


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
