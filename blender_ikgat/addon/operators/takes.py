"""Working with a character's list of takes: using, duplicating, cutting and deleting them."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...core.errors import IKGATError
from ...core.steps import Steps, finish
from .. import baking, modal
from ..actions import hand_keys, nla, output, recordings, rest, stamps, take_list, takes, timeline
from ..scene import captured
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
        _duplicate(armature, take_list.title(entry), scene)
        take_list.choose(armature, len(armature.ikgat.takes) - 1)
        nla.stash(armature)


class IKGAT_OT_cut_clip(OnTake, bpy.types.Operator):
    """Make a new take of some of this one's frames, and bake it. This take stays whole"""

    bl_idname = "ikgat.cut_clip"
    bl_label = "Cut Clip"

    name: StringProperty(name="Name", description="Of the new take and its clip", options={"SKIP_SAVE"})
    first: IntProperty(name="First", description="Its first frame, as the timeline shows it now", default=1)
    last: IntProperty(name="Last", description="Its last frame", default=250)
    loop: BoolProperty(name="Loop", description="Keep the best cycle within those frames", options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        scene = context.scene
        preview = scene.frame_preview_start, scene.frame_preview_end
        self.first, self.last = preview if scene.use_preview_range else (scene.frame_current, scene.frame_end)
        return context.window_manager.invoke_props_dialog(self, confirm_text="Cut")

    def run(self, armature: Any, entry: Any, scene: Any) -> None:
        settings, shown = armature.ikgat, timeline.shown(armature, entry.action, scene, self.first)
        with ExitStack() as undo:
            copy = _duplicate(armature, self.name or take_list.title(entry), scene)
            if copy.action:
                undo.callback(bpy.data.actions.remove, copy.action)
            undo.callback(settings.takes.remove, len(settings.takes) - 1)
            copy.output.start_time, copy.output.end_time = sorted(map(shown.seconds, (self.first, self.last)))
            copy.output.use_range, copy.retargeting.loop = True, self.loop
            result = finish(baking.prepare(armature, scene, baking.Job.of(armature, scene, copy)))
            undo.pop_all()
        take_list.choose(armature, len(settings.takes) - 1)
        baking.apply(armature, scene, result, "replace")
        scene.use_preview_range = False
        announce(self, armature)


def _duplicate(armature: Any, name: str, scene: Any) -> Any:
    """A last entry that is a copy of the current take, with an action of its own."""
    name, action = take_list.free_title(armature.ikgat, name), take_list.action_of(armature.ikgat)
    copy = take_list.add(armature, armature.ikgat.source, scene, copy=True)
    copy.name = name
    if stamps.of(action):
        copy.action = action.copy()
        stamps.name(copy.action, name)
    return copy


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
    IKGAT_OT_cut_clip,
    IKGAT_OT_delete_take,
    IKGAT_OT_clear_hand_keys,
    IKGAT_OT_make_empties,
)
