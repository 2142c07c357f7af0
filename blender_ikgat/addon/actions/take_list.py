"""A character's takes. The current one's settings are the armature's own, and each of the others keeps a copy."""

from __future__ import annotations

from typing import Any, Final, NamedTuple

import bpy

from .. import lists
from . import keys, nla, output, rest, stamps, timeline

INHERITED: Final = ("reading", "cleaning", "solving", "retargeting", "offsets", "point_kind")
"""A new take starts with these as the one before it had them."""
OWN: Final = ("points", "contacts", "edit_contacts", "corrections", "report", "home", "home_key", "source_range")
"""A new take starts without these."""
OWN_OUTPUT: Final = ("use_range", "start_time", "end_time", "use_start", "start")
NOT_INHERITED: Final = {"retargeting": ("loop", "straighten", "speed", "travel_scale"), "reading": ("rate", "subject")}
FIT: Final = ("arm_spacing", "head_pitch", "forearm_twist", "keep_contacts", "fit_skin", "rigify_ik")
"""Like the offsets, these settings fit the character's build. A change to one holds for all of its takes."""


class Clip(NamedTuple):
    name: str
    action: bpy.types.Action
    rate: float
    """The frames a second at which it was keyed."""
    loop: bool


def clips(armature: Any) -> list[Clip]:
    """One for each take that is baked."""
    baked = [(entry, stamps.of(entry.action)) for entry in armature.ikgat.takes if entry.action]
    return [
        Clip(
            title(entry),
            entry.action,
            (stamp and stamp.rate) or keys.rate(bpy.context.scene),
            bool(stamp and stamp.loop),
        )
        for entry, stamp in baked
    ]


def current(settings: Any) -> Any:
    """The entry of the take whose settings the armature has now, if there is one."""
    return settings.takes[settings.current] if 0 <= settings.current < len(settings.takes) else None


def at(settings: Any, number: int) -> Any:
    """Whatever holds the settings of a take: the armature's own for the current one, and else its entry."""
    return settings if number == settings.current else settings.takes[number]


def entry_of(take: Any) -> Any:
    """The other way. None for a current take that is not on the list yet."""
    return current(take) if take == take.id_data.ikgat else take


def action_of(take: Any) -> Any:
    return (entry := entry_of(take)) and entry.action


def title(entry: Any) -> str:
    """The name that the user gave to the take or to its action, or else its source's."""
    if entry.action and stamps.is_renamed(entry.action):
        return entry.action.name
    source, stamp = entry.source or entry.source_armature, stamps.of(entry.action)
    return entry.name or (source and source.name) or (stamp and stamp.title) or "Points"


def rename(entry: Any, name: str) -> None:
    if name and name != title(entry):
        entry.name = name
        if stamps.of(entry.action) and not entry.action.library:
            stamps.name(entry.action, name)


def free_title(settings: Any, name: str) -> str:
    """`name`, with a number if a take has it already."""
    taken = set(map(title, settings.takes))
    return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 3))) if each not in taken)


def remember(armature: Any, scene: Any) -> Any:
    """The current take's entry, made if need be, with a fresh copy of its settings."""
    settings = armature.ikgat
    if (entry := current(settings)) is None:
        entry = _new_entry(settings)
    else:
        _share_fit(settings, entry)
    _copy_take(settings, entry)
    entry.scene_range = scene.frame_start, scene.frame_end
    return entry


def add(armature: Any, source: Any, scene: Any, copy: bool = False) -> Any:
    """A last entry, not yet current. It has the settings that a new take inherits or, as a `copy`, all of them."""
    settings = armature.ikgat
    if follows := current(settings) is not None:
        remember(armature, scene)
    entry = settings.takes.add()
    entry.source, entry.source_armature = source, settings.source_armature if copy else None
    entry.scene_range = scene.frame_start, scene.frame_end
    _copy_take(settings, entry)
    if follows and not copy:
        _start_afresh(entry)
    return entry


def follow_source(armature: Any, scene: Any) -> None:
    """The source has been set: put the earlier take's settings away, and take out or start the new one's."""
    settings = armature.ikgat
    before, chosen = current(settings), (settings.source, settings.source_armature)
    if not any(chosen) or (before and (before.source, before.source_armature) == chosen):
        return
    if known := [n for n, entry in enumerate(settings.takes) if (entry.source, entry.source_armature) == chosen]:
        choose(armature, known[0])
        return
    if before:
        remember(armature, scene)
        _start_afresh(settings)
    _copy_take(settings, _new_entry(settings))


def choose(armature: Any, number: int) -> None:
    """Make a take the current one, and play it."""
    settings, scene = armature.ikgat, bpy.context.scene
    if not 0 <= number < len(settings.takes) or number == settings.current:
        return
    if current(settings):
        remember(armature, scene)
    entry = settings.takes[number]
    settings.current = settings.active_take = number
    settings.source = settings.source_armature = None
    settings.source, settings.source_armature = entry.source, entry.source_armature
    _copy_take(entry, settings)
    timeline.set_range(scene, *entry.scene_range)
    _play(armature, entry.action)
    timeline.refresh(armature, entry.action, scene)


def forget(armature: Any) -> None:
    """Take the current entry off the list, and go to its neighbour."""
    settings, number = armature.ikgat, armature.ikgat.current
    _share_fit(settings, settings.takes[number])
    settings.takes.remove(number)
    settings.current, settings.source, settings.source_armature = -1, None, None
    _start_afresh(settings)
    timeline.refresh(armature, None, bpy.context.scene)
    choose(armature, min(number, len(settings.takes) - 1))


def _new_entry(settings: Any) -> Any:
    entry = settings.takes.add()
    entry.source, entry.source_armature = settings.source, settings.source_armature
    settings.current = settings.active_take = len(settings.takes) - 1
    data = settings.id_data.animation_data
    if settings.report.frames and data and stamps.of(data.action):
        entry.action = data.action
    return entry


def _play(armature: Any, action: Any) -> None:
    data = armature.animation_data
    if not action or (data and data.use_tweak_mode):
        return
    left_behind = rest.animated(armature)
    if not nla.strips(armature, action, playing=True):
        output.activate(armature, action)
    elif any(data.action == entry.action for entry in armature.ikgat.takes):
        output.deactivate(armature)
    rest.reset(armature, left_behind)


def _share_fit(settings: Any, entry: Any) -> None:
    """Give the other takes what has changed of the character's fit since `entry` got its copy."""

    def offsets(take: Any) -> list[Any]:
        return [(offset.role, offset.turn[:]) for offset in lists.used(take.offsets)]

    changed = [name for name in FIT if getattr(settings.retargeting, name) != getattr(entry.retargeting, name)]
    new_offsets = offsets(settings) != offsets(entry)
    for other in settings.takes:
        for name in changed:
            _copy(settings.retargeting, other.retargeting, name)
        if new_offsets:
            _copy(settings, other, "offsets")


def _start_afresh(take: Any) -> None:
    for name in OWN:
        _clear(take, name)
    for group, names in (NOT_INHERITED | {"output": OWN_OUTPUT}).items():
        for name in names:
            _clear(getattr(take, group), name)


def _copy_take(source: Any, target: Any) -> None:
    settings = source.id_data.ikgat
    edit_contacts = settings.edit_contacts  # Copying a contact ticks it.
    for name in (*INHERITED, *OWN):
        _copy(source, target, name)
        if name == "contacts":
            settings.edit_contacts = edit_contacts
    for name in OWN_OUTPUT:
        _copy(source.output, target.output, name)


def _clear(group: Any, name: str) -> None:
    value = getattr(group, name)
    if isinstance(value, bpy.types.PropertyGroup):
        for inner in lists.set_names(value):
            _clear(value, inner)
    elif isinstance(value, bpy.types.bpy_prop_collection):
        lists.resize(value, 0)
    else:
        group.property_unset(name)


def _copy(source: Any, target: Any, name: str) -> None:
    value = getattr(source, name)
    if isinstance(value, bpy.types.PropertyGroup):
        for inner in {*lists.set_names(value), *lists.set_names(getattr(target, name))}:
            _copy(value, getattr(target, name), inner)
    elif isinstance(value, bpy.types.bpy_prop_collection):
        items = lists.used(value)
        for item, added in zip(items, lists.resize(getattr(target, name), len(items)), strict=True):
            for inner in lists.set_names(item):
                _copy(item, added, inner)
    elif source.is_property_set(name):
        setattr(target, name, value)
    else:
        target.property_unset(name)
