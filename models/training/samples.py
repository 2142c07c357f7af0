"""Training samples: stretches of clips seen through simulated trackers and solved geometrically, as a bake would."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from blender_ikgat.core import rotation
from blender_ikgat.core.errors import SourceError
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import default_body
from blender_ikgat.estimators.points import performer
from blender_ikgat.estimators.points.cleanup.smoothing import smooth
from blender_ikgat.estimators.points.estimate import Estimator
from blender_ikgat.estimators.points.performer import NOISE_LEFT
from blender_ikgat.network import features
from blender_ikgat.network.graph import LOWERS, NODES, UPPERS

from . import observe, trust
from .clips import Clip, mirrored

STRETCH, STRIDE = 180, 3
TUMBLED = 0.08
"""The share of stretches that are turned any way up, since few clips lie down and hardly any are upside down."""


@dataclass(frozen=True)
class Samples:
    features: Array
    """(S, N, F)"""
    frames: Array
    """(S, N, 3, 3) the geometric solve."""
    truth: Array
    """(S, N, 3, 3) the correction that it needs."""
    weights: Array
    """(S, N) how far the clip can teach each bone."""
    skeleton: Array
    """(S,) which skeleton, mirror images counted apart."""
    family: Array
    """(S,) its name."""

    def __len__(self) -> int:
        return len(self.skeleton)

    def __getitem__(self, rows: Array) -> Samples:
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))


def true_frames(pose: Pose) -> Array:
    """(T, N, 3, 3) A = D B, with all of a forearm's twist moved to the hand, whichever bone the clip gave it to."""
    body = pose.body
    bones = [body.index(role if role in body else "chest") for role in NODES]
    frames = pose.turns[:, bones] @ body.frames[bones]
    upper, lower = frames[:, UPPERS][:, :2], frames[:, LOWERS][:, :2]
    lower[:] = rotation.frame(upper[..., 0], lower[..., 1])
    return frames


def draw(clips: Sequence[Clip], count: int, seed: int) -> Samples:
    """About `count` samples. A family's share grows far more slowly than its size."""
    random, families = np.random.default_rng(seed), defaultdict(list)
    for clip in clips:
        families[clip.family].append(clip)
    sizes = {name: np.array([len(clip.pose) for clip in members]) for name, members in families.items()}
    total = sum(size.sum() ** 0.35 for size in sizes.values())
    skeletons: dict[bytes, int] = {}
    parts = []
    for name, members in families.items():
        wanted = count * sizes[name].sum() ** 0.35 / total
        while wanted > 0:
            clip = members[random.choice(len(members), p=sizes[name] / sizes[name].sum())]
            start = random.integers(max(len(clip.pose) - STRETCH, 0) + 1)
            pose = Pose(clip.pose.body, clip.pose.turns[start:][:STRETCH], clip.pose.hips[start:][:STRETCH])
            pose = mirrored(pose) if random.random() < 0.5 else pose
            pose = _tumbled(pose, random) if random.random() < TUMBLED else pose
            mirror = pose.body is not clip.pose.body
            key = name.encode() + bytes([mirror]) + clip.pose.body.offsets.round(2).tobytes()
            with suppress(SourceError):  # So many points were lost that a bake would be refused.
                parts.append(_sample(pose, clip, skeletons.setdefault(key, len(skeletons)), random))
                wanted -= len(parts[-1])
    return Samples(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Samples)))


def _tumbled(pose: Pose, random: np.random.Generator) -> Pose:
    turn = rotation.from_quaternion(random.normal(size=4))
    return Pose(pose.body, turn @ pose.turns, pose.hips @ turn.T)


def _sample(pose: Pose, clip: Clip, skeleton: int, random: np.random.Generator) -> Samples:
    noise = observe.some_noise(random) * pose.body.leg_length / 0.84
    landmarks = smooth(observe.observe(pose, clip.fps, observe.some_roles(random), noise, random))
    body = pose.body if random.random() < 0.6 else default_body()
    who = performer.measure(landmarks.roles, landmarks.positions, body, NOISE_LEFT * landmarks.noise)
    estimate = Estimator(who)(landmarks.positions, clip.fps)

    now = np.arange(min(random.integers(STRIDE), len(pose) - 1), len(pose), STRIDE)
    reach = round(features.CONTEXT_SECONDS * clip.fps * random.uniform(0.8, 1.25))
    after = None if random.random() < 0.2 else estimate[(now + reach).clip(max=len(pose) - 1)]
    shown = features.describe(estimate[now], estimate[(now - reach).clip(min=0)], after)
    truth = rotation.inverse(estimate.frames[now]) @ true_frames(pose)[now]
    weights = np.tile(trust.weights(pose, clip.family), (len(now), 1))
    shown, frames, truth, weights = (part.astype(np.float16) for part in (shown, estimate.frames[now], truth, weights))
    return Samples(shown, frames, truth, weights, np.full(len(now), skeleton), np.full(len(now), clip.family))
