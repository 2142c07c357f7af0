"""A performance as a table of joint angles, with the names and signs of OpenSim's Rajagopal model.

OpenSim's axes are X forwards, Y up and Z to the right. Its ball joints turn about Z, then X, then Y, each axis moving
with the segment. A left limb is mirrored, so that a sign means the same on both sides.
"""

from __future__ import annotations

import io
from pathlib import Path
from typing import Final

import numpy as np

from ..core import rotation
from ..core.motion import Pose
from ..core.performance import LIMB_NAMES, Performance
from ..core.roles import SIDES
from ..core.rotation import Array
from ..core.skeleton import FORWARD, LEFT, UP
from . import atomic

_OPENSIM: Final = np.array([FORWARD, UP, -LEFT])
_MIRROR: Final = np.outer([1, 1, -1], [1, 1, -1])
_STANDING: Final = {
    **dict.fromkeys(("hips", "chest"), rotation.frame(LEFT, UP)),
    **dict.fromkeys(("thigh", "shin"), rotation.frame(LEFT, -UP)),
    **dict.fromkeys(("upper_arm", "forearm", "hand"), rotation.frame(-LEFT, -UP)),
    "foot": rotation.frame(LEFT, FORWARD),
}
"""Each bone-aligned frame in one who stands straight, with the arms hanging and the thumbs forwards."""
_PRONATION_AT_REST: Final = np.pi / 2
"""OpenSim counts `pro_sup` from a palm that faces forwards."""


def table(performance: Performance) -> dict[str, Array]:
    """(T,) by column: seconds, degrees, and metres for the pelvis. A limb's angles are NaN where it was not seen."""
    pose = performance.pose
    lab = _lab_axes(pose)
    pelvis, chest = (_segment(pose, bone) for bone in ("hips", "chest"))
    tilt, obliquity, heading = _ball(lab @ _OPENSIM.T @ pelvis)
    trunk = {"pelvis_tilt": tilt, "pelvis_list": obliquity, "pelvis_rotation": np.unwrap(heading)}
    trunk |= dict(zip(("lumbar_extension", "lumbar_bending", "lumbar_rotation"), _ball(chest, pelvis), strict=True))
    columns = {"time": pose.times} | _shown(performance, "trunk", trunk)
    columns |= dict(zip(("pelvis_tx", "pelvis_ty", "pelvis_tz"), lab @ pose.hips.T / pose.scale, strict=True))
    for side in SIDES[::-1]:
        for limb, angles in (("leg", _leg(pose, side)), ("arm", _arm(pose, side))):
            columns |= _shown(performance, f"{side}_{limb}", {f"{name}_{side[0]}": a for name, a in angles.items()})
    for side in SIDES[::-1]:
        columns[f"contact_{side[0]}"] = pose.contacts.get(f"{side}_foot", np.zeros(len(pose))).astype(float)
    for side, limb in (name.split("_") for name in LIMB_NAMES):
        columns[f"doubt_{limb}_{side[0]}"] = np.degrees(performance.doubt[f"{side}_{limb}"])
    return columns


def write(path: str | Path, performance: Performance) -> None:
    """`table` as CSV, with empty cells for NaN."""
    columns, text = table(performance), io.StringIO()
    digits = ["%.6f" if name == "time" else "%d" if name.startswith("contact") else "%.3f" for name in columns]
    np.savetxt(text, np.column_stack(list(columns.values())), digits, ",", header=",".join(columns), comments="")
    atomic.write_text(path, text.getvalue().replace("nan", ""))


def _shown(performance: Performance, part: str, angles: dict[str, Array]) -> dict[str, Array]:
    """In degrees. VR solves a whole body from a few trackers, so all of it counts as seen."""
    seen = performance.placed | performance.seen.get(part, np.zeros(len(performance), bool))
    return {name: np.where(seen, np.degrees(angle), np.nan) for name, angle in angles.items()}


def _lab_axes(pose: Pose) -> Array:
    """(3, 3) from the world to OpenSim's axes, with X along the horizontal axis that the performer faces most."""
    x, y, _ = (pose.turns[:, 0] @ LEFT).mean(0)
    return _OPENSIM @ rotation.about(UP, -np.round(np.arctan2(y, x) / (np.pi / 2)) * np.pi / 2)


def _segment(pose: Pose, bone: str, side: str = "right") -> Array:
    """(T, 3, 3) a bone's rotation away from standing straight, in OpenSim's axes."""
    index = pose.body.index(bone if bone in pose.body else f"{side}_{bone}")
    turns = _OPENSIM @ pose.turns[:, index] @ (pose.body.frames[index] @ _STANDING[bone].T @ _OPENSIM.T)
    return turns if side == "right" else turns * _MIRROR


def _ball(child: Array, parent: Array | None = None) -> tuple[Array, Array, Array]:
    """The angles about Z, X and Y. Of the two sets that give a rotation, this is the smaller."""
    angles = rotation.to_euler(child if parent is None else rotation.inverse(parent) @ child, "YXZ")
    other = (angles * (-1, 1, 1)) % (2 * np.pi) - np.pi
    x, y, z = np.where((np.abs(other).sum(1) < np.abs(angles).sum(1))[:, None], other, angles).T
    return z, x, y


def _hinge(child: Array, parent: Array) -> Array:
    """The angle about the parent's Z between the two bones, whatever the child's twist."""
    along = rotation.rotate(rotation.inverse(parent), child[..., 1])
    return np.arctan2(-along[:, 0], along[:, 1])


def _leg(pose: Pose, side: str) -> dict[str, Array]:
    pelvis, thigh, shin, foot = (_segment(pose, bone, side) for bone in ("hips", "thigh", "shin", "foot"))
    angles = dict(zip(("hip_flexion", "hip_adduction", "hip_rotation"), _ball(thigh, pelvis), strict=True))
    dorsiflexion, inversion, _ = _ball(foot, shin)
    return angles | {"knee_angle": -_hinge(shin, thigh), "ankle_angle": dorsiflexion, "subtalar_angle": inversion}


def _arm(pose: Pose, side: str) -> dict[str, Array]:
    chest, upper, lower, hand = (_segment(pose, bone, side) for bone in ("chest", "upper_arm", "forearm", "hand"))
    angles = dict(zip(("arm_flex", "arm_add", "arm_rot"), _ball(upper, chest), strict=True))
    elbow = _hinge(lower, upper)
    ulna = upper @ rotation.about(np.eye(3)[2], elbow)
    flexion, pronation, deviation = rotation.to_euler(rotation.inverse(ulna) @ hand, "ZXY").T
    wrist = {"pro_sup": pronation + _PRONATION_AT_REST, "wrist_flex": flexion, "wrist_dev": -deviation}
    return angles | {"elbow_flex": elbow} | wrist
