"""Point maps as files, so that an unknown layout is mapped by hand only once."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from ..errors import SourceError
from ..formats import atomic, source
from ..roles import LANDMARKS

FORMAT = "ikgat-point-map"
VERSION = 1


def save(path: str | Path, point_map: Mapping[str, str]) -> None:
    """Write a map from roles to names of points."""
    content = {"format": FORMAT, "version": VERSION, "map": dict(point_map)}
    atomic.write_text(Path(path), json.dumps(content, indent=2) + "\n")


def load(path: str | Path) -> dict[str, str]:
    """The map in a file that `save` wrote, for `Reading.point_map`."""
    path = Path(path)
    with source.reading(path):
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise SourceError("This is no point map. Choose a file that was saved as one.")
        if (version := content.get("version")) != VERSION:
            raise SourceError(f"The point map has version {version}, and only {VERSION} is known. Update IK-GAT.")
        point_map = content.get("map")
        if not isinstance(point_map, dict) or not all(isinstance(name, str) for name in point_map.values()):
            raise SourceError("The point map is damaged. Save it again.")
        if unknown := [role for role in point_map if role not in LANDMARKS]:
            raise SourceError(f"There is no role {unknown[0]!r}. Remove it from the map.")
        return point_map
