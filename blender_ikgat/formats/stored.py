"""The small JSON files that users keep: bone maps, point maps and calibrations. Each names its format and version."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import IKGATError
from . import atomic

_LARGEST = 1 << 20


@dataclass(frozen=True)
class Format:
    name: str
    """As the file states it."""
    version: int
    noun: str
    """What messages call such a file."""
    error: type[IKGATError] = IKGATError

    def save(self, path: str | Path, content: Mapping[str, Any]) -> None:
        saved = {"format": self.name, "version": self.version, **content}
        atomic.write_text(Path(path), json.dumps(saved, indent=2, ensure_ascii=False) + "\n")

    def load(self, path: str | Path) -> dict[str, Any]:
        path = Path(path)
        try:
            with path.open("rb") as file:
                saved = json.loads(file.read(_LARGEST))
        except OSError as error:
            raise self.error(f"The {self.noun} {path} cannot be read: {error.strerror}. Check its path.") from error
        except (ValueError, RecursionError):
            saved = None
        if not isinstance(saved, dict) or saved.get("format") != self.name or not isinstance(saved.get("version"), int):
            raise self.error(f"{path.name} is no {self.noun}. Choose a file that IK-GAT saved.")
        if (version := saved["version"]) > self.version:
            raise self.error(
                f"{path.name} is a {self.noun} of version {version}, newer than {self.version}. Update IK-GAT."
            )
        return saved

    def load_map(self, path: str | Path, key: str, roles: Collection[str]) -> dict[str, str]:
        """The names by role that the file holds under `key`."""
        names, file = self.load(path).get(key), Path(path).name
        if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
            raise self.error(f'{file} is damaged: its "{key}" must give a name for each role. Save the map again.')
        if unknown := [role for role in names if role not in roles]:
            raise self.error(f"{file} has roles that do not exist: {', '.join(unknown)}. Correct or remove them.")
        return names
