"""The anatomical names that every part of the package shares: of bones, of landmarks and of trackers."""

from __future__ import annotations

from collections.abc import Sequence

SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "pinky")


def both(*parts: str) -> tuple[str, ...]:
    """The left parts, then the right ones."""
    return tuple(f"{side}_{part}" for side in SIDES for part in parts)


def opposite(role: str) -> str:
    """The same role on the other side. A role in the middle is its own opposite."""
    side, _, part = role.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if side in SIDES else role


def _chain(parent: str | None, names: Sequence[str]) -> dict[str, str | None]:
    return dict(zip(names, (parent, *names), strict=False))


# The chest carries neck and arms. The bones below it are named from the hips up, as far as they go.
SPINE = ("spine", "spine1", "spine2", "spine3", "chest")
NECK = ("neck", "neck1")

BODY_TREE: dict[str, str | None] = _chain(None, ("hips", *SPINE, *NECK, "head"))
"""Each body bone's parent, parents first. A body that lacks a bone hangs its children on the next one up."""
FINGER_TREE: dict[str, str | None] = {}
for _side in SIDES:
    BODY_TREE |= _chain("chest", [f"{_side}_{part}" for part in ("clavicle", "upper_arm", "forearm", "hand")])
    BODY_TREE |= _chain("hips", [f"{_side}_{part}" for part in ("thigh", "shin", "foot", "toe")])
    for _finger in FINGERS:
        FINGER_TREE |= _chain(f"{_side}_hand", [f"{_side}_{_finger}{number}" for number in (1, 2, 3)])

BONES = ("root", *BODY_TREE, *FINGER_TREE)
"""Every role that a rig's bone can have. `root` is the bone on the floor that game engines move."""
REQUIRED_BONES = ("hips", "chest", "head", *both("upper_arm", "forearm", "hand", "thigh", "shin", "foot"))

LIMBS = tuple(
    (f"{side}_{upper}", f"{side}_{lower}", f"{side}_{end}")
    for upper, lower, end in (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
    for side in SIDES
)
"""The two-bone limbs with their ends: left arm, right arm, left leg, right leg."""

_JOINTS = {
    "upper_arm": "shoulder",
    "forearm": "elbow",
    "hand": "wrist",
    "thigh": "hip",
    "shin": "knee",
    "foot": "ankle",
}
JOINT_OF: dict[str, str] = (
    {bone: bone for bone in (*BODY_TREE, *FINGER_TREE)}
    | {"hips": "pelvis"}
    | dict(zip(both(*_JOINTS), both(*_JOINTS.values()), strict=True))
)
"""The landmark at which each bone starts. `head` is the skull's base and `toe` the ball of the foot."""

LIMB_JOINTS = both(*_JOINTS.values())
FACE = ("nose", *both("eye", "ear"))
HAND_POINTS = tuple(f"{finger}{number}" for finger in FINGERS for number in (1, 2, 3, 4))
"""With the wrist, the usual 21 points of a hand. 1 is the knuckle (the thumb's base) and 4 the tip."""

BODY_HAND = {"index1": "body_index", "pinky1": "body_pinky", "thumb3": "body_thumb"}
"""A body tracker's own three points of a hand, where a hand tracker's points have their usual roles."""

LANDMARKS = (
    *(JOINT_OF[bone] for bone in BODY_TREE),
    "head_top",
    *FACE,
    *both("heel", "big_toe", "small_toe", "palm", *HAND_POINTS, *BODY_HAND.values()),
)
"""Every role that a point can have. `big_toe` and `small_toe` are tips, and `palm` lies along the hand."""

PARTS: dict[str, tuple[str, ...]] = {"trunk": both("shoulder", "hip"), "head": ("head", "head_top", *FACE)}
"""The parts of a body that a source may or may not show, each with the landmarks that show it."""
for _side in SIDES:
    PARTS[f"{_side}_arm"] = f"{_side}_elbow", f"{_side}_wrist"
    PARTS[f"{_side}_leg"] = f"{_side}_knee", f"{_side}_ankle"
    PARTS[f"{_side}_fingers"] = tuple(f"{_side}_{finger}2" for finger in FINGERS)
