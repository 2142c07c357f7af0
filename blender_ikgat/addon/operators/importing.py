"""From a file to a take in the scene, and on to a baked character. File > Import, drag and drop, and the mannequin."""

from __future__ import annotations

import math
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ... import cleanup, formats, rigs
from ...cleanup.settings import Cleaning
from ...errors import IKGATError, RigError, SourceError
from ...landmarks import point_maps, to_landmarks
from ...landmarks.settings import UNITS, Reading
from ...motion import Points
from ...steps import finish
from .. import baking, fields, modal
from ..actions import mannequin, takes
from ..scene import armature as armatures
from ..scene import sources
from .bake import announce
from .base import OnArmature, character

Overrides: Any = fields.mixin(Reading)


class IKGAT_OT_import_points(bpy.types.Operator, Overrides):
    """Read tracked points from a file into a collection of empties"""

    bl_idname = "ikgat.import_points"
    bl_label = "Import Points"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in formats.SUFFIXES), options={"HIDDEN"})
    bake: BoolProperty(
        name="Bake",
        description="Bake the take onto the active armature, or onto a new mannequin if there is none",
        options={"SKIP_SAVE"},
    )
    keep_time: BoolProperty(
        name="Keep Source Time", description="Key the take at its own times, not from the scene's first frame"
    )
    set_range: BoolProperty(name="Set Frame Range", description="Fit the scene's frame range to the take", default=True)
    all_points: BoolProperty(
        name="All Points",
        description="Import every point as the file has it, to assign by hand, in place of the body's joints",
        options={"SKIP_SAVE"},
    )
    point_map: StringProperty(name="Point Map", description="The path of a saved point map", options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if not self.filepath:
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        if not self.properties.is_property_set("bake"):
            self.bake = True  # The file was dropped on the window, or is being imported again.
        return context.window_manager.invoke_props_dialog(self, title=Path(self.filepath).name, confirm_text="Import")

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        column = layout.column()
        for name in ("bake", "set_range", "keep_time", "all_points"):
            column.prop(self, name)
        header, body = layout.panel("ikgat_import_overrides", default_closed=False)
        header.label(text="Overrides")
        if body:
            body.enabled = not self.all_points
            for name in (*(setting.name for setting in fields.options(Reading)), "point_map"):
                body.prop(self, name)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            with ExitStack() as undo:
                self._import(context, undo)
                undo.pop_all()
        except IKGATError as error:
            return modal.refuse(self, error)
        return {"FINISHED"}

    def _import(self, context: bpy.types.Context, undo: ExitStack) -> None:
        scene, armature = context.scene, character(context)
        if armature and self.bake:
            if reason := baking.hindrance(armature):
                raise RigError(reason)
            rigs.recognise(armatures.read(armature), armature.ikgat.bone_map())
        path = Path(bpy.path.abspath(self.filepath))
        points = self._read(path)
        frames = takes.frames_of(points, scene, self.keep_time)
        take = takes.add(path.stem, points, frames, scene, understood=not self.all_points)
        undo.callback(takes.remove, take)
        take.ikgat.filepath = str(path)
        first, last = math.floor(frames[0] + 1e-3), math.floor(frames[-1] + 1e-3)
        self.report({"INFO"}, f"Imported {len(points.names)} points over {points.times[-1] - points.times[0]:.2f} s")
        result = None
        if self.bake and armature is None:
            undo.callback(setattr, context.view_layer.objects, "active", context.view_layer.objects.active)
            armature = _add_mannequin(context, take, first, last)
            undo.callback(mannequin.remove, armature)
        if self.bake and not self.options.is_invoke:
            result = finish(baking.prepare(armature, scene, baking.Job.of_take(armature, take, first, last)))
        if armature and not armature.library:
            armature.ikgat.source = take
        if self.set_range:
            scene.frame_start, scene.frame_end = max(first, 0), max(last, 0)
            scene.frame_current = min(max(scene.frame_current, scene.frame_start), scene.frame_end)
        if result:
            baking.apply(armature, scene, result)
            announce(self, armature)
        elif self.bake:
            bpy.ops.ikgat.bake("INVOKE_DEFAULT", True)  # A step of its own, with progress and Esc.

    def _read(self, path: Path) -> Points:
        points = formats.read(path)
        if self.all_points:
            scale = UNITS.get(self.unit) or points.unit
            return replace(points, positions=points.positions * scale, unit=1.0) if scale else points
        point_map = point_maps.load(bpy.path.abspath(self.point_map)) if self.point_map else {}
        try:
            landmarks = to_landmarks(points, Reading(**fields.values(self, Reading), point_map=point_map))
        except SourceError as error:
            hint = " Import with All Points to do so." if str(error).endswith("by hand.") else ""
            raise SourceError(f"{error}{hint}") from error
        return takes.points_of(landmarks)


class IKGAT_OT_add_mannequin(bpy.types.Operator):
    """Add a skinned character in the performer's proportions, ready to bake"""

    bl_idname = "ikgat.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        active = character(context)
        take = (active and active.ikgat.source) or takes.latest(context)
        try:
            armature = _add_mannequin(context, take, context.scene.frame_start, context.scene.frame_end)
        except IKGATError as error:
            return modal.refuse(self, error)
        armature.ikgat.source = take
        return {"FINISHED"}


class IKGAT_OT_use_take(OnArmature, bpy.types.Operator):
    """Follow the take that was imported last"""

    bl_idname = "ikgat.use_take"
    bl_label = "Use Take"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        character(context).ikgat.source = takes.latest(context)
        return {"FINISHED"}


class IKGAT_FH_points(bpy.types.FileHandler):
    bl_label = "Tracked Points (IK-GAT)"
    bl_import_operator = IKGAT_OT_import_points.bl_idname
    bl_file_extensions = ";".join(formats.SUFFIXES)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in {"VIEW_3D", "OUTLINER"}


def _add_mannequin(context: bpy.types.Context, take: Any, first: int, last: int) -> bpy.types.Object:
    """In the proportions of `take`'s performer. With no take, or one that still has to be mapped, in an adult's."""
    landmarks = None
    if take is not None:
        source = sources.of_collection(take)
        frames = source.frames(first, last)
        if len(frames) and not source.fault:
            points = finish(source.read(frames, context.scene))
            with suppress(SourceError):
                landmarks = cleanup.clean(to_landmarks(points, source.reading(Reading())), Cleaning())
    return mannequin.add(rigs.mannequin_for(landmarks), context)


def _menu_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(IKGAT_OT_import_points.bl_idname, text="Tracked Points (.c3d, .trc, .csv, .json, .npy, ...)")


CLASSES = (IKGAT_OT_import_points, IKGAT_OT_add_mannequin, IKGAT_OT_use_take, IKGAT_FH_points)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_entry)
