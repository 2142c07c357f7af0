"""A generated walk as a tracker with one camera gives it: tilted, centred on the hips, and wrong in depth."""

import numpy as np

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Points
from blender_ikgat.core.skeleton import LEFT
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from models.training.observe import observe

PITCH = np.radians(15)


def filmed(pose, image=True, depth_error=0.05, distance=4.5):
    roles = [role for role in MEDIAPIPE if role]
    seen = observe(pose, pose.fps, roles, 0.004, np.random.default_rng(0))
    world = np.stack([seen[role if role in seen else "nose"] for role in MEDIAPIPE], 1)
    middle = pose.hips.mean(0) * (1, 1, 0) + (0, 0, 1)
    placed = ((world - middle) @ rotation.about(LEFT, PITCH).T + (0, distance, 0))[..., [0, 2, 1]] * (1, -1, 1)
    hips = placed[:, 23:25].mean(1, keepdims=True)
    wander = filters.blur(np.random.default_rng(1).normal(size=placed.shape[:2]), round(pose.fps / 3))
    centred = placed - hips
    centred[..., 2] += depth_error * wander / wander.std()
    centred -= centred[:, 23:25].mean(1, keepdims=True)
    shares = np.dstack(
        [0.5 + 0.8 * placed[..., :2] / placed[..., 2:] * (1, 16 / 9), centred[..., 2:] * 1.4 / hips[..., 2:]]
    )
    names = tuple(map(str, range(len(MEDIAPIPE))))
    return Points(names, centred, pose.times, np.full(placed.shape[:2], 0.99), image=shares if image else None)
