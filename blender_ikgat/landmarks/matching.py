"""From a set of names to roles. Many names mean one thing in one set and another in the next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..core.name_parts import copy_of, split_namespace
from ..core.roles import BODY_HAND, FINGERS, HAND_POINTS, LANDMARKS, LIMB_JOINTS, NECK, SIDES, SPINE, both
from .names import Name, parse
from .vocabulary import MARKERS_NAMED_AS_JOINTS

FEWEST_PARTS = 6
"""A prefix that fewer known names share is no subject."""
NO_MARKERS = ("spine", "neck", "head", "pelvis", *both("clavicle", "eye", "ear", *HAND_POINTS))
"""Markers of these names lie too far from the joints and points that they are called after."""
RIGIFY_SPINE = ("pelvis", "spine", "spine1", "chest", "neck", "neck1", "head")

STAND_INS = {
    "hip": ("asis", "waist_front", "trochanter"),
    "knee": ("knee_out", "knee_in", "shank_cluster1"),
    "ankle": ("ankle_out", "ankle_in", "heel_back"),
    "heel": ("heel_back",),
    "toe": ("forefoot", "forefoot_in", "forefoot_out", "toe_tip"),
    "shoulder": ("acromion", "shoulder_back", "shoulder_front"),
    "elbow": ("elbow_out", "elbow_in"),
    "wrist": ("wrist_thumb", "wrist_pinky"),
}
"""The skin markers that lie nearest to each joint."""


def by_subject(names: Sequence[str]) -> dict[str, list[str]]:
    """The names of each subject. Namespaces always tell subjects apart; prefixes and ".001" where bodies have them."""
    shared: dict[str, set[str]] = defaultdict(set)
    copies: dict[str, set[str]] = defaultdict(set)
    for name in names:
        shared[parse(name).subject].add(parse(name).part)
        if parse(name).part in ("left_foot", "left_ankle"):
            copies[name.removesuffix(copy_of(name))].add(copy_of(name))
    copied = any(len(suffixes) > 1 for suffixes in copies.values())
    groups = defaultdict(list)
    for name in names:
        prefix = parse(name).subject
        subject = (
            prefix if len(shared[prefix] - {""}) >= FEWEST_PARTS else split_namespace(name.removeprefix("human://"))[0]
        )
        groups[subject + copy_of(name) * copied].append(name)
    bodies = [subject for subject in groups if subject and len(shared[subject] - {""}) >= FEWEST_PARTS]
    if len(bodies) == 1 and not shared[""] & shared[bodies[0]] - {""}:  # Only some have the prefix.
        groups[bodies[0]] += groups.pop("", [])
    return dict(groups)


def parts_of(names: Sequence[str]) -> dict[str, str]:
    """From each role or skin marker that one subject's `names` have, to its name."""
    if set(names) <= set(LANDMARKS) and not _lacks_chest(names):
        return {name: name for name in names}
    known = [(parse(name), name) for name in names if parse(name).part]
    subjects = [parsed.subject for parsed, _ in known]
    own = max(subjects, key=subjects.count, default="")
    known = sorted((entry for entry in known if entry[0].subject in (own, "")), key=lambda entry: entry[0].rank)
    parts = {parsed.part: name for parsed, name in reversed(known)}
    for side in SIDES:
        _settle_limbs(parts, side)
    if _is_marker_set(parts):
        return _as_markers(known)
    spine, neck = ([entry for entry in known if entry[0].part == chain] for chain in ("spine", "neck"))
    _settle_trunk(parts, spine, neck)
    return roles_of(parts) | {part: name for part, name in parts.items() if part.endswith("hand_root")}


def roles_of(parts: Mapping[str, str]) -> dict[str, str]:
    """The roles among `parts`, in their usual order. A joint that comes from markers shows the nearest one."""
    near = {
        f"{side}_{joint}": parts[f"{side}_{marker}"]
        for side in SIDES
        for joint, markers in STAND_INS.items()
        for marker in reversed(markers)
        if f"{side}_{marker}" in parts
    }
    return {role: name for role in LANDMARKS if (name := parts.get(role) or near.get(role))}


def has_markers(parts: Mapping[str, str]) -> bool:
    return any(all(role in parts for role in both(marker)) for marker in STAND_INS["hip"])


def _lacks_chest(names: Sequence[str]) -> bool:
    """SMPL shares our names, but its "spine3" is the chest."""
    return "chest" not in names and "spine3" in names


def _is_marker_set(parts: dict[str, str]) -> bool:
    """Keypoints win where a file has both. A "Thigh" can be a marker, but not under a "Hips" and over a "Foot"."""
    words = {parse(name).word for role, name in parts.items() if role in LIMB_JOINTS}
    skeleton = bool(words & {"hip", "upleg", "upperleg"}) or ("pelvis" in parts and "foot" in words)
    return has_markers(parts) and not (skeleton and sum(role in parts for role in LIMB_JOINTS) >= 10)


def _as_markers(known: list[tuple[Name, str]]) -> dict[str, str]:
    """Computed joint centres ("LHJC") keep their roles. Other names of joints are markers beside them."""
    parts: dict[str, str] = {}
    guessed: dict[str, str] = {}
    for parsed, name in known:
        side, _, part = parsed.part.partition("_")
        if "jc" in parsed.word or side not in SIDES or part not in MARKERS_NAMED_AS_JOINTS:
            parts.setdefault(parsed.part, name)
        elif parsed.word == "hip":
            guessed.setdefault(f"{side}_trochanter", name)
        elif parsed.word not in ("shin", "shank", "tibia", "calf", "forearm", "farm", "radius"):
            guessed.setdefault(f"{side}_{MARKERS_NAMED_AS_JOINTS[part]}", name)
    for side in SIDES:  # Qualisys's "LHand2" is a marker on a knuckle, not a hand tracker's second point.
        if f"{side}_thumb2" in parts:
            guessed.setdefault(f"{side}_hand_in", parts[f"{side}_thumb2"])
    return {part: name for part, name in (guessed | parts).items() if part not in NO_MARKERS}


def _settle_limbs(parts: dict[str, str], side: str) -> None:
    def has(part: str) -> bool:
        return f"{side}_{part}" in parts

    def move(part: str, role: str) -> None:
        if has(part):
            parts.setdefault(f"{side}_{role}", parts.pop(f"{side}_{part}"))

    if has("upper_arm"):  # HumanIK's "LeftShoulder" is the clavicle.
        move("shoulder", "clavicle")
        move("upper_arm", "shoulder")
    move("hand", "palm" if has("wrist") else "wrist")
    if not has("wrist"):
        move("hand_root", "wrist")
    move("leg", "knee" if has("hip") else "hip")
    move("foot", "toe" if has("ankle") else "ankle")  # SMPL's "left_foot" is the ball of the foot.
    if has("thumb0") and not has("thumb2"):  # Where a thumb starts at its metacarpal, its proximal bone is the second.
        move("thumb1", "thumb2")
    move("thumb0", "thumb1")
    for finger in FINGERS:  # A bare "left_index" is MediaPipe's knuckle, and SMPL-X's tip.
        if has(f"{finger}1") and has(f"{finger}4") and f"body_{finger}" in BODY_HAND.values():
            move(finger, f"body_{finger}")
        move(finger, f"{finger}4" if has(f"{finger}1") else "thumb3" if finger == "thumb" else f"{finger}1")


def _settle_trunk(parts: dict[str, str], spine: list[tuple[Name, str]], neck: list[tuple[Name, str]]) -> None:
    for chain in ("spine", "neck"):
        parts.pop(chain, None)
    if len(spine) == len(RIGIFY_SPINE) and not neck and "head" not in parts:
        parts.update(zip(RIGIFY_SPINE, (name for _, name in spine), strict=True))
        return
    if (
        "pelvis" not in parts
        and spine
        and (spine[0][0].word == "waist" or copy_of(spine[-1][1]) > copy_of(spine[0][1]))
    ):
        parts["pelvis"] = spine.pop(0)[1]
    if "root" in parts and "left_hip" in parts and "left_clavicle" not in parts:  # A rig's root is on the floor.
        parts.setdefault("pelvis", parts["root"])
    if spine and spine[-1][0].word == "thorax" and "left_clavicle" not in parts:
        # Human3.6M: the thorax is the neck's base, and the neck is the nose.
        if neck and len(spine) > 1 and "head" in parts and "head_top" not in parts:
            parts.setdefault("nose", neck.pop()[1])
        neck.insert(0, spine.pop())
    if "nose" in parts and "head" in parts and "left_clavicle" not in parts and len(spine) < 2:
        parts.setdefault("head_top", parts.pop("head"))  # Keypoint sets mark the crown, where skeletons have a joint.
    below = [name for _, name in spine[:-1]]
    if len(below) >= len(SPINE):
        below = [below[round(index)] for index in np.linspace(0, len(below) - 1, len(SPINE) - 1)]
    parts.update(zip(SPINE, below, strict=False))
    if spine:
        parts["chest"] = spine[-1][1]
    parts.update(zip(NECK, (name for _, name in neck), strict=False))
