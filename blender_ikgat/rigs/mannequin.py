"""The rig of a user who has none: plain HumanIK bones in a T pose, in the performer's proportions."""

from __future__ import annotations

import numpy as np

from ..core import proportions, rotation
from ..core.motion import Landmarks
from ..core.roles import BODY_TREE, FINGER_TREE, FINGERS, JOINT_OF, SIDES, both, opposite
from ..core.rotation import Array
from ..core.skeleton import FORWARD, LEFT, UP, Body, Rig, default_body
from ..core.tracks import Tracks, mean

_NAMES = {
    "hips": "Hips",
    "spine": "Spine",
    "spine1": "Spine1",
    "spine2": "Spine2",
    "spine3": "Spine3",
    "neck": "Neck",
    "neck1": "Neck1",
    "head": "Head",
    "clavicle": "Shoulder",
    "upper_arm": "Arm",
    "forearm": "ForeArm",
    "hand": "Hand",
    "thigh": "UpLeg",
    "shin": "Leg",
    "foot": "Foot",
    "toe": "ToeBase",
} | {f"{finger}{number}": f"Hand{finger.title()}{number}" for finger in FINGERS for number in (1, 2, 3)}
_FINGERS = {
    "thumb": ((0.025, -0.025, -0.012), (0.028, -0.022, -0.008)),
    "index": ((0.090, -0.028, 0), (0.030, 0, 0)),
    "middle": ((0.092, -0.007, 0), (0.033, 0, 0)),
    "ring": ((0.088, 0.013, 0), (0.030, 0, 0)),
    "pinky": ((0.080, 0.032, 0), (0.024, 0, 0)),
}
"""An adult's left hand, in metres: from the wrist to each finger's base, and one of its three bones."""


def mannequin_for(landmarks: Landmarks | None = None) -> Rig:
    """A recognised rig with the performer's limb lengths, widths and height, and fingers if they were tracked."""
    if landmarks is None:
        return rig_of(default_body())
    if "head" in landmarks and "left_hip" not in landmarks and landmarks.turns:  # As only VR trackers do.
        return rig_of(_under_headset(landmarks))
    fingers = any(f"{side}_index2" in landmarks for side in SIDES)
    return rig_of(_fitted(landmarks), fingers)


def in_t_pose(body: Body) -> Rig:
    """A mannequin with fingers that has the hips' height of `body`, by which players scale a VRM animation's travel."""
    standard = default_body()
    return rig_of(Body(standard.roles, standard.rest * body.rest[0, 2] / standard.rest[0, 2]), fingers=True)


def rig_of(body: Body, fingers: bool = False) -> Rig:
    """A rig with a bone for each of `body`'s, Y along it, and a bone named "<parent>_End" at each tip."""
    size = body.leg_length / default_body().leg_length
    heads = dict(zip(body.roles, body.rest, strict=True))
    parents = {
        role: body.roles[parent] if parent >= 0 else "" for role, parent in zip(heads, body.parents, strict=True)
    }
    tips = {"head": 0.17 * size * UP}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        hand = f"{side}_hand"
        tips[f"{side}_toe" if f"{side}_toe" in body else f"{side}_foot"] = 0.07 * size * FORWARD
        if not fingers:
            tips[hand] = 0.17 * size * rotation.unit(body.offsets[body.index(hand)])
            continue
        for finger, (base, step) in _FINGERS.items():
            for number in range(3):
                role = f"{side}_{finger}{number + 1}"
                heads[role] = heads[hand] + size * np.multiply(np.add(base, np.multiply(step, number)), (sign, 1, 1))
                parents[role] = str(FINGER_TREE[role])
            tips[role] = size * np.multiply(step, (sign, 1, 1))
    roles = {role: _name(role, body) for role in heads}
    names = dict(roles)
    for role, tip in tips.items():
        names[f"{role}_end"], heads[f"{role}_end"], parents[f"{role}_end"] = (
            f"{roles[role]}_End",
            heads[role] + tip,
            role,
        )
    order = _depth_first("hips", parents)
    rest = np.array([_matrix(role, heads, parents) for role in order])
    indices = tuple(order.index(parents[role]) if parents[role] else -1 for role in order)
    return Rig(tuple(names[role] for role in order), indices, rest, roles)


def _name(role: str, body: Body) -> str:
    if role == "chest":  # HumanIK numbers it as the next bone of the spine.
        return _NAMES[list(BODY_TREE)[body.index("chest")]] if "spine3" not in body else "Spine4"
    side, _, part = role.partition("_")
    return side.title() + _NAMES[part] if part else _NAMES[role]


def _depth_first(role: str, parents: dict[str, str]) -> list[str]:
    return [role, *(each for child in parents if parents[child] == role for each in _depth_first(child, parents))]


def _matrix(role: str, heads: dict[str, Array], parents: dict[str, str]) -> Array:
    children = [child for child in parents if parents[child] == role]
    child = next((each for each in children if each.endswith("middle1")), children[0] if children else None)
    along = heads[child] - heads[role] if child else heads[role] - heads[parents[role]]
    along = rotation.unit(along) if along.any() else UP
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.frame(LEFT if abs(along[0]) < 0.5 else rotation.cross(along, UP), along)
    matrix[:3, 3] = heads[role]
    return matrix


def _under_headset(landmarks: Landmarks) -> Body:
    """The default body, as tall as the user stands. One who never stands up is taken to be sitting, not small."""
    body, heights = default_body(), landmarks["head"][:, 2]
    heights = heights[np.isfinite(heights)]
    size = np.percentile(heights, 95) / body.rest[body.index("head"), 2] if len(heights) else 1.0
    return Body(body.roles, body.rest * (size if 0.8 < size < 1.3 else 1.0))


def _fitted(landmarks: Landmarks) -> Body:
    """The default body, stretched to what the take shows. Whatever it does not show keeps to scale."""
    body = default_body()
    rest = dict(zip(body.roles, body.rest, strict=True))
    tracks, size = Tracks.sampled(landmarks), proportions.size(landmarks)

    def ratio(*pairs: tuple[tuple[str, ...], tuple[str, ...]]) -> float:
        """The performer's over the default distance between the middles of two groups of joints. NaN if unseen."""
        found = []
        for pair in pairs:
            start, end = (np.mean([tracks[JOINT_OF[role]] for role in group], 0) for group in pair)
            usual = np.subtract(*(np.mean([rest[role] for role in group], 0) for group in pair))
            found.append(proportions.span(start, end) / rotation.length(usual))
        return float(mean(np.array(found)))

    def segment(upper: str, lower: str) -> float:
        return ratio(*(((f"{side}_{upper}",), (f"{side}_{lower}",)) for side in SIDES))

    thigh, shin = segment("thigh", "shin"), segment("shin", "foot")
    upper_arm, forearm, trunk, hips, shoulders, thigh, shin = np.clip(
        np.nan_to_num(
            [
                segment("upper_arm", "forearm"),
                segment("forearm", "hand"),
                ratio((both("thigh"), both("upper_arm"))),
                ratio((("left_thigh",), ("right_thigh",))),
                ratio((("left_upper_arm",), ("right_upper_arm",))),
                thigh,
                shin,
            ],
            nan=size,
        ),
        size / 3,
        size * 3,
    )
    stretch = {
        "left_clavicle": (shoulders, size, trunk),
        "left_upper_arm": (shoulders, size, trunk),
        "left_forearm": upper_arm,
        "left_hand": forearm,
        "left_thigh": (hips, size, trunk),
        "left_shin": thigh,
        "left_foot": shin,
    } | dict.fromkeys(("spine", "spine1", "chest", "neck"), trunk)
    joints = np.zeros_like(body.rest)
    for index, role in enumerate(body.roles[1:], 1):
        factor = stretch.get(role, stretch.get(opposite(role), size))
        joints[index] = joints[body.parents[index]] + body.offsets[index] * factor
    foot = body.index("left_foot")
    return Body(body.roles, joints + (size * body.rest[foot, 2] - joints[foot, 2]) * UP)
