"""From skin markers to joint centres, and to virtual face, knuckle and foot points that carry orientation.

Everything is in metres, in right-handed axes. Lengths are an adult's, and scale with the performer.
"""

from __future__ import annotations

import numpy as np

from ..core import rotation
from ..core.roles import LANDMARKS, SIDES
from ..core.rotation import Array, cross, dot, reject, unit
from ..core.tracks import Tracks, either, held, mean, quantile, sample, seen

CLUSTERS = (
    ("left_asis", "right_asis", "left_psis", "right_psis", "sacrum"),
    ("left_waist_front", "right_waist_front", "left_waist_back", "right_waist_back"),
    ("left_head_front", "right_head_front", "left_head_back", "right_head_back"),
    ("left_head_side", "right_head_side", "forehead", "occiput", "head_top"),
    ("c7", "notch", "sternum", "t10"),
)
"""Markers that move as one, so that any three place the rest."""

PELVIC_TILT = np.radians(10)
"""How far the plane of the iliac spines slopes down to the front in a person who stands straight."""
SHOULDER_DROP = 0.17
"""From the acromion down to the joint, over the distance between the two (Rab, Petuskey and Bagley 2002)."""
HALF_WIDTH = {"knee": 0.058, "ankle": 0.042, "elbow": 0.042}
"""From the centre of an outer marker to the joint."""
CROWN = 0.08
"""From the level of the forehead to the top of the head."""
FACE = {"nose": (0, 0.11, 0.04), "eye": (0.032, 0.085, 0.07), "ear": (0.075, 0, 0.05)}
"""Outwards, forwards and upwards from the skull's base."""


def joints(markers: Tracks, size: float) -> Tracks:
    """The landmarks that `markers` show, on a performer `size` times an adult. Centres among them are kept."""
    at = Tracks(markers)
    for cluster in CLUSTERS:
        _complete(at, [marker for marker in cluster if marker in at])
    left = _pelvis(at, size)
    trunk = _trunk(at)
    _head(at, trunk, size)
    for side, outwards in zip(SIDES, (1, -1), strict=True):
        if not any(f"{side}_knee{aspect}" in at for aspect in ("", "_out", "_in")):
            _knee_from_clusters(at, side, outwards * left, size)
        _foot(at, side, outwards * _leg(at, side, outwards, left, size), size)
        _arm(at, side, outwards, trunk, size)
        _hand(at, side, outwards, size)
    return Tracks({role: at[role] for role in LANDMARKS if role in at and (role in markers or seen(at[role]).any())})


def _steady(direction: Array) -> Array:
    """A unit vector in every frame, so that a joint is lost only with its own marker. Zero if it is never known."""
    return np.nan_to_num(unit(held(unit(direction))))


def _typical(vectors: Array) -> float:
    return float(quantile(rotation.length(vectors[sample(len(vectors))])))


def _complete(at: Tracks, cluster: list[str]) -> None:
    """Place a lost marker of a rigid cluster by three that are seen."""
    for marker in cluster if len(cluster) > 3 else ():
        if seen(at[marker]).all():
            continue
        first, second, third = sorted(set(cluster) - {marker}, key=lambda m: (-seen(at[m]).sum(), m))[:3]
        frame = rotation.frame(at[second] - at[first], at[third] - at[first])
        local = held(rotation.rotate(rotation.inverse(frame), at[marker] - at[first]))
        at[marker] = either(at[marker], at[first] + rotation.rotate(frame, local))


def _centre(first: Array, second: Array) -> Array:
    """Midway between two markers, going by one where the other is lost."""
    half = np.nan_to_num(held(second - first)) / 2
    return either(first + half, second - half)


def _pelvis(at: Tracks, size: float) -> Array:
    """Hips by the regression of Harrington et al. 2007. Returns the direction to the left."""
    front = next((part for part in ("asis", "waist_front") if f"left_{part}" in at and f"right_{part}" in at), None)
    if front is None:
        across = held(at.across("trochanter"))
        for side, outwards in zip(SIDES, (1, -1), strict=True):
            at.setdefault(f"{side}_hip", at[f"{side}_trochanter"] - outwards * across / 4)
        return _steady(across)
    left, origin = _steady(at.across(front)), _centre(at[f"left_{front}"], at[f"right_{front}"])
    backs = (_centre(at[f"left_{part}"], at[f"right_{part}"]) for part in ("psis", "waist_back"))
    ahead = origin - either(*backs, at["sacrum"])
    if not seen(ahead).any():
        ahead = 0.17 * size * unit(cross(left, at.middle("acromion") - origin))
    forward = _steady(reject(ahead, left))
    up = cross(forward, left)
    width, depth = _typical(at.across(front)), _typical(ahead)
    if front == "waist_front":  # A belt's markers sit anywhere along it.
        width = 0.25 * size
    hips = origin - (0.24 * depth + 0.0099) * forward - (0.30 * width + 0.0109) * up
    for side, outwards in zip(SIDES, (1, -1), strict=True):
        at.setdefault(f"{side}_hip", hips + outwards * (0.33 * width + 0.0073) * left)
    tilt = PELVIC_TILT
    if front == "waist_front":  # A belt sits at any slope, so the trunk's usual line stands in.
        trunk = either(at.middle("acromion"), at["c7"]) - hips
        slope = np.nan_to_num(quantile(np.arctan2(-dot(trunk, forward), dot(trunk, up))))
        tilt = slope.clip(-PELVIC_TILT, 2 * PELVIC_TILT)
    upright = float(np.cos(tilt)) * up - float(np.sin(tilt)) * forward
    at["pelvis"], at["spine"] = (hips + height * size * upright for height in (0.06, 0.16))
    return left


def _trunk(at: Tracks) -> Array:
    """Shoulders, neck and chest. Returns the trunk's frame, with X to the left and Y up."""
    across = at.across("acromion")
    up = _steady(either(at.middle("acromion"), at.middle("shoulder_back"), at["c7"], at.shoulders()) - at.hips())
    drop = SHOULDER_DROP * float(np.nan_to_num(_typical(across), nan=0.35))
    for side in SIDES:
        around = _centre(at[f"{side}_shoulder_front"], at[f"{side}_shoulder_back"])
        at.setdefault(f"{side}_shoulder", at[f"{side}_acromion"] - drop * up if f"{side}_acromion" in at else around)
    at["neck"] = at["c7"] + 0.4 * (at["notch"] - at["c7"])
    at["chest"] = at["t10"] + 0.4 * (at["sternum"] - at["t10"])
    return rotation.frame(_steady(at.across("shoulder")), up)


def _head(at: Tracks, trunk: Array, size: float) -> None:
    front = either(at.middle("head_front"), at["forehead"])
    back, ears = either(at.middle("head_back"), at["occiput"]), at.middle("head_side")
    centre = either((front + back) / 2, ears)
    left = either(at.across("head_front") + at.across("head_back"), at.across("head_side"))
    left = unit(either(left, cross(at["head_top"] - centre, front - back)))
    # A band's front and back are level. A forehead marker sits higher than those by the ears, so the crown is surer.
    forward = unit(reject(either(front - back, cross(left, at["head_top"] - ears), front - ears), left))
    three = [at[marker] for marker in ("head_top", "forehead", "temple", "occiput") if marker in at][:3]
    if not seen(left).any() and len(three) == 3:  # Markers that are no pairs only show how the head turns.
        frames = _frames(three)
        frames = frames @ rotation.nearest(np.nan_to_num(mean(rotation.inverse(frames) @ trunk))).astype(frames.dtype)
        left, forward = frames[..., 0], frames[..., 2]
        centre = at["head_top"] - CROWN * size * frames[..., 1] if "head_top" in at else np.mean(three, 0)
    up = cross(forward, left)
    at["head"] = centre - size * (0.09 * up + 0.01 * forward)
    at.pop("head_top", None)
    for part, (outwards, forwards, upwards) in FACE.items():
        middle = at["head"] + size * (forwards * forward + upwards * up)
        if outwards:
            at[f"left_{part}"], at[f"right_{part}"] = (middle + sign * size * outwards * left for sign in (1, -1))
        else:
            at[part] = middle


def _frames(three: list[Array]) -> Array:
    return rotation.frame(three[1] - three[0], three[2] - three[0])


def _knee_from_clusters(at: Tracks, side: str, outwards: Array, size: float) -> None:
    """The point that keeps its place on both the thigh's cluster and the shank's (Ehrig et al. 2006).

    Along the hinge, and in a knee that never bends, that is midway between hip and ankle when the leg is straightest.
    """
    clusters = [[at[m] for n in range(1, 5) if (m := f"{side}_{part}_cluster{n}") in at] for part in ("thigh", "shank")]
    if min(map(len, clusters)) < 3:
        return
    at[f"{side}_ankle"] = _joint(at, side, "ankle", -outwards, size)
    _foot(at, side, outwards, size)
    (thigh, shank), (upper, lower) = map(_frames, clusters), (cluster[0] for cluster in clusters)
    hip, ankle = at[f"{side}_hip"], at[f"{side}_ankle"]
    whole = seen(thigh[..., 0] + shank[..., 0] + hip + ankle)
    if not whole.any():
        return
    straight = whole & (rotation.length(hip - ankle) >= quantile(rotation.length(hip - ankle)[whole], 0.9))
    middle = (hip + ankle) / 2
    usual = [
        rotation.rotate(rotation.inverse(f), middle - o)[straight].mean(0) for f, o in ((thigh, upper), (shank, lower))
    ]
    both = np.concatenate([thigh, -shank], -1)[whole].reshape(-1, 6).astype(float)
    damping = 0.003 * whole.sum()
    wanted = both.T @ (lower - upper)[whole].ravel() + damping * np.concatenate(usual)
    places = np.linalg.solve(both.T @ both + damping * np.eye(6), wanted).astype(thigh.dtype)
    at[f"{side}_knee"] = _centre(upper + thigh @ places[:3], lower + shank @ places[3:])


def _joint(at: Tracks, side: str, joint: str, inwards: Array, size: float) -> Array:
    """Between its outer and inner markers, or half a joint's width inside the outer one."""
    if f"{side}_{joint}" in at:
        return at[f"{side}_{joint}"]
    outer, inner = at[f"{side}_{joint}_out"], at[f"{side}_{joint}_in"]
    both = seen(outer + inner)
    if both.mean() > 0.5:
        return _centre(outer, inner)
    half = _typical((outer - inner)[both]) / 2 if both.any() else HALF_WIDTH[joint] * size
    return either(outer + half * inwards, inner - half * inwards)


def _hinge(usual: Array, first: Array, second: Array) -> Array:
    """A limb's axis: as it bends where it clearly does, and `usual` where it is straight."""
    bend = np.nan_to_num(cross(unit(first), unit(second)))
    return _steady(0.3 * usual + bend * rotation.length(bend)[:, None] * (dot(bend, usual) > -0.3)[:, None])


def _leg(at: Tracks, side: str, outwards: int, left: Array, size: float) -> Array:
    """Knee and ankle. Returns the knee's axis, which points to the left."""
    for _ in range(2):  # The axis places the centres, which then show the axis better.
        knee, ankle = (_joint(at, side, joint, -outwards * left, size) for joint in ("knee", "ankle"))
        left = _hinge(left, knee - at[f"{side}_hip"], ankle - knee)
    for joint in ("knee", "ankle"):
        at[f"{side}_{joint}"] = _joint(at, side, joint, -outwards * left, size)
    return left


def _foot(at: Tracks, side: str, outwards: Array, size: float) -> None:
    heel, inner, outer = (at[f"{side}_{part}"] for part in ("heel_back", "forefoot_in", "forefoot_out"))
    tip, forefoot = at[f"{side}_toe_tip"], at[f"{side}_forefoot"]
    front = _centre(inner, outer) if seen(inner + outer).any() else forefoot
    if not seen(front).any():
        front = either(tip + 0.2 * (heel - tip), outer - 0.04 * size * outwards, inner + 0.04 * size * outwards)
    forward = _steady(front - heel)
    across = outer - either(inner, forefoot)
    rolls = seen(across).any()
    outwards = unit(reject(_steady(across) if rolls else outwards, forward))
    down = cross(outwards, forward) * (1 if side == "left" else -1)
    ball = at[f"{side}_toe"] = front + 0.02 * size * down
    at[f"{side}_heel"] = heel + 0.02 * size * (down + forward)
    if not seen(at[f"{side}_ankle"]).any():  # Some labs take the ankle's markers off after the static trial.
        at[f"{side}_ankle"] = heel + size * (0.06 * forward - 0.04 * down)
    if rolls:
        at[f"{side}_big_toe"] = ball + size * (0.05 * forward - 0.025 * outwards)
        at[f"{side}_small_toe"] = ball + size * (0.03 * forward + 0.035 * outwards)


def _arm(at: Tracks, side: str, outwards: int, trunk: Array, size: float) -> None:
    shoulder = at[f"{side}_shoulder"]
    wrist = at.setdefault(f"{side}_wrist", _centre(at[f"{side}_wrist_thumb"], at[f"{side}_wrist_pinky"]))
    upper = _steady(at.first(f"{side}_elbow_out", f"{side}_elbow_in", f"{side}_elbow") - shoulder)
    right = rotation.rotate(rotation.between(-trunk[..., 1], upper), -trunk[..., 0]).astype(shoulder.dtype)
    for _ in range(2):
        elbow = _joint(at, side, "elbow", outwards * right, size)
        right = _hinge(right, elbow - shoulder, wrist - elbow)
    elbow = at[f"{side}_elbow"] = _joint(at, side, "elbow", outwards * right, size)
    # A thumb turns from outwards through forwards to inwards. One that keeps pointing back has the other's label.
    thumb = unit(at.bone(side, "wrist_pinky", "wrist_thumb"))
    if mean(dot(thumb, cross(right, unit(wrist - elbow)))) < -0.5:
        at[f"{side}_wrist_thumb"], at[f"{side}_wrist_pinky"] = at[f"{side}_wrist_pinky"], at[f"{side}_wrist_thumb"]


def _hand(at: Tracks, side: str, outwards: int, size: float) -> None:
    wrist, inner, outer = (at[f"{side}_{part}"] for part in ("wrist", "hand_in", "hand_out"))
    thumb = unit(either(at.bone(side, "wrist_pinky", "wrist_thumb"), inner - outer))
    shift = 0.025 * size * thumb
    marker = either((inner + outer) / 2, at[f"{side}_hand_back"], inner - shift, outer + shift)
    if not seen(thumb).any():
        at[f"{side}_palm"] = marker
        return
    if seen(marker).any():  # It sits on the back of the hand.
        along = unit(marker - 0.015 * size * outwards * unit(cross(thumb, marker - wrist)) - wrist)
    else:
        along = unit(at.bone(side, "elbow", "wrist"))
    thumb = unit(reject(thumb, along))
    at[f"{side}_index1"] = wrist + size * (0.09 * along + 0.028 * thumb)
    at[f"{side}_pinky1"] = wrist + size * (0.09 * along - 0.035 * thumb)
