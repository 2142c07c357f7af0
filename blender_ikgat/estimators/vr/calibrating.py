"""Finds the T pose in a take, tells which tracker is which, and measures the user."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core import rotation
from ...core.errors import IKGATError, SourceError
from ...core.motion import Landmarks, Points
from ...core.roles import opposite
from ...core.rotation import Array
from ...core.skeleton import FORWARD, LEFT, UP, default_body
from ...landmarks import match, to_landmarks
from ...landmarks.settings import UNITS, Reading
from .calibration import FITS, Calibration, Mount
from .tracking import BONE_OF, ESSENTIAL, TRACKERS

STATURE = 1.75
"""Height of `default_body`, in metres. The lengths below are an adult's, as shares of their height."""
EYES = np.array([0, -0.05, 0.936])
"""Position of a headset, from the floor under the head joint."""
PALM, FINGERS, BELT = 0.035, 0.055, 0.58
"""Distances from the wrist to a controller, from there to the fingertips, and from the floor to a waist tracker."""
UPPER_ARM = 0.54
"""The upper arm's share of the arm's length."""
FURTHEST = 0.17
"""Greatest distance of a worn tracker from its place on the body."""
_POSE = "Stand straight with your arms out level, and calibrate again."
_SAMPLES = 600
"""Frames searched for a T pose."""


def calibrate(
    points: Points, reading: Reading | None = None, fit: str = "height", at: float | None = None
) -> Calibration:
    """Measure the user in the best T pose of `points`, or in the frame nearest to `at` seconds.

    Trackers that neither their names nor `reading.point_map` place are assigned by where they sit.
    """
    if fit not in FITS:
        raise IKGATError(f"{fit!r} is no valid fit: choose from {', '.join(FITS)}")
    reading = reading or Reading()
    if len(points.turns) < len(ESSENTIAL):
        raise SourceError("A calibration needs a headset and two controllers, each with its orientation.")
    frame, reading = _t_pose(points, reading, at)
    one = slice(frame, frame + 1)
    turns = {name: turn[one] for name, turn in points.turns.items()}
    points = replace(points, positions=points.positions[one], times=points.times[one], confidence=None, turns=turns)
    names = _assigned(points, reading)
    reading = replace(reading, point_map=dict.fromkeys(match(points.names), "") | names)
    driven = {opposite(role) if reading.mirror else role: name for role, name in names.items()}
    return replace(_measured(to_landmarks(points, reading), driven), fit=fit, mirrored=reading.mirror)


def _axis(up: str) -> Array:
    return np.eye(3)["xyz".index(up[1])] * (1 if up[0] == "+" else -1)


def _t_pose(points: Points, reading: Reading, at: float | None) -> tuple[int, Reading]:
    """The frame with the widest span of two trackers just below the highest, and the up axis and unit that show it."""
    frames = np.arange(0, len(points.times), max(1, len(points.times) // _SAMPLES))
    if at is not None:
        frames = np.abs(points.times - at).argmin()[None]
    positions = points.positions[frames][:, [points.names.index(name) for name in points.turns]].astype(float)
    found = []
    for up in [reading.up] if reading.up != "auto" else [points.up] if points.up else ["+y", "+z"]:
        heights = np.nan_to_num(positions @ _axis(up))
        top = heights.max(-1, keepdims=True)
        level = (heights > 0.72 * top) & (heights < 0.97 * top)
        spans = rotation.length(positions[:, :, None] - positions[:, None])
        spans = np.where(level[:, :, None] & level[:, None], spans, 0).max((1, 2))
        complete = np.isfinite(positions).all(-1).mean(-1)
        scores = (spans + top[:, 0]) * complete * (spans > 0.6 * top[:, 0]) * (spans < 1.3 * top[:, 0])
        if scores.max() > 0:
            found.append((int(frames[scores.argmax()]), up, top[scores.argmax(), 0]))
    if not found:
        raise SourceError(f"No T pose was found. {_POSE}")
    frame, up, top = found[0]
    unit = reading.unit
    if unit == "auto":
        unit = min(("m", "cm", "mm"), key=lambda name: abs(np.log(UNITS[name] * top / 1.6)))
    return frame, replace(reading, up=up, unit=unit)


def _places() -> dict[str, Array]:
    """Where each tracker is worn in a T pose, in body heights."""
    body = default_body()
    places = {role: body.rest[body.index(BONE_OF[role])] / STATURE for role in TRACKERS}
    return places | {"head": EYES, "pelvis": BELT * UP}


def _assigned(points: Points, reading: Reading) -> dict[str, str]:
    """From role to name, for the trackers of the one frame of `points`."""
    seen = {
        name: points.positions[0, points.names.index(name)].astype(float)
        for name, turn in points.turns.items()
        if np.isfinite(turn).all() and np.isfinite(points.positions[0, points.names.index(name)]).all()
    }
    chosen = {role: name for role, name in match(points.names).items() if name not in reading.point_map.values()}
    names = {
        role: name for role, name in (chosen | dict(reading.point_map)).items() if role in TRACKERS and name in seen
    }
    up = _axis(reading.up)
    head = names.get("head") or max(seen, key=lambda name: seen[name] @ up)
    left = _left(points.turns[head][0], seen, names, reading)
    height = seen[head] @ up / EYES[2]
    places = {role: place[::2] for role, place in _places().items()}
    for name, position in seen.items():
        if name in names.values():
            continue
        place = np.array([(position - seen[head]) @ left, position @ up]) / height
        role = min(places, key=lambda role: rotation.length(place - places[role]))
        away = rotation.length(rotation.reject(rotation.reject(position - seen[head], left), up)) / height
        if max(rotation.length(place - places[role]), away / 2) > FURTHEST or reading.point_map.get(role) == "":
            continue
        if role in names:
            raise SourceError(
                f"{names[role]} and {name} are both assigned to the {role.replace('_', ' ')}. "
                "Take one off, or assign each its own role."
            )
        names[role] = name
    if missing := [role.replace("_", " ") for role in ESSENTIAL if role not in names]:
        raise SourceError(f"No tracker was found for the {' or the '.join(missing)}. {_POSE}")
    return {role: names[role] for role in TRACKERS if role in names}


def _left(headset: Array, seen: dict[str, Array], names: dict[str, str], reading: Reading) -> Array:
    """The user's left in the source's axes: along the arms, and on the side that names or the headset show."""
    up = _axis(reading.up)
    if "left_wrist" in names and "right_wrist" in names:
        return rotation.unit(rotation.reject(seen[names["left_wrist"]] - seen[names["right_wrist"]], up))
    top = max(position @ up for position in seen.values())
    high = [position for position in seen.values() if 0.72 * top < position @ up < 0.97 * top]
    arms = rotation.unit(rotation.reject(max((a - b for a in high for b in high), key=lambda span: span @ span), up))
    left = headset @ (LEFT if reading.up[1] != "x" else -FORWARD) * (-1 if reading.handedness == "left" else 1)
    return arms if arms @ left > 0 else -arms


def _measured(landmarks: Landmarks, names: dict[str, str]) -> Calibration:
    arms = landmarks["left_wrist"][0] - landmarks["right_wrist"][0]
    facing = rotation.about(UP, rotation.heading(rotation.between(LEFT, arms * (1, 1, 0))))
    height = float(landmarks["head"][0, 2] / EYES[2])
    span = float(rotation.length(arms))
    levels = np.array([landmarks[role][0, 2] for role in ESSENTIAL[1:]]) / height
    if not 0.9 < height < 2.5:
        raise SourceError(f"The headset makes the user {height:.2f} m tall. Set the floor to zero, and check the unit.")
    if span < 0.55 * height or (np.abs(levels - 0.8) > 0.13).any():
        raise SourceError(f"The hands are not in a T pose. {_POSE}")

    body = default_body()
    usual = (body.rest - body.rest[body.index("head")] * (1, 1, 0)) * height / STATURE
    worn = {role: (landmarks[role][0] - landmarks["head"][0] * (1, 1, 0)) @ facing for role in names}
    worn = {role: at + EYES * (1, 1, 0) * height for role, at in worn.items()}
    legs = float(np.clip(worn["pelvis"][2] / (BELT * height), 0.9, 1.1)) if "pelvis" in worn else 1.0
    mounts: dict[str, Mount] = {}
    for role, name in names.items():
        joint = usual[body.index(BONE_OF[role])] * (1, 1, legs if role.endswith(("pelvis", "knee")) else 1)
        if role.endswith("wrist"):
            joint = worn[role] - np.sign(joint[0]) * PALM * height * LEFT
        elif role.endswith("elbow"):
            shoulder = usual[body.index(role.replace("elbow", "upper_arm"))]
            joint = shoulder + UPPER_ARM * (mounts[role.replace("elbow", "wrist")].joint - shoulder)
        turn = facing.T @ landmarks.turns[role][0]
        mounts[role] = Mount(name, (joint - worn[role]) @ turn, turn, joint)
    return Calibration(height, span + 2 * FINGERS * height, legs * body.leg_length * height / STATURE, mounts)
