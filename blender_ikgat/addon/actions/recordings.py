"""Live recordings, which cannot be performed again. An undo that would lose one brings it back as a take."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ...core.motion import Points
from . import keys, takes


@dataclass(frozen=True)
class _Recording:
    armature: str
    name: str
    points: Points
    start: float
    understood: bool


_made: dict[str, _Recording] = {}


def add(armature: str, points: Points, start: float, scene: Any, understood: bool) -> bpy.types.Collection:
    """A new take from the frame `start`, with the scene fitted to it. `armature` is a name, and may be gone."""
    key = uuid.uuid4().hex
    _made[key] = _Recording(armature, "Recording", points, start, understood)
    return _restore(key, scene)


def forget(key: str) -> None:
    """The user has deleted it."""
    _made.pop(key, None)


def clear() -> None:
    _made.clear()


def restore_missing(scene: Any) -> Iterator[Any]:
    """Gives each armature as it gets a take back, which is then its current one."""
    present = {collection.ikgat.recording for collection in bpy.data.collections}
    for key in [key for key in _made if key not in present]:
        _restore(key, scene)
        if _made[key].armature in bpy.data.objects:
            yield bpy.data.objects[_made[key].armature]


def _restore(key: str, scene: Any) -> bpy.types.Collection:
    made = _made[key]
    take: Any = takes.add(made.name, made.points, made.start, scene, made.understood, in_world=True)
    take.ikgat.recording = key
    armature: Any = bpy.data.objects.get(made.armature)
    if armature:
        armature.ikgat.source = take
        armature.ikgat.reading.mirror = False  # The points have been mirrored already.
    last = made.start + (made.points.times[-1] - made.points.times[0]) * keys.rate(scene)
    scene.frame_start, scene.frame_end = max(int(made.start), 0), max(int(last + 1e-3), 0)
    return take
