"""An avatar performs a stretch of a clip, in a build and a posture of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final

import numpy as np

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Pose
from blender_ikgat.core.roles import both, opposite
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import FORWARD, Body
from blender_ikgat.network.camera import FPS

from ..clips import Clip

POSTURE: Final = {
    "spine": (2, 2, 2),
    "spine1": (2, 3, 2),
    "chest": (3, 3, 2),
    "neck": (4, 5, 3),
    "head": (6, 8, 4),
    "clavicle": (4, 0, 4),
    "upper_arm": (8, 8, 8),
    "forearm": (9, 0, 0),
    "hand": (7, 18, 14),
}
"""Standard deviations in degrees, about each bone's own axes, of its constant and of its slow offset from the clip."""
PACE: Final = (0.12, 0.15)
"""The mean and the standard deviation of the logarithm of the playback speed."""
ROOM, DESK = 5.2, 0.3
"""The furthest that the hips may travel, in metres: in a take of the whole body, and in one from the waist up."""
LOW, BRISK = 0.55, np.radians(300)
"""Frames are filmed more often if the hips are below this height, or if an arm or a thigh turns faster than this."""
ATTEMPTS: Final = 40
_ARMS: Final = both("clavicle", "upper_arm", "forearm", "hand")


class Repertoire:
    """The clips to perform. Low poses, quick moves and small families are favoured."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        sizes = Counter[str]()
        for clip in clips:
            sizes[clip.family] += len(clip.pose)
        odds = np.array([len(clip.pose) * _interest(clip) * sizes[clip.family] ** -0.3 for clip in clips])
        self._clips, self._odds = clips, odds / odds.sum()

    def perform(self, body: Body, frames: int, desk: bool, random: np.random.Generator) -> Pose:
        """`frames` frames at the network's rate, on a variation of `body`, standing on the floor."""
        body = _rebuilt(body, random)
        for _ in range(ATTEMPTS):
            local, hips = self._stretch(body, frames, random)
            if _stays(local[:, 0], hips, desk):
                break
        if random.random() < (0.6 if desk else 0.15):
            arms = np.isin(body.roles, _ARMS)
            local[:, arms] = self._stretch(body, frames, random)[0][:, arms]
        spread = np.radians([POSTURE.get(role.partition("_")[2] or role, (0, 0, 0)) for role in body.roles])
        offsets = random.normal(size=spread.shape) + wander(frames, 0.6, spread.shape, random)
        offsets = rotation.rotate(body.frames, offsets * spread * np.sqrt(random.random()))
        turns = body.to_world(local @ rotation.from_vector(offsets))
        hips -= turns[:, 0] @ body.offsets[body.limbs[2:, 0]].mean(0)
        hips[:, 2] += body.rest[:, 2].min() - np.percentile(body.positions(turns, hips)[..., 2].min(1), 5)
        return Pose(body, turns, hips, fps=FPS)

    def _stretch(self, body: Body, frames: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Local rotations of `body`, and the path of the middle of its hip joints. A short clip goes back and forth."""
        clip = self._clips[random.choice(len(self._clips), p=self._odds)]
        source, last = clip.pose.body, len(clip.pose) - 1
        times = np.arange(frames) * np.exp(random.normal(*PACE)) * clip.fps / FPS
        times = (times + random.uniform(0, max(last - times[-1], 0))) % (2 * last)
        times = last - np.abs(times - last)
        played = rotation.from_6d(filters.sampled(rotation.to_6d(clip.pose.turns), times))
        turns = np.empty((frames, len(body.roles), 3, 3))
        for bone, role in enumerate(body.roles):
            if role in source:
                own = source.index(role)
                turns[:, bone] = played[:, own] @ source.frames[own] @ body.frames[bone].T
            else:
                turns[:, bone] = turns[:, body.parents[bone]]
        hips = filters.sampled(clip.pose.hips, times) + played[:, 0] @ source.offsets[source.limbs[2:, 0]].mean(0)
        return body.to_local(turns), hips * body.leg_length / source.leg_length


def wander(frames: int, hertz: float, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """(frames, *shape) smooth noise with a standard deviation of about one, and no frequency above `hertz`."""
    phases = np.multiply.outer(np.arange(frames) / FPS, random.uniform(0.02, hertz, (*shape, 3)))
    return 0.8 * np.sin(2 * np.pi * (phases + random.random((*shape, 3)))).sum(-1)


def _interest(clip: Clip) -> float:
    uppers = clip.pose.turns[:, clip.pose.body.limbs[:, 0]]
    brisk = rotation.distance(uppers[1:], uppers[:-1]).max(1) * clip.fps > BRISK
    return float(0.3 + (clip.pose.hips[:, 2] < LOW).mean() + 14 * min(brisk.mean(), 0.4))


def _stays(pelvis: Array, hips: Array, desk: bool) -> bool:
    settled = rotation.length((pelvis @ FORWARD).mean(0)) > 0.9 and pelvis[:, 2, 2].min() > 0.75
    return bool(np.ptp(hips, axis=0).max() < DESK and settled if desk else np.ptp(hips, axis=0).max() < ROOM)


def _rebuilt(body: Body, random: np.random.Generator) -> Body:
    """With each pair of bones a little longer or shorter."""
    factors = random.normal(1, 0.035, len(body.roles))
    factors = (
        factors + factors[[body.index(opposite(role) if opposite(role) in body else role) for role in body.roles]]
    ) / 2
    rest = body.rest.copy()
    for bone, parent in enumerate(body.parents[1:], 1):
        rest[bone] = rest[parent] + factors[bone] * body.offsets[bone]
    rest[:, 2] += body.rest[:, 2].min() - rest[:, 2].min()
    moved = dict(zip(body.roles, rest - body.rest, strict=True))
    knuckles = {role: at + moved[f"{role.partition('_')[0]}_hand"] for role, at in body.knuckles.items()}
    return Body(body.roles, rest, knuckles)
