"""Changes to Blender's data that last only as long as an export."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, TypeVar

import bpy

T = TypeVar("T")


class Changes(ExitStack):
    """On leaving, each change is undone, the last one first."""

    def set(self, owner: Any, name: str, value: Any) -> None:
        if getattr(owner, name) != value:
            self.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

    def made(self, block: T) -> T:
        """A new data-block, to be removed again."""
        self.callback(bpy.data.batch_remove, [block])
        return block
