"""From a source's points to landmarks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import SourceError
from ..motion import Landmarks, Points
from ..roles import LIMB_JOINTS
from . import matching
from .settings import UNITS, Reading


def subjects(names: Sequence[str]) -> tuple[str, ...]:
    groups = matching.by_subject(names)
    return tuple(sorted(groups, key=lambda subject: -len(matching.parts_of(groups[subject]))))


def match(names: Sequence[str]) -> dict[str, str]:
    return matching.roles_of(matching.parts_of(matching.by_subject(names)[subjects(names)[0]])) if names else {}


def landmarks(points: Points, reading: Reading) -> Landmarks:
    found = {role: name for role, name in (match(points.names) | dict(reading.point_map)).items() if name}
    turns = {role: points.turns[name] for role, name in found.items() if name in points.turns}
    if sum(role in found for role in LIMB_JOINTS) < 8 and len(turns) < 3:
        raise SourceError("Too few points of a body were recognised. Assign them by hand.")
    positions = points.positions[:, [points.names.index(name) for name in found.values()]]
    size = np.nanmedian(np.nanmax(positions, 1) - np.nanmin(positions, 1), 0)
    up = reading.up if reading.up != "auto" else points.up or "+" + "xyz"[size.argmax()]
    unit = UNITS.get(reading.unit) or points.unit or 10.0 ** -round(np.log10(size.max() / 1.5))
    z = np.eye(3)["xyz".index(up[1])] * (1 if up[0] == "+" else -1)
    x = np.eye(3)[int(up[1] == "x")]
    axes = np.array([x, np.cross(z, x), z])
    fps = reading.rate or ((len(points.times) - 1) / np.ptp(points.times) if len(points.times) > 1 else 30.0)
    return Landmarks(
        tuple(found),
        positions @ (unit * axes.T).astype(positions.dtype),
        np.isfinite(positions).all(-1).astype(np.float32),
        round(float(fps), 3),
        float(points.times[0]),
        {role: axes @ turn @ axes.T for role, turn in turns.items()},
    )
