"""Shrugs, from points that have no collar: shoulders that rise while the head does not are carried by the clavicles."""

from __future__ import annotations

from typing import Final

import numpy as np

from ...core import filters, rotation
from ...core.motion import Landmarks, Pose
from ...core.roles import FACE, both
from ...core.rotation import Array
from ...core.skeleton import UP, Body
from ...core.tracks import Tracks, mean, quantile
from ...ik.draft import Draft

GAIN: Final = 0.9
"""Share of the unexplained rise that the clavicles take. The rest is the neck's bending, or noise."""
MOST_LIFT: Final = np.radians(25)
SECONDS: Final = 0.1
"""Radius over which the rise is smoothed."""


def shrug(landmarks: Landmarks, body: Body, turns: Array, scale: float) -> None:
    """In place: lift both clavicles alike. The arms keep their directions. `scale` is that of `Pose`."""
    face = [role for role in FACE if role in landmarks]
    if "left_clavicle" in landmarks or len(face) < 3 or not all(role in body for role in both("clavicle")):
        return
    tracks, head, arms = Tracks.of(landmarks.roles, landmarks.positions), body.index("head"), body.limbs[:2, 0]
    draft, up = Draft(Pose(body, turns, np.zeros((len(turns), 3)))), turns[:, body.index("chest")] @ UP
    seen = scale * (np.mean([tracks[role] for role in face], 0) - tracks.middle("shoulder"))
    beyond = seen - (draft.position(head) - sum(map(draft.position, arms)) / 2)
    # Where the face sits on the head is the performer's own, and turns with it.
    on_head = mean(rotation.rotate(rotation.inverse(turns[:, head]), beyond))
    rise = rotation.dot(rotation.rotate(turns[:, head], on_head) - beyond, up)
    rise = filters.blur(np.nan_to_num(rise - quantile(rise)), round(SECONDS * landmarks.fps))
    for clavicle, arm in zip(map(body.index, both("clavicle")), arms, strict=True):
        outwards = draft.carried(clavicle, body.offsets[arm])
        lift = (GAIN * rise / np.maximum(rotation.length(outwards), 1e-6)).clip(-MOST_LIFT, MOST_LIFT)
        turns[:, clavicle] = rotation.about(rotation.unit(rotation.cross(outwards, up)), lift) @ turns[:, clavicle]
