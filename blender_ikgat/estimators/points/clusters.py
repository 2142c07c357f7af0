"""Which points ride on which bone, where they sit on it, and how far each strays from there.

Lengths are in metres on an adult, and places are in the bone's own frame, for the left side.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np

from ...core import rotation
from ...core.roles import SIDES, SPINE, both
from ...core.rotation import Array
from .rigid import Cluster
from .survey import Survey, usual

EXACT: Final = 0.0003
"""How far a joint of the performer's own skeleton strays from its bone."""
BONY: Final = 0.005
"""The same for a point on the skull or a knuckle."""
JOINT: Final = 0.006
"""For a joint that a tracker places."""
ON_HEAD: Final = {"face": 0.008, "head": 0.01, "neck": 0.03, "shoulder": 0.08}
"""For the points that show the head's direction where the face is too sparse to show it alone."""
FLESHY: Final = 0.012
"""For the palm, and for the neck and collar on the chest."""
FLEXING: Final = 0.015
"""For the lowest spine point on the hips, and for the tip of a toe on the foot."""
SHOULDER, THUMB = 0.02, 0.025
"""On the chest, and on the hand."""
HIPS_ON_CHEST, SHOULDERS_ON_HIPS = 0.1, 0.12
"""The far end of the trunk only settles what the near points leave open."""

FACE: Final = {"nose": (0, 0.04, 0.11), "eye": (0.032, 0.07, 0.085), "ear": (0.075, 0.05, 0)}
KNUCKLES: Final = {
    "index1": (0, 0.09, 0.031),
    "middle1": (0, 0.095, 0.01),
    "ring1": (0, 0.092, -0.011),
    "pinky1": (0, 0.09, -0.031),
}
THUMB_DIRECTION: Final = np.array([0.3, 1, 0.7])
BEYOND_TOE: Final = 0.04
"""From the ball of the foot to the tip of a toe."""
TOE_PITCH: Final = {"toe": np.radians(26), "big_toe": np.radians(21), "small_toe": np.radians(23)}
"""How far below level each usually lies, seen from the ankle of a standing foot."""
PITCH_RANGE: Final = np.radians(25)
"""A foot that is further than this from the usual pitch is not flat."""
STANDING_ANKLE, STANDING_SHIN = 0.03, 0.85
"""A foot stands if its ankle is within so many leg lengths of the lower one, and its shin's cosine is above this."""
FLAT_PERCENTILE, FLAT_SHARE = 40, 0.2
"""Heels lift more often than toes, so flat lies below the median pitch. It takes this share of frames to tell."""

_Members = Mapping[str, tuple[Array | Sequence[float], float]]


def of(survey: Survey) -> dict[str, Cluster]:
    """For the hips, chest, head, clavicles, hands and feet: those of their points that were seen."""
    members = {"hips": _hips(survey), "chest": _chest(survey), "head": _head(survey)}
    for side in SIDES:
        parts = {"clavicle": _clavicle, "hand": _hand, "foot": _foot}
        members |= {f"{side}_{part}": measure(survey, side) for part, measure in parts.items()}
    return {
        bone: {
            role: (np.asarray(place, float), float(np.hypot(strays * survey.size, survey.noise)))
            for role, (place, strays) in points.items()
            if role in survey.tracks and np.isfinite(place).all()
        }
        for bone, points in members.items()
    }


def _joint(survey: Survey, otherwise: float = JOINT) -> float:
    return EXACT if survey.own else otherwise


def _hips(survey: Survey) -> _Members:
    strays = dict.fromkeys(("pelvis", *both("hip")), _joint(survey)) | dict.fromkeys(
        both("shoulder"), SHOULDERS_ON_HIPS
    )
    lowest = next((role for role in SPINE if role in survey.tracks), "")
    if lowest and (not survey.own or survey.body.roles[1] == lowest):
        strays[lowest] = _joint(survey, FLEXING)
    return {role: (survey.place("hips", role, both("hip")), far) for role, far in strays.items()}


def _chest(survey: Survey) -> _Members:
    strays = dict.fromkeys(("chest", "neck", *both("clavicle")), _joint(survey, FLESHY))
    strays |= dict.fromkeys(both("shoulder"), SHOULDER) | dict.fromkeys(both("hip"), HIPS_ON_CHEST)
    return {role: (survey.place("chest", role, both("shoulder")), far) for role, far in strays.items()}


def _head(survey: Survey) -> _Members:
    face = {"nose": np.multiply(FACE["nose"], survey.size)}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        face |= {f"{side}_{part}": np.multiply(FACE[part], (sign, 1, 1)) * survey.size for part in ("eye", "ear")}
    if any(ear in survey.tracks for ear in both("ear")) and sum(role in survey.tracks for role in face) >= 3:
        return {role: (place, BONY) for role, place in face.items()}
    strays = dict.fromkeys((*face, "head_top"), ON_HEAD["face"])
    if not any(role in survey.tracks for role in strays):
        return {}
    strays |= {role: ON_HEAD[role] for role in ("head", "neck")} | dict.fromkeys(both("shoulder"), ON_HEAD["shoulder"])
    return {role: (survey.on_trunk("chest", role, both("shoulder")), far) for role, far in strays.items()}


def _clavicle(survey: Survey, side: str) -> _Members:
    bone, body = f"{side}_clavicle", survey.body
    if bone not in body or bone not in survey.tracks:
        return {}
    to_bone = body.frames[body.index("chest")].T @ body.frames[body.index(bone)]
    roles = (bone, f"{side}_shoulder")
    return {role: (survey.place("chest", role, both("shoulder")) @ to_bone, _joint(survey)) for role in roles}


def _hand(survey: Survey, side: str) -> _Members:
    wrist = f"{side}_wrist"
    members = {f"{side}_{point}": (np.multiply(place, survey.size), BONY) for point, place in KNUCKLES.items()}
    members[f"{side}_palm"] = (np.array([0, survey.span(wrist, f"{side}_palm"), 0]), FLESHY)
    if sum(role in survey.tracks for role in members) < 2:  # A thumb is loose, but it does show the roll.
        direction = rotation.unit(THUMB_DIRECTION * (1 if side == "left" else -1, 1, 1))
        for thumb in (f"{side}_thumb{number}" for number in (1, 2, 3, 4)):
            members[thumb] = (survey.span(wrist, thumb) * direction, THUMB)
    return members | {wrist: (np.zeros(3), BONY)}


def _foot(survey: Survey, side: str) -> _Members:
    tracks, ankle = survey.tracks, f"{side}_ankle"
    tip = next((point for point in TOE_PITCH if f"{side}_{point}" in tracks), None)
    if tip is None or ankle not in tracks:
        return {}
    along, pitch = tracks.bone(side, "ankle", tip), _toe_pitch(survey, side, tip)
    # The sole's frame, with the shin standing in for its roll.
    flat = rotation.frame(np.eye(3)[0], np.array([0, np.cos(pitch), np.sin(pitch)]))
    frames = rotation.frame(rotation.cross(tracks.bone(side, "ankle", "knee"), along), along) @ flat.T
    members = {
        ankle: (np.zeros(3), _joint(survey)),
        f"{side}_{tip}": (survey.span(ankle, f"{side}_{tip}") * flat[:, 1], _joint(survey)),
    }
    for point in {"heel", "big_toe", "small_toe"} - {tip}:
        place = usual(rotation.rotate(rotation.inverse(frames), tracks.bone(side, "ankle", point)))
        members[f"{side}_{point}"] = (place * (0, 1, 1), JOINT) if point == "heel" else (place, FLEXING)
    return members


def _toe_pitch(survey: Survey, side: str, tip: str) -> float:
    """How far below level the line from ankle to `tip` points when the foot stands flat."""
    if survey.own and f"{side}_toe" in survey.rest:
        _, ahead, down = survey.at_rest(f"{side}_foot", f"{side}_toe", [f"{side}_ankle"])
        return float(np.arctan2(down, ahead + (tip != "toe") * BEYOND_TOE * survey.size))
    tracks, pitches = survey.tracks, []
    lowest = np.fmin(tracks["left_ankle"][:, 2], tracks["right_ankle"][:, 2])
    for foot in SIDES:
        standing = tracks[f"{foot}_ankle"][:, 2] < lowest + STANDING_ANKLE * survey.leg_length
        standing &= rotation.unit(tracks.bone(foot, "ankle", "knee"))[:, 2] > STANDING_SHIN
        pitches.append(-np.arcsin(rotation.unit(tracks.bone(foot, "ankle", tip))[standing, 2]))
    seen = np.concatenate(pitches)
    seen = seen[np.abs(seen - TOE_PITCH[tip]) < PITCH_RANGE]
    return float(np.percentile(seen, FLAT_PERCENTILE) if len(seen) > FLAT_SHARE * len(lowest) else TOE_PITCH[tip])
