"""The version of what is stored, and bringing earlier ones up to it. A later one is refused, not misread.

Version 1 has no list of takes, and its takes are empties that were levelled on import.
Version 2 counts a take's times in frames, and plays every take at its own coordinates in the world.
"""

from __future__ import annotations

import zlib
from typing import Any, Final

import bpy
import numpy as np

from ...core.errors import IKGATError
from .. import clock, compat
from ..actions import baked_keys, keys, nla, stamps, take_list, takes
from ..scene import armature as armatures
from ..scene import captured, placement

VERSION: Final = captured.VERSION
FINGERPRINT: Final = "ikgat_keys"
"""The custom property by which versions 1 and 2 told whether a baked action had been edited."""
_TIMES: Final = {
    "corrections": {"frame": "time", "first": "start_time", "last": "end_time"},
    "contacts": {"start": "start_time", "end": "end_time"},
    "output": {"frame_start": "start_time", "frame_end": "end_time"},
}
"""From each property that held a frame to the one that holds its second."""


def check(properties: Any) -> None:
    if properties.version > VERSION:
        raise IKGATError(
            f"'{properties.id_data.name}' was saved by a newer IK-GAT (settings version {properties.version}, "
            f"and this one reads {VERSION}). Update the add-on."
        )


@bpy.app.handlers.persistent
def migrate(*_: Any) -> None:
    """Everything in the open file. What is up to date is left alone, but for being given the version."""
    for collection in bpy.data.collections:
        if collection.is_property_set("ikgat") and 0 < collection.ikgat.version < VERSION:
            _collection(collection)
    for action in bpy.data.actions:
        if action.get(FINGERPRINT) is not None:
            _action(action)
    for owner in bpy.data.objects:
        if owner.type == "ARMATURE" and owner.is_property_set("ikgat") and owner.ikgat.version < VERSION:
            _character(owner, next(iter(owner.users_scene), bpy.context.scene))


def _collection(collection: Any) -> None:
    take = collection.ikgat
    take.levelled, take.keep_place, take.version = take.levelled or take.version == 1, True, VERSION
    if captured.KEY not in collection:
        for each in filter(_was_imported, collection.objects):
            each[takes.MADE] = True


def _was_imported(member: Any) -> bool:
    """An import made empties that are keyed on every sample and, in version 1, a stick figure that they drive."""
    if member.type == "CURVE":
        return " Figure" in member.name and member.data.animation_data is not None
    return member.type == "EMPTY" and any(len(c.keyframe_points) > 10 for c in compat.playing(member.animation_data))


def _action(action: Any) -> None:
    """One that was edited gets no record of its baked keys, so no bake will take it for its own to replace."""
    if action[FINGERPRINT] == _fingerprint(action):
        baked_keys.record(action)
    del action[FINGERPRINT]
    stamps.put(action, stamps.Stamp(action.name, 0.0, *action.frame_range))
    if " (earlier)" in action.name:
        stamps.supersede(action)


def _fingerprint(action: Any) -> str:
    total = 0
    for curve in compat.curves(action):
        interpolation = np.empty(len(curve.keyframe_points), np.uint8)
        curve.keyframe_points.foreach_get("interpolation", interpolation)
        altered = curve.mute or curve.modifiers or curve.extrapolation != "CONSTANT"
        name = f"{curve.data_path}{-1 if altered else curve.array_index}"
        total += zlib.crc32(name.encode() + keys.read(curve).T.astype("<f4").tobytes() + interpolation.tobytes())
    return f"{total:x}"


def _character(armature: Any, scene: Any) -> None:
    settings = armature.ikgat
    for take in (settings, *settings.takes):
        _to_seconds(take, clock.of_source(take.source, scene))
        if take.report.frames and not take.home_key:
            placement.settle(take, armatures.at_home(armature))
    if settings.version == 1 and not settings.takes and (settings.source or settings.source_armature):
        take_list.remember(armature, scene)
    for entry in settings.takes:
        if (stamp := stamps.of(entry.action)) and not stamp.rate:
            _stamp(entry, settings if entry == take_list.current(settings) else entry, scene)
    if not armature.library:
        nla.stash(armature)
    settings.version = VERSION


def _to_seconds(take: Any, source: clock.Clock) -> None:
    for name, times in _TIMES.items():
        for group in [take.output] if name == "output" else getattr(take, name):
            for frames, seconds in times.items():
                if frames in group:
                    setattr(group, seconds, source.seconds(group.pop(frames)))
                elif (
                    name == "output"
                    and take.id_data.ikgat.version
                    and group.use_range
                    and not group.is_property_set(seconds)
                ):
                    setattr(group, seconds, source.seconds(1 if frames == "frame_start" else 250))
            if "fade" in group:
                group.fade_time = group.pop("fade") / source.rate


def _stamp(entry: Any, take: Any, scene: Any) -> None:
    source, (first, last) = clock.of_source(take.source, scene), entry.action.frame_range
    origin = source.origin
    if take.output.use_start:
        cut = source.frame(take.output.start_time) if take.output.use_range else entry.scene_range[0]
        origin += take.output.start - cut
    title = take.source.name if take.source else take.source_armature.name if take.source_armature else "Points"
    stamp = stamps.Stamp(title, keys.rate(scene), first, last, take.retargeting.loop, origin, source.rate, title)
    stamps.put(entry.action, stamp)


def _handlers() -> list[Any]:
    """Saving stamps the version on new characters. Blender 4.2 has no handler for appending and linking."""
    names = ("load_post", "save_pre", "blend_import_post")
    return [getattr(bpy.app.handlers, name) for name in names if hasattr(bpy.app.handlers, name)]


def register() -> None:
    for handlers in _handlers():
        handlers.append(migrate)
    bpy.app.timers.register(migrate)  # The add-on may be enabled with a file open.


def unregister() -> None:
    for handlers in _handlers():
        handlers.remove(migrate)
    if bpy.app.timers.is_registered(migrate):
        bpy.app.timers.unregister(migrate)
