"""Hatch's build hook, by which a wheel, a git URL and an editable checkout all get the tracker's models."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ModelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run([sys.executable, "-m", "tools.mediapipe_models"], cwd=self.root, check=True)
