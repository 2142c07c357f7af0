"""Bone maps as files, to correct a map once and use it on every character of its kind."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..core.errors import RigError
from ..core.roles import BONES
from ..formats.stored import Format

FORMAT = Format("ikgat bone map", 1, "bone map", RigError)


def save(path: str | Path, roles: Mapping[str, str]) -> None:
    """Write a map from roles to bones' names. "" says that a role is to stay empty."""
    FORMAT.save(path, {"bones": dict(roles)})


def load(path: str | Path) -> dict[str, str]:
    """The map in a file, for `Retargeting.bone_map`."""
    return FORMAT.load_map(path, "bones", BONES)
