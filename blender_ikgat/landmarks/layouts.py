"""Points with no telling names, known by their number and by which order makes a body of steady proportions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from ..core import rotation
from ..core.name_parts import split_namespace
from ..core.proportions import ADULT_LEG, LIMB_BONES, leg_length
from ..core.roles import FINGERS, HAND_POINTS, SIDES
from ..core.rotation import Array
from ..core.tracks import Tracks, mean, quantile

EXTENDED = ("COCO", "SMPL", "OpenPose BODY_25", "MediaPipe")
WORST_MISFIT = 0.5
"""Highest `misfit` of an accepted layout. Real takes score 0.1 to 0.35, and a wrong order seldom under 0.5."""
DOUBTFUL_MISFIT = 0.38


def _order(text: str) -> tuple[str, ...]:
    """Parts in a source's order. "L.", "R." and "LR." stand for sides, and "-" for a point that is not used."""
    sides = {"L": "left_", "R": "right_"}
    entries = (entry.rpartition(".") for entry in text.split())
    return tuple(sides.get(letter, "") + part for letters, _, part in entries for letter in letters or " ")


def _limb(letter: str, parts: Sequence[str]) -> str:
    return " " + " ".join(f"{letter}.{part}" if part != "-" else part for part in parts) + " "


_LA, _RA = (_limb(letter, ("shoulder", "elbow", "wrist")) for letter in "LR")
_LL, _RL = (_limb(letter, ("hip", "knee", "ankle")) for letter in "LR")
_LH, _RH = (_limb(letter, ("hand_root", *HAND_POINTS)) for letter in "LR")
_SMPL_FINGERS = [f"{finger}{n}" for finger in ("index", "middle", "pinky", "ring", "thumb") for n in (1, 2, 3)]
_SMPL_HANDS = _limb("L", _SMPL_FINGERS) + _limb("R", _SMPL_FINGERS)
_TIPS = ("thumb4", "index4", "middle4", "ring4", "pinky4")
_FEET = " L.big_toe L.small_toe L.heel R.big_toe R.small_toe R.heel "
_SMPL_SKIN = " nose RL.eye RL.ear" + _FEET + _limb("L", _TIPS) + _limb("R", _TIPS)
_LIMBS = " LR.shoulder LR.elbow LR.wrist LR.hip LR.knee LR.ankle "
_COCO = "nose LR.eye LR.ear" + _LIMBS
_HALPE = _COCO + "head_top neck pelvis LR.big_toe LR.small_toe LR.heel "
_BODY_25 = f"nose neck {_RA} {_LA} pelvis {_RL} {_LL} RL.eye RL.ear {_FEET}"
_MEDIAPIPE = (
    " nose - L.eye - - R.eye - LR.ear - - LR.shoulder LR.elbow LR.wrist LR.pinky1 LR.index1 LR.thumb3 "
    "LR.hip LR.knee LR.ankle LR.heel LR.big_toe "
)
_SMPL = "pelvis LR.hip spine LR.knee spine1 LR.ankle chest LR.toe neck LR.clavicle head LR.shoulder LR.elbow LR.wrist "
_SMPLX = _SMPL + "- LR.eye" + _SMPL_HANDS
_KINECT = f"head {_LA} L.palm {_RA} R.palm {_LL} L.toe {_RL} R.toe "
_AZURE_ARM = ("clavicle", "shoulder", "elbow", "wrist", "palm", "middle4", "thumb4")
_AZURE = (
    f"pelvis spine chest neck {_limb('L', _AZURE_ARM)} {_limb('R', _AZURE_ARM)} {_LL} L.toe {_RL} R.toe "
    "head nose L.eye L.ear R.eye R.ear "
)
_TIPS_FIRST = (*(f"{finger}{number}" for finger in FINGERS for number in (4, 3, 2, 1)), "wrist")
_LSP = "R.ankle R.knee R.hip" + _LL, " R.wrist R.elbow R.shoulder" + _LA

_LAYOUTS = [
    ("MediaPipe limbs", _LIMBS),
    ("Nose and limbs", "nose" + _LIMBS),
    ("LSP", _LSP[0] + _LSP[1] + "neck head_top"),
    ("OpenPose MPI", f"head_top neck {_RA} {_LA} {_RL} {_LL} chest"),
    ("MPII", _LSP[0] + "pelvis neck - head_top" + _LSP[1]),
    ("COCO", _COCO),
    *(
        ("Human3.6M", f"pelvis {legs} chest neck {nose} head_top {arms}")
        for nose in ("nose", "")
        for legs, arms in ((_RL + _LL, _LA + _RA), (_LL + _RL, _LA + _RA))
    ),
    *(("Human3.6M", f"{legs} chest neck nose head_top {_LA} {_RA} pelvis") for legs in (_RL + _LL, _LL + _RL)),
    ("MPI-INF-3DHP", f"head_top neck {_RA} {_LA} {_RL} {_LL} pelvis chest head"),
    ("OpenPose COCO", f"nose neck {_RA} {_LA} {_RL} {_LL} RL.eye RL.ear"),
    ("CMU Panoptic", f"neck nose pelvis {_LA} {_LL} {_RA} {_RL} L.eye L.ear R.eye R.ear"),
    ("Kinect v1", "pelvis chest neck " + _KINECT),
    ("KIT-ML", f"pelvis spine chest neck head {_LA} {_RA} {_LL} L.toe L.big_toe {_RL} R.toe R.big_toe"),
    ("SMPL", _SMPL),
    ("COCO with feet", _COCO + _FEET),
    ("Xsens", f"pelvis spine spine1 spine2 chest neck head R.clavicle {_RA} L.clavicle {_LA} {_RL} R.toe {_LL} L.toe"),
    ("SMPL", _SMPL + "LR.palm"),
    ("OpenPose BODY_25", _BODY_25),
    ("Kinect v2", "pelvis chest neck1 " + _KINECT + "neck L.middle4 L.thumb4 R.middle4 R.thumb4"),
    ("OpenPose BODY_25B", _COCO + "neck head_top" + _FEET),
    ("Halpe", _HALPE),
    ("Azure Kinect", _AZURE),
    ("ZED 34", _AZURE + "LR.heel"),
    (
        "ZED 38",
        f"pelvis spine spine1 chest neck nose LR.eye LR.ear LR.clavicle {_LIMBS} LR.big_toe LR.small_toe LR.heel "
        "LR.thumb4 LR.index1 LR.middle4 LR.pinky1",
    ),
    (
        "SAM 3D Body",
        f"nose LR.eye LR.ear LR.shoulder LR.elbow LR.hip LR.knee LR.ankle {_FEET} {_limb('R', _TIPS_FIRST)} "
        f"{_limb('L', _TIPS_FIRST)} - - - - - - neck",
    ),
    ("Human3.6M", f"pelvis {_RL} R.toe - {_LL} L.toe - - chest neck nose head_top - {_LA} - - - - - {_RA} - - - -"),
    ("MediaPipe", _MEDIAPIPE),
    ("MediaPipe", _MEDIAPIPE + "- " * 6),
    ("SMPL", _SMPL + "LR.palm" + _SMPL_SKIN),
    ("SPIN", _BODY_25 + "- " * 24),
    ("SMPL-H", _SMPL + _SMPL_HANDS),
    ("SMPL-H", _SMPL + _SMPL_HANDS + _SMPL_SKIN),
    ("SMPL-X", _SMPLX),
    *(("SMPL-X", _SMPLX + _SMPL_SKIN + "- " * face) for face in (0, 51, 68)),
    *(("OpenPose with hands", _BODY_25 + _LH + _RH + "- " * face) for face in (0, 51, 68, 70)),
    ("OpenPose with hands", _BODY_25 + "- " * 70 + _LH + _RH),
    ("COCO-WholeBody", _COCO + _FEET + "- " * 68 + _LH + _RH),
    ("Halpe with hands", _HALPE + "- " * 68 + _LH + _RH),
    *(
        ("MediaPipe Holistic", order)
        for face in ("", "- " * 468, "- " * 478)
        for order in (
            _MEDIAPIPE + face + _LH + _RH,
            _MEDIAPIPE + _LH + _RH + face,
            _MEDIAPIPE + _RH + _LH + face,
            face + _LH + _MEDIAPIPE.replace("LR.pinky1 LR.index1 LR.thumb3", "- " * 6) + _RH,
        )
    ),
]

MEDIAPIPE = _order(_MEDIAPIPE)


def candidates(names: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """The layouts with as many points as `names`, or as a numbered series in them: title and map."""
    series = defaultdict(list)
    for name in names:
        if found := re.fullmatch(r"(.*?)(\d{1,6})(\D*)", split_namespace(name)[1]):
            series[found[1], found[3]].append((int(found[2]), name))
    groups = [[name for _, name in sorted(group)] for group in series.values()]  # A scene lists "10" before "2".
    if not any(len(group) == len(names) for group in groups):
        groups.insert(0, list(names))
    return [entry for group in series.values() for entry in _some_of_mediapipe(dict(group))] + [
        (title, {part: name for part, name in zip(order, group, strict=True) if part != "-"})
        for group in groups
        for title, order in _orders()
        if len(order) == len(group)
    ]


def _some_of_mediapipe(numbered: dict[int, str]) -> list[tuple[str, dict[str, str]]]:
    """Scripts drop MediaPipe's face or fingers, and keep the other points' numbers: 0, 11, 12 and so on."""
    if len(numbered) > max(numbered) - 2 or max(numbered) >= len(MEDIAPIPE):
        return []
    parts = {MEDIAPIPE[number]: name for number, name in numbered.items() if MEDIAPIPE[number] != "-"}
    return [("MediaPipe, in part", parts)] if parts.keys() >= set(_order(_LIMBS)) else []


def title_of(parts: Collection[str]) -> str:
    """The layout that has just these parts, if any."""
    return next((title for title, order in _orders() if set(order) - {"-"} == set(parts)), "")


@cache
def _orders() -> list[tuple[str, tuple[str, ...]]]:
    return [(title, _order(text)) for title, text in _LAYOUTS]


def _beginnings(names: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """As `candidates`, for the layouts to which trackers append points of their own."""
    found = (entry for count in (17, 22, 25, 33) if count < len(names) for entry in candidates(names[:count]))
    return [(f"{title}, with further points", parts) for title, parts in found if title in EXTENDED]


def by_shape(names: Sequence[str], positions: Array) -> tuple[str, dict[str, str], float]:
    """The candidate that best fits `positions` (T, N, 3), with its misfit. It has no title if none makes a body."""
    column = {name: index for index, name in enumerate(names)}

    def of(parts: dict[str, str], without: tuple[str, ...]) -> float:
        kept = (part for part in parts if not part.endswith(without))
        return misfit(Tracks({part: positions[:, column[parts[part]]] for part in kept}))

    whole, strict = candidates(names), 0.7 * WORST_MISFIT
    waist_up = [entry for entry in whole if entry[0].startswith("MediaPipe") and "left_ear" in entry[1]]
    # MediaPipe gives legs that are out of the picture any length.
    trials = (whole, WORST_MISFIT, ()), (_beginnings(names), strict, ()), (waist_up, WORST_MISFIT, ("knee", "ankle"))
    for entries, worst, without in trials:
        if fitting := [(score, entry) for entry in entries if (score := of(entry[1], without)) < worst]:
            score, best = min(fitting, key=lambda each: each[0])
            return *best, score * WORST_MISFIT / worst
    return "", {}, 0.0


def misfit(tracks: Tracks) -> float:
    """How unlike a body `tracks` are: bones of odd or changing length, and hips that face away from shoulders."""
    bones = [(tracks.bone(side, *ends), usual) for ends, usual in LIMB_BONES.items() for side in SIDES]
    bones += [(tracks.bone(side, "hip", "shoulder"), 0.5) for side in SIDES]
    bones += [(tracks.across("hip"), 0.2), (tracks.across("shoulder"), 0.35)]
    bones += [(tracks.first("nose", "head", "head_top") - tracks.shoulders(), 0.22)]
    leg = leg_length(tracks)
    if not leg > 0:
        return np.inf
    odd = np.log(np.stack([rotation.length(bone) / usual for bone, usual in bones], 1) * ADULT_LEG / leg + 1e-6)
    odd -= quantile(odd.T)[:, None]  # The whole body may change size from frame to frame.
    usual = quantile(odd)
    twisted = rotation.dot(tracks.across("hip"), tracks.across("shoulder")) < 0
    strays = [quantile(rotation.length(tracks.bone(side, "wrist", "hand_root"))) / leg for side in SIDES]
    shape = np.sqrt(mean(usual**2)) + 2 * mean(quantile(np.abs(odd - usual))) + twisted.mean()
    return float(shape + 0.02 * np.minimum(np.nan_to_num(strays), 1).sum())
