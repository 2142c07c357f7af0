"""Video in Blender: tracking a dropped file, and showing its footage behind the character."""

from __future__ import annotations

from ..actions import timeline
from . import footage


def register() -> None:
    timeline.FOLLOWERS.append(footage.follow)


def unregister() -> None:
    timeline.FOLLOWERS.remove(footage.follow)
