"""A character's takes. The current one's settings are the armature's own, and each of the others keeps a copy."""

from __future__ import annotations

from typing import Any, Final

import bpy

from . import output, rest

INHERITED: Final = ("reading", "cleaning", "solving", "retargeting", "offsets", "point_kind")
"""A new take starts with these as the one before it had them."""
OWN: Final = ("points", "contacts", "edit_contacts", "corrections", "report")
"""A new take starts without these. Setting a contact ticks `edit_contacts`, which so comes after."""
OWN_OUTPUT: Final = ("use_range", "frame_start", "frame_end", "use_start", "start")
NOT_INHERITED: Final = {"retargeting": ("loop", "straighten", "travel_scale"), "reading": ("rate", "subject")}


def current(settings: Any) -> Any:
    """The entry of the take whose settings the armature has now, if there is one."""
    return settings.takes[settings.current] if 0 <= settings.current < len(settings.takes) else None


def remember(armature: Any, scene: Any) -> Any:
    """The current take's entry, made if need be, with a fresh copy of its settings."""
    settings = armature.ikgat
    if (entry := current(settings)) is None:
        entry = _new_entry(settings)
    _copy_take(settings, entry)
    entry.scene_range = scene.frame_start, scene.frame_end
    return entry


def follow_source(armature: Any, scene: Any) -> None:
    """The source has been set: put the earlier take's settings away, and take out or start the new one's."""
    settings = armature.ikgat
    before, chosen = current(settings), (settings.source, settings.source_armature)
    if not any(chosen) or (before and (before.source, before.source_armature) == chosen):
        return
    known = [n for n, entry in enumerate(settings.takes) if (entry.source, entry.source_armature) == chosen]
    if before:
        remember(armature, scene)
    if known:
        settings.current = settings.active_take = known[0]
        _copy_take(settings.takes[known[0]], settings)
        _play(armature, settings.takes[known[0]], scene)
        return
    if before:
        _start_afresh(settings)
    _new_entry(settings)


def choose(armature: Any, number: int) -> None:
    """Make an entry's source the armature's."""
    settings = armature.ikgat
    if 0 <= number < len(settings.takes) and number != settings.current:
        entry = settings.takes[number]
        if entry.source or entry.source_armature:
            setattr(settings, "source" if entry.source else "source_armature", entry.source or entry.source_armature)
        else:  # Its points were all picked by hand.
            remember(armature, bpy.context.scene)
            settings.source = settings.source_armature = None
            settings.current = settings.active_take = number
            _copy_take(entry, settings)
            _play(armature, entry, bpy.context.scene)


def forget(armature: Any) -> None:
    """Take the current entry off the list, and go to its neighbour."""
    settings, number = armature.ikgat, armature.ikgat.current
    settings.takes.remove(number)
    settings.current, settings.source, settings.source_armature = -1, None, None
    _start_afresh(settings)
    choose(armature, min(number, len(settings.takes) - 1))


def title(entry: Any) -> str:
    return (entry.source or entry.source_armature).name if entry.source or entry.source_armature else "Points"


def _new_entry(settings: Any) -> Any:
    entry = settings.takes.add()
    entry.source, entry.source_armature = settings.source, settings.source_armature
    settings.current = settings.active_take = len(settings.takes) - 1
    data = settings.id_data.animation_data
    if settings.report.frames and data and data.action and output.FINGERPRINT in data.action:
        entry.action = data.action
    return entry


def _play(armature: Any, entry: Any, scene: Any) -> None:
    scene.frame_start, scene.frame_end = entry.scene_range
    scene.frame_current = min(max(scene.frame_current, scene.frame_start), scene.frame_end)
    data = armature.animation_data
    if entry.action and not (data and data.use_tweak_mode) and armature.ikgat.output.destination != "nla":
        left_behind = rest.animated(armature)
        output.activate(armature, entry.action)
        rest.reset(armature, left_behind)


def _start_afresh(settings: Any) -> None:
    for name in OWN:
        _clear(settings, name)
    for group, names in (NOT_INHERITED | {"output": OWN_OUTPUT}).items():
        for name in names:
            _clear(getattr(settings, group), name)


def _copy_take(source: Any, target: Any) -> None:
    for name in (*INHERITED, *OWN):
        _copy(source, target, name)
    for name in OWN_OUTPUT:
        _copy(source.output, target.output, name)


def _clear(group: Any, name: str) -> None:
    value = getattr(group, name)
    if isinstance(value, bpy.types.PropertyGroup):
        for inner in _set_names(value):
            _clear(value, inner)
    elif isinstance(value, bpy.types.bpy_prop_collection):
        value.clear()
    else:
        group.property_unset(name)


def _copy(source: Any, target: Any, name: str) -> None:
    value = getattr(source, name)
    if isinstance(value, bpy.types.PropertyGroup):
        for inner in {*_set_names(value), *_set_names(getattr(target, name))}:
            _copy(value, getattr(target, name), inner)
    elif isinstance(value, bpy.types.bpy_prop_collection):
        getattr(target, name).clear()
        for item in value:
            added = getattr(target, name).add()
            for inner in _set_names(item):
                _copy(item, added, inner)
    elif source.is_property_set(name):
        setattr(target, name, value)
    else:
        target.property_unset(name)


def _set_names(group: Any) -> list[str]:
    return [name for name in group.bl_rna.properties.keys() if name != "rna_type" and group.is_property_set(name)]  # noqa: SIM118
