"""Saving, loading and resetting the maps, and editing the lists of offsets and contacts."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ... import rigs
from ...core.errors import IKGATError
from ...landmarks import point_maps
from .. import fields, lists, modal
from ..actions import take_list, timeline
from ..scene import maps, skeletons, sources
from .base import OnArmature, character


class OnMap(OnArmature):
    """A mix-in for an operator on either of the character's maps."""

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    kind: EnumProperty(name="Map", items=fields.items(("bones", "points")), default="bones", options={"HIDDEN"})

    def run(self, armature: bpy.types.Object) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            self.run(character(context))
        except IKGATError as error:
            return modal.refuse(self, error)
        return {"FINISHED"}


class IKGAT_OT_save_map(OnMap, bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Save the map, with your corrections, to use on another rig or take of the same kind"""

    bl_idname = "ikgat.save_map"
    bl_label = "Save Map"
    bl_options: Any = set()

    def run(self, armature: bpy.types.Object) -> None:
        path = bpy.path.abspath(self.filepath)
        if self.kind == "bones":
            rigs.bone_maps.save(path, {**skeletons.of(armature).roles, **armature.ikgat.bone_map()})
        else:
            source = sources.of(armature)
            source.check()
            point_maps.save(path, source.matched(armature.ikgat.reading.subject) | source.point_map)


class IKGAT_OT_load_map(OnMap, bpy.types.Operator, ImportHelper):  # type: ignore[misc]
    """Use a saved map"""

    bl_idname = "ikgat.load_map"
    bl_label = "Load Map"

    def run(self, armature: bpy.types.Object) -> None:
        path = bpy.path.abspath(self.filepath)
        if self.kind == "bones":
            maps.assign_bones(armature, rigs.bone_maps.load(path))
        else:
            maps.assign_points(armature, point_maps.load(path))


class IKGAT_OT_reset_map(OnMap, bpy.types.Operator):
    """Drop your corrections, and go back to the automatic match"""

    bl_idname = "ikgat.reset_map"
    bl_label = "Reset Map"

    def run(self, armature: bpy.types.Object) -> None:
        (maps.assign_bones if self.kind == "bones" else maps.assign_points)(armature, {})


class IKGAT_OT_add_offset(OnArmature, bpy.types.Operator):
    """Add a further turn for one bone"""

    bl_idname = "ikgat.add_offset"
    bl_label = "Add Offset"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        character(context).ikgat.offsets.add()
        return {"FINISHED"}


class IKGAT_OT_remove_offset(OnArmature, bpy.types.Operator):
    """Remove this offset"""

    bl_idname = "ikgat.remove_offset"
    bl_label = "Remove Offset"

    index: IntProperty(min=0, options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[Any]:
        lists.remove(character(context).ikgat.offsets, self.index)
        return {"FINISHED"}


class IKGAT_OT_add_contact(OnArmature, bpy.types.Operator):
    """Plant a foot from the current frame on"""

    bl_idname = "ikgat.add_contact"
    bl_label = "Add Contact"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        settings = character(context).ikgat
        contact, frame = settings.contacts.add(), context.scene.frame_current
        shown = timeline.shown(settings.id_data, take_list.action_of(settings), context.scene, frame)
        contact.start_time, contact.end_time = sorted((shown.seconds(frame), shown.seconds(frame + 10)))
        settings.edit_contacts = True
        settings.active_contact = len(settings.contacts) - 1
        return {"FINISHED"}


class IKGAT_OT_remove_contact(OnArmature, bpy.types.Operator):
    """Let the foot move freely during the selected contact"""

    bl_idname = "ikgat.remove_contact"
    bl_label = "Remove Contact"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        settings = character(context).ikgat
        if not 0 <= settings.active_contact < len(settings.contacts):
            return modal.refuse(self, "Select a contact in the list first.")
        lists.remove(settings.contacts, settings.active_contact)
        settings.active_contact, settings.edit_contacts = max(0, settings.active_contact - 1), True
        return {"FINISHED"}


CLASSES = (
    IKGAT_OT_save_map,
    IKGAT_OT_load_map,
    IKGAT_OT_reset_map,
    IKGAT_OT_add_offset,
    IKGAT_OT_remove_offset,
    IKGAT_OT_add_contact,
    IKGAT_OT_remove_contact,
)
