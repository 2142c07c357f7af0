"""Point maps as files, so that an unknown layout is mapped by hand only once."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..core.errors import SourceError
from ..core.roles import LANDMARKS
from ..formats.stored import Format

FORMAT = Format("ikgat point map", 1, "point map", SourceError)


def save(path: str | Path, point_map: Mapping[str, str]) -> None:
    """Write a map from roles to names of points."""
    FORMAT.save(path, {"points": dict(point_map)})


def load(path: str | Path) -> dict[str, str]:
    """The map in a file that `save` wrote, for `Reading.point_map`."""
    return FORMAT.load_map(path, "points", LANDMARKS)
