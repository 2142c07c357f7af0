"""A take that is saved as one JSON file a frame, as OpenPose and EasyMocap do."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import SourceError
from ..core.motion import Points
from . import document, json_files, size_limits
from .document.nesting import PEOPLE

LARGEST_FRAME = 200_000
"""In bytes."""
_NUMBERED = re.compile(r"(.*?)(\d{1,12})(\D*)\.json", re.IGNORECASE)


def frames(path: Path) -> dict[int, Path]:
    """By number, the files of the sequence that the folder `path` holds or the file is one of. It may be empty."""
    if not path.is_dir() and not _NUMBERED.fullmatch(path.name):
        return {}
    folder = path if path.is_dir() else path.parent
    found = [(match, file) for file in sorted(folder.iterdir()) if (match := _NUMBERED.fullmatch(file.name))]
    patterns = {match.group(1, 3) for match, file in found if path in (folder, file)}
    files = {int(match[2]): file for match, file in found if match.group(1, 3) in patterns}
    if len(patterns) != 1 or len(files) < 2 or not _is_frame(files[sorted(files)[len(files) // 2]]):
        return {}
    return dict(sorted(files.items()))


def points(path: Path) -> Points:
    files = frames(path)
    if sum(file.stat().st_size for file in files.values()) > size_limits.JSON_BYTES:
        raise SourceError(f"Its files are over the limit for JSON, {size_limits.JSON_BYTES >> 20} MB. Split the take.")
    found = document.points([_frame(number, json_files.load(file)) for number, file in files.items()])
    return replace(found, times=found.times - found.times[0])


def _frame(number: int, content: Any) -> dict[str, Any]:
    return {"frame": number} | (content if isinstance(content, dict) else {"people": content})


def _is_frame(file: Path) -> bool:
    if file.stat().st_size < LARGEST_FRAME:
        with suppress(SourceError):
            content = json_files.load(file)
            if isinstance(content, dict) and not PEOPLE.isdisjoint(content):
                return not isinstance(content.get("frames"), list)
            if isinstance(content, list) and all(isinstance(each, dict) and "id" in each for each in content):
                return len({str(each["id"]) for each in content}) == len(content) < 20
            return len(document.points(content).times) == 1
    return False
