"""What a tracker might have seen of a pose: some of its points, with that tracker's faults."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks, Pose
from blender_ikgat.core.roles import FACE, JOINT_OF, LIMB_JOINTS, NECK, SIDES, SPINE, both
from blender_ikgat.core.rotation import Array
from blender_ikgat.core.skeleton import Body

TRUNK = ("pelvis", *SPINE, *NECK, "head", *both("clavicle"))
LAYOUTS = {
    "joints": (*LIMB_JOINTS, *TRUNK, *both("toe")),
    "wholebody": (*LIMB_JOINTS, *FACE, *both("index1", "pinky1", "heel", "big_toe")),
    "coco17": (*LIMB_JOINTS, *FACE),
}
_CHOICES = (
    ((), ("pelvis", "neck"), ("pelvis", "spine", "neck", "head"), TRUNK),
    ((), ("nose",), ("nose", "head_top"), ("nose", *both("eye")), FACE),
    ((), both("palm"), both("index1", "pinky1")),
    ((), both("toe"), both("heel", "big_toe"), both("heel", "big_toe", "small_toe")),
)
_LOSSES = (
    *(("wrist",), ("elbow",), ("elbow", "wrist")),
    *(("ankle",), ("knee",), ("knee", "ankle")),
    *(("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")),
)


def surface(body: Body) -> dict[str, tuple[str, Array]]:
    """For each point that is no joint: its bone, and its place in that bone's frame on an adult."""
    places: dict[str, tuple[str, ArrayLike]] = {
        "nose": ("head", (0, 0.04, 0.11)),
        "head_top": ("head", (0, 0.18, 0.01)),
    }
    for side, sign in zip(SIDES, (1, -1), strict=True):
        foot, toe = f"{side}_foot", f"{side}_toe"
        ball = (
            body.offsets[body.index(toe)] @ body.frames[body.index(foot)] if toe in body else np.array([0, 0.13, 0.06])
        )
        places |= {
            f"{side}_eye": ("head", (0.032 * sign, 0.07, 0.085)),
            f"{side}_ear": ("head", (0.075 * sign, 0.05, 0)),
            f"{side}_index1": (f"{side}_hand", (0, 0.09, 0.031)),
            f"{side}_pinky1": (f"{side}_hand", (0, 0.09, -0.031)),
            f"{side}_palm": (f"{side}_hand", (0, 0.08, 0)),
            f"{side}_heel": (foot, (0, -0.05, 0.06)),
            f"{side}_big_toe": (foot, ball + np.array([0, 0.04, 0])),
            f"{side}_small_toe": (foot, ball + np.array([0.05 * sign, 0.01, 0])),
        }
    return {role: (bone, np.array(place) * body.leg_length / 0.84) for role, (bone, place) in places.items()}


def observe(pose: Pose, fps: float, roles: Collection[str], noise: float, random: np.random.Generator) -> Landmarks:
    """Those of `roles` that the body has, with `noise` metres of jitter. No two faces, hands or feet are alike."""
    body, joints = pose.body, pose.positions()
    tracks = {JOINT_OF[role]: joints[:, bone] for bone, role in enumerate(body.roles)}
    for role, (carrier, place) in surface(body).items():
        if role in roles:
            bone = body.index(carrier)
            offset = body.frames[bone] @ (place + random.normal(0, 0.005, 3))
            tracks[role] = joints[:, bone] + rotation.rotate(pose.turns[:, bone], offset)
    seen = {role: track + random.normal(0, noise, track.shape) for role, track in tracks.items() if role in roles}
    return Landmarks.of(seen, fps)


def some_roles(random: np.random.Generator) -> set[str]:
    """A common layout, or a mix of trackers' parts; now and then with scattered points or part of a limb lost."""
    if random.random() < 0.7:
        roles = set(LAYOUTS[random.choice(list(LAYOUTS), p=(0.5, 0.25, 0.25))])
    else:
        roles = set(LIMB_JOINTS).union(*(choices[random.integers(len(choices))] for choices in _CHOICES))
    if random.random() < 0.08:
        roles -= set(random.permutation(sorted(roles))[: random.integers(1, len(roles) // 3 + 1)])
    elif random.random() < 0.12:
        side, lost = random.choice(SIDES), _LOSSES[random.integers(len(_LOSSES))]
        ends = ("index1", "pinky1", "palm") * ("wrist" in lost) + ("toe", "heel", "big_toe", "small_toe") * (
            "ankle" in lost
        )
        roles -= {f"{side}_{part}" for part in (*lost, *ends)}
    return roles


def some_noise(random: np.random.Generator) -> float:
    return float(random.choice((0, random.uniform(0.003, 0.025), random.uniform(0.025, 0.05)), p=(0.35, 0.57, 0.08)))
