"""How a source is to be understood. Whatever is left on "auto" is worked out from the take."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import SourceError
from ..core.options import check_choices, option

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "dm": 0.1, "in": 0.0254, "ft": 0.3048}
AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
SETTLED: dict[str, Any] = {"unit": "m", "up": "+z", "handedness": "right", "subject": ""}
"""How points are read that were landmarks once."""


@dataclass(frozen=True)
class Reading:
    unit: str = option("auto", "The unit of the source's positions", ("auto", *UNITS))
    up: str = option("auto", "The source's axis that points up", ("auto", *AXES))
    handedness: str = option("auto", "Whether the source's axes are right- or left-handed", ("auto", "right", "left"))
    level: str = option("auto", "Whether to take out the camera's tilt", ("auto", "on", "off"))
    rate: float = option(0.0, "The source's frames a second, in place of its own clock; 0 keeps that")
    subject: str = option("", "Whose points to use where there are several; the most complete body if empty")
    mirror: bool = option(False, "Swap left and right, as in a mirror")
    point_map: Mapping[str, str] = field(default_factory=dict)
    """From a role in `roles.LANDMARKS` to a point's name, over the automatic match. "" leaves the role empty."""
    positions_only: bool = option(
        False, "Solve a skeleton from its joints and ignore its rotations, if its twist is bad"
    )
    kind: str = option(
        "auto",
        "Whether the source is one camera's estimate, whose depth and drift are corrected, or a measurement",
        ("auto", "camera", "measured"),
    )

    def __post_init__(self) -> None:
        check_choices(self)
        if not 0 <= self.rate < math.inf:
            raise SourceError(f"{self.rate:g} is no rate. Give frames a second, or 0 for the source's own clock.")
