"""Legs that are not seen: they stand still, a little apart, and the hips stay over them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Final

import numpy as np

from ..core import filters, rotation
from ..core.motion import Pose
from ..core.roles import SIDES, both
from ..core.rotation import Array
from ..core.skeleton import FORWARD, LEFT, UP
from ..ik import two_bone

REACH: Final = 0.992
"""The share of its length to which a standing leg is stretched."""
APART, TURNED_OUT = 0.02, np.radians(7)
"""How far each foot is outside its hip joint, in leg lengths, and how far it points outwards."""
SWAY, SWIVEL = 0.2, np.radians(45)
"""How far the hips go from the feet, in leg lengths, and how far they turn. Beyond that the feet come along."""
RISE: Final = 0.03
"""Drop of the hips below their highest, in leg lengths, that still counts as standing straight."""
SHORTEST_SECONDS: Final = 1.0
"""Legs that are out of sight for less than this keep the estimator's motion."""
BLEND_SECONDS: Final = 0.3


def where_unseen(pose: Pose, seen: Mapping[str, Array]) -> Pose:
    """With `stand` in each long span in which neither leg is `seen`, blended in within that span."""
    unseen = ~np.any([seen[leg] for leg in both("leg") if leg in seen], 0)
    unseen &= ~filters.brief(unseen, SHORTEST_SECONDS * pose.fps)
    if not unseen.any():
        return pose
    turns, hips = pose.turns.copy(), pose.hips.copy()
    contacts = {foot: pose.contacts.get(foot, np.zeros(len(pose), bool)).copy() for foot in both("foot")}
    for first, end in zip(*filters.runs(unseen), strict=True):
        part, frames = pose[first:end], np.arange(first, end)
        edge = np.minimum(frames - first + 1 if first else np.inf, end - frames if end < len(pose) else np.inf)
        standing, share = stand(part), filters.ease(edge / (BLEND_SECONDS * pose.fps)) * np.ones(len(part))
        turns[first:end] = rotation.blend(part.turns, standing.turns, share[:, None])
        hips[first:end] += share[:, None] * (standing.hips - part.hips)
        for foot, planted in contacts.items():
            planted[first:end] = standing.contacts[foot] & (share == 1)
    return replace(pose, turns=turns, hips=hips, contacts=contacts)


def stand(pose: Pose, spot: Array | None = None, facing: float | None = None) -> Pose:
    """`spot` (3,) and `facing` say where the feet are, and at what angle about Z. By default, under the take."""
    body, turns, leg = pose.body, pose.turns.copy(), pose.body.leg_length
    thighs = rotation.rotate(turns[:, 0, None], body.offsets[body.limbs[2:, 0]])
    centre, headings = pose.hips + thighs.mean(1), np.unwrap(rotation.heading(turns[:, 0]))
    heading = headings - _limited((headings - (headings.mean() if facing is None else facing))[:, None], SWIVEL)[:, 0]
    away = (centre - (centre.mean(0) if spot is None else spot)) * (1, 1, 0)
    under, ground = centre * (1, 1, 0) - _limited(away, SWAY * leg), rotation.about(UP, heading)

    ankles, ceilings = [], []
    for index, (thigh, shin, foot) in enumerate(body.limbs[2:]):
        aside = body.rest[thigh, 0] - body.rest[body.limbs[2:, 0], 0].mean() + (1 - 2 * index) * APART * leg
        ankles.append(under + rotation.rotate(ground, aside * LEFT) + body.rest[foot, 2] * UP)
        off = rotation.length((pose.hips + thighs[:, index] - ankles[-1])[:, :2])
        longest = REACH * rotation.length(body.offsets[[shin, foot]]).sum()
        ceilings.append(body.rest[foot, 2] + np.sqrt(np.maximum(longest**2 - off**2, 0)) - thighs[:, index, 2])
    sunk = np.maximum(np.percentile(centre[:, 2], 90) - centre[:, 2] - RISE * leg, 0)
    hips = np.column_stack([pose.hips[:, :2], np.minimum(*ceilings) - np.minimum(sunk, leg / 2)])

    for index, (side, ankle) in enumerate(zip(SIDES, ankles, strict=True)):
        thigh, shin, foot = body.limbs[2 + index]
        flat = ground @ rotation.about(UP, (1 - 2 * index) * TURNED_OUT)
        reach = ankle - hips - thighs[:, index]
        turns[:, thigh], turns[:, shin] = two_bone.bend_limb(body, 2 + index, reach, flat @ FORWARD)
        turns[:, [foot, body.index(f"{side}_toe") if f"{side}_toe" in body else foot]] = flat[:, None]
    still = rotation.length(away) <= SWAY * leg
    return replace(pose, turns=turns, hips=hips, contacts=dict.fromkeys(both("foot"), still))


def _limited(vectors: Array, most: float) -> Array:
    return vectors * np.minimum(1, most / (rotation.length(vectors) + 1e-12))[:, None]
