"""Dropping a video on the window, and showing its footage."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import CollectionProperty, StringProperty

from ... import video
from ...core.steps import Steps
from .. import modal
from ..operators.base import character
from . import footage


class IKGAT_OT_capture_video(bpy.types.Operator):
    """Track the performer in a video, and bake them onto the character"""

    bl_idname = "ikgat.capture_video"
    bl_label = "Capture Motion (IK-GAT)"  # Blender lists it by this, beside its own ways to take a dropped movie.
    bl_options = {"INTERNAL"}

    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[Any]:
        files = [{"name": each.name} for each in self.files]
        bpy.ops.ikgat.import_points("INVOKE_DEFAULT", True, directory=self.directory, files=files, bake=True)
        return {"FINISHED"}


class IKGAT_FH_video(bpy.types.FileHandler):
    bl_label = "Video (IK-GAT)"
    bl_import_operator = IKGAT_OT_capture_video.bl_idname
    bl_file_extensions = ";".join(video.SUFFIXES)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in {"VIEW_3D", "OUTLINER"}


class IKGAT_OT_show_footage(modal.Stepped, bpy.types.Operator):
    """Look through the camera that filmed this take, with the video behind the character. Again to leave"""

    bl_idname = "ikgat.show_footage"
    bl_label = "Show Footage"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Bake a take that came from a video")
        return bool((armature := character(context)) and footage.filmed(armature))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        return self.start(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        view = context.space_data if context.area and context.area.type == "VIEW_3D" else None
        if view in footage.views():
            footage.look_through(view, None)
            return
        camera = yield from footage.place(character(context), context.scene)
        if view:
            footage.look_through(view, camera)


def draw(layout: Any, context: bpy.types.Context, armature: Any) -> None:
    """The panel's button, for a take that has footage."""
    if footage.filmed(armature):
        layout.operator("ikgat.show_footage", icon="VIEW_CAMERA", depress=context.space_data in footage.views())


CLASSES = (IKGAT_OT_capture_video, IKGAT_FH_video, IKGAT_OT_show_footage)
