"""Working with a character's list of takes: using, duplicating, joining and deleting them."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ... import joining
from ...core.errors import IKGATError
from ...core.steps import Steps, between
from .. import baking, modal, viewing
from ..actions import hand_keys, nla, output, recordings, rest, stamps, take_list, takes, timeline
from ..scene import armature as armatures
from ..scene import captured, placement
from .bake import announce
from .base import OnArmature, character


class OnTake(OnArmature):
    """A mix-in for an operator that changes the current take."""

    def run(self, armature: Any, entry: Any, scene: Any) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        try:
            if (entry := take_list.current(armature.ikgat)) is None:
                raise IKGATError(f"'{armature.name}' has no take. Import one first.")
            if reason := baking.hindrance(armature):
                raise IKGATError(reason)
            self.run(armature, entry, context.scene)
        except IKGATError as error:
            return modal.refuse(self, error)
        return {"FINISHED"}


class IKGAT_OT_use_take(OnArmature, bpy.types.Operator):
    """Follow the take that was imported last"""

    bl_idname = "ikgat.use_take"
    bl_label = "Use Take"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        character(context).ikgat.source = takes.latest(context)
        return {"FINISHED"}


class IKGAT_OT_duplicate_take(OnTake, bpy.types.Operator):
    """Make another take of the same source, to cut a second clip from it. The source is not stored twice"""

    bl_idname = "ikgat.duplicate_take"
    bl_label = "Duplicate Take"

    def run(self, armature: Any, entry: Any, scene: Any) -> None:
        settings, action = armature.ikgat, entry.action
        name = take_list.free_title(settings, take_list.title(entry))
        copy = take_list.add(armature, settings.source, scene, copy=True)
        copy.name = name
        if stamps.of(action):
            copy.action = action.copy()
            stamps.name(copy.action, name)
        take_list.choose(armature, len(settings.takes) - 1)
        nla.stash(armature)


_titles: list[tuple[str, str, str]] = []
"""Blender does not keep the strings of an enum's items."""


def _take_items(operator: Any, context: Any) -> list[tuple[str, str, str]]:
    entries = armature.ikgat.takes if context and (armature := character(context)) else ()
    _titles[:] = [(str(number), take_list.title(entry), "") for number, entry in enumerate(entries)]
    return _titles


def _by_title(number: str, label: str) -> Any:
    """The dialog's view of the operator's property `number`."""
    return EnumProperty(
        name=label,
        items=_take_items,
        get=lambda self: self.get(number, 0),
        set=lambda self, value: self.__setitem__(number, value),
        options={"SKIP_SAVE"},
    )


class IKGAT_OT_join_takes(modal.Stepped, OnArmature, bpy.types.Operator):
    """Make a new take in which one take carries on from where and how another ends"""

    bl_idname = "ikgat.join_takes"
    bl_label = "Join Takes"

    first: IntProperty(description="The number of the take that plays first, from 0", options={"SKIP_SAVE"})
    second: IntProperty(description="The number of the take that carries on", default=1, options={"SKIP_SAVE"})
    first_title: _by_title("first", "First")
    second_title: _by_title("second", "Then")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        settings = character(context).ikgat
        self.first = max(min(settings.current, len(settings.takes) - 2), 0)
        self.second = min(self.first + 1, len(settings.takes) - 1)
        return context.window_manager.invoke_props_dialog(self, confirm_text="Join")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "first_title")
        self.layout.prop(self, "second_title")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        return self.start(context) if self.options.is_invoke else super().execute(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        armature, scene, numbers = character(context), context.scene, (self.first, self.second)
        settings, parts = armature.ikgat, []
        if not all(0 <= number < len(settings.takes) for number in numbers):
            raise IKGATError(f"'{armature.name}' has {len(settings.takes)} takes. Choose two of them to join.")
        for number in numbers:
            job = baking.Job.of(armature, scene, take_list.at(settings, number))
            parts.append(((yield from between(0, 0, job.read(scene))), job.settings))
        home = placement.first_home(take_list.at(settings, self.first), scene)
        points = yield from between(
            0, 0.7, joining.source(parts, armatures.for_baking(armature, settings.bone_map(), home))
        )
        name = take_list.free_title(settings, " + ".join(take_list.title(settings.takes[n]) for n in numbers))
        frames = takes.frames_of(points, scene, keep_time=False)
        frames += min(settings.takes[self.first].scene_range[0], 1) - frames[0]
        with ExitStack() as undo:
            collection = takes.add(name, points, frames[0], scene, understood=True)
            undo.callback(takes.remove, collection)
            entry = take_list.add(armature, collection, scene)
            undo.callback(settings.takes.remove, len(settings.takes) - 1)
            entry.scene_range, entry.reading.mirror, entry.reading.positions_only = (
                timeline.extent(*frames[[0, -1]]),
                False,
                False,
            )
            entry.point_kind = "auto"
            result = yield from between(0.7, 1, baking.prepare(armature, scene, baking.Job.of(armature, scene, entry)))
            undo.pop_all()
        take_list.choose(armature, len(settings.takes) - 1)
        baking.apply(armature, scene, result)
        viewing.frame(armature)
        announce(self, armature)
        for entry in (settings.takes[number] for number in dict.fromkeys(numbers)):
            if entry.action and hand_keys.exist(entry.action, armature):
                self.report({"WARNING"}, f"The keys that you set in '{take_list.title(entry)}' stay with that take.")


class IKGAT_OT_delete_take(OnTake, bpy.types.Operator):
    """Remove the take from this character. Its bake and its points go too, unless you edited or still use them"""

    bl_idname = "ikgat.delete_take"
    bl_label = "Delete Take"

    def run(self, armature: Any, entry: Any, scene: Any) -> None:
        source, action, override = entry.source, entry.action, armature.override_library
        if override and armature.ikgat.current < len(override.reference.ikgat.takes):
            raise IKGATError(f"'{take_list.title(entry)}' is a take of the linked file. Delete it there.")
        if action and armature.animation_data and armature.animation_data.action == action:
            left_behind = rest.animated(armature)
            output.deactivate(armature)
            rest.reset(armature, left_behind)
        take_list.forget(armature)
        if action and not action.library:
            edited = hand_keys.exist(action, armature)
            nla.remove(armature, action, stashed_only=edited)
            if edited:
                action.use_fake_user = True
            elif action.users == action.use_fake_user:
                bpy.data.actions.remove(action)
        characters = [each.ikgat for each in bpy.data.objects if each.type == "ARMATURE"]
        shared = any(take.source == source for each in characters for take in (each, *each.takes))
        if source and source.ikgat.version and not source.library and not shared:
            recordings.forget(source.ikgat.recording)
            takes.remove(source)


class IKGAT_OT_clear_hand_keys(modal.Stepped, OnArmature, bpy.types.Operator):
    """Bake the take without the keys that you set by hand. The action that holds them is kept"""

    bl_idname = "ikgat.clear_hand_keys"
    bl_label = "Clear Hand Keys"

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        armature, scene = character(context), context.scene
        result = yield from baking.prepare(armature, scene, baking.Job.of(armature, scene), by_hand=False)
        baking.apply(armature, scene, result, "new_action")


class IKGAT_OT_make_empties(OnArmature, bpy.types.Operator):
    """Turn the take's points into keyed empties, to edit by hand. Image landmarks and bone rotations are lost"""

    bl_idname = "ikgat.make_empties"
    bl_label = "Make Empties"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        if captured.load(source := character(context).ikgat.source) is None:
            return modal.refuse(self, "The source is no imported take, or is empties already.")
        takes.make_empties(source, context.scene)
        return {"FINISHED"}


CLASSES = (
    IKGAT_OT_use_take,
    IKGAT_OT_duplicate_take,
    IKGAT_OT_join_takes,
    IKGAT_OT_delete_take,
    IKGAT_OT_clear_hand_keys,
    IKGAT_OT_make_empties,
)
