"""Bone maps as files, to correct a map once and use it on every character of its kind."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from ..errors import RigError
from ..formats import atomic
from ..roles import BONES

FORMAT = "ikgat bone map"
VERSION = 1
_LARGEST = 1 << 20


def save(path: str | Path, roles: Mapping[str, str]) -> None:
    """Write a map from roles to bones' names. "" says that a role is to stay empty."""
    preset = {"format": FORMAT, "version": VERSION, "bones": dict(roles)}
    atomic.write_text(Path(path), json.dumps(preset, indent=2, ensure_ascii=False) + "\n")


def load(path: str | Path) -> dict[str, str]:
    """The map in a file, for `Retargeting.bone_map`."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            preset = json.loads(file.read(_LARGEST))
    except OSError as error:
        raise RigError(f"The bone map {path.name} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError):
        preset = None
    if not isinstance(preset, dict) or preset.get("format") != FORMAT or not isinstance(preset.get("version"), int):
        raise RigError(f"{path.name} is no bone map. Choose a file that IK-GAT saved.")
    if preset["version"] > VERSION:
        raise RigError(
            f"{path.name} is a bone map of version {preset['version']}, newer than {VERSION}. Update IK-GAT."
        )
    bones = preset.get("bones")
    if not isinstance(bones, dict) or not all(isinstance(name, str) for name in bones.values()):
        raise RigError(f'The "bones" of {path.name} must give a bone\'s name for each role. Save the map again.')
    if unknown := [role for role in bones if role not in BONES]:
        raise RigError(f"{path.name} has roles that do not exist: {', '.join(unknown)}. Correct or remove them.")
    return bones
