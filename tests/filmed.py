"""Generated motion as a tracker with one camera gives it: tilted, centred on the hips, and wrong in depth."""

from dataclasses import replace

import numpy as np

from blender_ikgat.core import filters, rotation
from blender_ikgat.core.motion import Camera, Points
from blender_ikgat.core.skeleton import LEFT, UP
from blender_ikgat.landmarks.layouts import MEDIAPIPE
from models.training.observe import observe

PITCH = np.radians(15)
DOWN = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""From the camera's axes to MediaPipe's."""


def filmed(pose, image=True, depth_error=0.05, distance=4.5, aim=None, pan=0.0, focal=0.8):
    """The camera looks at `aim` on the floor, or follows it if it is a track, and is turned by `pan` radians."""
    roles = [role for role in MEDIAPIPE if role]
    seen = observe(pose, pose.fps, roles, 0.004, np.random.default_rng(0))
    world = np.stack([seen[role if role in seen else "nose"] for role in MEDIAPIPE], 1)
    middle = np.reshape(pose.hips.mean(0) if aim is None else aim, (-1, 1, 3)) * (1, 1, 0) + (0, 0, 1)
    placed = ((world - middle) @ rotation.about(LEFT, PITCH).T + (0, distance, 0)) @ panned(pan) @ DOWN.T
    hips = placed[:, 23:25].mean(1, keepdims=True)
    wander = filters.blur(np.random.default_rng(1).normal(size=placed.shape[:2]), round(pose.fps / 3))
    centred = placed - hips
    centred[..., 2] += depth_error * wander / wander.std()
    centred -= centred[:, 23:25].mean(1, keepdims=True)
    shares = np.dstack(
        [0.5 + focal * placed[..., :2] / placed[..., 2:] * (1, 16 / 9), centred[..., 2:] * 1.75 * focal / hips[..., 2:]]
    )
    names = tuple(map(str, range(len(MEDIAPIPE))))
    return Points(names, centred, pose.times, np.full(placed.shape[:2], 0.99), image=shares if image else None)


def panned(angles):
    """From the axes of a camera that has turned about the vertical to those that it had."""
    return rotation.about(rotation.about(LEFT, PITCH) @ UP, angles)


def video(*people, **camera):
    """As the video tracker gives them, with each one's world landmarks as seen along the line to them."""
    columns = [index for index, role in enumerate(MEDIAPIPE) if role not in ("", "-")]
    names = tuple(f"P{number}:{MEDIAPIPE[index]}" for number in range(len(people)) for index in columns)
    turned = []
    for each in people:
        ray = np.nan_to_num(np.pad((each.image[:, 23:25, :2].mean(1) - 0.5) / (0.8, 0.8 * 16 / 9), ((0, 0), (0, 1))))
        turned.append(replace(each, positions=each.positions @ rotation.between(UP, ray + UP)))
    positions, confidence, image = (
        np.concatenate([getattr(each, name)[:, columns] for each in turned], 1)
        for name in ("positions", "confidence", "image")
    )
    stated = {"unit": 1.0, "up": "-y", "kind": "camera", "camera": Camera((1280, 720), **camera)}
    return Points(names, positions, people[0].times, confidence, image=image, **stated)
